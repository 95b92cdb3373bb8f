package scalar

import (
	"math"
	"math/big"
	"slices"
	"sync"
)

// The logarithms, exponentials and powers here are within 0.6 of a unit in the last place, or one if they are
// subnormal. So those that a double can hold are exact. They are also the same on every processor. Neither holds for
// package math, which has assembly for some processors, and whose products the compiler fuses with sums on others.
//
// The method is Tang's table lookup. Both directions work in steps of 2^(1/128), which leave a rest small enough for a short
// series: e^1 is 185 steps times e^−0.0018, and 185 steps are 2 times entry 57 of the table. A value that needs more than
// 53 bits is the sum of a head and a tail.

const (
	steps = 128
	// The head of a step's logarithm has so few bits that any whole multiple that occurs is exact.
	stepHead = 0x1.62e42fef8p-8
	stepTail = math.Ln2/steps - stepHead

	fractionBits = 52
	bias         = 1023

	// blockSize is how many values pass through all the loops of a function together.
	blockSize = 256
)

type stepTables struct {
	// 2^(i/steps) is head * (1 + share).
	powers [steps + 1]struct{ head, share float64 }
	// By the first bits of a number from 1 to 2, about its inverse. The logarithm of that is -(steps, and a rest).
	inverses [2 * steps]struct{ inverse, steps, rest float64 }
}

var tables = sync.OnceValue(func() *stepTables {
	number := func(x float64) *big.Float { return big.NewFloat(x).SetPrec(128) } // at which the last entry is exactly 2
	t := new(stepTables)
	step := number(2)
	power := number(1)
	for n := 1; n < steps; n *= 2 {
		step.Sqrt(step)
	}
	for i := range t.powers {
		value := doubleDoubleOf(power)
		t.powers[i].head, t.powers[i].share = value.Head, value.Tail/value.Head
		power.Mul(power, step)
	}
	for i := range t.inverses {
		n := math.Round(steps * math.Log2(1+times(float64(i)+0.5, 1./(2*steps))))
		opposite := t.powers[steps-int(n)]
		entry := &t.inverses[i]
		entry.inverse = opposite.head / 2
		entry.steps = n
		entry.rest = opposite.share
	}
	return t
})

// Logs sets out to [math.Log] of each x.
func Logs(out, xs []float64) { logs(out, nil, xs) }

// Log2s sets out to [math.Log2] of each x.
func Log2s(out, xs []float64) {
	const head = 0x1.71547652b82fep0
	logsToBase(out, xs, DoubleDouble{head, math.Log2E - head})
}

// Log10s sets out to [math.Log10] of each x.
func Log10s(out, xs []float64) {
	const head = 0x1.bcb7b1526e50ep-2
	logsToBase(out, xs, DoubleDouble{head, math.Log10E - head})
}

func logsToBase(out, xs []float64, logOfE DoubleDouble) {
	var tails [blockSize]float64
	for from := 0; from < len(out); from += blockSize {
		heads := out[from:min(from+blockSize, len(out))]
		logs(heads, tails[:], xs[from:])
		for i, head := range heads {
			if head-head == 0 {
				heads[i] = math.FMA(head, logOfE.Head, times(head, logOfE.Tail)+times(tails[i], logOfE.Head))
			}
		}
	}
}

// Cbrts sets out to [math.Cbrt] of each x.
func Cbrts(out, xs []float64) {
	var tails [blockSize]float64
	for from := 0; from < len(out); from += blockSize {
		heads := out[from:min(from+blockSize, len(out))]
		for i := range heads {
			heads[i] = math.Abs(xs[from+i])
		}
		logs(heads, tails[:], heads)
		for i, head := range heads {
			heads[i] = times(head, 1./3)
			tails[i] = times(math.FMA(-3, heads[i], head)+tails[i], 1./3)
		}
		exps(heads, heads, tails[:])
	}
	copySigns(out, xs)
}

func copySigns(out, signs []float64) {
	for i, sign := range signs[:len(out)] {
		out[i] = math.Copysign(out[i], sign)
	}
}

// Exps sets out to [math.Exp] of each x.
func Exps(out, xs []float64) { exps(out, xs, nil) }

