package expr

import (
	"encoding/hex"
	"fmt"
	"math"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// BenchmarkBesideLibrary times one batch through each kernel that is written here in place of a library, and through a
// kernel that calls that library.
func BenchmarkBesideLibrary(b *testing.B) {
	const rows = vector.BatchRows
	texts := vector.New(vector.String, rows)
	doubles := vector.New(vector.Float, rows)
	for row := range rows {
		texts.Strings[row] = fmt.Sprintf("%s the Door of number %d ", []string{"At", "By", " Near"}[row%3], row*7919)
		doubles.Floats[row] = float64(row*7919) / 100
	}
	batch := &Batch{Columns: []*vector.Vector{texts, doubles}, Len: rows}
	text, double := Column(0, "text", types.String), Column(1, "double", types.Double)

	like := regexp.MustCompile(`(?s)Door.*n.mber 1`)
	for _, c := range []struct {
		part, function string
		args           []*Expr
		library        string
		kernel         Kernel
	}{
		{"remainder", "%", []*Expr{double, Double(7.5)}, "math", map2(math.Mod)},
		{"round", "round", []*Expr{double}, "math", map1(math.Round)},
		{"like", "like", []*Expr{text, Text("%Door%n_mber 1%")}, "regexp", map1(func(s string) int64 { return simd.Bit(like.MatchString(s)) })},
		{"length", "length", []*Expr{text}, "utf8", map1(func(s string) int64 { return int64(utf8.RuneCountInString(s)) })},
		{"starts_with", "starts_with", []*Expr{text, Text("At the")}, "strings", map2(func(s, prefix string) int64 { return simd.Bit(strings.HasPrefix(s, prefix)) })},
		{"upper", "upper", []*Expr{text}, "strings", map1(strings.ToUpper)},
		{"trim", "trim", []*Expr{text}, "strings", map1(func(s string) string { return strings.TrimFunc(s, isSpace) })},
		{"repeat", "repeat", []*Expr{text, Long(3)}, "strings", map1(func(s string) string { return strings.Repeat(s, 3) })},
		{"replace", "replace", []*Expr{text, Text("Door"), Text("gate")}, "strings", map1(func(s string) string { return strings.ReplaceAll(s, "Door", "gate") })},
		{"hex", "hex", []*Expr{text}, "hex", eachString(func(out *vector.Vector, s string) (string, error) {
			return out.Keep(hex.AppendEncode(out.Room(2*len(s)), vector.BorrowBytes(s))), nil
		})},
		{"url_encode", "url_encode", []*Expr{text}, "url", map1(url.QueryEscape)},
		{"printf", "printf", []*Expr{Text("%s: %8.2f"), text, double}, "fmt", Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
			return out.Keep(fmt.Appendf(out.Room(64), "%s: %8.2f", args[1].Strings[i], args[2].Floats[i])), nil
		})},
	} {
		ours, err := Call(c.function, c.args...)
		require.NoError(b, err)
		run := func(name string, e *Expr) {
			evaluator := NewEvaluator(e)
			b.Run(c.part+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if _, err := evaluator.Eval(batch, nil); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
		run("pql", ours)
		run(c.library, Implicit(c.library, Safe).Apply(ours.Type, c.kernel, c.args...))
	}
}
