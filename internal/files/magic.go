package files

import (
	"bytes"

	"github.com/pql/pql/internal/diag"
)

// signature is how the files of a format start that is no text.
type signature struct{ start, what, format, hint string }

var signatures = []signature{
	{start: "PK\x03\x04", what: "a zip archive or an Excel workbook", hint: "use WITH (format = 'xlsx'), or unpack it"},
	{start: "\xd0\xcf\x11\xe0", what: "an old Excel workbook, which PQL does not read", hint: "save it as .xlsx or CSV"},
	{start: "Obj\x01", what: "Avro", format: "avro", hint: "use WITH (format = 'avro')"},
	{start: "\x89PNG\r\n", what: "a picture"},
	{start: "\xff\xd8\xff", what: "a picture"},
	{start: "GIF87a", what: "a picture"},
	{start: "GIF89a", what: "a picture"},
	{start: "%PDF-", what: "a PDF document"},
	{start: "SQLite format 3\x00", what: "an SQLite database", hint: "export its tables as CSV"},
	{start: gzipMagic, what: "compressed with gzip", hint: "use WITH (compression = 'gzip'), or end its name in .gz"},
	{start: zstdMagic, what: "compressed with zstd", hint: "use WITH (compression = 'zstd'), or end its name in .zst"},
	{start: "PAR1\x15", what: "Parquet", format: "parquet", hint: "use WITH (format = 'parquet')"},
	{start: "ARROW1\x00", what: "Arrow", format: "arrow", hint: "use WITH (format = 'arrow')"},
	{start: "\xff\xff\xff\xff", what: "an Arrow stream", format: "arrow", hint: "use WITH (format = 'arrow')"},
}

func signatureOf(head []byte) signature {
	for _, known := range signatures {
		if bytes.HasPrefix(head, []byte(known.start)) {
			return known
		}
	}
	return signature{}
}

// BinaryFormatOf returns the name of the format that a file's first bytes show, or "" if it is text or unknown.
func BinaryFormatOf(head []byte) string { return signatureOf(head).format }

func (in *Input) checkIsText() error {
	if known := signatureOf(in.Head); known.what != "" {
		return diag.Data(diag.Place{File: in.Name}, "this is not text: it is %s", known.what).WithHint("%s", known.hint)
	}
	return nil
}
