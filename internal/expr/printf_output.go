package expr

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

func (t *template) print(out *vector.Vector, args []*vector.Vector, row int) (_ string, err error) {
	size := len(t.end)
	for i := range t.conversions {
		c := &t.conversions[i]
		c.readStars(args, row)
		size += len(c.before) + c.width
		if value := args[c.value]; value.Class() == vector.String {
			size += max(0, len(c.cut(value.Strings[row]))-c.width)
		} else {
			size += max(0, c.precision-c.width)
		}
	}
	if err := checkTextSize(out, size); err != nil {
		return "", err
	}
	const usualNumber = 24
	text := out.Room(size + usualNumber*len(t.conversions))
	for i := 0; i < len(t.conversions) && err == nil; i++ {
		c := &t.conversions[i]
		text = append(text, c.before...)
		switch value := args[c.value]; {
		case value.Class() == vector.String:
			text = c.appendText(text, c.cut(value.Strings[row]))
		case value.Class() == vector.Float:
			text = t.appendDouble(text, c, value.Floats[row])
		case c.verb == 's':
			text = c.appendText(text, c.cut(strconv.FormatBool(value.Ints[row] != 0)))
		case c.verb == 'c':
			var r rune
			r, err = runeOf(value.Ints[row])
			t.digits = utf8.AppendRune(t.digits[:0], r)
			text = c.appendText(text, vector.Borrow(t.digits))
		default:
			text = t.appendInteger(text, c, value.Ints[row])
		}
	}
	return out.Keep(append(text, t.end...)), err
}

// readStars sets a width or a precision that is among the values. A negative width is to the left.
func (c *conversion) readStars(args []*vector.Vector, row int) {
	if c.widthFrom > 0 {
		width := int(nearPlace(args[c.widthFrom].Ints[row]))
		c.width = max(width, -width)
		c.negativeWidth = width < 0
	}
	if c.precisionFrom > 0 {
		c.precision = int(nearPlace(args[c.precisionFrom].Ints[row]))
	}
}

func (c *conversion) isLeft() bool { return c.left || c.negativeWidth }

func (c *conversion) cut(text string) string {
	if c.precision < 0 {
		return text
	}
	return text[:runeOffset(text, int64(c.precision))]
}

func appendFiller(dst []byte, filler string, count int) []byte {
	if count <= 0 {
		return dst
	}
	return appendCycled(dst, filler, count)
}

func (c *conversion) appendText(dst []byte, text string) []byte {
	if c.width == 0 {
		return append(dst, text...)
	}
	missing := c.width - int(countRunes(text))
	if c.isLeft() {
		return appendFiller(append(dst, text...), " ", missing)
	}
	return append(appendFiller(dst, " ", missing), text...)
}

// numberText is the text of a number, in the parts between which zeros and separators go.
type numberText struct {
	negative    bool
	base        string // such as 0x
	leastDigits int
	whole, rest []byte
}

func (c *conversion) appendNumber(dst []byte, n *numberText) []byte {
	sign := c.sign
	if n.negative {
		sign = '-'
	}
	zeros := max(0, n.leastDigits-len(n.whole))
	missing := c.width - int(simd.Bit(sign != 0)) - len(n.base) - zeros - len(n.whole) - len(n.rest)
	if c.thousands != 0 {
		missing -= (len(n.whole) - 1) / 3
	}
	switch {
	case missing <= 0 || c.isLeft():
	case c.zeros && len(n.whole) > 0:
		zeros += missing
	default:
		dst = appendFiller(dst, " ", missing)
	}
	if sign != 0 {
		dst = append(dst, sign)
	}
	dst = appendFiller(append(dst, n.base...), "0", zeros)
	whole := n.whole
	for c.thousands != 0 && len(whole) > 3 {
		group := (len(whole)-1)%3 + 1
		dst = append(append(dst, whole[:group]...), c.thousands)
		whole = whole[group:]
	}
	dst = append(append(dst, whole...), n.rest...)
	if c.isLeft() {
		return appendFiller(dst, " ", missing)
	}
	return dst
}

func (t *template) appendInteger(dst []byte, c *conversion, value int64) []byte {
	n := numberText{leastDigits: c.precision}
	size := uint64(value)
	base := 10
	switch c.verb {
	case 'x':
		base, n.base = 16, "0x"
	case 'X':
		base, n.base = 16, "0X"
	case 'o':
		base, n.base = 8, "0"
	case 'b':
		base, n.base = 2, "0b"
	case 'd', 'i':
		n.negative = value < 0
		size = uint64(max(value, -value))
	}
	t.digits = strconv.AppendUint(t.digits[:0], size, base)
	if !c.alternate || value == 0 || base == 8 && c.precision > len(t.digits) {
		n.base = ""
	}
	n.whole = c.inItsCase(t.digits)
	return c.appendNumber(dst, &n)
}

func (c *conversion) inItsCase(text []byte) []byte {
	for i := 0; i < len(text) && c.verb < 'a'; i++ {
		text[i] = byte(unicode.ToUpper(rune(text[i])))
	}
	return text
}

func (t *template) appendDouble(dst []byte, c *conversion, value float64) []byte {
	switch {
	case math.IsNaN(value): // whose sign depends on the processor
		t.digits = append(t.digits[:0], "nan"...)
	case math.IsInf(value, 0):
		t.digits = append(t.digits[:0], "inf"...)
	default:
		t.digits = c.appendSize(t.digits[:0], math.Abs(value))
	}
	text := c.inItsCase(t.digits)
	whole := 0
	for whole < len(text) && text[whole]-'0' <= 9 {
		whole++
	}
	return c.appendNumber(dst, &numberText{negative: math.Signbit(value) && !math.IsNaN(value), whole: text[:whole], rest: text[whole:]})
}

// appendSize writes a finite double that has no sign. dst is empty.
func (c *conversion) appendSize(dst []byte, size float64) []byte {
	const usualPrecision, lowerCase = 6, 'a' - 'A'
	verb, precision := c.verb|lowerCase, c.precision
	if precision < 0 {
		precision = usualPrecision
	}
	if verb == 'g' && c.alternate { // strconv would drop the zeros at the end
		verb, precision = 'e', max(precision, 1)-1
		dst = strconv.AppendFloat(dst, size, verb, precision, 64)
		exponent, _ := strconv.Atoi(string(dst[bytes.IndexByte(dst, 'e')+1:])) // strconv wrote it
		if exponent >= -4 && exponent <= precision {
			verb, precision = 'f', precision-exponent
		}
	}
	dst = strconv.AppendFloat(dst[:0], size, verb, precision, 64)
	if !c.alternate || precision > 0 {
		return dst
	}
	if verb == 'e' {
		return slices.Insert(dst, 1, '.')
	}
	return append(dst, '.')
}
