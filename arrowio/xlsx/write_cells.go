package xlsx

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// longestText is what a cell holds, in units of UTF-16.
const longestText = 32767

// rowEncoder spells one row after another.
type rowEncoder struct {
	fields types.Schema
	// starts and styles have the attributes that each column's cells share.
	starts, styles []string
	number         int // of the last row
	value          []byte
}

func newRowEncoder(fields types.Schema) rowEncoder {
	e := rowEncoder{fields: fields}
	_, styles := numberFormats(fields)
	for i, style := range styles {
		e.starts = append(e.starts, `<c r="`+columnName(i))
		e.styles = append(e.styles, "")
		if style > 0 {
			e.styles[i] = `" s="` + strconv.Itoa(style)
		}
	}
	return e
}

func (e *rowEncoder) appendRow(dst []byte, batch *vector.Batch, row int, isHeader bool) ([]byte, error) {
	e.number++
	var room [8]byte
	number := strconv.AppendInt(room[:0], int64(e.number), 10)
	dst = append(append(append(dst, `<row r="`...), number...), `">`...)
	for i, column := range batch.Columns {
		if column.IsNull(row) {
			continue
		}
		t := e.fields[i].Type
		if isHeader {
			t = types.String
		}
		dst = append(append(dst, e.starts[i]...), number...)
		var isValue bool
		if e.value, isValue = appendValue(e.value[:0], t, column, row); isValue {
			dst = e.appendValueCell(dst, i)
			continue
		}
		e.value = new(scalar.Spelling).Append(e.value[:0], t, column, row)
		text := vector.Borrow(e.value)
		if len(text) > longestText && utf16Length(text) > longestText {
			return dst, fmt.Errorf("the column %s has a text of over %d characters, which no cell holds", e.fields[i].Name, longestText)
		}
		dst = appendTextCell(dst, text)
	}
	return append(dst, "</row>"...), nil
}

func (e *rowEncoder) appendValueCell(dst []byte, column int) []byte {
	dst = append(dst, e.styles[column]...)
	if e.fields[column].Type.Kind == types.KindBool {
		dst = append(dst, `" t="b`...)
	}
	dst = append(dst, `"><v>`...)
	dst = append(dst, e.value...)
	return append(dst, "</v></c>"...)
}

// appendValue spells a value as a number, and reports whether a spreadsheet keeps all of it so.
func appendValue(dst []byte, t types.Type, v *vector.Vector, row int) (_ []byte, ok bool) {
	var days float64
	switch {
	case t.Kind == types.KindBool:
		return strconv.AppendInt(dst, v.Ints[row], 10), true
	case t.IsFloating():
		return new(scalar.Spelling).Append(dst, t, v, row), !math.IsNaN(v.Floats[row]) && !math.IsInf(v.Floats[row], 0)
	case t.IsNumber():
		dst = new(scalar.Spelling).Append(dst, t, v, row)
		return dst, len(dst) <= shownDigits || countDigits(dst) <= shownDigits
	case t.Kind == types.KindDate:
		days, ok = serialOf(v.Ints[row] * scalar.Day)
	case t.HasNanos():
		days, ok = serialOf(v.Ints[row] / 1000)
		ok = ok && v.Ints[row]%1000 == 0
	case t.IsTime():
		days, ok = serialOf(v.Ints[row])
	case t.Kind == types.KindTime:
		days, ok = daysOf(v.Ints[row])
	case t.Kind == types.KindInterval:
		days, ok = daysOf(v.Wides[row].HighBits())
		ok = ok && vector.IntervalOf(v.Wides[row]).Months == 0
	default:
		return dst, false
	}
	return strconv.AppendFloat(dst, days, 'f', -1, 64), ok
}

// countDigits leaves out the zeros that start a numeral or end its fraction.
func countDigits(numeral []byte) int {
	n, _ := scalar.ParseNumeral(vector.Borrow(numeral))
	return len(strings.TrimLeft(n.Whole+strings.TrimRight(n.Fraction, "0"), "0"))
}

// appendTextCell writes an inline string, which is never taken for a formula.
func appendTextCell(dst []byte, text string) []byte {
	dst = append(dst, `" t="inlineStr"><is><t`...)
	if text != "" && (isSpace(text[0]) || isSpace(text[len(text)-1]) || strings.Contains(text, "\n")) {
		dst = append(dst, ` xml:space="preserve"`...)
	}
	dst = appendEscaped(append(dst, '>'), text)
	return append(dst, "</t></is></c>"...)
}

func appendEscaped(dst []byte, text string) []byte {
	for at, r := range text {
		switch {
		case r == '<', r == '>', r == '&', r == '"', r == '\r':
			dst = fmt.Appendf(dst, "&#%d;", r)
		case r < ' ' && r != '\n' && r != '\t', r == 0xFFFE, r == 0xFFFF, r == '_' && startsAsEscape(text[at:]):
			dst = fmt.Appendf(dst, "_x%04X_", r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return dst
}

// startsAsEscape reports whether text starts as _x000D does. What follows may itself be written with a _.
func startsAsEscape(text string) bool {
	if len(text) < escapeBytes || text[1] != 'x' {
		return false
	}
	_, found := escapedUnit(text[:escapeBytes-1] + "_")
	return found && (text[escapeBytes-1] == '_' || text[escapeBytes-1]-' ' > 0x7F-' ')
}

// utf16Length returns the length of text in UTF-16.
func utf16Length(text string) (count int) {
	for _, r := range text {
		count += utf16.RuneLen(r)
	}
	return count
}
