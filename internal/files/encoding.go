package files

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pql/pql/internal/diag"
)

// ByteOrderMark is the mark as UTF-8, which is how it reads after decoding.
const ByteOrderMark = "\uFEFF"

// Encoding is a character encoding. nil is UTF-8.
type Encoding = encoding.Encoding

// EncodingNamed returns an encoding by any of the names that the web has for it.
func EncodingNamed(name string) (Encoding, error) {
	if name == "" {
		return nil, nil
	}
	named, err := htmlindex.Get(name)
	if err != nil || named == encoding.Replacement {
		return nil, fmt.Errorf("there is no encoding %s; some are utf-8, utf-16le, windows-1252, iso-8859-2, shift_jis and gbk", diag.Quote(name))
	}
	if named == unicode.UTF8 {
		return nil, nil
	}
	return named, nil
}

// PeekText makes the input UTF-8, and then does as [Input.Peek]. A byte-order mark overrides the
// encoding. Bytes that do not fit come out as invalid UTF-8, for the reader to report with their line.
func (in *Input) PeekText(ctx context.Context, size int, text Encoding) error {
	if err := in.Peek(ctx, max(size, 4)); err != nil {
		return err
	}
	switch {
	case bytes.HasPrefix(in.Head, []byte(ByteOrderMark)):
		text = nil
	case bytes.HasPrefix(in.Head, []byte{0xFF, 0xFE}):
		text = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(in.Head, []byte{0xFE, 0xFF}):
		text = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if err := in.checkIsText(); err != nil || text == nil {
		return err
	}
	genuine, _ := text.NewEncoder().Bytes(replacement) // most encodings cannot spell it
	in.Decode(func(r io.Reader) io.Reader { return transform.NewReader(r, strictDecoder{text.NewDecoder(), genuine}) })
	return in.Peek(ctx, max(size, 4))
}

var replacement = []byte("\uFFFD")

// strictDecoder spoils the replacement characters that a decoder puts for bytes that do not fit.
type strictDecoder struct {
	transform.Transformer
	genuine []byte // the replacement character in the source's own encoding
}

func (d strictDecoder) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	written, read, err = d.Transformer.Transform(dst, src, atEOF)
	if count := bytes.Count(dst[:written], replacement); count > 0 && (len(d.genuine) == 0 || count > bytes.Count(src[:read], d.genuine)) {
		copy(dst, bytes.ReplaceAll(dst[:written], replacement, []byte{0xFF, 0xFF, 0xFF}))
	}
	return written, read, err
}

// DecodeMarked returns r as UTF-8, from whatever encoding its byte-order mark names.
func DecodeMarked(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
