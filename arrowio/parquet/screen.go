package parquet

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple/vector"
)

// screen finds the batches of which the query wants no row, from as few columns as it takes. The other
// columns are then skipped, and a page of them is not read if all its batches are.
type screen struct {
	condition *expr.Evaluator // or nil
	// cutoffColumn is the one that the request's cutoff is on, or -1.
	cutoffColumn    int
	passed, dropped int // batches of the row group
	rows            []int32
}

// startScreen readies the screen for the claimed row group.
func (r *reader) startScreen(newFile bool) {
	if r.passed, r.dropped = 0, 0; !newFile {
		return
	}
	request, match := &r.source.request, r.file.match
	if r.condition, r.cutoffColumn = nil, -1; match.HasChecks() { // no row may escape them
		return
	}
	if request.Screen != nil && sparesColumns(request) && lateColumns.On() {
		r.condition = expr.NewEvaluator(match.OverColumns(request.Screen))
	}
	if request.Cutoff != nil && lateColumns.On() {
		column := r.file.columnOf(request.Cutoff.Field)
		r.cutoffColumn = slices.IndexFunc(match.Columns, func(i int) bool { return r.file.columns[i] == column })
	}
}

// wanted reports whether the query may want a row of the batch. If most are wanted, it stops asking.
func (r *reader) wanted() bool {
	const trials = 2
	if r.passed > trials+r.dropped || r.withinCutoff() && r.meetsCondition() {
		r.passed++
		return true
	}
	r.dropped++
	return false
}

func (r *reader) withinCutoff() bool {
	if r.cutoffColumn < 0 {
		return true
	}
	bound := r.source.request.Cutoff.Bound()
	if bound == nil || r.load(r.cutoffColumn) != nil {
		return true
	}
	r.rows = bound.Passing(r.adapter.In.Columns[r.cutoffColumn], r.rows)
	return len(r.rows) > 0
}

func (r *reader) meetsCondition() bool {
	if r.condition == nil {
		return true
	}
	rows, err := r.condition.Select(lazyRows{(*expr.Batch)(&r.adapter.In), r})
	return err != nil || len(rows) > 0 // the filter reports it
}

// lazyRows is a batch whose columns are read when they are first needed.
type lazyRows struct {
	*expr.Batch
	reader *reader
}

func (l lazyRows) Column(index int, picks []int32, scratch *vector.Vector) (*vector.Vector, error) {
	if err := l.reader.load(index); err != nil {
		return nil, err
	}
	return l.Batch.Column(index, picks, scratch)
}

var lateColumns = fastpath.New("parquet: read columns late")

// sparesColumns reports whether the screen's first condition leaves any unread.
func sparesColumns(request *table.Request) bool {
	first := map[int]bool{}
	request.Screen.Conjuncts()[0].Columns(func(index int) { first[index] = true })
	return len(first) < len(request.Fields)
}
