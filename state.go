package pql

import (
	"cmp"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

// SplitWhen ends a group before each row at which a condition holds, as SPLIT WHEN does.
func (c CoGroup) SplitWhen(condition any) CoGroup {
	c.syntax.Split = both(c.syntax.Split, condition, &c.err)
	return c
}

// State declares variables, as in "stock long DEFAULT 0, shipped long", and the updates that set them.
func (c CoGroup) State(variables string, updates ...Update) CoGroup {
	fields, err := dsl.ParseVariables(variables)
	c.syntax.State = appended(c.syntax.State, fields...)
	c.err = cmp.Or(c.err, err)
	for _, u := range updates {
		c.syntax.Updates = appended(c.syntax.Updates, u.syntax)
		c.err = cmp.Or(c.err, u.err)
		if u.syntax.Input.Text == "" {
			c.err = cmp.Or[error](c.err, diag.New(diag.ErrQuery, "a Set needs ForEach"))
		}
	}
	return c
}

// Update is one SET.
type Update struct {
	syntax dsl.Update
	err    error
}

// Set starts a SET of a variable to a value, which is script text or an [Expr]. ForEach must follow.
func Set(variable string, value any) Update { return Update{}.Set(variable, value) }

// Set adds an assignment, which sees those before it.
func (u Update) Set(variable string, value any) Update {
	e, err := clause(value)
	u.syntax.Assignments = appended(u.syntax.Assignments, dsl.Column{Expr: e, As: dsl.Name{Text: variable}})
	u.err = cmp.Or(u.err, err)
	return u
}

// ForEach runs the assignments at each row of an input.
func (u Update) ForEach(input string) Update {
	u.syntax.Input.Text = input
	return u
}

// When runs them only where a condition is true.
func (u Update) When(condition any) Update {
	u.syntax.When = both(u.syntax.When, condition, &u.err)
	return u
}
