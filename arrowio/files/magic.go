package files

import (
	"bytes"

	"github.com/pql/pql/tuple/diag"
)

// signature is how the files of a format start that is no text.
type signature struct{ start, what, format, hint string }

var signatures = []signature{
	{"PK\x03\x04", "a zip archive or an Excel workbook", "", "use WITH (format = 'xlsx'), or unpack it"},
	{"\xd0\xcf\x11\xe0", "an old Excel workbook, which PQL does not read", "", "save it as .xlsx or CSV"},
	{"Obj\x01", "Avro", "avro", "use WITH (format = 'avro')"},
	{"\x89PNG\r\n", "a picture", "", ""}, {"\xff\xd8\xff", "a picture", "", ""}, {"GIF87a", "a picture", "", ""}, {"GIF89a", "a picture", "", ""},
	{"%PDF-", "a PDF document", "", ""}, {"SQLite format 3\x00", "an SQLite database", "", "export its tables as CSV"},
	{gzipMagic, "compressed with gzip", "", "use WITH (compression = 'gzip'), or end its name in .gz"},
	{zstdMagic, "compressed with zstd", "", "use WITH (compression = 'zstd'), or end its name in .zst"},
	{"PAR1\x15", "Parquet", "parquet", "use WITH (format = 'parquet')"},
	{"ARROW1\x00", "Arrow", "arrow", "use WITH (format = 'arrow')"},
	{"\xff\xff\xff\xff", "an Arrow stream", "arrow", "use WITH (format = 'arrow')"},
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
