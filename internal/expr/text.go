package expr

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

func init() {
	text, long := tuple.String, tuple.Long
	test := func(f func(a, b string) bool) func(*Expr) error {
		return fixed(tuple.Bool, map2(func(a, b string) int64 { return bit(f(a, b)) }), text)
	}
	registerText("Text", SplitFunc,
		&Function{Name: "||", Least: 2, Most: Many, Traits: Operator, Risk: Overflows, Bind: bindConcat},
		&Function{Name: "concat", Least: 1, Most: Many, Traits: SeesNulls, Risk: Overflows, Bind: bindConcat,
			Signature: "(x, …) → string", Help: "joins values as text, skipping NULLs", Example: "concat('a', NULL, 1) → a1"},
		&Function{Name: "length", Least: 1, Most: 1, Bind: bindLength,
			Signature: "(string) → long | (bytes) → long | (list) → long", Help: "the number of characters, bytes or elements", Example: "length('né') → 2"},
		&Function{Name: "lower", Least: 1, Most: 1, Bind: fixed(text, caseKernel(unicode.ToLower, 'A'), text),
			Signature: "(string) → string", Help: "in lower case", Example: "lower('ÉA') → éa"},
		&Function{Name: "upper", Least: 1, Most: 1, Bind: fixed(text, caseKernel(unicode.ToUpper, 'a'), text),
			Signature: "(string) → string", Help: "in upper case", Example: "upper('éa') → ÉA"},
		&Function{Name: "trim", Least: 1, Most: 2, Bind: trimmer(strings.Trim, strings.TrimFunc),
			Signature: "(string [, characters]) → string", Help: "without spaces, or the given characters, at both ends", Example: "trim('xax', 'x') → a"},
		&Function{Name: "ltrim", Least: 1, Most: 2, Bind: trimmer(strings.TrimLeft, strings.TrimLeftFunc),
			Signature: "(string [, characters]) → string", Help: "as trim, at the start", Example: "ltrim('xax', 'x') → ax"},
		&Function{Name: "rtrim", Least: 1, Most: 2, Bind: trimmer(strings.TrimRight, strings.TrimRightFunc),
			Signature: "(string [, characters]) → string", Help: "as trim, at the end", Example: "rtrim('xax', 'x') → xa"},
		&Function{Name: "replace", Least: 3, Most: 3, Risk: Overflows, Bind: fixed(text, Each(replaceText), text),
			Signature: "(string, old, new) → string", Help: "replaces each occurrence", Example: "replace('a-b-c', '-', '+') → a+b+c"},
		&Function{Name: "split_part", Least: 3, Most: 3, Bind: fixed(text, Each(splitPart), text, text, long),
			Signature: "(string, separator, n) → string", Help: "the nth part, from the end if n is negative", Example: "split_part('a-b-c', '-', 2) → b"},
		&Function{Name: "starts_with", Least: 2, Most: 2, Bind: test(strings.HasPrefix),
			Signature: "(string, string) → bool", Help: "whether it starts with the second", Example: "starts_with('tea', 'te') → true"},
		&Function{Name: "ends_with", Least: 2, Most: 2, Bind: test(strings.HasSuffix),
			Signature: "(string, string) → bool", Help: "whether it ends with the second", Example: "ends_with('tea', 'te') → false"},
		&Function{Name: "contains", Least: 2, Most: 2, Bind: bindContains,
			Signature: "(string, string) → bool", Help: "whether the second is in it", Example: "contains('tea', 'e') → true"},
		&Function{Name: "strpos", Aliases: []string{"instr", "position"}, Least: 2, Most: 2, Bind: fixed(long, map2(findText), text),
			Signature: "(string, string) → long", Help: "where the second starts in it, from 1, or 0", Example: "strpos('étui', 'u') → 3"},
		&Function{Name: "substr", Aliases: []string{"substring"}, Least: 2, Most: 3, Bind: fixed(text, Each(substring), text, long),
			Signature: "(string, start [, length]) → string", Help: "some characters, counted from 1, or from the end if start is negative", Example: "substr('étui', 2, 2) → tu"},
	)
}

// SplitFunc makes a list of the parts of a text.
var SplitFunc = &Function{Name: "split", Aliases: []string{"string_split"}, Least: 2, Most: 2, Bind: fixed(tuple.ListOf(tuple.String), Each(splitText), tuple.String),
	Signature: "(string, separator) → list<string>", Help: "the parts between separators", Example: `split('a b', ' ') → ["a","b"]`}

func findText(text, sought string) int64 {
	at := strings.Index(text, sought)
	if at < 0 {
		return 0
	}
	return int64(utf8.RuneCountInString(text[:at])) + 1
}

// CheckTextSize refuses a string that no row could hold.
func CheckTextSize(size int) error {
	if size > mem.MaxRowBytes {
		return dataError("a string would be larger than the limit of %s", mem.FormatSize(mem.MaxRowBytes))
	}
	return nil
}

// bindConcat binds ||, which a NULL makes NULL, or concat, which skips NULLs.
func bindConcat(e *Expr) (err error) {
	for i, arg := range e.Args {
		if e.Args[i], err = Cast(arg, tuple.String, false); err != nil {
			return err
		}
	}

	e.returns(tuple.String, Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		size := 0
		for _, arg := range args {
			size += len(arg.Strings[i])
		}
		if err := CheckTextSize(size); err != nil {
			return "", err
		}
		joined := out.Room(size)
		for _, arg := range args {
			if !arg.IsNull(i) {
				joined = append(joined, arg.Strings[i]...)
			}
		}
		return out.Keep(joined), nil
	}))
	return nil
}

