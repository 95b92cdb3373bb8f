package expr

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	text, long := types.String, types.Long
	registerText("Text",
		&Function{Name: "length", Aliases: []string{"len", "char_length", "character_length"}, Least: 1, Most: 1, Bind: bindLength,
			Signature: "(string) → long | (bytes) → long | (list) → long", Help: "the number of characters, bytes or elements", Example: "length('né') → 2",
			Differs: "It takes bytes too, for which DuckDB has octet_length."},
		&Function{Name: "strlen", Least: 1, Most: 1, Bind: fixed(long, countBytes, text),
			Signature: "(string) → long", Help: "the number of bytes", Example: "strlen('né') → 3"},
		&Function{Name: "starts_with", Aliases: []string{"prefix"}, Least: 2, Most: 2, Bind: fixed(types.Bool, markPrefixes, text),
			Signature: "(string, string) → bool", Help: "whether it starts with the second", Example: "starts_with('tea', 'te') → true"},
		&Function{Name: "ends_with", Aliases: []string{"suffix"}, Least: 2, Most: 2, Bind: fixed(types.Bool, markSuffixes, text),
			Signature: "(string, string) → bool", Help: "whether it ends with the second", Example: "ends_with('tea', 'te') → false"},
		&Function{Name: "contains", Least: 2, Most: 2, Bind: bindContains,
			Signature: "(string, string) → bool | (list<x>, x) → bool | (map<k, x>, k) → bool", Help: "whether the second is in it, or among its keys", Example: "contains('tea', 'e') → true",
			Differs: "Types that cannot be compared are an error even beside NULL, since types are checked before any row is read."},
		&Function{Name: "strpos", Aliases: []string{"instr", "position"}, Least: 2, Most: 2, Bind: fixed(long, map2(findText), text),
			Signature: "(string, string) → long", Help: "where the second starts in it, from 1, or 0", Example: "strpos('étui', 'u') → 3"},
		&Function{Name: "substr", Aliases: []string{"substring"}, Least: 2, Most: 3, Bind: fixed(text, Each(substring), text, long),
			Signature: "(string, start [, length]) → string", Help: "some characters, counted from 1, or from the end if start is negative", Example: "substr('étui', 2, 2) → tu"},
		&Function{Name: "left", Least: 2, Most: 2, Bind: fixed(text, map2(leftPart), text, long),
			Signature: "(string, n) → string", Help: "the first n characters, or if n is negative, all but the last -n", Example: "left('étui', 2) → ét"},
		&Function{Name: "right", Least: 2, Most: 2, Bind: fixed(text, map2(rightPart), text, long),
			Signature: "(string, n) → string", Help: "the last n characters, or if n is negative, all but the first -n", Example: "right('étui', -1) → tui"},
		&Function{Name: "trim", Least: 1, Most: 2, Traits: Quadratic, Bind: trimmer(strings.TrimFunc, func(s string) string { return trimEnd(trimStart(s)) }),
			Signature: "(string [, characters]) → string", Help: "without spaces, or the given characters, at both ends", Example: "trim('xax', 'x') → a"},
		&Function{Name: "ltrim", Least: 1, Most: 2, Traits: Quadratic, Bind: trimmer(strings.TrimLeftFunc, trimStart),
			Signature: "(string [, characters]) → string", Help: "as trim, at the start", Example: "ltrim('xax', 'x') → ax"},
		&Function{Name: "rtrim", Least: 1, Most: 2, Traits: Quadratic, Bind: trimmer(strings.TrimRightFunc, trimEnd),
			Signature: "(string [, characters]) → string", Help: "as trim, at the end", Example: "rtrim('xax', 'x') → xa"},
		SplitFunc,
		&Function{Name: "split_part", Least: 3, Most: 3, Bind: fixed(text, Each(splitPart), text, text, long),
			Signature: "(string, separator, n) → string", Help: "the nth part, from the end if n is negative", Example: "split_part('a-b-c', '-', 2) → b"},
	)
}

// SplitFunc makes a list of the parts of a text.
var SplitFunc = &Function{Name: "split", Aliases: []string{"string_split", "str_split", "string_to_array"}, Least: 2, Most: 2,
	Bind:      fixed(types.ListOf(types.String), Each(splitText), types.String),
	Signature: "(string, separator) → list<string>", Help: "the parts between separators", Example: `split('a b', ' ') → ["a","b"]`,
	Differs: "A NULL separator gives NULL, as in split_part, and not the whole text."}

