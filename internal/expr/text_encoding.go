package expr

import (
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	text := types.String
	registerText("Text",
		&Function{Name: "md5", Least: 1, Most: 1, Bind: ofBytes(md5Digest),
			Signature: "(string) → string | (bytes) → string", Help: "the MD5 hash, in hexadecimal", Example: "md5('') → d41d8cd98f00b204e9800998ecf8427e"},
		&Function{Name: "sha256", Least: 1, Most: 1, Bind: ofBytes(sha256Digest),
			Signature: "(string) → string | (bytes) → string", Help: "the SHA-256 hash, in hexadecimal", Example: "left(sha256('abc'), 8) → ba7816bf"},
		&Function{Name: "hex", Aliases: []string{"to_hex"}, Least: 1, Most: 1, Risk: Overflows, Bind: bindHex,
			Signature: "(string) → string | (bytes) → string | (long) → string", Help: "its bytes, or a number, in hexadecimal", Example: "hex(255) → FF"},
		&Function{Name: "unhex", Aliases: []string{"from_hex"}, Least: 1, Most: 1, Risk: Fails, Bind: fixed(types.Bytes, eachString(decodeHex), text),
			Signature: "(hexadecimal) → bytes", Help: "the bytes that hexadecimal digits stand for", Example: "unhex('4869') → Hi"},
		&Function{Name: "base64", Aliases: []string{"to_base64"}, Least: 1, Most: 1, Risk: Overflows, Bind: ofBytes(encodeBase64),
			Signature: "(bytes) → string", Help: "its bytes, or those of a string, in base 64", Example: "base64('Hi') → SGk=",
			Differs: "A string stands for its UTF-8 bytes, where DuckDB takes only a literal in ASCII, and reads its escapes."},
		&Function{Name: "from_base64", Least: 1, Most: 1, Risk: Fails, Bind: fixed(types.Bytes, eachString(decodeBase64), text),
			Signature: "(base64) → bytes", Help: "the bytes that a text in base 64 stands for", Example: "from_base64('SGk=') → Hi",
			Differs: "A digit after the padding is an error, where DuckDB drops it."},
		&Function{Name: "url_encode", Least: 1, Most: 1, Risk: Overflows, Bind: fixed(text, eachString(encodeURL), text),
			Signature: "(string) → string", Help: "with all but ASCII letters, digits and `-._~` as percent escapes", Example: "url_encode('a b/é') → a%20b%2F%C3%A9"},
		&Function{Name: "url_decode", Least: 1, Most: 1, Risk: Fails, Bind: fixed(text, eachString(decodeURL), text),
			Signature: "(escaped) → string", Help: "with percent escapes undone. A plus sign stays", Example: "url_decode('a%20b+%C3%A9') → a b+é"},
	)
}

// ofBytes binds a function of bytes, or of a string's.
func ofBytes(f func(out *vector.Vector, data string) (string, error)) func(*Expr) error {
	return func(e *Expr) error {
		e.returns(types.String, eachString(f))
		if e.Args[0].Type.Kind == types.KindBytes {
			return nil
		}
		return e.want(types.String)
	}
}

func md5Digest(out *vector.Vector, data string) (string, error) {
	sum := md5.Sum(vector.BorrowBytes(data))
	return out.Keep(hex.AppendEncode(out.Room(2*len(sum)), sum[:])), nil
}

func sha256Digest(out *vector.Vector, data string) (string, error) {
	sum := sha256.Sum256(vector.BorrowBytes(data))
	return out.Keep(hex.AppendEncode(out.Room(2*len(sum)), sum[:])), nil
}

// upperHex has the digits that package hex writes only in lower case.
const upperHex = "0123456789ABCDEF"

func bindHex(e *Expr) error {
	if !e.Args[0].Type.IsInteger() {
		return ofBytes(encodeHex)(e)
	}
	e.returns(types.String, Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
		n := uint64(args[0].Ints[i])
		digits := out.Room(16)[:(bits.Len64(n|1)+3)/4]
		for at := len(digits) - 1; at >= 0; at-- {
			digits[at] = upperHex[n&15]
			n >>= 4
		}
		return out.Keep(digits), nil
	}))
	e.safeIf(true)
	return nil
}

