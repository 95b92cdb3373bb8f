package expr

import (
	"cmp"
	"math"
	"slices"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// These make lists, and in FROM, tables. Only the first includes its end.
var (
	SeriesFunc = &Function{Name: "generate_series", Least: 1, Most: 3, Traits: Grows, Risk: Fails, Bind: func(e *Expr) error { return bindSeries(e, true) },
		Signature: "([start,] stop [, step]) → list<long> | (timestamp, timestamp, interval) → list<timestamp>",
		Help:      "the values from start up to and with stop; in FROM, a row for each", Example: "generate_series(1, 7, 3) → [1,4,7]",
		Differs: "A step of zero is an error, since it never gets there. DuckDB gives an empty list."}
	RangeFunc = &Function{Name: "range", Least: 1, Most: 3, Traits: Grows, Risk: Fails, Bind: func(e *Expr) error { return bindSeries(e, false) },
		Signature: SeriesFunc.Signature, Differs: SeriesFunc.Differs, Help: "generate_series without stop", Example: "range(3) → [0,1,2]"}
)

func init() { register("Lists", SeriesFunc, RangeFunc) }

func bindSeries(e *Expr, includesStop bool) error {
	isTime := func(arg *Expr) bool { return arg.Type.IsTime() || arg.Type.Kind == types.KindInterval }
	switch {
	case !slices.ContainsFunc(e.Args, isTime):
		if len(e.Args) == 1 {
			e.Args = []*Expr{Long(0), e.Args[0]}
		}
		e.Args = append(slices.Clip(e.Args), Long(1))[:3]
		e.returns(types.ListOf(types.Long), seriesKernel(e, includesStop, func(value int64, steps *vector.Vector, row int) (int64, bool) {
			return addLongs(value, steps.Ints[row])
		}))
		return e.want(types.Long)
	case len(e.Args) < 3:
		return typeError("%s of times needs a start, a stop and a step, such as INTERVAL 1 DAY", e.title())
	}
	t, err := e.timestamps(0, 1)
	if err := cmp.Or(err, e.want(t, t, types.Interval)); err != nil {
		return err
	}
	e.returnsInZone(types.ListOf(t), t, func(e *Expr, z *zone.Zone) Kernel {
		return seriesKernel(e, includesStop, func(value int64, steps *vector.Vector, row int) (int64, bool) {
			return shiftIn(z, value, vector.IntervalOf(steps.Wides[row]))
		})
	})
	return nil
}

func seriesKernel(e *Expr, includesStop bool, advance func(value int64, steps *vector.Vector, row int) (int64, bool)) Kernel {
	return Each(func(out *vector.Vector, args []*vector.Vector, row int) (string, error) {
		list := out.Room(64)
		value := vector.Of(args[0].Ints[row])
		stop := args[1].Ints[row]
		direction := directionOf(args[2], row)
		if direction == 0 {
			return "", dataError("the step of %s must go either up or down", e.title())
		}
		for more := true; more && (value.Ints[0] == stop && includesStop || value.Ints[0] != stop && value.Ints[0] < stop == (direction > 0)); {
			list = vector.Pack(list, value, 0)
			if len(list) > mostListBytes {
				return "", dataError("this %s has too many values for a list", e.title()).WithHint("in FROM, with constant whole numbers, it gives rows and needs no list")
			}
			value.Ints[0], more = advance(value.Ints[0], args[2], row)
		}
		return out.Keep(list), checkTextSize(out, 0)
	})
}

const mostListBytes = 16 << 20

// directionOf returns the sign of a number or an interval, or 0 if its parts have both.
func directionOf(steps *vector.Vector, row int) int64 {
	sign := func(n int64) int64 { return max(-1, min(n, 1)) }
	if steps.Class() == vector.Int {
		return sign(steps.Ints[row])
	}
	step := vector.IntervalOf(steps.Wides[row])
	return max(0, sign(step.Months), sign(step.Days), sign(step.Micros)) + min(0, sign(step.Months), sign(step.Days), sign(step.Micros))
}

// Progression returns the numbers of a series whose arguments are constant and whole.
func (e *Expr) Progression() (start, step, count int64, ok bool) {
	if e.Func != SeriesFunc && e.Func != RangeFunc {
		return 0, 0, 0, false
	}
	args := make([]int64, len(e.Args))
	for i, arg := range e.Args {
		if arg = Fold(arg); !arg.IsConstant() || arg.IsNull() || !arg.Type.IsInteger() {
			return 0, 0, 0, false
		}
		args[i] = arg.Value.Ints[0]
	}
	start, stop, step := args[0], args[1], args[2]
	distance, stride := uint64(stop-start), uint64(step)
	if step < 0 {
		distance, stride = -distance, -stride
	}
	switch {
	case step == 0:
		return 0, 0, 0, false
	case distance != 0 && start < stop != (step > 0), distance == 0 && e.Func == RangeFunc:
		return start, step, 0, true
	case e.Func == RangeFunc:
		distance--
	}
	return start, step, int64(distance/stride) + 1, distance/stride < math.MaxInt64/2
}