// Pows sets out, which is neither of the others, to [math.Pow] of each x and y.
func Pows(out, xs, ys []float64) {
	var room [blockSize]float64
	for from := 0; from < len(out); from += len(room) {
		to := min(from+len(room), len(out))
		heads := out[from:to]
		tails := room[:to-from]
		xs, ys := xs[from:to], ys[from:to]
		if slices.ContainsFunc(ys, func(y float64) bool { return y != 2 }) {
			powsOfMagnitudes(heads, tails, xs, ys)
		}
		for i, x := range xs {
			if ys[i] == 2 {
				heads[i] = x * x
			} else if x <= 0 || heads[i] != heads[i] {
				heads[i] = signedPow(heads[i], x, ys[i])
			}
		}
	}
}

// powsOfMagnitudes sets heads to e^(y ln |x|).
func powsOfMagnitudes(heads, tails, xs, ys []float64) {
	for i, x := range xs {
		heads[i] = math.Abs(x)
	}
	logs(heads, tails, heads)
	for i, y := range ys {
		product := times(y, heads[i])
		heads[i], tails[i] = product, math.FMA(y, heads[i], -product)+times(y, tails[i])
	}
	exps(heads, heads, tails)
}

// signedPow returns a power from that of |x|, where the two may differ.
func signedPow(size, x, y float64) float64 {
	switch {
	case size != size || x == 0 || y != math.Trunc(y):
		return math.Pow(x, y)
	case y/2 != math.Trunc(y/2):
		return -size
	}
	return size
}

// logs leaves out what only the tails need, if those are nil.
func logs(heads, tails, xs []float64) {
	inverses := &tables().inverses
	for i, x := range xs[:len(heads)] {
		bits, offset := math.Float64bits(x), bias
		if bits>>fractionBits-1 >= 2*bias {
			if !(x > 0 && x < 1) {
				heads[i] = math.Log(x)
				continue
			}
			bits, offset = math.Float64bits(x*(1<<fractionBits)), bias+fractionBits // it was subnormal
		}
		near := &inverses[uint8(bits>>(fractionBits-8))]
		n := float64((int(bits>>fractionBits)-offset)*steps) + near.steps
		fraction := math.Float64frombits(bits&(1<<fractionBits-1) | bias<<fractionBits)

		// ln x is n steps and ln(1 + r + rTail), which is r - r²/2 + r³/3 and so on.
		product := times(fraction, near.inverse)
		r, rTail := product-1, math.FMA(fraction, near.inverse, -product)
		square := times(r, r)
		head, tail := fastTwoSum(times(n, stepHead), r)
		tail += times(n, stepTail) + near.rest + times(rTail, 1-r+square)
		series := 1./3 - times(r, 1./4) + times(square, 1./5-times(r, 1./6)+times(square, 1./7))
		if tails == nil {
			heads[i] = head + (tail + times(square, times(r, series)-0.5))
			continue
		}
		head, lost := fastTwoSum(head, times(-0.5, square))
		fourth := times(square, square)
		tail += lost - times(0.5, math.FMA(r, r, -square)) + times(times(fourth, fourth), times(r, 1./9)-1./8)
		heads[i], tails[i] = fastTwoSum(head, tail+times(times(square, r), series))
	}
}

// exps takes tails that may be nil.
func exps(out, heads, tails []float64) {
	const beyondRange, rounder = 750, 0x1.8p52
	powers := &tables().powers
	for i, head := range heads[:len(out)] {
		if !(math.Abs(head) < beyondRange) {
			out[i] = math.Exp(head)
			continue
		}
		// The result is n steps times e^r, which is 1 + r + r²/2 and so on.
		n := times(head, steps/math.Ln2) + rounder - rounder
		r := head - times(n, stepHead) - times(n, stepTail)
		if tails != nil {
			r += tails[i]
		}
		power := &powers[int(n)&(steps-1)]
		twos := int(n) >> 7
		square := times(r, r)
		series := 1./2 + times(r, 1./6) + times(square, 1./24+times(r, 1./120))
		fraction := power.head + times(power.head, r+power.share+times(square, series))
		if twos <= -bias || twos > bias {
			out[i] = math.Ldexp(fraction, twos)
		} else {
			out[i] = fraction * math.Float64frombits(uint64(twos+bias)<<fractionBits)
		}
	}
}
