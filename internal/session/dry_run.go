package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple"
)

// dryRun is the state of a session that only plans its statements. It reports no mistake that a real run might not meet.
type dryRun struct {
	files  arrowio.Forecast
	tables map[string]arrowio.Foreseen // those that CREATE TABLE would make, by key
	// hasSkipped is set once a statement could not be planned, so that it may write more than is known.
	hasSkipped bool
	isQuiet    bool

	// These are of the statement at hand.
	result       arrowio.Foreseen
	typesInDoubt bool // of some input
	forgetsTypes bool // those inputs have no types, so that any use fits
}

// ForkDry returns a copy of the session that plans statements and does not run them.
func (s *Session) ForkDry() *Session {
	dry := s.Fork()
	dry.dry = &dryRun{tables: map[string]arrowio.Foreseen{}}
	return dry
}

// checkAhead plans the statements from the one at hand on, and reports the first that has a mistake.
func (c *Call) checkAhead(ctx context.Context, statements []dsl.Statement) error {
	ahead := &Call{Session: c.ForkDry(), current: c.current, ResultOptions: c.ResultOptions}
	ahead.dry.isQuiet = true
	start := time.Now()
	for i := c.current.Statement; i < len(statements); i++ {
		ahead.current.Statement = i
		if err := ahead.runStatement(ctx, statements[i]); err != nil {
			c.current.Statement = i
			return cmp.Or(err, c.report(ctx, statements[i], start, err))
		}
	}
	return nil
}

// executeDry plans a statement. An error counts only if it stands whatever the types in doubt turn out to be.
func (c *Call) executeDry(ctx context.Context, statement dsl.Statement) error {
	dry := c.dry
	dry.result = arrowio.Foreseen{}
	dry.typesInDoubt = false
	err := c.executeAttempts(ctx, statement)
	if err != nil && dry.typesInDoubt {
		dry.forgetsTypes = true
		if again := c.executeAttempts(ctx, statement); again == nil || again.Error() != err.Error() {
			err = arrowio.ErrUnforeseeable
		}
		dry.forgetsTypes = false
	}
	if errors.Is(err, arrowio.ErrUnforeseeable) || dry.hasSkipped && errors.Is(err, diag.ErrIO) {
		return c.skip(statement)
	}
	return err
}

// skip notes that nothing is known of what a statement writes but where.
func (c *Call) skip(statement dsl.Statement) error {
	c.dry.hasSkipped = true
	c.dry.result = arrowio.Foreseen{}
	for _, target := range dsl.Targets(statement) {
		spec, err := c.scope.At(c.latest.Environment()).Spec(target)
		if err != nil {
			return err
		}
		c.dry.files.Add(&c.latest.env, *spec, arrowio.Foreseen{})
	}
	if !c.dry.isQuiet {
		c.engine.config.Notice(fmt.Sprintf("statement %d was not checked: %v", c.current.Statement+1, arrowio.ErrUnforeseeable))
	}
	return nil
}

// foresee returns the table that stands for an input in a dry run, or nil if the input itself can be opened.
func (a *attempt) foresee(syntax *dsl.Files, spec table.Spec) (table.Table, error) {
	var future arrowio.Foreseen
	var found bool
	switch from := syntax.Origin.(type) {
	case createdTable:
		future, found = a.dry.tables[from.key()]
	case *Origin:
		future.Fields = spec.Fields
		found = from.OneShot || from.IsStream
	default:
		if spec.Sandbox == nil {
			future, found = a.dry.files.Find(&a.env, spec)
		}
	}
	a.dry.files.AddRejects(&a.env, spec)
	switch {
	case !found:
		return nil, nil
	case future.Fields == nil:
		return nil, arrowio.ErrUnforeseeable
	}
	a.dry.typesInDoubt = a.dry.typesInDoubt || future.TypesMayDiffer
	if future.TypesMayDiffer && a.dry.forgetsTypes {
		future.Fields = slices.Clone(future.Fields)
		for i, field := range future.Fields {
			future.Fields[i] = tuple.Field{Name: field.Name, Type: tuple.Null}
		}
	}
	return &future, nil
}

// foreseeOutputs takes the place of running a plan.
func (a *attempt) foreseeOutputs(plan *planner.Plan) error {
	mayGainFields := slices.ContainsFunc(a.opened, func(t *arrowio.Table) bool { return t.Info().MayGainFields })
	for _, each := range plan.Outputs {
		rows := arrowio.Foreseen{Fields: each.Fields, TypesMayDiffer: a.dry.typesInDoubt || a.hasGuessedTypes()}
		if mayGainFields {
			rows.Fields = nil
		}
		switch {
		case each.Target == nil:
			a.dry.result = rows
		case len(each.Fields) > 0:
			if err := a.checkTarget(*each.Target, each.Fields); err != nil {
				return err
			}
			a.dry.files.Add(&a.env, *each.Target, rows)
		}
	}
	return nil
}

func (a *attempt) checkTarget(spec table.Spec, fields tuple.Schema) error {
	full, err := a.withResultFormat(spec)
	if err != nil {
		return err
	}
	return a.targets.Check(*full, fields)
}
