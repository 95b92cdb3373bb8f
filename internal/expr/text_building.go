package expr

import (
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	text, long := types.String, types.Long
	registerText("Text",
		&Function{Name: "repeat", Least: 2, Most: 2, Traits: Grows, Risk: Overflows, Bind: bindRepeat,
			Signature: "(string, times) → string | (bytes, times) → bytes | (list, times) → list", Help: "so many copies, joined", Example: "repeat('ab', 2) → abab"},
		&Function{Name: "lpad", Least: 3, Most: 3, Traits: Grows, Risk: Fails, Bind: fixed(text, padKernel(true), text, long, text),
			Signature: "(string, width, filler) → string", Help: "filled at the start to so many characters, or cut to them", Example: "lpad('7', 3, '0') → 007"},
		&Function{Name: "rpad", Least: 3, Most: 3, Traits: Grows, Risk: Fails, Bind: fixed(text, padKernel(false), text, long, text),
			Signature: "(string, width, filler) → string", Help: "as lpad, at the end", Example: "rpad('a', 4, '.-') → a.-."},
		&Function{Name: "replace", Least: 3, Most: 3, Risk: Overflows, Bind: fixed(text, Each(replaceText), text),
			Signature: "(string, old, new) → string", Help: "replaces each occurrence", Example: "replace('a-b-c', '-', '+') → a+b+c"},
		&Function{Name: "translate", Least: 3, Most: 3, Risk: Overflows, Bind: stateful(text, func() Kernel { return Each(new(translation).apply) }, text),
			Signature: "(string, characters, new) → string", Help: "replaces each of some characters by the new one at its place, or drops it if there is none", Example: "translate('1.234,5', ',.', '.') → 1234.5"},
	)
}

// checkTextSize refuses one more string for out, if no row could hold it or it is over out's quota.
func checkTextSize(out *vector.Vector, size int) error {
	if isOverQuota(out, size) {
		return errOverQuota
	}
	if size > mem.MaxRowBytes {
		return textTooLarge()
	}
	return nil
}

func textTooLarge() error {
	return dataError("a string would be larger than the limit of %s", mem.FormatSize(mem.MaxRowBytes))
}

// bindRepeat treats a list as text, since its items lie one after another.
func bindRepeat(e *Expr) error {
	t := e.Args[0].Type
	if t.Kind != types.KindBytes && !isList(e.Args[0]) {
		t = types.String
	}
	e.returns(t, Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		text := args[0].Strings[i]
		size := len(text) * int(min(max(args[1].Ints[i], 0), mem.MaxRowBytes+1))
		if err := checkTextSize(out, size); err != nil {
			return "", err
		}
		return out.Keep(appendCycled(out.Room(size), text, size)), nil
	}))
	return e.want(t, types.Long)
}

// appendCycled appends so many bytes of text and copies of it, twice as many at each step.
func appendCycled(dst []byte, text string, size int) []byte {
	start := len(dst)
	dst = append(dst, text[:min(size, len(text))]...)
	for done := len(dst) - start; done < size; done = len(dst) - start {
		dst = append(dst, dst[start:][:min(done, size-done)]...)
	}
	return dst
}

//go:noinline
func padKernel(atStart bool) Kernel {
	return Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		text, filler := args[0].Strings[i], args[2].Strings[i]
		width := max(0, nearPlace(args[1].Ints[i]))
		missing := width - countRunes(text)
		if missing <= 0 {
			return text[:runeOffset(text, width)], nil
		}
		if filler == "" {
			return "", dataError("cannot pad %s to %d characters with an empty filler", diag.Quote(text), args[1].Ints[i])
		}
		size := int(missing)
		if length := max(1, countRunes(filler)); length < int64(len(filler)) {
			size = int(missing/length)*len(filler) + runeOffset(filler, missing%length)
		}
		if err := checkTextSize(out, len(text)+size); err != nil {
			return "", err
		}
		padded := out.Room(len(text) + size)
		if atStart {
			return out.Keep(append(appendCycled(padded, filler, size), text...)), nil
		}
		return out.Keep(appendCycled(append(padded, text...), filler, size)), nil
	})
}

func replaceText(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
	text := args[0].Strings[i]
	old := args[1].Strings[i]
	with := args[2].Strings[i]
	at := strings.Index(text, old)
	if old == "" || at < 0 {
		return text, nil
	}
	size := len(text)
	if len(with) > len(old) {
		size += strings.Count(text[at:], old) * (len(with) - len(old))
	}
	if err := checkTextSize(out, size); err != nil {
		return "", err
	}
	replaced := out.Room(size)
	for ; at >= 0; at = strings.Index(text, old) {
		replaced = append(append(replaced, text[:at]...), with...)
		text = text[at+len(old):]
	}
	return out.Keep(append(replaced, text...)), nil
}

// translation says what characters become. It is worked out again when its arguments differ from the row before.
type translation struct {
	from, to []byte
	ascii    [utf8.RuneSelf]rune
	others   map[rune]rune // nil before the first row
}

const droppedRune = -1

func (t *translation) learn(from, to string) {
	if t.others != nil && from == string(t.from) && to == string(t.to) {
		return
	}
	t.from, t.to = append(t.from[:0], from...), append(t.to[:0], to...)
	if t.others == nil {
		t.others = map[rune]rune{}
	}
	clear(t.others)
	for r := range t.ascii {
		t.ascii[r] = rune(r)
	}
	var seen [utf8.RuneSelf]bool // the first place of a character counts
	for _, old := range from {
		with, size := utf8.DecodeRuneInString(to)
		to = to[size:]
		if size == 0 {
			with = droppedRune
		}
		if old < utf8.RuneSelf {
			if !seen[old] {
				t.ascii[old] = with
			}
			seen[old] = true
		} else if _, known := t.others[old]; !known {
			t.others[old] = with
		}
	}
}

func (t *translation) of(r rune) rune {
	if r < utf8.RuneSelf {
		return t.ascii[r]
	}
	if with, ok := t.others[r]; ok {
		return with
	}
	return r
}

func (t *translation) apply(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
	t.learn(args[1].Strings[i], args[2].Strings[i])
	text := args[0].Strings[i]
	translated := out.Room(len(text) + 16)
	for _, r := range text {
		if with := t.of(r); with != droppedRune {
			translated = utf8.AppendRune(translated, with)
		}
	}
	return out.Keep(translated), checkTextSize(out, len(translated))
}
