package simd

// Operate adds, subtracts or multiplies, as the operator's symbol says, and wraps around on overflow. It returns the bits of
// any magnitude in a and in b, from which the caller can tell whether there was one.
func Operate(operator byte, out, a, b []int64) (inA, inB uint64) {
	a, b = a[:len(out)], b[:len(out)]
	done := whole(len(out))
	if done > 0 {
		var lanes [2][4]uint64
		operateAVX2(&lanes, out[:done], a, b, operator)
		for i := range 4 {
			inA, inB = inA|lanes[0][i], inB|lanes[1][i]
		}
	}
	for i := done; i < len(out); i++ {
		x, y := a[i], b[i]
		inA, inB = inA|uint64(x^x>>63), inB|uint64(y^y>>63)
		switch operator {
		case '+':
			out[i] = x + y
		case '-':
			out[i] = x - y
		default:
			out[i] = x * y
		}
	}
	return inA, inB
}