var hexPairs = func() (pairs [256][2]byte) {
	for c := range pairs {
		pairs[c] = [2]byte{upperHex[c>>4], upperHex[c&15]}
	}
	return pairs
}()

func encodeHex(out *vector.Vector, data string) (string, error) {
	if err := checkTextSize(out, 2*len(data)); err != nil {
		return "", err
	}
	digits := out.Room(2 * len(data))[:2*len(data)]
	pairs := &hexPairs
	for i := range len(data) {
		*(*[2]byte)(digits[2*i:]) = pairs[data[i]]
	}
	return out.Keep(digits), nil
}

// decodeHex reads an odd number of digits as though a zero came first.
func decodeHex(out *vector.Vector, text string) (_ string, err error) {
	digits := vector.BorrowBytes(text)
	data := out.Room(len(digits)/2 + 1)
	if len(digits)%2 == 1 {
		data, err = hex.AppendDecode(data, []byte{'0', digits[0]})
		digits = digits[1:]
	}
	if err == nil {
		data, err = hex.AppendDecode(data, digits)
	}
	if err != nil {
		return "", dataError("%s is not hexadecimal", diag.Quote(text))
	}
	return out.Keep(data), nil
}

func encodeBase64(out *vector.Vector, data string) (string, error) {
	size := base64.StdEncoding.EncodedLen(len(data))
	if err := checkTextSize(out, size); err != nil {
		return "", err
	}
	return out.Keep(base64.StdEncoding.AppendEncode(out.Room(size), vector.BorrowBytes(data))), nil
}

// decodeBase64 checks the size too, since the library passes over line breaks.
func decodeBase64(out *vector.Vector, text string) (string, error) {
	data, err := base64.StdEncoding.AppendDecode(out.Room(len(text)), vector.BorrowBytes(text))
	if err != nil || base64.StdEncoding.EncodedLen(len(data)) != len(text) {
		return "", dataError("%s is not base 64", diag.Quote(text)).
			WithHint("base 64 has only letters, digits, + and /, and is padded with = to a multiple of four characters")
	}
	return out.Keep(data), nil
}

// urlEscapes has what RFC 3986 makes of each byte, and last the size of that. Package url escapes other sets, and allocates.
var urlEscapes = func() (escapes [256][4]byte) {
	for c := range escapes {
		escapes[c] = [4]byte{'%', upperHex[c>>4], upperHex[c&15], 3}
	}
	for _, c := range []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-._~") {
		escapes[c] = [4]byte{c, 0, 0, 1}
	}
	return escapes
}()

func encodeURL(out *vector.Vector, text string) (string, error) {
	size := 0
	for i := range len(text) {
		size += int(urlEscapes[text[i]][3])
	}
	if err := checkTextSize(out, size); err != nil || size == len(text) {
		return text, err
	}
	escaped := out.Room(size + 3)[:size+3]
	at := 0
	for i := range len(text) {
		escape := &urlEscapes[text[i]]
		*(*[4]byte)(escaped[at:]) = *escape
		at += int(escape[3])
	}
	return out.Keep(escaped[:size]), nil
}

// decodeURL leaves a percent sign that starts no escape as it is.
func decodeURL(out *vector.Vector, text string) (string, error) {
	first := strings.IndexByte(text, '%')
	if first < 0 {
		return text, nil
	}
	plain := append(out.Room(len(text)), text[:first]...)
	for i := first; i < len(text); i++ {
		c := text[i]
		if c == '%' && i+2 < len(text) {
			var code [1]byte
			if _, err := hex.Decode(code[:], vector.BorrowBytes(text[i+1:i+3])); err == nil {
				c = code[0]
				i += 2
			}
		}
		plain = append(plain, c)
	}
	if !utf8.Valid(plain) {
		return "", dataError("the escapes in %s do not spell UTF-8", diag.Quote(text))
	}
	return out.Keep(plain), nil
}
