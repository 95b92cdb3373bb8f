package hashagg

import (
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/vector"
)

// states has the state of each aggregate, for the groups of one table.
type states []state

type state struct {
	aggregate.State
	updaters [2]updater // by form
	// isReserved is set for a sketch of the only group, whose memory is part of the query's.
	isReserved bool
}

// form is what some rows are: those of the input, or partial results.
type form int

const (
	inputRows form = iota
	partialResults
)

// updater is the way into a state for rows of one form.
type updater struct {
	aggregate.Updater
	args []int // their places among those of all the aggregates
}

// arguments is the arguments of some aggregates, with each that several have only once.
type arguments struct {
	exprs  []*expr.Expr
	places [][]int // by aggregate
}

func argumentsOf(aggregates []*aggregate.Aggregate) (all arguments) {
	var known expr.Map[int]
	for _, each := range aggregates {
		var places []int
		for _, arg := range each.Args {
			place, found := known.Get(arg)
			if !found || arg.IsVolatile() {
				place = len(all.exprs)
				all.exprs = append(all.exprs, arg)
				known.Add(arg, place)
			}
			places = append(places, place)
		}
		all.places = append(all.places, places)
	}
	return all
}

func (a *Aggregation) newStates() (all states) {
	for i, each := range a.plan.Aggregates {
		own, merger := each.NewMergingState()
		all = append(all, state{own, [...]updater{{own, a.args[inputRows].places[i]}, {merger, a.args[partialResults].places[i]}}, len(a.plan.Keys) == 0 && each.SketchBytes() > 0})
	}
	return all
}

// update adds rows to their slots, of so many. Unless the states are read at once, they must keep what they take.
func (all states) update(f form, slots []int32, count int, args []*vector.Vector, keep bool) error {
	own := make([]*vector.Vector, 0, 3)
	for i := range all {
		updater := all[i].updaters[f]
		own = own[:0]
		for _, place := range updater.args {
			own = append(own, args[place])
		}
		all[i].Grow(count)
		if err := updater.Update(slots, own, nil); err != nil {
			return err
		}
		if keep {
			updater.Keep(slots, own)
		}
	}
	return nil
}

func (all states) bytes() (total int) {
	for _, state := range all {
		if !state.isReserved {
			total += state.Bytes()
		}
	}
	return total
}

func (all states) reset() {
	for _, state := range all {
		state.Reset(0)
	}
}
