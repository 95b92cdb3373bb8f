package enginetest

import (
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/big"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"uuid"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

// money is a decimal as libraries have it: a Scanner and a Valuer of text.
type money struct{ cents int64 }

var errNoMoney = errors.New("that is no money")

func (m money) Value() (driver.Value, error) { return big.NewRat(m.cents, 100).FloatString(2), nil }

func (m *money) Scan(value any) error {
	amount, ok := new(big.Rat).SetString(fmt.Sprint(value))
	if !ok {
		return errNoMoney
	}
	m.cents = amount.Mul(amount, big.NewRat(100, 1)).Num().Int64()
	return nil
}

// shade is an enumeration that is spelt as text.
type shade uint8

func (s shade) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "shade %d", s), nil }

func (s *shade) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text), "shade %d", s)
	return err
}

// maybeCount is a Valuer whose zero value is NULL.
type maybeCount struct{ sql.NullInt64 }

type outline struct {
	Title string
	Parts []outline
}

type spot struct{ X, Y int }

func valuesEngine(t *testing.T, options pql.Options) *pql.Engine {
	return setup{threads: 2}.open(t, options)
}

func collected[T any](t *testing.T, job pql.Job, options ...pql.RunOption) []T {
	t.Helper()
	all, err := pql.Collect[T](t.Context(), valuesEngine(t, pql.Options{}), job, options...)
	require.NoError(t, err)
	return all
}

func selects[T any](t *testing.T, want T, expression string) {
	t.Helper()
	require.Equal(t, []T{want}, collected[T](t, pql.Text("SELECT "+expression)))
}

func refusal[T any](t *testing.T, job pql.Job, options ...pql.RunOption) error {
	_, err := pql.Collect[T](t.Context(), valuesEngine(t, pql.Options{}), job, options...)
	return err
}

func refuses[T any](t *testing.T, expression string) {
	t.Helper()
	err := refusal[T](t, pql.Text("SELECT "+expression+" AS amount"))
	require.ErrorIs(t, err, pql.ErrUser)
	require.ErrorContains(t, err, "result.amount")
	require.ErrorContains(t, err, "does not fit a Go")
}

func TestGoTypesHaveTheirColumnTypes(t *testing.T) {
	type row struct {
		A uint64
		B time.Duration
		C sql.Null[int16]
		D json.RawMessage
		E uuid.UUID
		F money
		G maybeCount
		H map[string][]*spot
		I [4]byte
		J map[string]any
		K shade
	}
	require.Equal(t, "A decimal(20, 0), B interval, C int, D json, E string, F string, G long, "+
		"H map<string, list<struct<X long, Y long>>>, I bytes, J json, K string", tuple.SchemaOf[row]().String())
}

func TestOneColumnCollectsIntoPlainValues(t *testing.T) {
	selects(t, int64(3), "1 + 2")
	selects(t, 7, "7.00")
	selects(t, uint64(math.MaxUint64), "18446744073709551615")
	selects(t, float32(0.1), "0.1::double")
	selects(t, float64(1<<60), "1152921504606846976")
	selects(t, []float64{0.1, 0.13, -3.9, 1023.9}, "[0.1, 0.13, -3.9, 1023.9]")
	selects(t, "1.50", "1.50")
	selects(t, time.Date(2031, 5, 4, 0, 0, 0, 0, time.UTC), "DATE '2031-05-04'")
	selects(t, 25*time.Hour, "INTERVAL 1 DAY + INTERVAL 1 HOUR")
	selects(t, (*string)(nil), "NULL")
	selects(t, new("a"), "'a'")
	selects(t, sql.NullString{String: "a", Valid: true}, "'a'")
	selects(t, maybeCount{}, "NULL")
	selects(t, money{150}, "1.5")
	selects(t, netip.MustParseAddr("::1"), "'::1'")
	selects(t, net.ParseIP("10.0.0.1"), "'10.0.0.1'")
	selects(t, big.NewInt(12), "12")
	selects(t, shade(2), "2")
	selects(t, [][]int{{1}, {}, nil}, "[[1], [], NULL]")
	selects(t, spot{1, 2}, "{y: 2, x: 1}")
	selects(t, &spot{1, 2}, "1 AS x, 2 AS y")
	selects(t, spot{1, 2}, `'{"x": 1, "y": 2}'::json`)
	selects(t, []any{int64(1<<53 + 1), 0.5}, `'[9007199254740993, 0.5]'::json`)
	selects(t, map[int]string{1: "a"}, "MAP {1: 'a'}")
	selects[any](t, "a", "'a'")
	selects(t, map[string]any{"a": int64(1), "b": nil, "c": []any{"x"}}, "1 AS a, NULL AS b, ['x'] AS c")
	require.ErrorContains(t, refusal[int](t, pql.Text("SELECT 1 AS a, 2 AS b")), "has 2 fields, but a Go int takes one")
	require.Equal(t, []int{6}, collected[int](t, pql.From(pql.FromSlice([]int8{1, 2, 3})).Select("sum(value)")))
}