func bindLength(e *Expr) error {
	t := e.Args[0].Type
	if _, isList := t.Element(); isList {
		e.readsParts(types.Long, newElementCounter(t))
		return nil
	}
	if t.Kind == types.KindBytes {
		e.returns(types.Long, countBytes)
		return nil
	}
	e.returns(types.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, text := range args[0].Strings[:len(out.Ints)] {
			out.Ints[i] = countRunes(text)
		}
		return nil
	})
	return e.want(types.String)
}

// newElementCounter reads only the offsets of a list that has a child column.
func newElementCounter(list types.Type) func() partReader {
	element, _ := list.Element()
	count := func(parts *vector.Parts, out *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
		nulls, err := parts.Nulls(args[0])
		if err != nil {
			return nil, err
		}
		out.Reset(vector.Int, nulls.Len())
		out.AddNulls(nulls)
		if !args[0].HasChildren() {
			for row, packed := range nulls.Strings[:out.Len()] {
				if !out.IsNull(row) {
					out.Ints[row] = countItems(packed)
				}
			}
			return out, nil
		}
		_, offsets, err := parts.Elements(args[0], element.Class())
		if err != nil {
			return nil, err
		}
		for row := range out.Ints {
			out.Ints[row] = int64(offsets[row+1] - offsets[row])
		}
		return out, nil
	}
	return func() partReader { return count }
}

func countBytes(out *vector.Vector, args []*vector.Vector) error {
	counts := out.Ints
	for i, text := range args[0].Strings[:len(counts)] {
		counts[i] = int64(len(text))
	}
	return nil
}

// countRunes counts the bytes that do not continue a character, eight at a time.
func countRunes(text string) int64 {
	count := len(text)
	if vector.IsASCII(text) {
		return int64(count)
	}
	data := vector.BorrowBytes(text)
	for ; len(data) >= 8; data = data[8:] {
		word := binary.LittleEndian.Uint64(data)
		count -= bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080)
	}
	for _, c := range data {
		count -= int(simd.Bit(!utf8.RuneStart(c)))
	}
	return int64(count)
}

// runeOffset returns the size of the first n characters.
func runeOffset(text string, n int64) int {
	if n >= int64(len(text)) {
		return len(text)
	}
	if vector.IsASCII(text[:n]) {
		return int(n)
	}
	for i := range len(text) {
		n -= simd.Bit(utf8.RuneStart(text[i]))
		if n < 0 {
			return i
		}
	}
	return len(text)
}

// lastRunes returns where the last n characters start.
func lastRunes(text string, n int64) int {
	if n >= int64(len(text)) {
		return 0
	}
	if at := len(text) - int(n); vector.IsASCII(text[at:]) {
		return at
	}
	at := len(text)
	for at > 0 && n > 0 {
		at--
		n -= simd.Bit(utf8.RuneStart(text[at]))
	}
	return at
}

func markPrefixes(out *vector.Vector, args []*vector.Vector) error {
	marks, prefixes := out.Ints, args[1].Strings
	for i, text := range args[0].Strings[:len(marks)] {
		prefix := prefixes[i]
		marks[i] = simd.Bit(prefix == "" || len(text) >= len(prefix) && text[0] == prefix[0] && text[:len(prefix)] == prefix)
	}
	return nil
}

func markSuffixes(out *vector.Vector, args []*vector.Vector) error {
	marks, suffixes := out.Ints, args[1].Strings
	for i, text := range args[0].Strings[:len(marks)] {
		suffix := suffixes[i]
		at := len(text) - len(suffix)
		marks[i] = simd.Bit(suffix == "" || at >= 0 && text[at] == suffix[0] && text[at:] == suffix)
	}
	return nil
}

func findText(text, sought string) int64 {
	at := strings.Index(text, sought)
	if at < 0 {
		return 0
	}
	return countRunes(text[:at]) + 1
}

// farPlace is beyond any text, and small enough to negate and add.
const farPlace = 1 << 40

func nearPlace(n int64) int64 { return min(max(n, -farPlace), farPlace) }

