// Package plot keeps the numbers of a result, and draws them in a terminal.
package plot

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
	"github.com/pql/pql/tuple"
)

// These bound what is kept. Beyond them nothing is, so that no plot shows a part as if it were the whole.
const (
	maxValues  = 1_000_000 // numbers and times
	maxBars    = 1000
	maxTexts   = 50_000
	labelRunes = 60
)

// Result is what a plot needs of a query's rows.
type Result struct {
	schema   tuple.Schema
	spelling scalar.Spelling
	// maxRows and maxLabelled are the most rows whose values, and whose texts, are kept.
	maxRows, maxLabelled int

	mu      sync.Mutex
	rows    int
	morsels []int32     // of each row, which give their order
	values  [][]float64 // by column, for numbers and times. NULL is NaN
	texts   [][]string  // by column
	isWhole bool
}

// NewResult returns a result with no rows yet.
func NewResult(schema tuple.Schema, z *zone.Zone) *Result {
	measured := 0
	for _, field := range schema {
		if isMeasured(field.Type) {
			measured++
		}
	}
	return &Result{
		schema: schema, spelling: scalar.Spelling{Zone: z},
		maxRows: maxValues / max(1, measured), maxLabelled: min(maxBars, maxTexts/max(1, len(schema))),
		values: make([][]float64, len(schema)), texts: make([][]string, len(schema)),
	}
}

// isMeasured reports whether a type's values have a place on an axis.
func isMeasured(t tuple.Type) bool { return t.IsNumber() || t.IsTime() || t.Kind == tuple.KindTime }

// Add takes a batch of some morsel. It is safe for concurrent use.
func (r *Result) Add(morsel int, batch *vector.Batch) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rows += batch.Len
	if r.rows > r.maxLabelled {
		r.texts = nil
	}
	if r.rows > r.maxRows {
		r.morsels = nil
		r.values = nil
		return
	}
	for range batch.Len {
		r.morsels = append(r.morsels, int32(morsel))
	}
	for c, column := range batch.Columns {
		t := r.schema[c].Type
		if isMeasured(t) {
			for i := range batch.Len {
				r.values[c] = append(r.values[c], valueOf(t, column, i))
			}
		}
		for i := 0; i < batch.Len && r.texts != nil; i++ {
			r.texts[c] = append(r.texts[c], r.textOf(t, column, i))
		}
	}
}

// Finish says that all rows have been added.
func (r *Result) Finish() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isWhole = true
}

func valueOf(t tuple.Type, column *vector.Vector, i int) float64 {
	switch {
	case column.IsNull(i):
		return math.NaN()
	case t.Class() == vector.Float:
		return vector.Values[float64](column)[i]
	case t.Class() == vector.Int:
		return float64(vector.Values[int64](column)[i]) / math.Pow10(t.Scale)
	}
	value, _ := strconv.ParseFloat(scalar.Text(t, column, i), 64) // it is a long decimal
	return value
}

func (r *Result) textOf(t tuple.Type, column *vector.Vector, i int) string {
	if column.IsNull(i) {
		return "NULL"
	}
	return diag.Printable(diag.Clip(string(r.spelling.Append(nil, t, column, i)), labelRunes))
}

// order returns the rows as the query gave them.
func (r *Result) order() []int {
	order := make([]int, r.rows)
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(r.morsels[a], r.morsels[b]), cmp.Compare(a, b)) })
	return order
}