func TestValuesThatDoNotFitAreRefused(t *testing.T) {
	refuses[float32](t, "1e300")
	refuses[float32](t, "1e-300")
	refuses[float32](t, "16777217")
	refuses[float64](t, "9007199254740993")
	refuses[float64](t, "-9007199254740993")
	refuses[float64](t, "12345678901234567.89")
	refuses[int](t, "NULL")
	refuses[int](t, "1.5")
	refuses[int](t, "1e19")
	refuses[int](t, "'NaN'::double")
	refuses[int](t, "'1'")
	refuses[int](t, "'null'::json")
	refuses[int64](t, "9223372036854775808")
	refuses[uint64](t, "-1")
	refuses[uint64](t, "18446744073709551616")
	refuses[time.Duration](t, "INTERVAL 1 MONTH")
	refuses[time.Duration](t, "INTERVAL 200000 DAY")
	refuses[[]int8](t, "[1, 200]")
	refuses[[]int](t, "[1, NULL]")
	refuses[[2]int](t, "[1]")
	refuses[spot](t, "{x: 1, y: 0.5}")
	refuses[netip.Addr](t, "'nowhere'")
	require.ErrorIs(t, refusal[money](t, pql.Text("SELECT 'x'")), errNoMoney)

	type small struct {
		Ratio float64 `pql:"ratio float"`
		Count uint64  `pql:"count long"`
		Price float64 `pql:"price decimal(9, 2)"`
		Whole int64   `pql:"whole double"`
		Texts []string
		Times map[time.Time]int
	}
	for field, row := range map[string]small{
		"ratio": {Ratio: 1e300}, "count": {Count: 1 << 63}, "price": {Price: 0.125}, "whole": {Whole: 1<<53 + 1},
		"Texts[]": {Texts: []string{"\xff"}}, "Times": {Times: map[time.Time]int{time.Unix(0, 1): 1, time.Unix(0, 2): 2}},
	} {
		require.ErrorContains(t, refusal[small](t, pql.FromSlice([]small{row})), "the field "+field+" is of type")
	}
}

func TestRecursiveTypesAreRefusedOrJSON(t *testing.T) {
	type chain struct{ *chain }
	require.ErrorContains(t, refusal[int](t, pql.FromSlice([]outline{{}})), "outline.Parts: no type holds a Go enginetest.outline, which is recursive")
	require.ErrorContains(t, refusal[outline](t, pql.Text("SELECT 'a' AS title")), "recursive")
	require.ErrorContains(t, refusal[chain](t, pql.Text("SELECT 1")), "recursive")
	require.ErrorContains(t, refusal[int](t, pql.FromSlice([]struct{ C chan int }{})), "no type holds a Go chan int")
	loop := []any{nil}
	loop[0] = loop
	require.ErrorContains(t, refusal[int](t, pql.Text("SELECT $a"), pql.Params{"a": loop}), "holds itself")

	type link struct {
		Name string
		Next *link `pql:"next json"`
	}
	links := []*link{{"a", &link{"b", &link{Name: "c"}}}, {Name: "d"}}
	require.Equal(t, links, collected[*link](t, pql.FromSlice(links)))
}

func TestPromotedMethodsDoNotHideFields(t *testing.T) {
	type stamped struct {
		time.Time
		Note string
	}
	rows := []struct{ Inner stamped }{{stamped{time.Unix(5, 0).UTC(), "kept"}}}
	require.Equal(t, []stamped{rows[0].Inner}, collected[stamped](t, pql.FromSlice(rows)))
}

func TestParametersTakeAnyGoValue(t *testing.T) {
	price, err := tuple.ParseExact("0.0000000001")
	require.NoError(t, err)
	for want, value := range map[string]any{
		"[1,2]": []int{1, 2}, "[]": []string(nil), "[1.0,2.5,null]": []any{1, 2.5, nil}, "[0.0000000001]": []tuple.Exact{price},
		`{"X":1,"Y":2}`: &spot{1, 2}, `{"a":1,"b":"x"}`: map[string]any{"b": "x", "a": 1}, `{"a":1,"b":2}`: map[string]int{"b": 2, "a": 1},
		"18446744073709551615": uint64(math.MaxUint64), "1.50": money{150}, "shade 3": shade(3), "::1": netip.IPv6Loopback(),
		"7": sql.Null[int]{V: 7, Valid: true}, "none": sql.NullTime{}, "[true]": json.RawMessage("[ true ]"),
	} {
		require.Equal(t, []string{want}, collected[string](t, pql.Text("SELECT coalesce($a::string, 'none')"), pql.Params{"a": value}))
	}
	require.ErrorContains(t, refusal[int](t, pql.Text("SELECT $a"), pql.Params{"a": []any{1, "x"}}), "both long and string")
}

