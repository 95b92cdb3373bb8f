package physical

import (
	"slices"

	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/planner/internal/logical"
)

// DynamicFilter is the values that one key has in a hash join's build side. They are known before its probe side
// starts, so the scans there can drop the rows that have none of them. This is sideways information passing.
//
// In sales JOIN shops USING (shop) WHERE region = 3, the scan of sales keeps only the shops that are in the hash
// table, and skips the row groups whose zone maps have none.
type DynamicFilter struct {
	Key        int
	NullsEqual bool
	label      string
}

// ColumnFilter applies a dynamic filter to a column.
type ColumnFilter struct {
	*DynamicFilter
	Column int
}

var dynamicFilters = fastpath.New("dynamic filters")

func (j *Join) addDynamicFilters() {
	if j.ProbeYields != NoRows && j.ProbeYields != Matched {
		return
	}
	for i, key := range j.ProbeKeys {
		filter := &DynamicFilter{Key: i, NullsEqual: j.NullsEqual[i], label: j.BuildKeys[i].String()}
		trace(j.Inputs[0], key, func(node Node, column int) {
			if !dynamicFilters.On() {
				return
			}
			s := selectionOf(node)
			s.Dynamic = append(s.Dynamic, ColumnFilter{filter, column})
			if !slices.Contains(j.Filters, filter) {
				j.Filters = append(j.Filters, filter)
			}
		})
	}
}

func selectionOf(node Node) *Selection {
	switch node := node.(type) {
	case *Scan:
		return &node.Selection
	case *SharedScan:
		return &node.Selection
	}
	return nil
}

// trace calls visit with each scan, and its column, that a value of a node comes from unchanged. Dropping
// that scan's rows by the value drops only rows of the node that have it, and spares no row a failure that is written into the query.
func trace(node Node, value *expr.Expr, visit func(scan Node, column int)) {
	for value.Widens() && expr.StoredAlike(value.Args[0].Type, value.Type) {
		value = value.Args[0]
	}
	if !value.IsColumn() {
		return
	}
	inputs := node.Head().Inputs
	into := func(input Node, column int) { trace(input, expr.Column(column, value.Name, value.Type), visit) }
	switch node := node.(type) {
	case *Scan, *SharedScan:
		if s := selectionOf(node); !mayFail(s.Condition.Conjuncts()) {
			visit(node, s.Keep[value.Index])
		}
	case *Filter:
		if !mayFail(node.Condition.Conjuncts()) {
			into(inputs[0], node.Keep[value.Index])
		}
	case *Project:
		if !mayFail(node.Exprs) {
			trace(inputs[0], node.Exprs[value.Index], visit)
		}
	case *Union, *Repartition:
		for _, input := range inputs {
			into(input, value.Index)
		}
	case *PartialAggregate:
		if value.Index < len(node.Keys) && !mayFail(node.Keys) && !slices.ContainsFunc(node.Aggregates, func(a *aggregate.Aggregate) bool { return mayFail(a.Args) }) {
			trace(inputs[0], node.Keys[value.Index], visit)
		}
	case *CoGroup:
		node.traceKey(value.Index, visit)
	case *Join:
		node.trace(value.Index, visit)
	}
}

func mayFail(exprs []*expr.Expr) bool {
	return slices.ContainsFunc(exprs, func(e *expr.Expr) bool { return e.Risk() >= expr.Fails })
}

// traceKey follows a key of an aggregate, whose groups do not see each other.
func (c *CoGroup) traceKey(column int, visit func(Node, int)) {
	if len(c.Emits) != 1 || len(c.Sources) != 1 || c.Emits[0].Input != AtEnd || c.Emits[0].Level != OwnGroup {
		return
	}
	shown := c.Emits[0].Exprs[column]
	seesOthers := func(read Read) bool { return read.Check != nil || read.Aggregate != nil && read.Level != OwnGroup }
	if shown.IsColumn() && c.Reads[shown.Index].IsKey() && !slices.ContainsFunc(c.Reads, seesOthers) && !mayFail(logical.At(append(c.InputExprs(0), c.ReadExprs()...))) {
		trace(c.Inputs[0], c.Sources[0].Keys[c.Reads[shown.Index].Key], visit)
	}
}

// trace follows a column to its own side, unless that may be missing from a row, and to any key that it equals on the other.
func (j *Join) trace(column int, visit func(Node, int)) {
	if column >= len(j.Outputs) || mayFail(slices.Concat(j.Condition.Conjuncts(), j.ProbeKeys, j.BuildKeys)) {
		return
	}
	value := j.Outputs[column]
	own := 0
	keys := [2][]*expr.Expr{j.ProbeKeys, j.BuildKeys}
	yields := [2]Yield{j.ProbeYields, j.BuildYields}
	if width := len(j.Inputs[0].Head().Fields); value.Index >= width {
		value = expr.Column(value.Index-width, value.Name, value.Type)
		own = 1
	}
	if yields[1-own] != NoRows {
		return
	}
	trace(j.Inputs[own], value, visit)
	if key := slices.IndexFunc(keys[own], value.Equal); key >= 0 {
		trace(j.Inputs[1-own], keys[1-own][key], visit)
	}
}
