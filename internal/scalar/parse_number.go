package scalar

import (
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Numeral is the text of a number, taken apart.
type Numeral struct {
	Sign            byte // '-', '+' or 0
	Whole, Fraction string
	Point           bool
	Scientific      bool
	Exponent        int
}

// ParseNumeral takes apart [sign] digits [. digits] [e [sign] digits].
func ParseNumeral(text string) (n Numeral, ok bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		n.Sign, text = text[0], text[1:]
	}
	n.Whole, text = cutDigits(text)
	if text, n.Point = strings.CutPrefix(text, "."); n.Point {
		n.Fraction, text = cutDigits(text)
	}
	if n.Whole == "" && n.Fraction == "" {
		return n, false
	}
	if text == "" || text[0]|0x20 != 'e' {
		return n, text == ""
	}
	exponent, err := strconv.ParseInt(text[1:], 10, 16)
	n.Scientific, n.Exponent = true, int(exponent)
	return n, err == nil
}

func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && text[i]-'0' <= 9 {
		i++
	}
	return text[:i], text[i:]
}

// IsCode reports whether the numeral is spelt like a code, such as 0042 or +4412, which a number
// would not give back.
func (n Numeral) IsCode() bool {
	return len(n.Whole) > 1 && n.Whole[0] == '0' || n.Sign == '+' && n.IsWhole()
}

// IsWhole reports whether the numeral is only digits and a sign.
func (n Numeral) IsWhole() bool { return !n.Point && !n.Scientific }

// scaled returns the numeral times 10^scale, if that has at most 38 digits. Unless round is set it
// must be a whole number.
func (n Numeral) scaled(scale int, round bool) (value vector.Int128, ok bool) {
	count := len(n.Whole) + len(n.Fraction)
	kept := len(n.Whole) + n.Exponent + scale
	digit := func(i int) int64 {
		if i < len(n.Whole) {
			return int64(n.Whole[i] - '0')
		}
		return int64(n.Fraction[i-len(n.Whole)] - '0')
	}
	const chunkDigits = 18
	for i, end := 0, min(count, kept); i < end; {
		var chunk int64
		size := min(chunkDigits, end-i)
		for range size {
			chunk = chunk*10 + digit(i)
			i++
		}
		if value, ok = Rescale(value, size); !ok || !Fits(value, types.MaxPrecision) {
			return value, false
		}
		value = value.Add(Widen(chunk))
	}
	if kept > count {
		if value, ok = Rescale(value, kept-count); !ok {
			return value, false
		}
	}
	for i := max(kept, 0); i < count && !round; i++ {
		if digit(i) != 0 {
			return value, false
		}
	}
	if kept >= 0 && kept < count && digit(kept) >= 5 {
		value = value.Add(Widen(1))
	}
	if n.Sign == '-' {
		value = value.Negate()
	}
	return value, Fits(value, types.MaxPrecision)
}

// survives reports whether value, read from n, would give back the same digits.
func (n Numeral) survives(value float64) bool {
	const alwaysSafe = 15
	if len(n.Whole)+len(n.Fraction) <= alwaysSafe && !n.Scientific {
		return true
	}
	digits := strings.Trim(n.Whole+n.Fraction, "0")
	if digits == "" {
		return true
	}
	spelt := func(precision int) string {
		mantissa, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'e', precision, 64), "e")
		return strings.Trim(strings.Replace(mantissa, ".", "", 1), "0")
	}
	// A double printed with more digits than it needs is still that double, but a long whole number is an id.
	return digits == spelt(-1) || !n.IsWhole() && len(digits) < 64 && digits == spelt(len(digits)-1)
}

// parseFractions is parseEach for doubles and short decimals. It reads the common spellings a few rows at a time.
func (s Spelling) parseFractions(t types.Type, out *vector.Vector, texts []string, from int) int {
	const step = 32 // what is left of one is read again after a row that does not fit
	var units [step]int64
	var scales [step]int8
	for ; from < len(texts); from += step {
		some := texts[from:min(from+step, len(texts))]
		simd.ParseNumerals(units[:], scales[:], some)
		var others uint32
		if t.Kind == types.KindDouble {
			others = setDoubles(out.Floats[from:][:len(some)], units[:], scales[:])
		} else {
			others = setDecimals(out.Ints[from:][:len(some)], units[:], scales[:], t)
		}
		for ; others != 0; others &= others - 1 {
			row := from + bits.TrailingZeros32(others)
			if !out.IsNull(row) && !s.parseFraction(t, out, row, Trim(texts[row])) {
				return row
			}
		}
	}
	return len(texts)
}

func (s *Spelling) parseFraction(t types.Type, out *vector.Vector, row int, text string) (ok bool) {
	if t.Kind == types.KindDouble {
		out.Floats[row], ok = s.ParseDouble(text, 64)
		return ok
	}
	value, ok := s.ParseDecimal(text, t)
	out.Ints[row] = int64(value.LowBits())
	return ok
}

// setDoubles and setDecimals convert numerals, and return a bit for each that needs a closer look.
func setDoubles(values []float64, units []int64, scales []int8) (others uint32) {
	for i := range values {
		if scales[i] >= 0 && isExactQuotient(units[i]) {
			values[i] = float64(units[i]) / math.Pow10(int(scales[i]))
		} else {
			others |= 1 << i
		}
	}
	return others
}

