package scalar

import (
	"encoding/json/jsontext"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// BenchmarkBesideLibrary times one batch through each part that is written here in place of a library, and through that library.
func BenchmarkBesideLibrary(b *testing.B) {
	benchmarkMath(b)
	benchmarkNumbers(b)
	benchmarkTimes(b)
	benchmarkJSON(b)
}

func column[T any](value func(row int) T) []T {
	values := make([]T, vector.BatchRows)
	for row := range values {
		values[row] = value(row)
	}
	return values
}

func runBatch(b *testing.B, name string, compute func()) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			compute()
		}
	})
}

func runEach[T, R any](b *testing.B, name string, values []T, compute func(T) R) {
	results := make([]R, len(values))
	runBatch(b, name, func() {
		for i, value := range values {
			results[i] = compute(value)
		}
	})
}

func benchmarkMath(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	xs := column(func(int) float64 { return random.Float64() })
	ys := column(func(int) float64 { return 20*random.Float64() - 10 })
	out := make([]float64, len(xs))
	for _, f := range []struct {
		name    string
		args    []float64
		ours    func(out, xs []float64)
		library func(float64) float64
	}{
		{"pow", ys, func(out, ys []float64) { Pows(out, xs, ys) }, func(y float64) float64 { return math.Pow(0.7, y) }},
		{"exp", ys, Exps, math.Exp},
		{"ln", xs, Logs, math.Log},
		{"log2", xs, Log2s, math.Log2},
		{"log10", xs, Log10s, math.Log10},
		{"cbrt", ys, Cbrts, math.Cbrt},
		{"sin", ys, Sins, math.Sin},
		{"cos", ys, Coses, math.Cos},
		{"tan", ys, Tans, math.Tan},
		{"asin", xs, Asins, math.Asin},
		{"acos", xs, Acoses, math.Acos},
		{"atan", ys, Atans, math.Atan},
		{"atan2", ys, func(out, ys []float64) { Atan2s(out, ys, xs) }, func(y float64) float64 { return math.Atan2(y, 0.7) }},
	} {
		runBatch(b, f.name+"/pql", func() { f.ours(out, f.args) })
		runEach(b, f.name+"/math", f.args, f.library)
	}
}

// benchmarkText times the formatting of some values, and the parsing of their texts.
func benchmarkText[T vector.Element](b *testing.B, part, library string, t types.Type, values []T, format func([]byte, T) []byte, parse func(string) (T, error)) {
	in := vector.Of(values...)
	out := new(vector.Vector)
	runBatch(b, "format_"+part+"/pql", func() { Spelling{}.Format(t, in, out) })
	runBatch(b, "format_"+part+"/"+library, func() {
		out.Reset(vector.String, len(values))
		for i, value := range values {
			out.Strings[i] = out.Keep(format(out.Room(32), value))
		}
	})

	texts := Spelling{}.Format(t, in, out)
	parsed := vector.New(t.Class(), len(values))
	require.Equal(b, len(values), Spelling{}.Parse(t, parsed, texts, 0))
	runBatch(b, "parse_"+part+"/pql", func() { Spelling{}.Parse(t, parsed, texts, 0) })
	runEach(b, "parse_"+part+"/"+library, texts.Strings, func(text string) error {
		_, err := parse(text)
		return err
	})
}

func benchmarkNumbers(b *testing.B) {
	format := func(dst []byte, x float64) []byte { return strconv.AppendFloat(dst, x, 'f', -1, 64) }
	parse := func(text string) (float64, error) { return strconv.ParseFloat(text, 64) }
	benchmarkText(b, "short_double", "strconv", types.Double, column(func(row int) float64 { return float64(row*7919+1) / 100 }), format, parse)
	benchmarkText(b, "long_double", "strconv", types.Double, column(func(row int) float64 { return 1000 / float64(row+7) }), format, parse)

	longs := column(func(row int) int64 { return int64(row * 7919) })
	benchmarkText(b, "integer", "strconv", types.Long, longs,
		func(dst []byte, n int64) []byte { return strconv.AppendInt(dst, n, 10) },
		func(text string) (int64, error) { return strconv.ParseInt(text, 10, 64) })
	benchmarkText(b, "decimal", "decimal128", types.Decimal(18, 2), longs,
		func(dst []byte, n int64) []byte { return append(dst, Widen(n).ToString(2)...) },
		func(text string) (int64, error) {
			n, err := decimal128.FromString(text, 18, 2)
			return int64(n.LowBits()), err
		})
	runEach(b, "rescale/pql", longs, func(n int64) vector.Int128 {
		rounded, _ := Rescale(Widen(n), -2)
		return rounded
	})
	runEach(b, "rescale/decimal128", longs, func(n int64) vector.Int128 { return Widen(n).ReduceScaleBy(2, true) })
}