func TestFunctionsTakeAnyGoType(t *testing.T) {
	engine := valuesEngine(t, pql.Options{Functions: map[string]tuple.Function{
		"words":  tuple.Func1(func(text string) ([]string, error) { return strings.Fields(text), nil }),
		"moved":  tuple.Func2(func(s spot, by int8) (spot, error) { return spot{s.X + int(by), s.Y}, nil }),
		"after":  tuple.Func1(func(a netip.Addr) (netip.Addr, error) { return a.Next(), nil }),
		"absent": tuple.Func2(func(text *string, _ int) (bool, error) { return text == nil, nil }),
		"kind":   tuple.Func1(func(value any) (string, error) { return fmt.Sprintf("%T", value), nil }),
		"never":  tuple.Func1(func(int) (*int, error) { return nil, nil }),
		"vague":  tuple.Func1(func(int) (any, error) { return 1, nil }),
	}})
	for call, want := range map[string]string{
		"words('a b')": `["a","b"]`, "moved({y: 2, x: 1}, 5).x": "6", "after('10.0.0.1')": "10.0.0.2", "absent(NULL, 1)": "true",
		"absent('a', 1)": "false", "absent('a', NULL)": "none", "kind([1])": "[]interface {}", "kind(NULL)": "<nil>", "never(1)": "none",
		"words(NULL)": "none",
	} {
		got, err := pql.Collect[string](t.Context(), engine, pql.Text("SELECT coalesce("+call+"::string, 'none')"))
		require.NoError(t, err, call)
		require.Equal(t, []string{want}, got, call)
	}
	require.ErrorContains(t, engine.Run(t.Context(), pql.Text("SELECT moved({x: 1, y: 2}, 500)")), "does not fit a Go int8")
	require.ErrorContains(t, engine.Run(t.Context(), pql.Text("SELECT vague(1)")), "tells no type")
}

type (
	label    string
	Audit    struct{ Author, Editor string }
	anything struct {
		*Audit
		ID       uuid.UUID
		Flag     bool
		Small    int8
		Huge     uint64
		Ratio    float32
		Label    label
		Raw      []byte
		Hash     [3]byte
		At       time.Time
		Took     *time.Duration
		Count    sql.NullInt32
		Maybe    maybeCount
		Spots    sql.Null[[]spot]
		Price    money `pql:"price decimal(18, 2)"`
		Shade    **shade
		Document json.RawMessage
		Grid     [][2]*float64
		Index    map[label][]string
		Nested   *struct {
			Inner []struct{ Tags map[int]*spot }
			*Audit
		}
	}
)

func TestGoValuesSurviveARoundTrip(t *testing.T) {
	for seed := range uint64(6) {
		rows := make([]anything, []int{1, 9, 1100}[seed%3])
		filler := newValueFiller(seed)
		for i := range rows {
			filler.fill(reflect.ValueOf(&rows[i]).Elem())
		}
		require.Equal(t, rows, collected[anything](t, pql.FromSlice(rows)), "seed %d", seed)

		rows = slices.Clip(rows[:min(len(rows), 100)])
		schema := tuple.SchemaOf[anything]()
		byStruct := pql.FromSlice(rows).Map(schema, func(row tuple.Row, out *tuple.Writer) error {
			return out.WriteStruct(tuple.As[anything](row))
		})
		require.Equal(t, rows, collected[anything](t, byStruct), "seed %d", seed)

		byValue := pql.FromSlice(rows).Map(schema, func(row tuple.Row, out *tuple.Writer) error {
			var values []any
			for _, field := range schema {
				values = append(values, row.Value(field.Name))
			}
			return out.Write(values...)
		})
		require.Equal(t, rows, collected[anything](t, byValue), "seed %d", seed)
	}
}

// boxed and boxedMap are shaped as pointers. Their methods keep what they are given.
type (
	boxed    struct{ n *int }
	boxedMap map[string]int
)

var keptByMethods []any

func (b boxed) Value() (driver.Value, error) {
	keptByMethods = append(keptByMethods, b.n)
	return int64(*b.n), nil
}

func (b boxedMap) Value() (driver.Value, error) {
	keptByMethods = append(keptByMethods, b)
	return int64(b["n"]), nil
}

func TestMethodsMayKeepTheArgumentsOfWrite(t *testing.T) {
	tuple.SchemaOf[boxed]() // which calls Value on samples
	tuple.SchemaOf[boxedMap]()
	keptByMethods = nil
	schema := tuple.MustParseSchema("a long, b long, c list<long>, d struct<x long, y long>, e string")
	job := pql.FromSlice([]int{1000, 2000}).Map(schema, func(row tuple.Row, out *tuple.Writer) error {
		n := tuple.As[int](row)
		return out.Write(boxed{&n}, boxedMap{"n": n}, []*int{new(n)}, &spot{n, 1}, netip.IPv6Loopback())
	})
	got := collected[string](t, pql.From(job.As("t")).Select("concat(a, b, c[1], d.x, e)"))
	require.Equal(t, []string{"1000100010001000::1", "2000200020002000::1"}, got)
	require.Equal(t, []any{new(1000), boxedMap{"n": 1000}, new(2000), boxedMap{"n": 2000}}, keptByMethods)
}
