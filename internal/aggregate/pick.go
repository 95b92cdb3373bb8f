package aggregate

import (
	"cmp"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// place is the row that an aggregate picks.
type place string

const (
	first    place = "first"
	last     place = "last"
	previous place = "prev"
)

func bindPick(at place) func(*binder) *expr.Expr {
	return func(b *binder) *expr.Expr { return b.pick(at, b.filtered(expr.Bool(true))) }
}

func bindAnyValue(b *binder) *expr.Expr {
	if b.call.Position != nil { // all rows tie, and those with NULL are skipped
		return b.best(b.name, choice{sign: 1}, expr.Settled(b.args[0]), expr.Bool(true))
	}
	return b.pick(first, expr.When(expr.IsNotNull(b.args[0]), expr.Bool(true)))
}

// pick keeps NULLs, and so skips the rows where another argument is NULL.
func (b *binder) pick(at place, taken *expr.Expr) *expr.Expr {
	value := expr.Settled(b.args[0])
	if b.call.Position != nil {
		return b.best(string(at), choice{sign: 1, latest: at == last, keepsNulls: true}, value, taken)
	}
	args, class := []*expr.Expr{value}, value.Type.Class()
	if b.call.Distinct {
		taken = expr.When(expr.IsNotNull(value), expr.Bool(true))
	}
	if !taken.IsConstant() {
		args = append(args, taken)
	}
	updates := [...]func(place) update{pick[int64], pick[float64], pick[vector.Int128], pick[string]}
	return b.use(string(at), value.Type, &primitive{newState: inColumns(updates[class](at), class, vector.Int), ordered: true, keepsNulls: true}, args...)
}

func pick[T vector.Element](at place) update {
	onlyFirst, prev := at == first, at == previous
	return func(s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
		f := newTyped[T](s, running)
		in := args[0]
		latest := &s.vectors[1]
		seen := s.vectors[2].Ints
		values, latestValues := vector.Values[T](in), vector.Values[T](latest)
		if len(args) == 1 && !in.HasNulls() && (running == nil) != prev && pickPresent.On() {
			pickAmongPresent(at, &f, slots, values, latest, seen)
			return nil
		}
		for i, slot := range slots {
			if (len(args) == 1 || !args[1].IsNull(i)) && (!onlyFirst || seen[slot] == 0) {
				value, null := values[i], in.IsNull(i)
				if prev {
					value, latestValues[slot] = latestValues[slot], value
					wasNull := latest.IsNull(int(slot))
					latest.SetNullIf(int(slot), null)
					null = wasNull
				}
				f.values[slot], seen[slot] = value, 1
				f.result.SetNullIf(int(slot), null)
			}
			f.record(i, slot)
		}
		return nil
	}
}

var pickPresent = fastpath.New("pick among values that are all present")

// pickAmongPresent is pick where no row is NULL or skipped. It looks at a slot's validity once for each run of its rows.
func pickAmongPresent[T vector.Element](at place, f *typed[T], slots []int32, values []T, latest *vector.Vector, seen []int64) {
	latestValues := vector.Values[T](latest)
	for from, to := 0, 0; from < len(slots); from = to {
		slot := slots[from]
		for to++; to < len(slots) && slots[to] == slot; {
			to++
		}
		switch {
		case at == previous:
			f.values[slot] = latestValues[slot]
			f.result.SetNullIf(int(slot), latest.IsNull(int(slot)))
			f.record(from, slot)
			if to-from > 1 {
				copy(f.trace[from+1:to], values[from:])
				f.set(slot, values[to-2])
			}
			latestValues[slot] = values[to-1]
			latest.SetValid(int(slot))
		case at == last:
			f.set(slot, values[to-1])
		case seen[slot] == 0:
			f.set(slot, values[from])
		}
		seen[slot] = 1
	}
}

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
		flip, onInts := int64(c.sign)>>1, best.Class() == vector.Int
		var replace replacer
		if running == nil && replaceNumbers.On() {
			replace = replacerFor(args[0].Class(), best.Class())
		}
		for i := 0; i < len(slots); i++ {
			if replace != nil {
				if i = replace(c, s, slots, args, i); i == len(slots) {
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

func disagreeing(class vector.Class) *primitive {
	updates := [...]update{disagree[int64], disagree[float64], disagree[vector.Int128], disagree[string]}
	return &primitive{newState: inColumns(updates[class], class)}
}

// disagree is NULL before a group's first row, and then whether any row has differed from that one.
func disagree[T vector.Element](s *columns, slots []int32, args []*vector.Vector, running *vector.Vector) error {
	f := newTyped[int64](s, running)
	in := args[0]
	first := &s.vectors[1]
	values, firstValues := vector.Values[T](in), vector.Values[T](first)
	for i, slot := range slots {
		if f.result.IsNull(int(slot)) {
			firstValues[slot] = values[i]
			first.SetNullIf(int(slot), in.IsNull(i))
			f.set(slot, 0)
		} else if in.Compare(i, first, int(slot)) != 0 {
			f.values[slot] = 1
		}
		f.record(i, slot)
	}
	return nil
}
