package session

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// ErrAssertion is under the error of an ASSERT that does not hold.
var ErrAssertion = errors.New("assertion failed")

// How much of an assertion and of its rows an error shows.
const (
	mostClaimRunes  = 200
	mostValueRunes  = 40
	mostFieldsShown = 12
)

// evidence is the result of an assertion's query, with each value spelt for a message.
type evidence struct {
	fields tuple.Schema
	rows   [][]string
}

func (c *Call) assert(ctx context.Context, statement *dsl.Assert) error {
	claim, err := c.claimOf(ctx, statement)
	if err != nil {
		return err
	}
	var found evidence
	if err := c.executeInto(ctx, statement.Run, found.collect); err != nil {
		return err
	}
	detail, fails := found.verdict(statement)
	if !fails {
		return nil
	}
	return &diag.Error{Cause: diag.ErrData, Message: "assertion failed: " + claim, Detail: detail, Span: statement.Span, Err: ErrAssertion}
}

// claimOf returns an assertion's message, or else its text.
func (c *Call) claimOf(ctx context.Context, statement *dsl.Assert) (string, error) {
	if statement.Message != nil {
		message, err := c.constants(ctx).Constant(statement.Message)
		if err != nil {
			return "", err
		}
		if !message.IsNull() {
			return diag.Printable(scalar.Text(message.Type, message.Value, 0)), nil
		}
	}
	text := strings.Join(strings.Fields(files.Masked(statement.Span.Text())), " ")
	return diag.Printable(diag.Clip(text, mostClaimRunes)), nil
}

// collect starts the target of an attempt, and forgets what an earlier one found.
func (e *evidence) collect(a *attempt, fields tuple.Schema) (arrowio.Target, error) {
	*e = evidence{fields: fields}
	spelling := scalar.Spelling{Zone: a.zone}
	spell := func(batch *vector.Batch) ([][]string, error) {
		rows := make([][]string, batch.Len)
		for row := range rows {
			for i, field := range fields[:min(len(fields), mostFieldsShown)] {
				rows[row] = append(rows[row], shownValue(spelling, field.Type, batch.Columns[i], row))
			}
		}
		return rows, nil
	}
	keep := func(_ context.Context, rows [][]string) error {
		e.rows = append(e.rows, rows...)
		return nil
	}
	return arrowio.NewPartTarget(&a.env, spell, keep, func() error { return nil }), nil
}

func shownValue(spelling scalar.Spelling, t tuple.Type, values *vector.Vector, row int) string {
	if values.IsNull(row) {
		return "NULL"
	}
	text := diag.Printable(diag.Clip(string(spelling.Append(nil, t, values, row)), mostValueRunes))
	if t.Kind == tuple.KindString {
		return diag.Literal(text)
	}
	return text
}

// verdict reports whether an assertion fails, with the lines that show why.
func (e *evidence) verdict(statement *dsl.Assert) (detail string, fails bool) {
	if len(e.rows) == 0 { // as whenever the query is only planned
		return "", false
	}
	if statement.Empty {
		return e.offendingRows(), true
	}
	holds := e.rows[0][0]
	switch compared := e.rows[0][1:]; {
	case holds == "true":
		return "", false
	case len(compared) == 1:
		return "the subquery gives " + compared[0], true
	case len(compared) > 1:
		return "the subqueries give " + strings.Join(compared, " and "), true
	case holds == "NULL":
		return "the condition is NULL", true
	}
	return "", true
}

func (e *evidence) offendingRows() string {
	var lines []string
	for _, row := range e.rows[:min(len(e.rows), dsl.OffendingRowsShown)] {
		var cells []string
		for i, value := range row {
			cells = append(cells, fmt.Sprintf("%s = %s", diag.Printable(diag.Name(diag.Clip(e.fields[i].Name, mostValueRunes))), value))
		}
		if len(row) < len(e.fields) {
			cells = append(cells, "…")
		}
		lines = append(lines, strings.Join(cells, ", "))
	}
	if len(e.rows) > dsl.OffendingRowsShown {
		lines = append(lines, "and more rows")
	}
	return strings.Join(lines, "\n")
}
