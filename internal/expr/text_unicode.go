package expr

import (
	"encoding/binary"
	"math/bits"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"golang.org/x/text/unicode/norm"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	text := types.String
	registerText("Text",
		&Function{Name: "lower", Aliases: []string{"lcase"}, Least: 1, Most: 1, Bind: fixed(text, eachString(letterCase{unicode.ToLower, 'A'}.apply), text),
			Signature: "(string) → string", Help: "in lower case", Example: "lower('ÉA') → éa"},
		&Function{Name: "upper", Aliases: []string{"ucase"}, Least: 1, Most: 1, Bind: fixed(text, eachString(letterCase{toUpper, 'a'}.apply), text),
			Signature: "(string) → string", Help: "in upper case", Example: "upper('éa') → ÉA"},
		&Function{Name: "reverse", Least: 1, Most: 1, Bind: fixed(text, eachString(reverseText), text),
			Signature: "(string) → string", Help: "from its end to its start. A letter keeps its accents, and an emoji its parts", Example: "reverse('étui') → iuté"},
		&Function{Name: "chr", Least: 1, Most: 1, Risk: Fails, Bind: fixed(text, Each(characterOf), types.Long),
			Signature: "(code) → string", Help: "the character that has a code point", Example: "chr(233) → é"},
		&Function{Name: "ascii", Least: 1, Most: 1, Bind: fixed(types.Int, firstCodePoints(0), text),
			Signature: "(string) → int", Help: "the code point of the first character, or 0", Example: "ascii('A') → 65"},
		&Function{Name: "unicode", Aliases: []string{"ord"}, Least: 1, Most: 1, Bind: fixed(types.Int, firstCodePoints(-1), text),
			Signature: "(string) → int", Help: "the code point of the first character, or -1", Example: "unicode('é') → 233"},
		&Function{Name: "nfc_normalize", Least: 1, Most: 1, Bind: stateful(text, func() Kernel { return eachString(new(normalizer).compose) }, text),
			Signature: "(string) → string", Help: "in Unicode's composed form, NFC", Example: "length(nfc_normalize('e' || chr(769))) → 1",
			Differs: "A joiner is put after each 30 combining marks in a row, as Unicode's stream-safe format asks."},
		&Function{Name: "strip_accents", Least: 1, Most: 1, Bind: stateful(text, func() Kernel { return eachString(new(normalizer).stripAccents) }, text),
			Signature: "(string) → string", Help: "without accents and other combining marks", Example: "strip_accents('Zoë') → Zoe"},
	)
}

// toUpper gives ß the capital that Unicode has but does not map it to, as DuckDB does.
func toUpper(r rune) rune {
	if r == 'ß' {
		return 'ẞ'
	}
	return unicode.ToUpper(r)
}

// letterCase changes the case of letters. Among ASCII, it changes the 26 that start at first.
type letterCase struct {
	change func(rune) rune
	first  byte
}

func (c letterCase) apply(out *vector.Vector, text string) (string, error) {
	changed := out.Room(len(text) + len(text)/2)
	if data := vector.BorrowBytes(text); len(data) >= 8 && c.changeWords(changed[:len(data)], data) {
		return out.Keep(changed[:len(data)]), nil
	}
	for _, r := range text {
		if r >= utf8.RuneSelf {
			changed = utf8.AppendRune(changed, c.change(r))
		} else {
			changed = append(changed, byte(r)^byte(simd.Bit(byte(r)-c.first < 26))<<5)
		}
	}
	return out.Keep(changed), nil
}

// changeWords takes eight bytes at a time, of which the last eight may overlap. It reports whether all were ASCII.
func (c letterCase) changeWords(dst, text []byte) bool {
	const ones = 0x0101010101010101
	var all uint64
	for from := 0; from < len(text); from += 8 {
		at := min(from, len(text)-8)
		word := binary.LittleEndian.Uint64(text[at:])
		all |= word
		moved := word + ones*uint64(0x80-c.first) // the letters become 0x80 to 0x99
		isLetter := moved &^ (moved&(ones*0x7F) + ones*(0x80-26)) & (ones * 0x80)
		binary.LittleEndian.PutUint64(dst[at:], word^isLetter>>2)
	}
	return all&(ones*0x80) == 0
}

// firstMark is the least character that can be composed with the one before it.
const firstMark = 0x300

func reverseText(out *vector.Vector, text string) (string, error) {
	reversed := out.Room(len(text))[:len(text)]
	end := len(text)
	if !vector.IsASCII(text) {
		for clusters := graphemes.FromString(text); clusters.Next(); {
			cluster := clusters.Value()
			end -= copy(reversed[end-len(cluster):], cluster)
		}
		return out.Keep(reversed), nil
	}
	rest := vector.BorrowBytes(text)
	for ; len(rest) >= 8; rest = rest[8:] {
		end -= 8
		binary.LittleEndian.PutUint64(reversed[end:], bits.ReverseBytes64(binary.LittleEndian.Uint64(rest)))
	}
	for i, c := range rest {
		reversed[end-1-i] = c
	}
	return out.Keep(reversed), nil
}

func runeOf(code int64) (rune, error) {
	if r := rune(code); int64(r) == code && utf8.ValidRune(r) {
		return r, nil
	}
	return 0, dataError("no character has the code point %d", code)
}

func characterOf(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
	r, err := runeOf(args[0].Ints[i])
	return out.Keep(utf8.AppendRune(out.Room(utf8.UTFMax), r)), err
}

//go:noinline
func firstCodePoints(ofEmpty int64) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		codes := out.Ints
		for i, text := range args[0].Strings[:len(codes)] {
			codes[i] = ofEmpty
			for _, r := range text {
				codes[i] = int64(r)
				break
			}
		}
		return nil
	}
}

// normalizer keeps an iterator, since the package's other functions allocate one for each text.
type normalizer struct{ segments norm.Iter }

func (n *normalizer) compose(out *vector.Vector, text string) (string, error) {
	if vector.IsASCII(text) {
		return text, nil
	}
	normal := norm.NFC.QuickSpanString(text)
	if normal == len(text) {
		return text, nil
	}
	composed := append(out.Room(len(text)+16), text[:normal]...)
	for n.segments.InitString(norm.NFC, text[normal:]); !n.segments.Done(); {
		composed = append(composed, n.segments.Next()...)
	}
	return out.Keep(composed), nil
}

func (n *normalizer) stripAccents(out *vector.Vector, text string) (string, error) {
	if vector.IsASCII(text) {
		return text, nil
	}
	stripped := out.Room(len(text) + 16)
	var widest rune
	for i, r := range text {
		if r < utf8.RuneSelf {
			stripped = append(stripped, byte(r))
			continue
		}
		parts := vector.Borrow(norm.NFD.PropertiesString(text[i:]).Decomposition())
		if parts == "" {
			parts = text[i:][:runeOffset(text[i:], 1)]
		}
		for _, part := range parts {
			if part < firstMark || !unicode.IsMark(part) {
				stripped = utf8.AppendRune(stripped, part)
				widest = max(widest, part)
			}
		}
	}
	if widest < firstMark {
		return out.Keep(stripped), nil
	}
	return n.compose(out, out.Keep(stripped)) // Korean letters join without being marks
}
