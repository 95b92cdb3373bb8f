package aggregate

import (
	"math"
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// histogramBins is the most that a histogram has.
const histogramBins = 12

var histogramFunc = &expr.Function{Name: "histogram"}

// RangeHistogram draws how the finite values of a number or a time are spread between their bounds.
// It uses the sketch of approx_quantile, in the column that read gives it.
func RangeHistogram(value *expr.Expr, read func(*Aggregate) *expr.Expr) *expr.Expr {
	kind := digestOf(value.Type)
	return histogramFunc.Apply(types.String, kind.reading(func(d *digest, out *vector.Vector, row int) {
		out.Strings[row] = bars(binned(d.spans()))
	}), kind.use(&binder{read: read}, value))
}

// FrequencyHistogram draws how often the commonest values occur, from the sketch of [Commonest].
func FrequencyHistogram(value *expr.Expr, read func(*Aggregate) *expr.Expr) *expr.Expr {
	kind := frequenciesOf(value.Type)
	return histogramFunc.Apply(types.String, kind.reading(func(f *frequencies, out *vector.Vector, row int) {
		counts := f.counts
		if f.tables != nil {
			counts, _ = f.tables[0].counts()
		}
		var heights []float64
		for _, count := range slices.Backward(slices.Sorted(slices.Values(counts))[max(0, len(counts)-histogramBins):]) {
			heights = append(heights, float64(count))
		}
		out.Strings[row] = bars(heights)
	}), kind.use(&binder{read: read}, expr.Canonical(value)))
}

// span is a bucket as doubles.
type span struct{ from, to, count float64 }

func (d *digest) spans() (finite []span) {
	for _, each := range d.buckets {
		s := span{float64(each.least), float64(each.most), float64(each.count)}
		if d.isFloat {
			ends := sortkey.FromIntegers([]int64{each.least, each.most}, vector.Float).Floats
			s.from, s.to = ends[0], ends[1]
		}
		if math.Abs(s.to-s.from) <= math.MaxFloat64 {
			finite = append(finite, s)
		}
	}
	return finite
}

// binned shares out each span among the bins that it covers. Whole numbers that are close together get bins that
// each cover as many of them, since some would else get twice their share.
func binned(spans []span) []float64 {
	if spans == nil {
		return nil
	}
	least := math.Inf(1)
	most := math.Inf(-1)
	areWhole := true
	for _, s := range spans {
		least, most = min(least, s.from), max(most, s.to)
		areWhole = areWhole && s.from == s.to && s.from == math.Trunc(s.from)
	}
	bins, width := histogramBins, most/histogramBins-least/histogramBins
	if width == 0 || areWhole && width < histogramBins {
		width = math.Ceil((most - least + 1) / histogramBins)
		bins = int((most-least)/width) + 1
	}
	place := func(x float64) float64 { return (float64(x/2) - float64(least/2)) / width * 2 } // halves cannot overflow
	heights := make([]float64, bins)
	for _, s := range spans {
		from, to := place(s.from), place(s.to)
		if first := min(int(from), bins-1); first == min(int(to), bins-1) {
			heights[first] += s.count
			continue
		}
		for bin := range heights {
			heights[bin] += s.count * max(0, min(to, float64(bin+1))-max(from, float64(bin))) / (to - from)
		}
	}
	return heights
}

// bars leaves only an empty bin blank.
func bars(heights []float64) string {
	blocks := []rune(" ▁▂▃▄▅▆▇█")
	var drawn []rune
	for _, height := range heights {
		level := int(math.Round(height / slices.Max(heights) * float64(len(blocks)-1)))
		drawn = append(drawn, blocks[max(level, int(simd.Bit(height > 0)))])
	}
	return string(drawn)
}
