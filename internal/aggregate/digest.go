package aggregate

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// digest is a sketch for quantiles. It counts the values in buckets that share their leading bits, and keeps as many
// bits as leave at most [exactValues] buckets. So buckets widen with their distance from zero, as in HdrHistogram, an
// outlier costs only one, and values that lie close together, as a year's timestamps do, get them all.
// Unlike a t-digest, it is the same whatever order the values came in.
//
// With three leading bits kept, 5 (101) has a bucket to itself, 40 to 47 (101xxx) share one, and so do 640 to 767.
type digest struct {
	isFloat bool
	dropped int // of 64 bits
	starts  keySet
	buckets []bucket // as starts
}

// bucket has integers in the order of the values.
type bucket struct{ least, most, count int64 }

func digestOf(t types.Type) sketchKind[*digest] {
	return sketchKind[*digest]{name: "quantile sketch", make: func() *digest { return &digest{isFloat: t.IsFloating()} }, keys: sortkey.ToIntegers, mostBytes: 52 * mem.KiB}
}

var approxQuantileFunc = &expr.Function{Name: "approx_quantile"}

// digestible returns the first argument as a type whose values are 64 bits.
func (b *binder) digestible() *expr.Expr {
	if t := b.args[0].Type; t.IsTime() || t.Kind == types.KindTime || t.IsNumber() && t.Class() != vector.Wide {
		return expr.Settled(b.args[0])
	}
	return b.want(0, types.Double)
}

func bindApproxQuantile(b *binder) *expr.Expr {
	value := b.digestible()
	shares, isList := b.shares()
	if b.Err != nil {
		return value
	}
	t := value.Type
	if b.call.InWindow { // which holds the rows anyway
		b.args[0] = value
		return b.quantiles("quantile", shares, isList, continuousRanks, interpolated)
	}
	if isList {
		t = types.ListOf(t)
	}
	kind := digestOf(value.Type)
	return approxQuantileFunc.Apply(t, kind.reading(func(d *digest, out *vector.Vector, row int) {
		results := d.quantiles(shares, value.Type)
		if !isList {
			out.Set(row, results, 0)
			return
		}
		packed := out.Room(9 * len(shares))
		for i := range shares {
			packed = vector.Pack(packed, results, i)
		}
		out.Strings[row] = out.Keep(packed)
	}), kind.use(b, value), b.call.Args[1])
}

func (d *digest) add(keys []int64, _ *vector.Vector, _ int) {
	for _, key := range keys {
		if number := d.starts.lookUp(d.start(key)); number >= 0 {
			known := &d.buckets[number]
			*known = bucket{min(known.least, key), max(known.most, key), known.count + 1}
		} else {
			d.addBucket(bucket{key, key, 1})
		}
	}
}

// start returns the least key of a bucket. A double has its leading bits first, and an integer after those of its sign.
func (d *digest) start(key int64) int64 {
	significant := uint64(math.MaxInt64)
	if !d.isFloat {
		significant = 1<<bits.Len64(uint64(key^key>>63)) - 1
	}
	return key &^ int64(significant>>(64-d.dropped))
}

func (d *digest) addBucket(added bucket) {
	d.put(added)
	if len(d.buckets) == mostKeys {
		d.settle()
	}
}

func (d *digest) put(added bucket) {
	number, isNew := d.starts.number(d.start(added.least))
	if !isNew {
		known := &d.buckets[number]
		*known = bucket{min(known.least, added.least), max(known.most, added.most), known.count + added.count}
		return
	}
	if len(d.buckets) == cap(d.buckets) {
		d.buckets = append(make([]bucket, 0, cap(d.starts.keys)), d.buckets...)
	}
	d.buckets = append(d.buckets, added)
}

// settle drops the fewest bits that leave few enough buckets. It is put off while there is room, since it takes time.
func (d *digest) settle() {
	if d.dropped == 0 && len(d.buckets) > exactValues { // there may be dozens to drop
		keys := slices.Sorted(slices.Values(d.starts.keys))
		d.coarsen(sort.Search(64, func(dropped int) bool {
			trial, count := digest{isFloat: d.isFloat, dropped: dropped}, 1
			for i := 1; i < len(keys); i++ {
				count += int(simd.Bit(trial.start(keys[i-1]) != trial.start(keys[i])))
			}
			return count <= exactValues
		}))
	}
	for len(d.buckets) > exactValues {
		d.coarsen(d.dropped + 1)
	}
}

func (d *digest) coarsen(dropped int) {
	old := d.buckets
	d.dropped = dropped
	d.buckets = old[:0] // no more are written than have been read
	d.starts.clear()
	for _, each := range old {
		d.put(each)
	}
}

func (d *digest) pack(dst []byte) []byte {
	d.settle()
	dst = append(dst, byte(d.dropped))
	for _, each := range d.buckets {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(each.least))
		dst = binary.AppendUvarint(dst, uint64(each.most-each.least))
		dst = binary.AppendUvarint(dst, uint64(each.count))
	}
	return dst
}

func (d *digest) merge(packed []byte) {
	r := unpacker(packed)
	if dropped := int(r.byte()); dropped > d.dropped {
		d.coarsen(dropped)
	}
	for len(r) > 0 {
		least := r.word()
		most := least + r.number()
		d.addBucket(bucket{least, most, r.number()})
	}
}

func (d *digest) bytes() int { return d.starts.bytes() + 24*cap(d.buckets) }

// sorted returns the buckets in order, each with the count of all values up to its end. It spoils the digest.
func (d *digest) sorted() []bucket {
	slices.SortFunc(d.buckets, func(a, b bucket) int { return cmp.Compare(a.least, b.least) })
	for i := 1; i < len(d.buckets); i++ {
		d.buckets[i].count += d.buckets[i-1].count
	}
	return d.buckets
}

// quantiles takes the values of a bucket to be evenly spread. It spoils the digest.
func (d *digest) quantiles(shares []float64, t types.Type) *vector.Vector {
	sorted := d.sorted()
	at := func(rank int) int64 {
		i, _ := slices.BinarySearchFunc(sorted, int64(rank), func(b bucket, rank int64) int { return cmp.Compare(b.count-1, rank) })
		first := int64(0)
		if i > 0 {
			first = sorted[i-1].count
		}
		return betweenIntegers(sorted[i].least, sorted[i].most, float64(int64(rank)-first)/float64(max(1, sorted[i].count-first-1)))
	}
	results := vector.New(t.Class(), len(shares))
	for i, share := range shares {
		low, high, weight := continuousRanks(share, int(sorted[len(sorted)-1].count))
		ends := sortkey.FromIntegers([]int64{at(low), at(high)}, t.Class())
		if d.isFloat {
			results.Floats[i] = betweenFloats(ends.Floats[0], ends.Floats[1], weight, t)
		} else {
			results.Ints[i] = betweenIntegers(ends.Ints[0], ends.Ints[1], weight)
		}
	}
	return results
}
