package simd

import "strings"

// ParseNumeral reads the common spelling of a number, [-] digits [. digits], with no padding zero
// and at most 18 digits. It returns the digits as one integer, and how many follow the point.
func ParseNumeral(text string) (value int64, scale int, ok bool) {
	body := strings.TrimPrefix(text, "-")
	if len(body) == 0 || len(body) > 18 || body[0]-'0' > 9 || body[0] == '0' && len(body) > 1 && body[1] != '.' {
		return 0, 0, false
	}
	for i := range len(body) {
		if digit := body[i] - '0'; digit <= 9 {
			value = value*10 + int64(digit)
		} else if body[i] == '.' && scale == 0 && i < len(body)-1 {
			scale = len(body) - 1 - i
		} else {
			return 0, 0, false
		}
	}
	if len(body) < len(text) {
		value = -value
	}
	return value, scale, true
}

// ParseNumerals is [ParseNumeral] for values of up to 16 bytes after the sign. Any other has a scale of -1.
func ParseNumerals(units []int64, scales []int8, values []string) {
	units, scales = units[:len(values)], scales[:len(values)]
	if hasAVX2 {
		parseNumeralsAVX2(units, scales, values)
	} else {
		parseNumerals(units, scales, values)
	}
}

func parseNumerals(units []int64, scales []int8, values []string) {
	for i, text := range values {
		scales[i] = -1
		if len(strings.TrimPrefix(text, "-")) > 16 {
			continue
		}
		if value, scale, ok := ParseNumeral(text); ok {
			units[i], scales[i] = value, int8(scale)
		}
	}
}
