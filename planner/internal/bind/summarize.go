package bind

import (
	"math"
	"strconv"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/internal/logical"
)

// Terminal is a [Catalog] that can tell whether a statement's result is drawn for a person.
type Terminal interface{ IsTerminal() bool }

// drawnSummary returns the table of a query that only shows a summary on a terminal, or nil. No other has
// histograms, so that what a query computes or writes never depends on where it is run.
func drawnSummary(catalog Catalog, query dsl.Query) *dsl.Table {
	s, isSelect := query.(*dsl.Select)
	if !isSelect || s.Target != nil || s.OrderAll != nil || s.Order != nil || len(s.Terms) != 1 || s.Terms[0].Block == nil {
		return nil
	}
	block := s.Terms[0].Block
	if len(block.From) != 1 || block.From[0].Table.Summarize == nil || block.Span != block.From[0].Table.Span {
		return nil
	}
	if terminal, ok := catalog.(Terminal); !ok || !terminal.IsTerminal() {
		return nil
	}
	return block.From[0].Table
}

// summarize binds SUMMARIZE as one grouping with no keys, which has some aggregates for each column. Their results make a
// list with a struct for each column, which is unnested.
func (b *binder) summarize(scope Scope, t *dsl.Table) (rows, error) {
	input, err := b.table(scope, t.Summarize)
	if err != nil {
		return rows{}, err
	}
	s := &summarizer{plan: b.plan, node: &logical.Aggregate{Input: input.node}, isDrawn: t == b.drawn}
	count := aggregate.Count(func(a *aggregate.Aggregate) *expr.Expr { return s.node.Add(b.plan, a) })
	var summaries []*expr.Expr
	var names []string
	for _, column := range input.values {
		figures := s.figuresOf(column)
		names = namesOf(figures)
		summaries = append(summaries, expr.MakeStruct(names, exprsOf(figures)...))
	}
	if summaries == nil {
		return rows{}, diag.Query(t.Span, "the table has no columns to summarize")
	}
	summary := b.plan.NewColumn("summary", summaries[0].Type)
	unnested := &logical.Unnest{Input: s.node, List: expr.MakeList(summaries), Element: summary}
	return b.project(unnested, s.columns(summary, names, count)), s.Err
}

type summarizer struct {
	expr.Builder
	plan    *logical.Plan
	node    *logical.Aggregate
	isDrawn bool
	// own has the calls for one column, among which equal ones are sought.
	own logical.Aggregate
}

func (s *summarizer) read(a *aggregate.Aggregate) *expr.Expr { return s.own.Add(s.plan, a) }

func (s *summarizer) call(name string, args ...*expr.Expr) *expr.Expr {
	return s.Keep(aggregate.Lookup(name).Bind(aggregate.Call{Args: args}, s.read))
}

