// Package scalar works on single values. It has the one parser and the one formatter of each type, which readers, writers,
// casts and messages all use: see [Spelling]. It also has what those and the functions compute with: the calendar,
// 128-bit integers, JSON paths, and powers and trigonometry that are the same on every processor.
package scalar

import (
	"bytes"
	"encoding/hex"
	"math"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// Spelling is the way values are written as text. The zero Spelling reads any text that has exactly
// one value in the type.
type Spelling struct {
	// Exact reads only text from which inference would choose the type: not 007 or 1.0 as a long.
	Exact bool
	// Round drops digits that the type cannot hold, as a cast does.
	Round        bool
	DecimalComma bool
	Thousands    string
	// An amount may have a currency sign, brackets if it is negative, and a plus though it is whole.
	Currency       string
	Brackets, Plus bool
	Layout         *Layout // of dates and timestamps; nil for ISO 8601
	// Zone is that in which an instant is written, and read if it has no offset. nil is UTC.
	Zone *zone.Zone
}

// Parse reads texts as values of type t, from the given row on, into out. The caller has sized out and
// given it the NULLs of texts. Spaces around a value are ignored.
// It returns the first row that is no such value, or the number of rows.
func (s Spelling) Parse(t types.Type, out, texts *vector.Vector, from int) int {
	values := texts.Strings
	if (t.Kind == types.KindDouble || t.IsShortDecimal()) && !s.DecimalComma && s.Thousands == "" {
		return s.parseFractions(t, out, values, from)
	}
	switch t.Kind {
	case types.KindInt, types.KindLong:
		return s.parseIntegers(t, out, values, from)
	case types.KindBool:
		return parseEach(out, values, from, s.ParseBool)
	case types.KindDecimal:
		if t.IsShortDecimal() {
			return parseEach(out, values, from, func(text string) (int64, bool) {
				value, ok := s.ParseDecimal(text, t)
				return int64(value.LowBits()), ok
			})
		}
		return parseEach(out, values, from, func(text string) (vector.Int128, bool) { return s.ParseDecimal(text, t) })
	case types.KindTime:
		return parseEach(out, values, from, s.ParseClock)
	case types.KindJSON:
		return parseEach(out, values, from, parseJSON)
	case types.KindOther:
		parser := s.NestedParser(t, false)
		return parseEach(out, values, from, func(text string) (string, bool) {
			if !t.IsNested() {
				return "", false
			}
			return parser.Parse(text, out)
		})
	case types.KindFloat, types.KindDouble:
		size := floatSize(t)
		return parseEach(out, values, from, func(text string) (float64, bool) { return s.ParseDouble(text, size) })
	case types.KindDate, types.KindTimestamp, types.KindTimestampTZ, types.KindTimestampNS, types.KindTimestampTZNS:
		parse := func(text string) (int64, bool) { return s.ParseTime(text, t.Kind) }
		if t.Kind == types.KindDate && s.Layout == nil {
			return parseRuns(out, values, from, parseUsualDates, parse)
		}
		return parseEach(out, values, from, parse)
	case types.KindInterval:
		return parseEach(out, values, from, parseInterval)
	case types.KindString:
		return from + copy(out.Strings[from:], values[from:])
	case types.KindBytes:
		for i := from; i < len(values); i++ {
			out.Strings[i] = out.Keep(appendUnescaped(out.Room(len(values[i])), values[i]))
		}
		return len(values)
	default:
		for from < len(values) && out.IsNull(from) {
			from++
		}
		return from
	}
}

// ParseOne reads one value into a new vector.
func (s Spelling) ParseOne(t types.Type, text string) (*vector.Vector, bool) {
	value := vector.New(t.Class(), 1)
	return value, s.Parse(t, value, vector.Of(text), 0) == 1
}

func parseEach[T vector.Element](out *vector.Vector, texts []string, from int, parse func(string) (T, bool)) int {
	values := vector.Values[T](out)
	for i := from; i < len(texts); i++ {
		if out.IsNull(i) {
			continue
		}
		var ok bool
		if values[i], ok = parse(Trim(texts[i])); !ok {
			return i
		}
	}
	return len(texts)
}

// parseRuns is parseEach with a quick way through runs of the usual values.
func parseRuns(out *vector.Vector, texts []string, from int, run func([]int64, []string) int, parse func(string) (int64, bool)) int {
	for i := from; i < len(texts); i++ {
		i += run(out.Ints[i:], texts[i:])
		if i < len(texts) && !out.IsNull(i) {
			var ok bool
			if out.Ints[i], ok = parse(Trim(texts[i])); !ok {
				return i
			}
		}
	}
	return len(texts)
}

func (s Spelling) parseIntegers(t types.Type, out *vector.Vector, texts []string, from int) int {
	end := parseRuns(out, texts, from, simd.ParseDigits, s.ParseLong)
	if t.Kind == types.KindInt {
		for i, value := range out.Ints[from:end] {
			if (value > math.MaxInt32 || value < math.MinInt32) && !out.IsNull(from+i) {
				return from + i
			}
		}
	}
	return end
}

// Trim removes the spaces and tabs around a value.
func Trim(text string) string {
	if text == "" || min(text[0], text[len(text)-1]) > ' ' {
		return text
	}
	return strings.Trim(text, " \t")
}

func floatSize(t types.Type) int {
	if t.Kind == types.KindFloat {
		return 32
	}
	return 64
}

// Format returns the text of each value of v, with v's NULLs. The result is v itself, if it is
// strings, or else scratch, whose NULLs are empty.
func (s Spelling) Format(t types.Type, v, scratch *vector.Vector) *vector.Vector {
	if t.Kind == types.KindString {
		return v
	}
	n := v.Len()
	scratch.Reset(vector.String, n)
	scratch.AddNulls(v)
	switch {
	case t.IsInteger():
		formatLongs(scratch, v.Ints)
	case t.Kind == types.KindDouble && !s.DecimalComma:
		formatDoubles(scratch, v.Floats)
	case t.IsNested():
		NewJSONFormatter(t).Format(scratch, v)
	default:
		for i := range n {
			if !v.IsNull(i) {
				scratch.Strings[i] = scratch.Keep(s.Append(scratch.Room(64), t, v, i))
			}
		}
	}
	scratch.EachNull(func(row int) { scratch.Strings[row] = "" })
	return scratch
}

// Append spells row i of v, which is not NULL.
func (s *Spelling) Append(dst []byte, t types.Type, v *vector.Vector, i int) []byte {
	start := len(dst)
	switch t.Kind {
	case types.KindBool:
		return append(dst, [...]string{"false", "true"}[v.Ints[i]&1]...)
	case types.KindInt, types.KindLong:
		return AppendLong(dst, v.Ints[i])
	case types.KindDecimal:
		return s.withPoint(appendDecimal(dst, v.Decimal(i), t.Scale), start)
	case types.KindFloat, types.KindDouble:
		return s.withPoint(appendDouble(dst, v.Floats[i], floatSize(t)), start)
	case types.KindString, types.KindJSON:
		return append(dst, v.Strings[i]...)
	case types.KindTime:
		return appendClock(dst, v.Ints[i])
	case types.KindBytes:
		return appendEscaped(dst, v.Strings[i])
	case types.KindDate, types.KindTimestamp, types.KindTimestampTZ, types.KindTimestampNS, types.KindTimestampTZNS:
		return s.AppendTime(dst, t.Kind, v.Ints[i])
	case types.KindInterval:
		return appendInterval(dst, v.Wides[i])
	case types.KindOther:
		return appendOther(dst, t, v.Strings[i])
	default:
		return dst
	}
}

func (s *Spelling) withPoint(dst []byte, start int) []byte {
	if s.DecimalComma {
		if point := bytes.IndexByte(dst[start:], '.'); point >= 0 {
			dst[start+point] = ','
		}
	}
	return dst
}

// Text spells row i of v, which is not NULL, in the plain way.
func Text(t types.Type, v *vector.Vector, i int) string {
	return string(new(Spelling).Append(nil, t, v, i))
}

// Show spells row i of v for a message or a plan.
func Show(t types.Type, v *vector.Vector, i int) string {
	if v.IsNull(i) {
		return "NULL"
	}
	text := Text(t, v, i)
	if t.IsNumber() || t.Kind == types.KindBool {
		return text
	}
	return diag.Quote(text)
}

// appendEscaped spells bytes as printable ASCII, with \xHH for the rest.
func appendEscaped(dst []byte, value string) []byte {
	const digits = "0123456789ABCDEF"
	for i := range len(value) {
		if c := value[i]; c >= ' ' && c <= '~' && c != '\\' && c != '\'' && c != '"' {
			dst = append(dst, c)
		} else {
			dst = append(dst, '\\', 'x', digits[c>>4], digits[c&15])
		}
	}
	return dst
}

func appendUnescaped(dst []byte, text string) []byte {
	for i := 0; i < len(text); i++ {
		if i+4 <= len(text) && text[i] == '\\' && text[i+1] == 'x' {
			if decoded, err := hex.AppendDecode(dst, []byte(text[i+2:i+4])); err == nil {
				dst = decoded
				i += 3
				continue
			}
		}
		dst = append(dst, text[i])
	}
	return dst
}

// Default returns a field's default in one row, which is NULL if it has none, and whether it fits the field.
func Default(field types.Field) (*vector.Vector, bool) {
	if field.Default == nil || field.Default.Null {
		return vector.NullOf(field.Type), !field.NotNull
	}
	return Spelling{}.ParseOne(field.Type, field.Default.Text)
}
