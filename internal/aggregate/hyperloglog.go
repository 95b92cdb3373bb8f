package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// hyperLogLog counts distinct hashes: one by one while they are few, and then by the longest run of zeros among those
// of each register. Its standard error is then 1.04 over the root of their number, or 1.15%.
// A hash's first bits choose its register. One hash in 2^5 ends in five zeros, so a register that has met such a run
// has met about 32 hashes, however often each came.
type hyperLogLog struct {
	few       keySet
	registers *registers // or nil
}

const registerBits = 13

type registers struct {
	runs [1 << registerBits]uint8
	// having counts the registers that have each run, and estimate follows from that. They are kept up once it is asked for.
	having   *[64 - registerBits + 2]int32
	estimate int64 // or 0 after a change
}

var (
	distinctSketch = sketchKind[*hyperLogLog]{name: "distinct sketch", make: func() *hyperLogLog { return new(hyperLogLog) }, keys: hashes, mostBytes: 16 * mem.KiB}
	estimateFunc   = expr.Implicit("estimate", expr.Safe)
	// estimating is for results at every row, where a packed sketch would be too large.
	estimating = &primitive{growing: true, newState: func(*Aggregate) State {
		return &sketches[*hyperLogLog]{sketchKind: distinctSketch, class: vector.Int, result: (*hyperLogLog).read}
	}}
)

func bindApproxCountDistinct(b *binder) *expr.Expr {
	b.call.Distinct = b.call.Sliding // a sketch cannot forget a row, and a frame that slides is held anyway
	value := expr.Canonical(expr.Settled(b.args[0]))
	switch {
	case b.call.Sliding:
		b.given = nil
		return b.count(value)
	case b.call.Running || b.call.InWindow:
		return expr.Coalesce(b.use("approx_count_distinct", types.Long, estimating, value), expr.Long(0))
	}
	return expr.Coalesce(estimateFunc.Apply(types.Long, distinctSketch.reading((*hyperLogLog).read), distinctSketch.use(b, value)), expr.Long(0))
}

func (h *hyperLogLog) add(hashes []int64, _ *vector.Vector, _ int) {
	for ; h.registers == nil && len(hashes) > 0; hashes = hashes[1:] {
		h.few.number(hashes[0])
		if len(h.few.keys) > exactValues {
			h.useRegisters()
		}
	}
	if len(hashes) > 0 {
		h.registers.add(hashes)
	}
}

func (h *hyperLogLog) useRegisters() {
	h.registers = new(registers)
	h.registers.add(h.few.keys)
	h.few = keySet{}
}

func (r *registers) add(hashes []int64) {
	for _, hash := range hashes {
		register := uint64(hash) >> (64 - registerBits)
		run := uint8(bits.TrailingZeros64(uint64(hash)|1<<(64-registerBits)) + 1)
		old := r.runs[register]
		if r.having != nil && run > old {
			r.having[old]--
			r.having[run]++
			r.estimate = 0
		}
		r.runs[register] = uint8(max(uint64(old), uint64(run))) // which compiles to no branch
	}
}

// pack gives the hashes or the registers, which are longer than those can be.
func (h *hyperLogLog) pack(dst []byte) []byte {
	if h.registers != nil {
		return append(dst, h.registers.runs[:]...)
	}
	for _, hash := range h.few.keys {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(hash))
	}
	return dst
}

func (h *hyperLogLog) merge(packed []byte) {
	if len(packed) <= 8*exactValues {
		for ; len(packed) > 0; packed = packed[8:] {
			h.add([]int64{int64(binary.LittleEndian.Uint64(packed))}, nil, 0)
		}
		return
	}
	if h.registers == nil {
		h.useRegisters()
	}
	r := h.registers
	for register, run := range packed[:len(r.runs)] {
		r.runs[register] = uint8(max(uint64(r.runs[register]), uint64(run)))
	}
	r.having = nil
	r.estimate = 0
}

func (h *hyperLogLog) bytes() int {
	if h.registers != nil {
		return len(h.registers.runs)
	}
	return h.few.bytes()
}

func (h *hyperLogLog) read(out *vector.Vector, row int) {
	r := h.registers
	if r == nil {
		out.Ints[row] = int64(len(h.few.keys))
		return
	}
	if r.having == nil {
		r.having = new([len(r.having)]int32)
		for _, run := range r.runs {
			r.having[run]++
		}
	}
	if r.estimate == 0 {
		r.estimate = max(exactValues+1, int64(math.Round(cardinality(r.having[:]))))
	}
	out.Ints[row] = r.estimate
}

// cardinality is the improved estimator of Ertl's "New cardinality estimation algorithms for HyperLogLog sketches", which
// needs no table of biases. It leaves out his correction for full registers, which takes about 2^60 values to matter.
func cardinality(having []int32) float64 {
	const count = 1 << registerBits
	sum := 0.0
	for run := len(having) - 1; run > 0; run-- {
		sum = (sum + float64(having[run])) / 2
	}
	empty := float64(having[0]) / count
	correction := empty
	for weight := 1.0; empty > 0x1p-80; weight *= 2 {
		empty *= empty
		correction += float64(empty * weight)
	}
	return count * count / (2 * math.Ln2) / (sum + float64(count*correction))
}
