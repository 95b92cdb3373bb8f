package scalar

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func TestSpellings(t *testing.T) {
	dotted, err := NewLayout("%d.%m.%Y")
	require.NoError(t, err)
	exact, round := Spelling{Exact: true}, Spelling{Round: true}
	for _, c := range []struct {
		spelling   Spelling
		typ        types.Type
		text, want string // want is empty if the text is refused
	}{
		{typ: types.Long, text: " 012 ", want: "12"},
		{typ: types.Long, text: "1.0", want: "1"},
		{typ: types.Long, text: "1.5"},
		{typ: types.Long, text: "-9223372036854775808", want: "-9223372036854775808"},
		{typ: types.Long, text: "9223372036854775808"},
		{typ: types.Long, text: "1e3", want: "1000"},
		{typ: types.Long, text: "-"},
		{typ: types.Int, text: "2147483648"},
		{exact, types.Long, "012", ""},
		{exact, types.Long, "+12", ""},
		{round, types.Long, "-2.5", "-3"},
		{typ: types.Decimal(4, 2), text: "12.3", want: "12.30"},
		{typ: types.Decimal(4, 2), text: "123.4"},
		{typ: types.Decimal(4, 2), text: "0.001"},
		{round, types.Decimal(4, 2), "-0.005", "-0.01"},
		{exact, types.Decimal(18, 2), "12.3", ""},
		{typ: types.Double, text: "-0.0", want: "-0.0"},
		{typ: types.Double, text: "1e16", want: "1e+16"},
		{typ: types.Double, text: "0.00001", want: "1e-05"},
		{typ: types.Double, text: "-Infinity", want: "-inf"},
		{typ: types.Double, text: "1e999"},
		{typ: types.Double, text: "0x10"},
		{typ: types.Double, text: "1_0"},
		{typ: types.Float, text: "0.1", want: "0.1"},
		{exact, types.Double, "9007199254740993", ""},
		{exact, types.Double, "1e-999", ""},
		{exact, types.Double, "0.10000000000000001", "0.1"},
		{Spelling{DecimalComma: true, Thousands: "."}, types.Double, "-1.234,5", "-1234.5"},
		{Spelling{DecimalComma: true, Thousands: "."}, types.Double, "1.23,5", ""},
		{Spelling{DecimalComma: true}, types.Double, "1.5", ""},
		{typ: types.Date, text: "2032-02-29", want: "2032-02-29"},
		{typ: types.Date, text: "2031-02-29"},
		{typ: types.Date, text: "2031-2-9", want: "2031-02-09"},
		{typ: types.Date, text: "2031-02-09 10:00"},
		{typ: types.Timestamp, text: "2031-05-04T07:00:00.250", want: "2031-05-04 07:00:00.25"},
		{typ: types.Timestamp, text: "2031-05-04 07:00:00.0000001"},
		{typ: types.Timestamp, text: "2031-05-04 07:00:00Z"},
		{typ: types.TimestampTZ, text: "2031-05-04T01:00:00+03:30", want: "2031-05-03 21:30:00Z"},
		{Spelling{Layout: dotted}, types.Timestamp, "25.3.2031 12:05 AM", "2031-03-25 00:05:00"},
		{typ: types.Interval, text: "14 months 36 hours", want: "1 year 2 months 36:00:00"},
		{typ: types.Bytes, text: `a\x00\`, want: `a\x00\x5C`},
		{typ: types.Bool, text: "Yes", want: "true"},
		{exact, types.Bool, "t", ""},
	} {
		value, ok := c.spelling.ParseOne(c.typ, c.text)
		got := ""
		if ok {
			got = Spelling{}.Format(c.typ, value, new(vector.Vector)).Strings[0]
		}
		require.Equal(t, c.want, got, "%s as %s", c.text, c.typ)
	}
}

func TestNumbersMatchTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64().Draw(t, "n")
		require.Equal(t, strconv.FormatInt(n, 10), string(AppendLong(nil, n)))
		require.Equal(t, strconv.FormatInt(n, 10), Spelling{}.Format(types.Long, vector.Of(n), new(vector.Vector)).Strings[0])
		scale := rapid.IntRange(0, 38).Draw(t, "scale")
		require.Equal(t, new(big.Rat).SetFrac(big.NewInt(n), Pow10(scale).BigInt()).FloatString(scale), string(appendDecimal(nil, Widen(n), scale)))

		x := rapid.OneOf(rapid.Float64(), rapid.Just(float64(n%1e15)/1e4), rapid.Just(float64(n%1e6)/100)).Draw(t, "x")
		text := string(appendDouble(nil, x, 64))
		back, ok := Spelling{Exact: true}.ParseDouble(text, 64)
		require.True(t, ok, text)
		require.Equal(t, math.Float64bits(x), math.Float64bits(back))
	})
}

func TestAColumnOfNumbersIsReadAsEachAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfN(rapid.StringMatching(` ?[-+]?[0-9]{0,8}(\.[0-9]{2}|\.?[0-9]{0,9})`), 0, 70).Draw(t, "texts")
		typ := rapid.SampledFrom([]types.Type{types.Double, types.Decimal(18, 2), types.Decimal(5, 2), types.Decimal(4, 0)}).Draw(t, "type")
		s := Spelling{Exact: rapid.Bool().Draw(t, "exact")}
		got := vector.New(typ.Class(), len(texts))
		want := vector.New(typ.Class(), len(texts))
		misfit := s.Parse(typ, got, vector.Of(texts...), 0)
		for row, text := range texts {
			require.Equal(t, row != misfit, s.parseFraction(typ, want, row, Trim(text)), text)
			if row == misfit {
				misfit = s.Parse(typ, got, vector.Of(texts...), row+1)
			} else {
				require.Equal(t, Text(typ, want, row), Text(typ, got, row))
			}
		}
	})
}

func TestDoublesAreSpeltAsByStrconv(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	values := []float64{0, math.Copysign(0, -1)}
	add := func(x float64) { values = append(values, x, -x, math.Nextafter(x, 0), math.Nextafter(x, math.Inf(1))) }
	for exponent := -20; exponent < 60; exponent++ {
		add(math.Ldexp(1, exponent))
		add(math.Pow10(exponent / 3))
		for range 500 {
			add(math.Ldexp(1+random.Float64(), exponent))
			add(math.Ldexp(float64(1+random.Int64N(1<<53)>>random.IntN(53)), -random.IntN(30))) // has ties
			add(float64(1+random.Int64N(1e17)>>random.IntN(57)) / math.Pow10(random.IntN(20)))
		}
	}
	for i, got := range (Spelling{}).Format(types.Double, vector.Of(values...), new(vector.Vector)).Strings {
		x := values[i]
		want := strconv.FormatFloat(x, 'f', -1, 64)
		if x != 0 && math.Abs(x) < 1e-4 || math.Abs(x) >= 1e16 {
			want = strconv.FormatFloat(x, 'e', -1, 64)
		} else if x == math.Trunc(x) {
			want += ".0"
		}
		if alone := string(appendDouble(nil, x, 64)); got != want || alone != want {
			require.Failf(t, "not as by strconv", "%s and %s, not %s", got, alone, want)
		}
	}
}

func TestDatesMatchTheStandardLibrary(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		micros := rapid.Int64Range(-vector.MaxDays*Day, vector.MaxDays*Day).Draw(t, "micros")
		text := string(AppendTimestamp(nil, micros))
		require.Equal(t, time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.999999"), text)
		back, ok := new(Spelling).ParseTime(text, types.KindTimestamp)
		require.True(t, ok, text)
		require.Equal(t, micros, back)
	})
}

func TestWideArithmeticMatchesBigInt(t *testing.T) {
	wide := rapid.Custom(func(t *rapid.T) vector.Int128 {
		return decimal128.New(rapid.Int64Range(-1<<61, 1<<61).Draw(t, "high"), rapid.Uint64().Draw(t, "low"))
	})
	rapid.Check(t, func(t *rapid.T) {
		a, b := wide.Draw(t, "a"), wide.Draw(t, "b")
		want := new(big.Int).Mul(a.BigInt(), b.BigInt())
		product, ok := Mul(a, b)
		require.Equal(t, want.BitLen() < 128, ok)
		if ok {
			require.Equal(t, want.String(), product.BigInt().String())
		}
		scale := rapid.IntRange(0, 38).Draw(t, "scale")
		text := string(appendDecimal(nil, a, scale))
		require.Equal(t, new(big.Rat).SetFrac(a.BigInt(), Pow10(scale).BigInt()).FloatString(scale), text)
		back, ok := Spelling{}.ParseDecimal(text, types.Decimal(38, scale))
		require.True(t, ok)
		require.Equal(t, a, back)
	})
}

func TestDamagedTimestampsAreReadAsGoReadsThem(t *testing.T) {
	for _, whole := range []string{"2024-02-29 23:59:59", "1900-02-28 10:10:10", "2000-12-31 00:00:00", "2023-04-30 19:09:09"} {
		for at := range whole {
			for _, c := range []byte("0123469/:x\x00\xb5") {
				text := whole[:at] + string([]byte{c}) + whole[at+1:]
				want, err := time.Parse(time.DateTime, text)
				got, ok := new(Spelling).ParseTime(text, types.KindTimestamp)
				require.Equal(t, err == nil, ok, text)
				require.True(t, !ok || got == want.UnixMicro(), text)

				want, err = time.Parse(time.DateOnly, text[:10])
				days, ok := Spelling{}.ParseOne(types.Date, text[:10])
				require.Equal(t, err == nil, ok, text)
				require.True(t, !ok || days.Ints[0]*Day == want.UnixMicro(), text)
			}
		}
	}
}