func setDecimals(values, units []int64, scales []int8, t types.Type) (others uint32) {
	scale := int8(t.Scale)
	limit := int64(Pow10(t.Precision).LowBits())
	for i := range values {
		if scales[i] == scale && units[i] < limit && units[i] > -limit {
			values[i] = units[i]
		} else {
			others |= 1 << i
		}
	}
	return others
}

// isExactQuotient reports whether one division gives the double of a numeral with these digits. This is Clinger's fast path:
// 12.34 is 1234 / 100, of which both are exact, so it is rounded once. Zero is left out, since it may have a sign.
func isExactQuotient(units int64) bool { return units != 0 && units < 1e15 && units > -1e15 }

// numeral reads text as a number in this spelling.
func (s Spelling) numeral(text string) (Numeral, bool) {
	n, ok := ParseNumeral(text)
	return n, ok && (!s.Exact || !n.IsCode())
}

// ParseLong reads a whole number.
func (s Spelling) ParseLong(text string) (int64, bool) {
	text = s.Plain(text)
	if value, scale, ok := simd.ParseNumeral(text); ok && scale == 0 {
		return value, true
	}
	n, ok := s.numeral(text)
	if !ok || s.Exact && !n.IsWhole() {
		return 0, false
	}
	wide, ok := n.scaled(0, s.Round)
	value, fits := Narrow(wide)
	return value, ok && fits
}

// ParseDecimal reads a number of the decimal type t.
func (s Spelling) ParseDecimal(text string, t types.Type) (vector.Int128, bool) {
	text = s.Plain(text)
	if value, scale, ok := simd.ParseNumeral(text); ok && scale == t.Scale && (t.Precision >= 18 || max(value, -value) < int64(Pow10(t.Precision).LowBits())) {
		return Widen(value), true
	}
	n, ok := s.numeral(text)
	if !ok || s.Exact && (n.Scientific || len(n.Fraction) != t.Scale) {
		return vector.Int128{}, false
	}
	value, ok := n.scaled(t.Scale, s.Round)
	return value, ok && Fits(value, t.Precision)
}

// ParseDouble reads a floating-point number of 32 or 64 bits. One of over 15 digits is left to strconv, once its spelling
// is checked: strconv also takes hexadecimal, and drops digits that an exact spelling must keep.
func (s Spelling) ParseDouble(text string, size int) (float64, bool) {
	text = s.Plain(text)
	if value, scale, ok := simd.ParseNumeral(text); ok && size == 64 && isExactQuotient(value) {
		return float64(value) / math.Pow10(scale), true
	}
	n, ok := s.numeral(text)
	if !ok && !isSpecialDouble(text) {
		return 0, false
	}
	if !ok && strings.EqualFold(text[1:], "nan") { // C prints a sign
		text = text[1:]
	}
	value, err := strconv.ParseFloat(text, size)
	return value, err == nil && (!ok || !s.Exact || n.survives(value))
}

func isSpecialDouble(text string) bool {
	word := strings.TrimLeft(text, "+-")
	return strings.EqualFold(word, "nan") || strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
}

// ParseBool reads true or false in any case, and unless the spelling is exact their usual short forms.
func (s Spelling) ParseBool(text string) (int64, bool) {
	words := []string{"false", "true", "f", "t", "0", "1", "no", "yes", "n", "y"}
	if s.Exact {
		words = words[:2]
	}
	for i, word := range words {
		if strings.EqualFold(text, word) {
			return int64(i % 2), true
		}
	}
	return 0, false
}

// Unmarked returns an amount without its currency sign, and with a minus for its brackets.
func (s Spelling) Unmarked(text string) string {
	sign := ""
	for range 2 { // the signs may come in either order: -$3, $-3, ($3) or $(3)
		switch inner, isOpen := strings.CutPrefix(text, "("); {
		case sign != "":
		case s.Brackets && isOpen && strings.HasSuffix(inner, ")"):
			sign, text = "-", inner[:len(inner)-1]
		case strings.HasPrefix(text, "-") || strings.HasPrefix(text, "+"):
			sign, text = text[:1], text[1:]
		}
		if s.Currency != "" {
			rest, found := strings.CutPrefix(text, s.Currency)
			if !found {
				rest, found = strings.CutSuffix(text, s.Currency)
			}
			if found {
				text, s.Currency = strings.Trim(rest, " \u00a0\u202f"), ""
			}
		}
	}
	if s.Plus && sign == "+" {
		return text
	}
	return sign + text
}

// Plain rewrites a number with a decimal point and no thousands separators. It returns text that
// is no number if the separators are out of place.
func (s Spelling) Plain(text string) string {
	if s.Currency != "" || s.Brackets || s.Plus {
		text = s.Unmarked(text)
	}
	if !s.DecimalComma && s.Thousands == "" {
		return text
	}
	point := "."
	if s.DecimalComma {
		point = ","
	}
	whole, fraction, hasPoint := strings.Cut(text, point)
	if s.Thousands != "" && strings.Contains(whole, s.Thousands) {
		groups := strings.Split(whole, s.Thousands)
		first := strings.TrimLeft(groups[0], "+-")
		if len(first) < 1 || len(first) > 3 || first[0] == '0' {
			return ""
		}
		for _, group := range groups[1:] {
			if len(group) != 3 {
				return ""
			}
		}
		whole = strings.Join(groups, "")
	}
	switch {
	case strings.Contains(whole, "."):
		return ""
	case hasPoint:
		return whole + "." + fraction
	}
	return whole
}
