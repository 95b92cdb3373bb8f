package aggregate

import (
	"cmp"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// choice says which row is best: that with the least or greatest key, and of those the earliest or the latest.
type choice struct {
	sign       int
	latest     bool
	keepsNulls bool
}

func bindArgExtreme(sign int) func(*binder) *expr.Expr {
	return func(b *binder) *expr.Expr {
		return b.best(b.name, choice{sign: sign}, expr.Settled(b.args[0]), expr.Sortable(expr.Canonical(expr.Settled(b.ordered(b.args[1])))))
	}
}

// best returns the value at the best row. Where rows may come in any order, it keeps that row's position too, and so can be merged.
func (b *binder) best(name string, c choice, value, key *expr.Expr) *expr.Expr {
	u := keepBest(c)
	if b.call.Position == nil {
		return b.use(name, value.Type, &primitive{newState: inColumns(u, key.Type.Class()), ordered: true}, value, key)
	}
	members := types.Schema{{Name: "value", Type: value.Type}, {Name: "key", Type: key.Type}, {Name: "position", Type: expr.PositionType}}
	row := b.use(name, types.StructOf(members), &primitive{
		newState: func(*Aggregate) State {
			s := newColumns(u, value.Type.Class(), key.Type.Class(), vector.Wide)
			s.packs = true
			return s
		},
		merging: func(a *Aggregate, partial *expr.Expr) *Aggregate {
			args := make([]*expr.Expr, len(members))
			for i, member := range members {
				args[i], _ = expr.Member(partial, member.Name) // it has them
			}
			return a.With(args)
		},
	}, value, key, b.call.Position)
	return b.Keep(expr.Member(row, "value"))
}

//go:noinline
func keepBest(c choice) update {
	return func(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		best, keys := &s.vectors[1], args[1]
		flip := int64(c.sign) >> 1 // the greatest of the complements is the least
		onInts := best.Class() == vector.Int
		var replace replacer
		if running == nil && replaceNumbers.On() {
			replace = replacerFor(args[0].Class(), best.Class())
		}
		for i := 0; i < len(slots); i++ {
			if replace != nil {
				i = replace(c, s, slots, args, i)
				if i == len(slots) {
					break
				}
			}
			at, order := int(slots[i]), 1
			switch {
			case keys.IsNull(i) || !c.keepsNulls && args[0].IsNull(i):
				order = -1
			case best.IsNull(at):
			case onInts:
				order = cmp.Compare(keys.Ints[i]^flip, best.Ints[at]^flip)
			default:
				order = c.sign * keys.Compare(i, best, at)
			}
			if order > 0 || order == 0 && s.packs && args[2].Wides[i].Greater(s.vectors[2].Wides[at]) == c.latest {
				for j, arg := range args {
					s.vectors[j].Set(at, arg, i)
				}
			}
			switch {
			case running == nil:
			case s.packs:
				s.pack(running, i, at)
			default:
				running.Set(i, s.result(), at)
			}
		}
		return nil
	}
}

var replaceNumbers = fastpath.New("keep the best of numbers")

// replacer is [keepBest] from a row on, up to one that involves a NULL or a NaN, whose number it returns.
type replacer func(c choice, s *columns, slots []int32, args []*vector.Vector, from int) int

func replacerFor(value, key vector.Class) replacer {
	if value > vector.Float || key > vector.Float {
		return nil
	}
	return [2][2]replacer{{replaceBest[int64, int64], replaceBest[int64, float64]}, {replaceBest[float64, int64], replaceBest[float64, float64]}}[value][key]
}

func replaceBest[V, K int64 | float64](c choice, s *columns, slots []int32, args []*vector.Vector, from int) int {
	result := s.result()
	values := vector.Values[V](args[0])
	keys := vector.Values[K](args[1])
	bestValues, bestKeys := vector.Values[V](result), vector.Values[K](&s.vectors[1])
	var positions, bestPositions []vector.Int128
	if s.packs {
		positions, bestPositions = args[2].Wides, s.vectors[2].Wides
	}
	hasNulls := args[0].HasNulls() || args[1].HasNulls()
	for i := from; i < len(slots); i++ {
		slot := slots[i]
		key, held := keys[i], bestKeys[slot]
		if result.IsNull(int(slot)) || hasNulls && (args[0].IsNull(i) || args[1].IsNull(i)) || key != key || held != held {
			return i
		}
		wins := (key > held) == (c.sign > 0)
		if key == held {
			wins = s.packs && positions[i].Greater(bestPositions[slot]) == c.latest
		}
		if !wins {
			continue
		}
		bestValues[slot], bestKeys[slot] = values[i], key
		if s.packs {
			bestPositions[slot] = positions[i]
		}
	}
	return len(slots)
}
