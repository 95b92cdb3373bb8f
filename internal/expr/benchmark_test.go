package expr

import (
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// BenchmarkBesideLibrary times one batch through each kernel that is written here in place of a library, and through a
// kernel that calls that library.
func BenchmarkBesideLibrary(b *testing.B) {
	const rows = vector.BatchRows
	batch := &Batch{Len: rows}
	addText := func(value func(row int) string) *Expr {
		values := vector.New(vector.String, rows)
		for row := range rows {
			values.Strings[row] = value(row)
		}
		batch.Columns = append(batch.Columns, values)
		return Column(len(batch.Columns)-1, "", types.String)
	}
	note := func(row int) string {
		return fmt.Sprintf("%s the Door of number %d ", []string{"At", "By", " Near"}[row%3], row*7919)
	}
	text := addText(note)
	encoded := addText(func(row int) string { return base64.StdEncoding.EncodeToString([]byte(note(row))) })
	doubles := vector.New(vector.Float, rows)
	for row := range rows {
		doubles.Floats[row] = float64(row*7919) / 100
	}
	batch.Columns = append(batch.Columns, doubles)
	double := Column(len(batch.Columns)-1, "", types.Double)

	// appending is the kernel of a library's function that appends to a buffer.
	appending := func(f func(dst, src []byte) []byte) Kernel {
		return eachString(func(out *vector.Vector, text string) (string, error) {
			return out.Keep(f(out.Room(2*len(text)), vector.BorrowBytes(text))), nil
		})
	}
	like := regexp.MustCompile(`(?s)Door.*n.mber 1`)
	for _, c := range []struct {
		part, function string
		args           []*Expr
		library        string
		kernel         Kernel
	}{
		{"remainder", "%", []*Expr{double, Double(7.5)}, "math", map2(math.Mod)},
		{"round", "round", []*Expr{double}, "math", map1(math.Round)},
		{"like", "like", []*Expr{text, Text("%Door%n_mber 1%")}, "regexp", map1(func(s string) int64 { return bit(like.MatchString(s)) })},
		{"length", "length", []*Expr{text}, "utf8", map1(func(s string) int64 { return int64(utf8.RuneCountInString(s)) })},
		{"starts_with", "starts_with", []*Expr{text, Text("At the")}, "strings", map2(func(s, prefix string) int64 { return bit(strings.HasPrefix(s, prefix)) })},
		{"upper", "upper", []*Expr{text}, "strings", map1(strings.ToUpper)},
		{"trim", "trim", []*Expr{text}, "strings", map1(func(s string) string { return strings.TrimFunc(s, isSpace) })},
		{"repeat", "repeat", []*Expr{text, Long(3)}, "strings", map1(func(s string) string { return strings.Repeat(s, 3) })},
		{"replace", "replace", []*Expr{text, Text("Door"), Text("gate")}, "strings", map1(func(s string) string { return strings.ReplaceAll(s, "Door", "gate") })},
		{"hex", "hex", []*Expr{text}, "hex", appending(hex.AppendEncode)},
		{"url_encode", "url_encode", []*Expr{text}, "url", map1(url.QueryEscape)},
		{"from_base64", "from_base64", []*Expr{encoded}, "base64", appending(func(dst, src []byte) []byte {
			dst, _ = base64.StdEncoding.AppendDecode(dst, src) // it is valid
			return dst
		})},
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
		run(c.library, Step(c.library, Safe).Apply(ours.Type, c.kernel, c.args...))
	}
	benchmarkShortSorts(b)
}

func benchmarkShortSorts(b *testing.B) {
	keys := rand.New(rand.NewPCG(1, 1)).Perm(5 * vector.BatchRows)
	order := elementOrder(func(a, b int32) int { return cmp.Compare(keys[a], keys[b]) })
	run := func(name string, sort func(rows []int32)) {
		b.Run("list_sort/"+name, func(b *testing.B) {
			for b.Loop() {
				for rows := range slices.Chunk(slices.Clone(vector.Ascending(len(keys))), 5) {
					sort(rows)
				}
			}
		})
	}
	run("pql", order.sort)
	run("slices", func(rows []int32) { slices.SortStableFunc(rows, order) })
}
