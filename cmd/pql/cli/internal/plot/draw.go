package plot

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// Kind is a sort of plot. The zero Kind is whichever suits the result.
type Kind int

// The kinds of plot.
const (
	Bars Kind = iota + 1
	Line
	Histogram
)

// Request says what to draw.
type Request struct {
	Kind Kind
	// Columns are those to draw. The first of several, or one that has no numbers, gives the labels or the x axis.
	Columns []string
	// Width and Height are those of the screen.
	Width, Height int
}

// none stands for the column of a plot that has only the rows' numbers to go by.
const none = -1

// Draw returns a plot for each column of numbers, one under another.
func (r *Result) Draw(request Request) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case !r.isWhole:
		return "", diag.New(diag.ErrQuery, "the last query did not run to its end, so its rows are not all known")
	case r.rows == 0:
		return "", diag.New(diag.ErrQuery, "the last result has no rows")
	case r.rows > r.maxRows:
		return "", r.tooMany("a plot", r.maxRows).WithHint("sum them up with GROUP BY, and draw that")
	}
	columns, err := r.find(request.Columns)
	if err != nil {
		return "", err
	}
	if request.Kind == 0 {
		request.Kind = r.suitedKind(columns)
	}
	x, ys, err := r.axes(request, columns)
	if err != nil {
		return "", err
	}
	if request.Kind == Bars && r.texts == nil {
		return "", r.tooMany("bars", r.maxLabelled).WithHint("try .plot line or .plot hist")
	}
	var plots []string
	for _, y := range ys {
		if !slices.ContainsFunc(r.values[y], isFinite) {
			plots = append(plots, r.nameOf(y)+" has no value to draw\n")
			continue
		}
		switch request.Kind {
		case Bars:
			plots = append(plots, r.drawBars(x, y, request.Width))
		case Line:
			plots = append(plots, r.drawLine(r.axisAmong(x), y, request))
		case Histogram:
			plots = append(plots, r.drawHistogram(y, request))
		}
	}
	return strings.Join(plots, "\n"), nil
}

func (r *Result) tooMany(what string, most int) *diag.Error {
	return diag.New(diag.ErrQuery, "the last result has %s, and with its columns there is room in %s for %s", diag.Count(r.rows, "row"), what, diag.Count(most, "row"))
}

// find returns the named columns, or all if none is named.
func (r *Result) find(names []string) (columns []int, err error) {
	for _, name := range names {
		column := r.schema.Index(name)
		if column < 0 {
			return nil, diag.New(diag.ErrQuery, "the last result has no column %s", diag.Quote(name)).SuggestName(name, r.schema.Names())
		}
		columns = append(columns, column)
	}
	for column := 0; names == nil && column < len(r.schema); column++ {
		columns = append(columns, column)
	}
	return columns, nil
}

func (r *Result) suitedKind(columns []int) Kind {
	const fewRows = 30
	switch first := r.schema[columns[0]].Type; {
	case len(columns) == 1:
		return Histogram
	case r.rows > 1 && isMeasured(first) && (r.rows > fewRows || !first.IsNumber()):
		return Line
	}
	return Bars
}

// axes parts columns into those that tell the rows apart, of which there is always one, and those that are drawn.
func (r *Result) axes(request Request, columns []int) (x, ys []int, err error) {
	for i, column := range columns {
		switch t := r.schema[column].Type; {
		case request.Kind == Histogram && isMeasured(t):
			ys = append(ys, column)
		case request.Kind == Histogram || !t.IsNumber():
			if request.Columns != nil && (request.Kind == Histogram || request.Kind == Line && x != nil) {
				return nil, nil, diag.New(diag.ErrQuery, "%s cannot be drawn, since it is a %s", r.nameOf(column), t)
			}
			x = append(x, column)
		case i == 0 && slices.ContainsFunc(columns[1:], func(c int) bool { return r.schema[c].Type.IsNumber() }):
			x = append(x, column)
		default:
			ys = append(ys, column)
		}
	}
	if ys == nil {
		return nil, nil, diag.New(diag.ErrQuery, "there is no column of numbers to draw")
	}
	for column, field := range r.schema {
		if x == nil && !field.Type.IsNumber() {
			x = append(x, column)
		}
	}
	if x == nil {
		x = []int{none}
	}
	return x, ys, nil
}

// axisAmong returns the first of some columns that has numbers or times, or else the first.
func (r *Result) axisAmong(columns []int) int {
	return columns[max(0, slices.IndexFunc(columns, func(c int) bool { return c != none && isMeasured(r.schema[c].Type) }))]
}

func (r *Result) nameOf(column int) string {
	if column == none {
		return "row"
	}
	return diag.Printable(r.schema[column].Name)
}

func isFinite(value float64) bool { return !math.IsNaN(value) && !math.IsInf(value, 0) }

// leftOut tells of the rows that a plot has no place for.
func leftOut(rows int) string {
	if rows == 0 {
		return ""
	}
	return "Left out: " + diag.Count(rows, "row") + " with NULL, NaN or infinity\n"
}

// extent is the least and the greatest of some finite values. Its sums are of halves, which cannot overflow.
type extent struct{ low, high float64 }

func extentOf(values []float64) extent {
	e := extent{math.Inf(1), math.Inf(-1)}
	for _, value := range values {
		if isFinite(value) {
			e = e.with(value)
		}
	}
	return e
}

func (e extent) with(value float64) extent { return extent{min(e.low, value), max(e.high, value)} }

func (e extent) half() float64 { return halve(e.high) - halve(e.low) }

// halve keeps a difference of two values from overflowing.
func halve(x float64) float64 { return float64(x / 2) }

// shareOf returns where a value lies, from 0 to 1.
func (e extent) shareOf(value float64) float64 {
	if e.half() == 0 {
		return 0
	}
	return (halve(value) - halve(e.low)) / e.half()
}

// at is the inverse of shareOf.
func (e extent) at(share float64) float64 { return 2 * (halve(e.low) + float64(share*e.half())) }

// spell returns a value of a column for an axis whose marks are a step apart.
func (r *Result) spell(column int, value, step float64) string {
	if column == none || r.schema[column].Type.IsNumber() {
		return spellNumber(value, step)
	}
	t := r.schema[column].Type
	if second := unitsPerSecond(t); t.Kind != tuple.KindDate && step >= second {
		value = math.Round(value/second) * second
	}
	return r.textOf(t, vector.Of(int64(max(math.MinInt64, min(math.Round(value), math.Nextafter(1<<63, 0))))), 0)
}

func unitsPerSecond(t tuple.Type) float64 {
	if t.HasNanos() {
		return 1e9
	}
	return 1e6
}

// decade returns the exponent of the power of ten at or below x. That by math.Log10 differs between processors.
func decade(x float64) int {
	logarithm := []float64{x}
	scalar.Log10s(logarithm, logarithm)
	return int(math.Floor(logarithm[0]))
}

// spellNumber has as many digits as tell marks apart.
func spellNumber(value, step float64) string {
	const mostDigits = 15
	if step == 0 {
		return strconv.FormatFloat(value, 'g', -1, 64)
	}
	places := 1 - decade(step)
	if math.Abs(value) >= math.Pow10(mostDigits) || places > mostDigits {
		digits := decade(max(1, math.Abs(value)/step)) + 2
		return strconv.FormatFloat(value, 'g', digits, 64)
	}
	text := strconv.FormatFloat(value, 'f', max(0, places), 64)
	if strings.Contains(text, ".") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if text == "-0" {
		return "0"
	}
	return text
}
