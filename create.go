package pql

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// keptRows is the origin of a table that CREATE TABLE made. A view of it reads whichever table has that name now.
type keptRows string

func (name keptRows) String() string { return "the table " + diag.Name(string(name)) }

func (name keptRows) key() string { return strings.ToLower(string(name)) }

func (s *Session) hasSource(name dsl.Name) bool { return slices.ContainsFunc(s.Sources(), name.Is) }

func (c *call) declare(source *dsl.Source) {
	c.scope = c.scope.Declare(source)
	if c.engine.options.Spark != nil {
		c.sources = appended(c.sources, c.step)
	}
}

func (c *call) create(ctx context.Context, statement *dsl.Create) error {
	name := statement.Name
	switch exists := c.hasSource(name); {
	case exists && statement.IfNotExists:
		return nil
	case exists && !statement.OrReplace:
		return diag.Query(name.Span, "there is a table or view %s already", name.Text).WithHint("write CREATE OR REPLACE, or DROP it first")
	case !statement.IsTable:
		c.declare(statement.Source)
		return c.dropRows(name)
	case c.engine.options.Spark != nil:
		return diag.At(name.Span, notOnCluster("CREATE TABLE").WithHint("write the rows INTO a folder, or use CREATE VIEW"))
	}
	kept, err := c.keep(ctx, statement)
	if err != nil {
		return err
	}
	err = c.dropRows(name)
	if c.dry != nil {
		c.dry.tables[keptRows(name.Text).key()] = c.dry.result
	} else {
		c.tables[keptRows(name.Text).key()] = kept
	}
	c.declare(&dsl.Source{Name: name, Table: &dsl.Table{Files: &dsl.Files{Origin: keptRows(name.Text), Span: name.Span}}})
	return err
}

// keep runs the query of a table.
func (c *call) keep(ctx context.Context, statement *dsl.Create) (kept *exec.KeptTable, err error) {
	discard := func() error {
		if kept == nil {
			return nil
		}
		return kept.Close()
	}
	defer func(deliver func(*attempt, tuple.Schema) (arrowio.Target, error)) { c.deliver = deliver }(c.deliver)
	c.keepsRows = true
	defer func() { c.keepsRows = false }()
	c.deliver = func(a *attempt, fields tuple.Schema) (arrowio.Target, error) {
		if err := cmp.Or(discard(), fields.Check()); err != nil { // an earlier attempt guessed a type wrongly
			return nil, diag.At(statement.Name.Span, err)
		}
		kept = exec.NewKeptTable(keptRows(statement.Name.Text).String(), fields, a.env.Scratch)
		return keeping{kept.Sink()}, nil
	}
	if err := c.execute(ctx, &dsl.Run{Query: &dsl.Copy{Input: dsl.Input{Table: statement.Table}}}); err != nil {
		return nil, cmp.Or(err, discard())
	}
	return kept, nil
}

// keeping is a target that has nothing to finish.
type keeping struct{ table.Sink }

func (keeping) Finish(context.Context) error { return nil }
func (keeping) Close() error                 { return nil }

func (s *Session) drop(statement *dsl.Drop) error {
	name := statement.Name
	if !s.hasSource(name) && !statement.IfExists {
		return diag.Query(name.Span, "there is no table or view %s", name.Text).SuggestName(name.Text, s.Sources())
	}
	s.scope = s.scope.Without(name)
	return s.dropRows(name)
}

func (s *Session) dropRows(name dsl.Name) error {
	key := keptRows(name.Text).key()
	kept := s.tables[key]
	delete(s.tables, key)
	if s.dry != nil {
		delete(s.dry.tables, key)
	} else if kept != nil {
		return kept.Close()
	}
	return nil
}

// Close drops the tables that the session has created.
func (s *Session) Close() (err error) {
	for name := range s.tables {
		err = cmp.Or(err, s.drop(&dsl.Drop{Name: dsl.Name{Text: name}, IfExists: true}))
	}
	return err
}