// substring counts characters from 1, or from the end if start is negative. A negative length takes
// the characters before start.
func substring(_ *vector.Vector, args []*vector.Vector, i int) (string, error) {
	text, start := args[0].Strings[i], nearPlace(args[1].Ints[i])
	length := int64(4 * farPlace)
	if len(args) == 3 {
		length = nearPlace(args[2].Ints[i])
	}
	from := start - 1
	if start < 0 {
		from = countRunes(text) + start
	}
	from, to := max(0, min(from, from+length)), max(0, from, from+length)
	if end := min(to, int64(len(text))); vector.IsASCII(text[:end]) {
		return text[min(from, end):end], nil
	}
	text = text[runeOffset(text, from):]
	return text[:runeOffset(text, to-from)], nil
}

func leftPart(text string, n int64) string {
	if n < 0 {
		return text[:lastRunes(text, -nearPlace(n))]
	}
	return text[:runeOffset(text, n)]
}

func rightPart(text string, n int64) string {
	if n < 0 {
		return text[runeOffset(text, -nearPlace(n)):]
	}
	return text[lastRunes(text, n):]
}

func trimmer(trim func(text string, drops func(rune) bool) string, trimSpaces func(string) string) func(*Expr) error {
	return func(e *Expr) error {
		if len(e.Args) == 1 {
			return fixed(types.String, map1(trimSpaces), types.String)(e)
		}
		return stateful(types.String, func() Kernel {
			set := new(translation) // in which a character is found at once, however many there are
			drops := func(r rune) bool { return set.of(r) == droppedRune }
			return Each(func(_ *vector.Vector, args []*vector.Vector, i int) (string, error) {
				set.learn(args[1].Strings[i], "")
				return trim(args[0].Strings[i], drops), nil
			})
		}, types.String)(e)
	}
}

// isSpace leaves out tabs and line breaks, as DuckDB does.
func isSpace(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

func trimStart(text string) string {
	for text != "" && text[0] == ' ' {
		text = text[1:]
	}
	if text == "" || text[0] < utf8.RuneSelf {
		return text
	}
	return strings.TrimLeftFunc(text, isSpace)
}

func trimEnd(text string) string {
	for text != "" && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	if text == "" || text[len(text)-1] < utf8.RuneSelf {
		return text
	}
	return strings.TrimRightFunc(text, isSpace)
}

// CutPart splits the first part off text. With no separator, each character is a part.
func CutPart(text, separator string) (part, rest string, more bool) {
	if separator == "" {
		_, size := utf8.DecodeRuneInString(text)
		return text[:size], text[size:], size < len(text)
	}
	if len(separator) > 1 {
		return strings.Cut(text, separator)
	}
	if at := strings.IndexByte(text, separator[0]); at >= 0 { // two calls fewer than Cut makes
		return text[:at], text[at+1:], true
	}
	return text, "", false
}

func splitText(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
	text, separator := args[0].Strings[i], args[1].Strings[i]
	if len(separator) == 1 && len(text) <= longestShortItem {
		return out.Keep(packShortParts(out.Room(len(text)+1), text, separator[0])), nil
	}
	list := out.Room(2*len(text) + 16)
	for part, more := "", true; more; {
		part, text, more = CutPart(text, separator)
		list = vector.PackString(list, part)
	}
	return out.Keep(list), nil
}

// longestShortItem is the longest whose size plus one, which comes before it in a list, takes one byte.
const longestShortItem = 126

// packShortParts makes a list without a branch: the size of each part takes the place of the separator before it.
func packShortParts(room []byte, text string, separator byte) []byte {
	list := append(room[:1], text...)
	head := 0
	for i := range len(text) {
		list[head] = byte(i - head + 1)
		head += (i + 1 - head) & -int(simd.Bit(text[i] == separator))
	}
	list[head] = byte(len(text) - head + 1)
	return list
}

func splitPart(_ *vector.Vector, args []*vector.Vector, i int) (string, error) {
	text := args[0].Strings[i]
	separator := args[1].Strings[i]
	n := args[2].Ints[i]
	if n < 0 {
		n += int64(strings.Count(text, separator)) + 2*simd.Bit(separator != "")
	}
	for part, more := "", true; more && n > 0; n-- {
		part, text, more = CutPart(text, separator)
		if n == 1 {
			return part, nil
		}
	}
	return "", nil
}