// figuresOf returns the members of a column's struct. Those that can have any type are text.
func (s *summarizer) figuresOf(column value) []value {
	x := expr.Settled(column.Expr)
	none := expr.Null(types.String)
	least, most, mean, deviation := none, none, none, none
	quartiles := expr.Null(types.ListOf(types.String))
	if column.placeholder == nil && expr.CheckOrdered(x.Type) == nil { // near numbers are not to be ordered as text
		least, most = s.text(s.call("min", x)), s.text(s.call("max", x))
	}
	var measured *expr.Expr
	switch t := x.Type; {
	case t.IsNumber():
		measured = s.Keep(expr.Cast(x, types.Double, false))
		averaged := x
		if t.Class() == vector.Wide { // whose sum may overflow
			averaged = measured
		}
		mean, deviation = s.estimate(s.call("avg", averaged)), s.estimate(s.call("stddev", measured))
	case t.Kind == types.KindDate:
		measured = x
		mean = s.text(s.call("avg", expr.Try(s.Keep(expr.Cast(x, types.Timestamp, false)))))
	case t.IsTime() || t.Kind == types.KindTime:
		measured = x
		mean = s.text(s.call("avg", x))
	case t.Kind == types.KindInterval:
		mean = s.text(s.call("avg", x))
	}
	if measured != nil {
		quantiles := expr.Fold(expr.MakeList([]*expr.Expr{expr.Double(0.25), expr.Double(0.5), expr.Double(0.75)}))
		quartiles = s.estimates(s.call("approx_quantile", measured, quantiles))
	}
	figures := []value{
		{name: "column_name", Expr: expr.Settled(expr.Text(column.name))},
		{name: "column_type", Expr: expr.Settled(expr.Text(column.Type.String()))},
		{name: "min", Expr: least},
		{name: "max", Expr: most},
		{name: "approx_unique", Expr: s.call("approx_count_distinct", x)},
		{name: "avg", Expr: mean},
		{name: "std", Expr: deviation},
		{name: "quartiles", Expr: quartiles},
		{name: "values", Expr: s.call("count", x)},
		{name: "mode", Expr: s.text(aggregate.Commonest(x, s.read))},
	}
	switch {
	case s.isDrawn && measured != nil:
		figures = append(figures, value{name: "histogram", Expr: aggregate.RangeHistogram(measured, s.read)})
	case s.isDrawn:
		figures = append(figures, value{name: "histogram", Expr: aggregate.FrequencyHistogram(x, s.read)})
	}
	s.node.Calls = append(s.node.Calls, s.own.Calls...)
	s.own.Calls = nil
	return figures
}

// columns returns those of the result, from a column's struct and the number of rows.
func (s *summarizer) columns(summary *expr.Expr, names []string, count *expr.Expr) (columns []value) {
	add := func(name string, e *expr.Expr) { columns = append(columns, value{Expr: e, name: name}) }
	values := s.Keep(expr.Member(summary, "values"))
	for _, name := range names {
		member := s.Keep(expr.Member(summary, name))
		switch name {
		case "quartiles":
			for i, name := range []string{"q25", "q50", "q75"} {
				add(name, s.Call("list_extract", member, expr.Long(int64(i+1))))
			}
		case "values":
			nulls := s.Call("-", count, values)
			percentage := s.Call("/", s.Call("*", expr.Double(100), nulls), s.Call("nullif", count, expr.Long(0)))
			add("count", count)
			add("null_percentage", s.Keep(expr.Cast(percentage, types.Decimal(9, 2), false)))
			add("null_count", nulls)
		case "approx_unique":
			add(name, s.Call("least", member, values))
		default:
			add(name, member)
		}
	}
	return columns
}

func (s *summarizer) text(e *expr.Expr) *expr.Expr { return s.Keep(expr.Cast(e, types.String, false)) }

// estimate returns a computed figure as text.
func (s *summarizer) estimate(e *expr.Expr) *expr.Expr {
	if s.isDrawn && e.Type.IsFloating() {
		e = shortenFunc.Apply(types.Double, expr.Each(shorten), e)
	}
	return s.text(e)
}

// estimates is [summarizer.estimate] for a list of three.
func (s *summarizer) estimates(list *expr.Expr) *expr.Expr {
	if !s.isDrawn {
		return s.Keep(expr.Cast(list, types.ListOf(types.String), false))
	}
	element := func(i int64) *expr.Expr { return s.estimate(s.Call("list_extract", list, expr.Long(i))) }
	return expr.MakeList([]*expr.Expr{element(1), element(2), element(3)})
}

var shortenFunc = expr.Implicit("shorten", expr.Safe)

// shorten drops decimals beyond four significant digits, so that more columns fit a terminal.
func shorten(_ *vector.Vector, args []*vector.Vector, row int) (float64, error) {
	x := args[0].Floats[row]
	if math.Abs(x) >= 1000 {
		return math.Round(x), nil
	}
	return strconv.ParseFloat(strconv.FormatFloat(x, 'g', 4, 64), 64)
}
