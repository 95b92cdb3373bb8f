package exec

import (
	"context"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec/hold"
	"github.com/pql/pql/exec/join"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple/vector"
)

// lookup joins through a hash table of one side. If that turns out not to fit, it merges instead.
type lookup struct {
	over
	query *Query
	// join is the plan or its reverse. Its left side is streamed, and its right held.
	join           *planner.Join
	streamed, held operator
	merge          *coGroup
	// mostBytes is the size of held rows beyond which it merges.
	mostBytes int64

	space   *hold.Space
	rows    *hold.Store
	table   *join.Lookup
	failure error // of reading the held side, which a sample may have met first
}

func (l *lookup) isReversed() bool { return l.plan != l.join }

// yieldsHeld reports whether the rows that stream only pick some of those that are held.
func (l *lookup) yieldsHeld() bool { return l.isReversed() && l.join.Kind != dsl.Right }

func (l *lookup) run(ctx context.Context, fraction float64, sinks ...table.Sink) (err error) {
	if l.space == nil {
		l.space = l.query.newSpace()
		l.rows = l.space.NewStore()
		if l.failure = l.held.run(ctx, 0, l.rows.Sink()); l.failure == nil && l.rows.Bytes() <= l.mostBytes {
			l.table, l.failure = join.NewLookup(ctx, l.join, l.space, l.rows)
		}
		if l.table != nil && l.failure == nil {
			l.boundScan()
		}
	}
	switch {
	case l.failure != nil || l.table == nil && fraction > 0:
		return l.failure
	case l.table == nil:
		return l.merge.run(ctx, 0, sinks...)
	case l.yieldsHeld():
		mark, sift := l.table.Sieve(l.plan.(*planner.Join), sinks[0])
		if err := l.streamed.run(ctx, 0, mark); err != nil {
			return err
		}
		return heldRows{l}.run(ctx, 0, sift)
	case (l.join.Kind == dsl.Right || l.join.Kind == dsl.Full) && fraction == 0:
		return runInTurn(ctx, sinks[0], &step{l.streamed, l.join, l.table.Sink}, &step{heldRows{l}, l.join, l.table.Unmatched})
	}
	return l.streamed.run(ctx, fraction, l.table.Sink(sinks[0]))
}

// boundScan lets the streamed side skip what lies outside the held keys, unless it keeps rows that match nothing.
func (l *lookup) boundScan() {
	least, most, ok := l.table.Extent()
	if kind := l.join.Kind; !ok || !l.isReversed() && kind != dsl.Inner && kind != dsl.Semi {
		return
	}
	if scan, field := scanOf(l.streamed, l.join.LeftKeys[0]); scan != nil && boundProbeSide.On() {
		scan.bounds = [][]table.Bound{
			{{Field: field, Value: vector.Of(least), Equal: true, Above: true}},
			{{Field: field, Value: vector.Of(most), Equal: true, Below: true}},
		}
	}
}

func (l *lookup) size() (int64, bool) {
	if l.yieldsHeld() {
		bytes, _ := l.held.size()
		return bytes, false
	}
	return l.streamed.size()
}

func (l *lookup) usage() (peak, spilled int64) { return l.space.Usage() }

func (l *lookup) explain() *planner.Tree {
	tree, held := l.over.explain(), "the second input"
	if l.isReversed() {
		held = "the first input"
	}
	if tree.Details = []string{held + " is looked up in a hash table"}; l.space != nil && l.table == nil {
		tree.Details = []string{held + " was too large for a hash table, so both were sorted and merged"}
	}
	return tree
}

// heldRows yields the held side of a lookup again.
type heldRows struct{ *lookup }

func (h heldRows) size() (int64, bool) { return -1, false }

func (h heldRows) run(ctx context.Context, _ float64, sinks ...table.Sink) error {
	if h.table == nil {
		defer h.rows.Free() // the merge needs the memory
	}
	return flow.Run(ctx, h.query.shuffle.Workers, h.rows.Source(), sinks[0])
}

var boundProbeSide = fastpath.New("bound a scan by a join's keys")
