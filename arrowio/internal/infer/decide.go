package infer

import (
	"fmt"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// Reading is a column of a table, and the way its text is read.
type Reading struct {
	table.Column
	Spelling scalar.Spelling
}

// Text returns the reading of a column as it stands.
func Text() Reading { return Reading{Type: types.String} }

// Evidence is what a whole file says about a column that allows two readings.
type Evidence struct {
	// Sampled is set if the columns have seen only some of the rows.
	Sampled bool
	// CommaIsLikely is set if the file looks as if it came from a place that uses a decimal comma.
	CommaIsLikely bool

	// SeveralFiles is set if the rows are from more than one, each of which may have a decimal mark of its own.
	SeveralFiles bool

	points, commas bool
	layouts        []*scalar.Layout
}

// Gather notes how the columns that allow only one reading are spelt.
func (e *Evidence) Gather(columns []*Column) {
	for _, c := range columns {
		if numbers := c.viableNumbers(); len(numbers) == 1 && numbers[0].showsMark() {
			e.commas = e.commas || numbers[0].DecimalComma
			e.points = e.points || !numbers[0].DecimalComma
		}
		if c.values > 0 && len(c.times) == 1 {
			e.layouts = append(e.layouts, c.times[0].layout)
		}
	}
}

// viableNumbers returns the readings that are left, of which no two give the same values.
func (c *Column) viableNumbers() []numberReading {
	if !c.money.isSound() {
		return nil
	}
	viable := slices.DeleteFunc(slices.Clone(c.numbers), func(r numberReading) bool { return !r.viable() })
	if len(viable) > 1 && !viable[0].showsMark() {
		return viable[:1]
	}
	return viable
}

// Decide returns the reading of an undeclared column.
func (c *Column) Decide(name string, evidence *Evidence) Reading {
	r := Reading{Name: name, Type: types.String, FromText: true}
	switch {
	case c.values == 0 && !c.placeholder.seen && !c.blanks:
		r.Type = types.Null
	case c.values == 0:
	case len(c.times) > 0 && c.times[0].given:
		r.Type, r.Spelling = c.times[0].typ(), c.times[0].spelling()
	case !c.notClock:
		r.Type, r.Spelling = types.Time, scalar.Spelling{Exact: true}
	case !c.notBool:
		r.Type, r.Spelling = types.Bool, scalar.Spelling{Exact: true}
	case len(c.viableNumbers()) > 0:
		c.decideNumber(&r, evidence)
	case len(c.times) > 0:
		c.decideTime(&r, evidence)
	}
	if c.placeholder.seen {
		r.Type = types.String
		r.Spelling = scalar.Spelling{}
		r.Unreadable = nil
	}
	if r.Type.Kind == types.KindString && r.Unreadable == nil {
		c.AsText(&r, evidence)
	}
	if r.Unreadable != nil { // so that sum(x) says this, and not that x is text
		r.Placeholder = r.Unreadable
	}
	if c.money.currency != "" { // as text, it loses nothing
		r.Unreadable = nil
	}
	return r
}

// AsText notes in the reading of a column that stays text what it may not be used for.
func (c *Column) AsText(r *Reading, evidence *Evidence) {
	r.Placeholder = c.textError(r.Name, evidence)
	if c.shapes.isNear() {
		r.NearWidth = c.shapes.width
	}
}

// Declared returns the reading of a column whose type was declared, and whose spelling was not.
func (c *Column) Declared(field types.Field, evidence *Evidence) Reading {
	r := Reading{Field: field}
	r.Spelling.DecimalComma = c.given.Decimal == ","
	switch given := c.givenLayout(field.Type); {
	case field.Type.IsNumber() && len(c.viableNumbers()) > 0:
		c.decideNumber(&r, evidence)
	case field.Type.IsTime() && given != nil:
		r.Spelling.Layout = given
	case field.Type.IsTime() && c.values > 0 && len(c.times) > 0:
		c.decideTime(&r, evidence)
	}
	r.Type = field.Type
	r.Spelling.Exact = false
	return r
}

func (c *Column) givenLayout(t types.Type) *scalar.Layout {
	layout := c.given.Date
	if t.Kind != types.KindDate && c.given.Timestamp != nil {
		layout = c.given.Timestamp
	}
	// The option is for the file, whose other columns may be in ISO 8601.
	fits := func(r timeReading) bool { return r.layout == layout }
	if !slices.ContainsFunc(c.times, fits) && slices.ContainsFunc(c.times, func(r timeReading) bool { return r.layout == nil }) {
		return nil
	}
	return layout
}

func (c *Column) decideNumber(r *Reading, evidence *Evidence) {
	const question = "has a decimal mark or a thousands separator"
	const hint = "say which is the decimal mark: WITH (decimal = '.') or WITH (decimal = ',')"
	readings := c.viableNumbers()
	if len(readings) > 1 {
		// They are 1.234 or 1,234 throughout. The first has a decimal point, and the second a decimal comma.
		// Other columns settle it only if the delimiter agrees, and never make 1234 of 1.234.
		hasPoints := readings[0].Thousands == ""
		onlyPoints, onlyCommas := evidence.points && !evidence.commas, evidence.commas && !evidence.points
		isDollars := c.money.currency == "$" || c.money.currency == "£" || c.money.currency == "¥"
		switch {
		case isDollars && !hasPoints && !evidence.CommaIsLikely:
		case c.money.currency != "": // few prices have three digits after the point
			r.Unreadable = ambiguity(c.example, r.Name, evidence, question).WithHint(hint)
			return
		case hasPoints && (onlyPoints || !evidence.commas && !evidence.CommaIsLikely):
		case !hasPoints && onlyPoints && !evidence.CommaIsLikely && !evidence.SeveralFiles:
		case !hasPoints && onlyCommas && evidence.CommaIsLikely:
			readings = readings[1:]
		default:
			r.Unreadable = ambiguity(c.example, r.Name, evidence, question).WithHint(hint)
			return
		}
	}
	if mark := readings[0].Thousands; evidence.SeveralFiles && c.given.Decimal == "" && (mark == "." || mark == ",") {
		doubtful := c.unsupported(mark)
		if !doubtful.seen && evidence.Sampled { // the files that were not looked at may have one
			doubtful = c.example
		}
		if doubtful.seen {
			r.Unreadable = ambiguity(doubtful, r.Name, evidence, question).WithHint(hint + "; if the files differ in that, read them apart")
			return
		}
	}
	r.Type, r.Spelling = readings[0].typ(), readings[0].Spelling
	c.money.spell(&r.Spelling)
}

func (c *Column) decideTime(r *Reading, evidence *Evidence) {
	readings := c.times
	if shown := slices.DeleteFunc(slices.Clone(readings), func(r timeReading) bool { return !slices.Contains(evidence.layouts, r.layout) }); len(shown) == 1 {
		readings = shown
	}
	switch first := readings[0]; {
	case len(readings) > 1:
		r.Unreadable = ambiguity(c.example, r.Name, evidence, "has the day or the month first").
			WithHint("say which: WITH (date_format = '%s') or WITH (date_format = '%s')", first.layout, readings[1].layout)
	case first.lacksCentury():
		r.Unreadable = ambiguity(c.example, r.Name, evidence, "is a date, and of which century").
			WithHint("use WITH (date_format = '%s') for years from 1969 to 2068, or declare it a string", first.layout)
	default:
		r.Type, r.Spelling = first.typ(), first.spelling()
	}
}

func ambiguity(example cell, name string, evidence *Evidence, question string) *diag.Error {
	err := diag.Data(example.place, "nothing in this file's field %s shows whether %s %s", name, diag.Quote(example.text), question)
	err.Provisional = evidence.Sampled
	return err
}

// Misfit returns the error for a cell that the reading does not fit. If the reading came from a
// sample, inference over all the rows may find one that does.
func (r *Reading) Misfit(place diag.Place, text string, sampled bool) *diag.Error {
	err := diag.Data(place, "the field %s has %s, which is not of type %s", r.Name, diag.Quote(text), r.Type)
	switch kind := Kind(text); {
	case r.FromText:
		err.Message += ", as its first rows were"
		err.Hint = fmt.Sprintf("declare its type, as in SOURCE name (%s string, …) FROM …", diag.Name(r.Name))
		err.Provisional = sampled
	case kind == types.KindNull || shapeOfCell(text) == word && r.Type.IsNumber():
		err.Hint = fmt.Sprintf("to read that as NULL, add it to the null option, as in WITH (null = ('', %s))", diag.Literal(text))
	case r.Type.IsTime():
		err.Hint = "check its type (date, timestamp, or timestamptz with a zone), and spell its format in date_format or timestamp_format"
	case r.Type.IsNumber() && kind == types.KindDouble:
		err.Hint = "declare a type that holds it unchanged, or name the decimal mark with the decimal option"
	}
	return err
}
