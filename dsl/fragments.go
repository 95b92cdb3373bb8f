package dsl

import (
	"github.com/pql/pql/internal/diag"
)

// The parts of a statement that a Go program may give as text.

type (
	columnsRule struct {
		Columns []columnRule `parser:"@@ ( ',' @@ )*"`
	}
	variablesRule struct {
		Fields []fieldRule `parser:"@@ ( ',' @@ )*"`
	}
)

func parseFragment[Rule, Tree any](name, text string, convert func(*converter, *Rule) Tree) (tree Tree, err error) {
	script := &diag.Script{Name: name, Text: text}
	lists, err := statementTokens(script)
	if err != nil {
		return tree, err
	}
	if len(lists) != 1 {
		return tree, diag.Query(diag.SpanOf(name, text), "expected one %s, and no ;", name)
	}
	return parse(script, lists[0], convert)
}

// ParseExpr reads an expression.
func ParseExpr(text string) (*Expr, error) {
	return parseFragment("expression", text, (*converter).expr)
}

// ParseColumns reads columns, as they stand after EMIT or SELECT.
func ParseColumns(text string) ([]Column, error) {
	return parseFragment("list of columns", text, func(c *converter, r *columnsRule) []Column { return convertAll(r.Columns, c.column) })
}

// ParseFields reads fields, as they stand in SOURCE.
func ParseFields(text string) (Fields, error) {
	return parseFragment("list of fields", text, (*converter).fields)
}

// ParseVariables reads fields, as they stand in STATE.
func ParseVariables(text string) ([]Field, error) {
	return parseFragment("list of fields", text, func(c *converter, r *variablesRule) []Field { return convertAll(r.Fields, c.field) })
}
