package avro_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/klauspost/compress/flate"
	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"github.com/pql/pql"
	_ "github.com/pql/pql/arrowio/avro"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// query runs a script under a small budget, with the file as a.avro.
func query(t testing.TB, file []byte, script string) (string, error) {
	var out strings.Builder
	engine, err := pql.Open(pql.Options{
		FS: files.ReadOnly(fstest.MapFS{"a.avro": {Data: file}}), Stdout: &out, Memory: 64 * mem.MiB, Threads: 2, Notice: func(string) {},
	})
	require.NoError(t, err)
	err = engine.Run(t.Context(), pql.Text(script))
	return out.String(), err
}

type parcel struct {
	ID    int64    `avro:"id"`
	Town  *string  `avro:"town"`
	Price float64  `avro:"price"`
	Tags  []string `avro:"tags"`
}

const parcelSchema = `{"type": "record", "name": "parcel", "fields": [{"name": "id", "type": "long"}, {"name": "town", "type": ["null", "string"]},
	{"name": "price", "type": "double"}, {"name": "tags", "type": {"type": "array", "items": "string"}}]}`

// parcels returns a file that the library wrote, and its rows as JSON.
func parcels(t testing.TB, count int, options ...ocf.WriterOpt) (file []byte, rows string) {
	var out bytes.Buffer
	var want strings.Builder
	w, err := ocf.NewWriter(&out, avro.MustParse(parcelSchema), options...)
	require.NoError(t, err)
	for i := range count {
		p := parcel{ID: int64(i), Price: float64(i) + 0.5, Tags: []string{"é", "b"}}
		town := "null"
		if i%3 > 0 {
			p.Town = new(fmt.Sprint("town ", i))
			town = `"` + *p.Town + `"`
		}
		require.NoError(t, w.Encode(&p))
		fmt.Fprintf(&want, `{"id":%d,"town":%s,"price":%[1]d.5,"tags":["é","b"]}`+"\n", i, town)
	}
	require.NoError(t, w.Close())
	return out.Bytes(), want.String()
}

const asJSON = "SELECT * FROM 'a.avro' INTO '-' WITH (format = 'jsonl')"

func TestBlocksOfAnySizeAndCodec(t *testing.T) {
	for _, blockBytes := range []int{100, 60_000, 100 * mem.MiB} {
		for _, codec := range []ocf.Codec{nil, ocf.DeflateCodec(flate.BestSpeed), ocf.SnappyCodec(), ocf.MustZstdCodec(nil, nil)} {
			file, want := parcels(t, min(30*blockBytes, 40_000), ocf.WithCodec(codec), ocf.WithBlockBytes(blockBytes))
			got, err := query(t, file, asJSON)
			require.NoError(t, err)
			require.True(t, want == got, "blocks of %d bytes under %T", blockBytes, codec)
		}
	}
}

func TestAFileCutAnywhereWithinABlockFails(t *testing.T) {
	file, _ := parcels(t, 6, ocf.WithBlockBytes(40))
	sync := file[len(file)-16:]
	for size := range len(file) {
		if !bytes.HasSuffix(file[:size], sync) {
			_, err := query(t, file[:size], "SELECT count(*) FROM 'a.avro'")
			require.ErrorContains(t, err, "a.avro: the file is cut short", size)
		}
	}
}

func varints(values ...int64) (encoded []byte) {
	for _, value := range values {
		encoded = binary.AppendVarint(encoded, value)
	}
	return encoded
}

// fileOf returns a file of one block.
func fileOf(schema, codec string, rows int64, block []byte) []byte {
	sync, file := bytes.Repeat([]byte{7}, 16), append([]byte("Obj\x01"), varints(2)...)
	for _, text := range []string{"avro.schema", schema, "avro.codec", codec} {
		file = slices.Concat(file, varints(int64(len(text))), []byte(text))
	}
	return slices.Concat(file, varints(0), sync, varints(rows, int64(len(block))), block, sync)
}

func TestValuesThatFewWritersGive(t *testing.T) {
	for _, c := range []struct {
		schema string
		block  []byte
		want   string
	}{
		{`{"type": "array", "items": "int"}`, varints(-2, 2, 1, 2, 1, 3, 0), `[1,2,3]`},
		{`["int", "long"]`, varints(1, 1<<40), `1099511627776`},
		{`{"type": "long", "logicalType": "unknown"}`, varints(5), `5`},
		{`{"type": "long", "logicalType": "local-timestamp-nanos"}`, varints(-1), `"1969-12-31 23:59:59.999999999"`},
		{`{"type": "fixed", "name": "u", "size": 16, "logicalType": "uuid"}`, bytes.Repeat([]byte{0xAB}, 16), `"abababab-abab-abab-abab-abababababab"`},
		{`{"type": "fixed", "name": "d", "size": 12, "logicalType": "duration"}`, []byte{1, 0, 0, 0, 2, 0, 0, 0, 0xE8, 3, 0, 0}, `"1 month 2 days 00:00:01"`},
		{`{"type": "fixed", "name": "d", "size": 20, "logicalType": "decimal", "precision": 5, "scale": 1}`, bytes.Repeat([]byte{0xFF}, 20), `-0.1`},
	} {
		got, err := query(t, fileOf(c.schema, "null", 1, c.block), asJSON)
		require.NoError(t, err, c.schema)
		require.Equal(t, `{"value":`+c.want+"}\n", got)
	}
}

func doublingSchema(depth int) string {
	if depth == 0 {
		return `{"type": "record", "name": "r0", "fields": []}`
	}
	return fmt.Sprintf(`{"type": "record", "name": "r%d", "fields": [{"name": "a", "type": %s}, {"name": "b", "type": "r%d"}]}`, depth, doublingSchema(depth-1), depth-1)
}

