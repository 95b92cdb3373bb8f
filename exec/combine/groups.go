package combine

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

// Groups is some aggregates for each key of a hash table. Its rows are the keys, and then the arguments of each aggregate.
type Groups struct {
	keys       *keyTable
	aggregates []*expr.Aggregate
	states     []*expr.State
	partials   []int // by aggregate: how many it has

	own []int32
	out tuple.Batch
}

// NewGroups returns no groups, and the table that will hold their keys.
func NewGroups(classes []vector.Class, aggregates []*expr.Aggregate) (*Groups, *hashing.Table) {
	g := newGroups(newKeyTable(classes, false), aggregates)
	return g, g.keys.Table
}

func newGroups(keys *keyTable, aggregates []*expr.Aggregate) *Groups {
	g, width := &Groups{keys: keys, aggregates: aggregates}, len(keys.classes)
	for _, a := range aggregates {
		g.states, g.partials, width = append(g.states, a.NewState()), append(g.partials, len(a.Partials())), width+len(a.Partials())
	}
	for range width {
		g.out.Columns = append(g.out.Columns, new(vector.Vector))
	}
	return g
}

// Len returns the number of groups.
func (g *Groups) Len() int { return g.keys.Len() }

// Result returns an aggregate's value in each slot of the table.
func (g *Groups) Result(aggregate int) *vector.Vector { return g.states[aggregate].Result() }

// Add folds rows into their groups, and returns about how many bytes all of those take.
func (g *Groups) Add(rows *tuple.Batch) (bytes int, err error) {
	slots := g.keys.add(rows)
	bytes, err = g.update(rows, slots, g.Len(), true)
	return bytes + g.keys.bytes(), err
}

func (g *Groups) update(rows *tuple.Batch, slots []int32, count int, keep bool) (bytes int, err error) {
	rest := rows.Columns[len(g.keys.classes):]
	for i, state := range g.states {
		args := rest[:len(g.aggregates[i].Args)]
		state.Grow(count)
		if err := state.Update(slots, args, nil); err != nil {
			return 0, err
		}
		if rest = rest[len(args):]; keep {
			bytes += state.Keep(slots, args)
		}
	}
	return bytes, nil
}

// Each calls use with every group's keys and partials, a batch at a time.
func (g *Groups) Each(use func(*tuple.Batch) error) (err error) {
	for from := 0; from < g.Len() && err == nil; from += tuple.BatchRows {
		to := min(from+tuple.BatchRows, g.Len())
		g.keys.keys(from, to, g.out.Columns)
		g.viewPartials(from, to)
		err = use(&g.out)
	}
	return err
}

func (g *Groups) viewPartials(from, to int) {
	columns := g.out.Columns[len(g.keys.classes):]
	for i, state := range g.states {
		for j := range g.partials[i] {
			columns[j].View(state.Partial(j), from, to)
		}
		columns = columns[g.partials[i]:]
	}
	g.out.Len = to - from
}

// eachAlone is [Groups.Each] for rows that are each taken as a group of its own. There must be no others.
func (g *Groups) eachAlone(rows *tuple.Batch, use func(*tuple.Batch) error) error {
	defer g.resetStates()
	for len(g.own) < rows.Len {
		g.own = append(g.own, int32(len(g.own)))
	}
	if _, err := g.update(rows, g.own[:rows.Len], rows.Len, false); err != nil {
		return err
	}
	g.viewPartials(0, rows.Len)
	width := len(g.keys.classes)
	return use(&tuple.Batch{Len: rows.Len, Columns: slices.Concat(rows.Columns[:width], g.out.Columns[width:])})
}

func (g *Groups) resetStates() {
	for _, state := range g.states {
		state.Reset(0)
	}
}

func (g *Groups) reset() {
	g.resetStates()
	g.keys.reset()
}
