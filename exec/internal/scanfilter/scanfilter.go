// Package scanfilter is the scan filter: a scan's condition, and the dynamic filters of hash joins and of a top-N.
//
// Each predicate narrows a selection vector, and reads its columns only at the rows that those before it have left. The order
// adapts, by cost per dropped row: one of cost 4 that drops 80% (5) goes before one of cost 1 that drops 10% (10).
package scanfilter

import (
	"cmp"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// Filter is one worker's scan filter.
type Filter struct {
	predicates []*predicate
	batches    int
}

// predicate is a test, with how it has done lately.
type predicate struct {
	// narrow returns those of the selected rows that pass.
	narrow func(batch *vector.Batch, selection []int32) ([]int32, error)
	// cost is that of a row, in comparisons of whole numbers.
	cost float64
	// optional is set if a later operator drops the same rows.
	optional     bool
	seen, passed float64
	resting      int // batches
}

// New returns a filter by a condition and a top-N filter, of which either may be nil.
func New(condition *expr.Expr, topN *table.TopNFilter) *Filter {
	f := new(Filter)
	for _, part := range separate(condition) {
		evaluator := expr.NewEvaluator(part)
		f.predicates = append(f.predicates, &predicate{cost: costOf(part), narrow: func(batch *vector.Batch, selection []int32) ([]int32, error) {
			return evaluator.SelectAmong((*expr.Batch)(batch), selection)
		}})
	}
	if topN != nil {
		f.addOptional(topN.Column, 1, func(bitmap []byte, values *vector.Vector) { topN.Current().Mark(bitmap, values) })
	}
	return f
}

// separate returns the parts of a condition that may be tested in any order. Conjuncts on the same columns stay together.
func separate(condition *expr.Expr) (parts []*expr.Expr) {
	const most = 16 // each has buffers of its own
	conjuncts := condition.Conjuncts()
	if len(conjuncts) > 0 && (len(conjuncts) > most || condition.CanFail() || condition.IsVolatile() || reorder.Off()) {
		return []*expr.Expr{condition}
	}
	var last []int
	for _, conjunct := range conjuncts {
		var columns []int
		conjunct.Columns(func(index int) { columns = append(columns, index) })
		if parts != nil && slices.Equal(columns, last) {
			parts[len(parts)-1] = expr.All(append(slices.Clone(parts[len(parts)-1].Conjuncts()), conjunct))
		} else {
			parts = append(parts, conjunct)
		}
		last = columns
	}
	return parts
}

func costOf(condition *expr.Expr) (cost float64) {
	const text = 3
	condition.Rewrite(func(part *expr.Expr) *expr.Expr {
		if part.IsColumn() {
			cost++
		}
		if part.IsColumn() && part.Type.Class() == vector.String {
			cost += text
		}
		return nil
	})
	return cost
}

// AddKeys drops the rows whose value in a column is not in a set. The condition must be one that cannot fail.
func (f *Filter) AddKeys(column int, keys hashing.Set) {
	var probe hashing.Probe
	f.addOptional(column, keys.Cost(), func(bitmap []byte, values *vector.Vector) { keys.Mark(&probe, bitmap, values) })
}

func (f *Filter) addOptional(column int, cost float64, mark func(bitmap []byte, values *vector.Vector)) {
	var scratch vector.Vector
	var bitmap []byte
	var kept []int32
	f.predicates = append(f.predicates, &predicate{cost: cost, optional: true, narrow: func(batch *vector.Batch, selection []int32) ([]int32, error) {
		some := selection
		if len(selection) == batch.Len {
			some = nil
		}
		values, err := batch.Columns[column].Select(some, &scratch)
		if err != nil {
			return nil, err
		}
		bitmap, kept = vector.Resized(bitmap, (len(selection)+7)/8), vector.Resized(kept, len(selection))
		mark(bitmap, values)
		return kept[:simd.Compress(kept, selection, bitmap)], nil
	}})
}

// Select returns the selection vector of a batch.
func (f *Filter) Select(batch *vector.Batch) (selection []int32, err error) {
	const period = 16 // batches
	f.batches++
	if f.batches%period == 2 {
		f.adapt()
	}
	selection = vector.Ascending(batch.Len)
	for _, p := range f.predicates {
		if p.resting > 0 {
			p.resting--
			continue
		}
		p.seen += float64(len(selection))
		if selection, err = p.narrow(batch, selection); err != nil || len(selection) == 0 {
			break
		}
		p.passed += float64(len(selection))
	}
	return selection, err
}

// adapt puts first the predicates that drop a row at the least cost. An optional one that passes most rows rests for a while.
func (f *Filter) adapt() {
	const enough, rest = 4 * vector.BatchRows, 200
	for _, p := range f.predicates {
		if p.seen < enough {
			continue
		}
		if p.optional && p.passed > p.seen*max(0.5, 1-p.cost/5) {
			p.resting = rest
		}
		p.seen, p.passed = enough/2, enough/2*p.passed/p.seen
	}
	if len(f.predicates) > 1 && reorder.On() {
		slices.SortStableFunc(f.predicates, func(a, b *predicate) int { return cmp.Compare(a.rank(), b.rank()) })
	}
}

func (p *predicate) rank() float64 { return p.cost * (p.seen + 2) / (p.seen - p.passed + 1) }

var reorder = fastpath.New("reorder a filter's predicates")