func benchmarkTimes(b *testing.B) {
	micros := column(func(row int) int64 { return int64(row) * 1_000_003 * Second })
	benchmarkText(b, "timestamp", "time", types.Timestamp, micros,
		func(dst []byte, n int64) []byte { return time.UnixMicro(n).UTC().AppendFormat(dst, time.DateTime) },
		func(text string) (int64, error) {
			parsed, err := time.Parse(time.DateTime, text)
			return parsed.UnixMicro(), err
		})
	runEach(b, "calendar/pql", micros, func(n int64) int {
		year, month, day := Civil(n / Day)
		return year + month + day
	})
	runEach(b, "calendar/time", micros, func(n int64) int {
		year, month, day := time.UnixMicro(n).UTC().Date()
		return year + int(month) + day
	})
}

func benchmarkJSON(b *testing.B) {
	texts := column(func(row int) string {
		return fmt.Sprintf(`{"id": %d, "note": "leave it at the door of number %d", "tags": ["new", "gift"], `+
			`"buyer": {"name": "Ann %d", "vip": false, "town": "Oslo"}, "total": %d.25}`, row*7919, row, row, row)
	})
	runEach(b, "json_valid/pql", texts, IsJSON)
	runEach(b, "json_valid/gjson", texts, gjson.Valid)
	runEach(b, "json_valid/jsontext", texts, func(text string) bool { return jsontext.Value(vector.BorrowBytes(text)).IsValid(withDuplicates) })

	var path JSONPath
	path.Parse("$.buyer.town")
	var reader strings.Reader
	var decoder jsontext.Decoder
	for _, way := range []struct {
		name string
		find func(text string) string
	}{
		{"pql", path.Find},
		{"gjson", func(text string) string { return gjson.Get(text, "buyer.town").Raw }},
		{"jsontext", func(text string) string {
			reader.Reset(text)
			decoder.Reset(&reader, withDuplicates)
			return findByDecoder(&decoder, `"buyer"`, `"town"`)
		}},
	} {
		require.Equal(b, `"Oslo"`, way.find(texts[0]))
		runEach(b, "json_path/"+way.name, texts, way.find)
	}

	runEach(b, "json_entries/pql", texts, func(text string) (size int) {
		for key := range JSONEntries(text) {
			size += len(key)
		}
		return size
	})
	runEach(b, "json_entries/gjson", texts, func(text string) (size int) {
		for key := range gjson.Parse(text).ForEach {
			size += len(key.Str)
		}
		return size
	})

	notes := column(func(row int) string { return fmt.Sprintf("door of number %d", row) })
	room := make([]byte, 0, 64)
	runEach(b, "json_quote/pql", notes, func(text string) int { return len(AppendJSONString(room, text)) })
	runEach(b, "json_quote/jsontext", notes, func(text string) int {
		quoted, _ := jsontext.AppendQuote(room, text) // it is UTF-8
		return len(quoted)
	})
}

// findByDecoder follows some quoted keys through objects that have them.
func findByDecoder(decoder *jsontext.Decoder, keys ...string) string {
	next := func() string {
		value, _ := decoder.ReadValue() // the text is valid
		return vector.Borrow(value)
	}
	for _, key := range keys {
		_, _ = decoder.ReadToken() // the brace
		for next() != key {
			next()
		}
	}
	return next()
}
