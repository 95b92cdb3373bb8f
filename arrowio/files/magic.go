package files

import (
	"bytes"

	"github.com/pql/pql/tuple/diag"
)

// notText is how some files start that are given a text format's name, or none.
var notText = []struct{ start, what, hint string }{
	{"PK\x03\x04", "a zip archive or an Excel workbook, which PQL does not read", "unpack it, or save it as CSV"},
	{"\xd0\xcf\x11\xe0", "an Excel workbook, which PQL does not read", "save it as CSV"},
	{"Obj\x01", "Avro, which PQL does not read", "convert it to Parquet"},
	{"\x1f\x8b", "compressed with gzip", "use WITH (compression = 'gzip'), or end its name in .gz"},
	{"\x28\xb5\x2f\xfd", "compressed with zstd", "use WITH (compression = 'zstd'), or end its name in .zst"},
	{"PAR1\x15", "Parquet", "use WITH (format = 'parquet')"},
	{"ARROW1\x00", "Arrow", "use WITH (format = 'arrow')"},
	{"\xff\xff\xff\xff", "an Arrow stream", "use WITH (format = 'arrow')"},
}

func (in *Input) checkIsText() error {
	for _, known := range notText {
		if bytes.HasPrefix(in.Head, []byte(known.start)) {
			return diag.Data(diag.Place{File: in.Name}, "this is not text: it is %s", known.what).WithHint("%s", known.hint)
		}
	}
	return nil
}