func bindLength(e *Expr) error {
	t := e.Args[0].Type
	if _, isList := t.Element(); isList {
		e.returns(tuple.Long, Each(func(_ *vector.Vector, args []*vector.Vector, i int) (count int64, _ error) {
			for items := args[0].Strings[i]; items != ""; count++ {
				_, _, items = vector.CutItem(items)
			}
			return count, nil
		}))
		return nil
	}
	if t.Kind == tuple.KindBytes {
		e.returns(tuple.Long, map1(func(s string) int64 { return int64(len(s)) }))
		return nil
	}
	e.returns(tuple.Long, func(out *vector.Vector, args []*vector.Vector) error {
		for i, text := range args[0].Strings[:len(out.Ints)] {
			if out.Ints[i] = int64(len(text)); !vector.IsASCII(text) {
				out.Ints[i] = int64(utf8.RuneCountInString(text))
			}
		}
		return nil
	})
	return e.want(tuple.String)
}

// caseKernel changes the case of letters. Among ASCII, it changes the 26 that start at first.
func caseKernel(change func(rune) rune, first byte) Kernel {
	return Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		text := args[0].Strings[i]
		if !vector.IsASCII(text) {
			return strings.Map(change, text), nil
		}
		const ones = 0x0101010101010101
		// flips has the bit that tells the cases apart, in each byte that is to change.
		flips := func(word uint64) uint64 {
			word += ones * uint64(0x80-first) // the letters become 0x80 to 0x99
			return word &^ (word&(ones*0x7F) + ones*(0x80-26)) & (ones * 0x80) >> 2
		}
		changed := append(out.Room(len(text)+7), text...)
		for rest := changed; len(rest) > 0; rest = rest[min(8, len(rest)):] {
			word := binary.LittleEndian.Uint64(rest[:8])
			binary.LittleEndian.PutUint64(rest[:8], word^flips(word))
		}
		return out.Keep(changed), nil
	})
}

func trimmer(trim func(s, set string) string, trimFunc func(string, func(rune) bool) string) func(*Expr) error {
	isSpace := func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }
	return fixed(tuple.String, Each(func(_ *vector.Vector, args []*vector.Vector, i int) (string, error) {
		if len(args) == 2 {
			return trim(args[0].Strings[i], args[1].Strings[i]), nil
		}
		return trimFunc(args[0].Strings[i], isSpace), nil
	}), tuple.String)
}

// substring counts characters from 1, or from the end if start is negative. A negative length takes
// the characters before start.
func substring(_ *vector.Vector, args []*vector.Vector, i int) (string, error) {
	const far = 1 << 40
	text, start, length := args[0].Strings[i], min(max(args[1].Ints[i], -far), far), int64(4*far)
	if len(args) == 3 {
		length = min(max(args[2].Ints[i], -far), far)
	}
	from := start - 1
	if start < 0 {
		from = int64(utf8.RuneCountInString(text)) + start
	}
	from, to := max(0, min(from, from+length)), max(0, from, from+length)
	text = text[runeOffset(text, from):]
	return text[:runeOffset(text, to-from)], nil
}

// runeOffset returns the size of the first n characters.
func runeOffset(text string, n int64) int {
	if n >= int64(len(text)) {
		return len(text)
	}
	for i := range text {
		if n--; n < 0 {
			return i
		}
	}
	return len(text)
}

func replaceText(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
	text, old, with := args[0].Strings[i], args[1].Strings[i], args[2].Strings[i]
	count := strings.Count(text, old)
	if old == "" || count == 0 {
		return text, nil
	}
	size := len(text) + count*(len(with)-len(old))
	if err := CheckTextSize(size); err != nil {
		return "", err
	}
	replaced := out.Room(size)
	for range count {
		before, after, _ := strings.Cut(text, old)
		replaced, text = append(append(replaced, before...), with...), after
	}
	return out.Keep(append(replaced, text...)), nil
}

// CutPart splits the first part off text. With no separator, each character is a part.
func CutPart(text, separator string) (part, rest string, more bool) {
	if separator == "" {
		_, size := utf8.DecodeRuneInString(text)
		return text[:size], text[size:], size < len(text)
	}
	return strings.Cut(text, separator)
}

func splitText(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
	text, separator := args[0].Strings[i], args[1].Strings[i]
	list := out.Room(2*len(text) + 16)
	for part, more := "", true; more; {
		part, text, more = CutPart(text, separator)
		list = vector.PackString(list, part)
	}
	return out.Keep(list), nil
}

func splitPart(_ *vector.Vector, args []*vector.Vector, i int) (string, error) {
	text, separator, n := args[0].Strings[i], args[1].Strings[i], args[2].Ints[i]
	if n < 0 {
		n += int64(strings.Count(text, separator)) + 2*bit(separator != "")
	}
	for part, more := "", true; more && n > 0; n-- {
		if part, text, more = CutPart(text, separator); n == 1 {
			return part, nil
		}
	}
	return "", nil
}