func TestDamageIsNamed(t *testing.T) {
	for want, file := range map[string][]byte{
		"not an Avro container":               fileOf(`"int"`, "null", 0, nil)[1:],
		"schema is not valid":                 fileOf(`"integer"`, "null", 0, nil),
		"schema is too large":                 fileOf(doublingSchema(40), "null", 0, nil),
		"compressed with 'lzo'":               fileOf(`"int"`, "lzo", 0, nil),
		"impossible size":                     fileOf(`"null"`, "null", 1<<60, nil),
		"row 2: in the field value, a value":  fileOf(`"int"`, "null", 1<<60, varints(1)),
		"more bytes than its rows":            fileOf(`"int"`, "null", 1, varints(1, 2)),
		"out of range for the type int":       fileOf(`"int"`, "null", 1, varints(1<<40)),
		"none numbered 2":                     fileOf(`["null", "int"]`, "null", 1, varints(2)),
		"not valid UTF-8":                     fileOf(`"string"`, "null", 1, []byte{2, 0xFF}),
		"length is negative":                  fileOf(`"bytes"`, "null", 1, varints(-5)),
		"past the end of its block":           fileOf(`"bytes"`, "null", 1, varints(1<<50)),
		"row 1: a row":                        fileOf(`{"type": "array", "items": "null"}`, "null", 1, varints(1<<60, 0)),
		"more digits than":                    fileOf(`{"type": "bytes", "logicalType": "decimal", "precision": 2}`, "null", 1, []byte{2, 100}),
		"decimals of 50 digits":               fileOf(`{"type": "bytes", "logicalType": "decimal", "precision": 50}`, "null", 1, []byte{2, 1}),
		"checksum is wrong":                   fileOf(`"int"`, "snappy", 1, []byte{1, 0, 2, 0, 0, 0, 0}),
		"snappy data needs over":              fileOf(`"int"`, "snappy", 1, []byte{0xFF, 0xFF, 0xFF, 0xFF, 7, 0, 0, 0, 0}),
		"deflate data is damaged":             fileOf(`"int"`, "deflate", 1, []byte{0xFF}),
		"does not end with the file's marker": append(bytes.TrimSuffix(fileOf(`"int"`, "null", 1, varints(1)), []byte{7}), 8),
	} {
		_, err := query(t, file, asJSON)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "a.avro")
	}
}

func TestTheLibraryReadsWhatIsWritten(t *testing.T) {
	source, _ := parcels(t, 2)
	for _, codec := range []string{"none", "deflate", "snappy", "zstd"} {
		file, err := query(t, source, `SELECT id, town, tags, -1.28 AS price, 0.5::float AS share, true AS ok, {'day': DATE '2031-03-04'} AS box,
			TIMESTAMPTZ '2031-03-04 09:05:07.000001Z' AS seen, INTERVAL 2 day AS span, NULL AS nothing
			FROM 'a.avro' INTO '-' WITH (format = 'avro', compression = '`+codec+`')`)
		require.NoError(t, err)
		r, err := ocf.NewReader(strings.NewReader(file))
		require.NoError(t, err)
		var row map[string]any
		require.NoError(t, r.Decode(&row))
		require.Equal(t, map[string]any{
			"id": int64(0), "town": nil, "tags": []any{"é", "b"}, "price": big.NewRat(-128, 100), "share": float32(0.5), "ok": true,
			"box": map[string]any{"day": time.Date(2031, 3, 4, 0, 0, 0, 0, time.UTC)}, "seen": time.Date(2031, 3, 4, 9, 5, 7, 1000, time.UTC),
			"span": avro.Duration{Days: 2}, "nothing": nil,
		}, row)
		require.NoError(t, r.Decode(&row))
		require.ErrorIs(t, r.Decode(&row), io.EOF)
	}
	_, err := query(t, nil, "SELECT -INTERVAL 1 day AS span INTO '-' WITH (format = 'avro')")
	require.ErrorContains(t, err, "no Avro duration")
}

// FuzzRead holds that any file is read or refused, and that what is read can be written and read again.
func FuzzRead(f *testing.F) {
	paths, _ := filepath.Glob("../../testdata/avro/*.avro")
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(f, err)
		f.Add(file)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		rows, err := query(t, file, asJSON)
		require.NotErrorIs(t, err, pql.ErrInternal)
		if err != nil {
			return
		}
		copied, err := query(t, file, "SELECT * FROM 'a.avro' INTO '-' WITH (format = 'avro')")
		if errors.Is(err, pql.ErrQuery) { // a name that only lax writers give
			return
		}
		require.NoError(t, err)
		again, err := query(t, []byte(copied), asJSON)
		require.NoError(t, err)
		require.Equal(t, rows, again)
	})
}

func TestAFieldThatIsDeclaredInAnotherSpellingIsResolvedAndRefusedToo(t *testing.T) {
	file := fileOf(`{"type": "record", "name": "r", "fields": [
		{"name": "home_town", "type": {"type": "record", "name": "t", "fields": [{"name": "a", "type": "int"}, {"name": "b", "type": "int"}]}},
		{"name": "too_wide", "type": {"type": "bytes", "logicalType": "decimal", "precision": 50}}]}`, "null", 1, varints(1, 2, 1, 7))
	got, err := query(t, file, "SOURCE s (HomeTown struct(b int)) FROM 'a.avro'; SELECT HomeTown.b FROM s")
	require.NoError(t, err)
	require.Equal(t, "b\n2\n", got)
	_, err = query(t, file, "SOURCE s (TooWide bytes) FROM 'a.avro'; SELECT * FROM s")
	require.ErrorContains(t, err, "decimals of 50 digits")
}
