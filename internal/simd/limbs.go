package simd

import "math"

// LimbBits is the width of each of the two whole numbers that [SplitDoubles] makes of a double.
const LimbBits = 48

// rounder leaves a whole number in the low bits of any smaller double that it is added to.
const rounder = 0x1.8p52

// SplitDoubles finds each value times scale, a power of two, as highs[i] + lows[i] / 2^LimbBits. It reports whether
// all of them are just that, with a high below 2^LimbBits.
func SplitDoubles(highs, lows []int64, values []float64, scale float64) (exact bool) {
	highs, lows = highs[:len(values)], lows[:len(values)]
	done := whole(len(values))
	exact = done == 0 || splitDoublesAVX2(highs, lows, values[:done], &[...]float64{scale, rounder, 1 << LimbBits})
	for i := done; i < len(values); i++ {
		scaled := float64(values[i] * scale)
		high := scaled + rounder
		rest := float64((scaled - (high - rounder)) * (1 << LimbBits))
		low := rest + rounder
		highs[i], lows[i] = int64(math.Float64bits(high)-math.Float64bits(rounder)), int64(math.Float64bits(low)-math.Float64bits(rounder))
		exact = exact && math.Abs(scaled) < 1<<LimbBits && low-rounder == rest && (scaled != 0 || values[i] == 0)
	}
	return exact
}
