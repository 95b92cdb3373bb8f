package dsl

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
)

// lisp shows an expression's shape.
func lisp(e *Expr) string {
	if len(e.Args) == 0 && e.Kind != ExprCall {
		return e.Span.Text()
	}
	parts := []string{strings.ToLower(e.Text)}
	for _, arg := range e.Args {
		parts = append(parts, lisp(arg))
	}
	return "[" + strings.Join(parts, " ") + "]"
}

func TestPrecedence(t *testing.T) {
	for text, want := range map[string]string{
		"a + b * c - d":                             "[- [+ a [* b c]] d]",
		"-a * b":                                    "[* [- a] b]",
		"a & b + 1 >> c | d > e":                    "[> [| [>> [& a [+ b 1]] c] d] e]",
		"j->'a'->>b = c AND d":                      "[and [= [->> [-> j 'a'] b] c] d]",
		"a + b AT TIME ZONE z || c":                 "[|| [+ a [timezone z b]] c]",
		"f(lambda, lambda x, i: x + i, b)":          "[f lambda [lambda [+ x i]] b]",
		"- -1::long":                                "[- [- [cast 1]]]",
		"NOT a = b AND c OR d":                      "[or [and [not [= a b]] c] d]",
		"a AND b AND c":                             "[and a b c]",
		"a BETWEEN b + 1 AND c AND d":               "[and [between a [+ b 1] c] d]",
		"a || b NOT LIKE c IS NOT NULL":             "[not [is null [not [like [|| a b] c]]]]",
		"a = b IS DISTINCT FROM c != d":             "[is distinct from [= a b] [<> c d]]",
		"a + 1 NOT IN (1, 2)":                       "[not [in [+ a 1] 1 2]]",
		"CASE end WHEN 1 THEN end ELSE 2 END":       "[case of end 1 end 2]",
		"date + INTERVAL 1 DAY > DATE '2031-01-01'": "[> [+ date [day 1]] [cast '2031-01-01']]",
		"count(t.*) + now() + interval":             "[+ [+ [count t.*] [now]] interval]",
	} {
		statements, err := Parse("q", "FROM t GROUP BY k EMIT "+text+" FOR EACH t")
		require.NoError(t, err, text)
		assert.Equal(t, want, lisp(statements[0].(*Run).Query.(*CoGroup).Emits[0].Columns[0].Expr))
	}
}

func TestSyntaxErrors(t *testing.T) {
	for text, want := range map[string]string{
		"FROM t GROUP k":                                               "q:1:14: unexpected k; expected BY",
		"FROM t GRUOP BY k":                                            "q:1:8: unexpected GRUOP; did you mean GROUP?",
		"FORM t":                                                       "did you mean FROM?",
		"FROM t GROUP BY":                                              "q:1:16: the statement ends too soon; expected a name",
		"FROM t GROUP BY k EMIT a +":                                   "expected an expression",
		"FROM t GROUP BY k EMIT a":                                     "FOR EACH input",
		"FROM t GROUP BY k EMIT f(a FOR EACH t":                        `expected ")", ",", FROM or ORDER`,
		"FROM t GROUP BY k EMIT CASE a END":                            "expected WHEN",
		"FROM t GROUP BY order":                                        "ORDER is a reserved word",
		"FROM a JOIN b ON a.k = b.k":                                   "joins on the keys in GROUP BY",
		"FROM a LEFT JOIN b GROUP BY k":                                "for LEFT JOIN, write a SELECT",
		`FROM a GROUP BY k INTO "x.csv"`:                               "single quotes",
		"SOURCE s (a lnog) FROM 'x'":                                   "did you mean long?",
		"SOURCE s (a decimal(99)) FROM 'x'":                            "p from 1 to 38",
		"SOURCE s (a list<lnog>) FROM 'x'":                             "q:1:18: there is no type lnog",
		"SOURCE s (a int NOT) FROM 'x'":                                "q:1:20: unexpected ); expected NULL",
		"SOURCE s (a int DEFAULT) FROM 'x'":                            "q:1:24: unexpected ); expected an expression",
		"FROM 'a":                                                      "q:1:6: this string is never closed",
		"FROM t WHERE a BETWEEN 1 GROUP BY k":                          "BETWEEN needs AND",
		"FROM t WHERE " + strings.Repeat("NOT ", 501) + "a GROUP BY k": "nests deeper",
		"FROM t WHERE " + strings.Repeat("CASE WHEN end THEN ", 501):   "nests deeper",
		"FROM t WHERE " + strings.Repeat("a + ", maxHeight+1) + "a GROUP BY k": "nests deeper",
	} {
		_, err := Parse("q", text)
		assert.ErrorContains(t, err, want)
	}
}

// The grammar alone must give the same tree or error as it does with plain tokens taken at a glance.
func TestPlainTokens(t *testing.T) {
	defer fastpath.TurnOff()
	words := strings.Fields(`a b a.b "q" end left 1 2.5 - - 'x' $p ? NULL true . , , ( ) [ ] { } : :: + * = == != < || AND OR NOT IS IN
		LIKE ESCAPE BETWEEN ANY all (SELECT CASE WHEN THEN ELSE INTERVAL day date long ARRAY MAP CAST EXISTS AS FROM ORDER`)
	rapid.Check(t, func(t *rapid.T) {
		for range 100 {
			text := "SELECT " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(words), 1, 6).Draw(t, "words"), " ")
			script, results := &diag.Script{Text: text}, []any{}
			for _, off := range [][]string{nil, {"parse plain tokens"}} {
				fastpath.TurnOff(off...)
				lists, err := statementTokens(script)
				require.NoError(t, err)
				rule, stop := match[statementRule](lists[0])
				results = append(results, stop)
				if rule != nil {
					c := &converter{script: script}
					results = append(results, c.statement(rule), c.err)
				}
			}
			require.Equal(t, results[:len(results)/2], results[len(results)/2:], text)
		}
	})
}

func BenchmarkBuildParser(b *testing.B) {
	for b.Loop() {
		parsers.Clear()
		_, err := Parse("q", "SELECT sum(a) FROM t WHERE b IN (1)")
		require.NoError(b, err)
	}
}

func TestScriptsAndSchemasSpellFieldsAlike(t *testing.T) {
	for _, text := range []string{
		"a double precision DEFAULT 1 NOT NULL", `"a b" STRUCT(x int[], "from" map<text, decimal(9, 2)>)`, "a timestamp with time zone[][]",
	} {
		fields, err := ParseFields(text)
		require.NoError(t, err)
		got := fields.Declared[0]
		want := types.MustParseSchema(text)[0]
		require.True(t, want.Type.Equal(got.Type) && want.Name == got.Name.Text && want.NotNull == got.NotNull, text)
	}
}
