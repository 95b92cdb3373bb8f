package session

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

// createdTable is the origin of a table that CREATE TABLE made. A view of it reads whichever table has that name now.
type createdTable string

func (name createdTable) String() string { return "the table " + diag.Name(string(name)) }

func (name createdTable) key() string { return strings.ToLower(string(name)) }

func (s *Session) hasSource(name dsl.Name) bool { return slices.ContainsFunc(s.Sources(), name.Is) }

func (c *Call) declare(source *dsl.Source) {
	c.scope = c.scope.Declare(source)
	if c.engine.config.Spark != nil {
		c.sources = append(slices.Clip(c.sources), c.current)
	}
}

func (c *Call) create(ctx context.Context, statement *dsl.Create) error {
	name := statement.Name
	switch exists := c.hasSource(name); {
	case exists && statement.IfNotExists:
		return nil
	case exists && !statement.OrReplace:
		return diag.Query(name.Span, "there is a table or view %s already", name.Text).WithHint("write CREATE OR REPLACE, or DROP it first")
	case !statement.IsTable:
		c.declare(statement.Source)
		return c.dropRows(name)
	case c.engine.config.Spark != nil:
		return diag.At(name.Span, notOnCluster("CREATE TABLE").WithHint("write the rows INTO a folder, or use CREATE VIEW"))
	}
	kept, err := c.keep(ctx, statement)
	if err != nil {
		return err
	}
	err = c.dropRows(name)
	origin := createdTable(name.Text)
	if c.dry != nil {
		c.dry.tables[origin.key()] = c.dry.result
	} else {
		c.created[origin.key()] = kept
	}
	c.declare(&dsl.Source{Name: name, Table: &dsl.Table{Files: &dsl.Files{Origin: origin, Span: name.Span}}})
	return err
}

// keep runs the query of a table.
func (c *Call) keep(ctx context.Context, statement *dsl.Create) (kept *exec.KeptTable, err error) {
	discard := func() error {
		if kept == nil {
			return nil
		}
		return kept.Close()
	}
	c.keepsRows = true
	defer func() { c.keepsRows = false }()
	deliver := func(a *attempt, fields tuple.Schema) (arrowio.Target, error) {
		if err := cmp.Or(discard(), fields.Check()); err != nil { // an earlier attempt guessed a type wrongly
			return nil, diag.At(statement.Name.Span, err)
		}
		kept = exec.NewKeptTable(createdTable(statement.Name.Text).String(), fields, a.env.Scratch)
		return keptTarget{kept.Sink()}, nil
	}
	if err := c.executeInto(ctx, &dsl.Run{Query: &dsl.Copy{Input: dsl.Input{Table: statement.Table}}}, deliver); err != nil {
		return nil, cmp.Or(err, discard())
	}
	return kept, nil
}

// keptTarget is a target that has nothing to finish.
type keptTarget struct{ table.Sink }

func (keptTarget) Finish(context.Context) error { return nil }
func (keptTarget) Close() error                 { return nil }

func (s *Session) drop(statement *dsl.Drop) error {
	name := statement.Name
	if !s.hasSource(name) && !statement.IfExists {
		return diag.Query(name.Span, "there is no table or view %s", name.Text).SuggestName(name.Text, s.Sources())
	}
	s.scope = s.scope.Without(name)
	return s.dropRows(name)
}

func (s *Session) dropRows(name dsl.Name) error {
	key := createdTable(name.Text).key()
	kept := s.created[key]
	delete(s.created, key)
	if s.dry != nil {
		delete(s.dry.tables, key)
	} else if kept != nil {
		return kept.Close()
	}
	return nil
}

// SharesTable reports whether a name stands for the same created table in s and in a fork of it.
func (s *Session) SharesTable(fork *Session, name dsl.Name) bool {
	key := createdTable(name.Text).key()
	return s.created[key] != nil && s.created[key] == fork.created[key]
}

// Close drops the tables that the session has created.
func (s *Session) Close() (err error) {
	for name := range s.created {
		err = cmp.Or(err, s.drop(&dsl.Drop{Name: dsl.Name{Text: name}, IfExists: true}))
	}
	return err
}
