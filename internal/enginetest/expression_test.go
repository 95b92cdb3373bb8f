package enginetest

import (
	"encoding/csv"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type expressionCase struct {
	text, want string
	likeDuckDB bool
}

func expressionCases(t testing.TB) (cases []expressionCase) {
	text, err := os.ReadFile("testdata/expressions.txt")
	require.NoError(t, err)
	for line := range strings.SplitSeq(string(text), "\n") {
		if expression, want, ok := strings.Cut(line, " => "); ok && line[0] != '#' {
			expression, differs := strings.CutPrefix(expression, "! ")
			cases = append(cases, expressionCase{expression, want, !differs})
		}
	}
	return cases
}

func TestExpressions(t *testing.T) {
	for _, c := range expressionCases(t) {
		query := "FROM 'one.csv' GROUP BY k EMIT " + c.text + " AS x, k FOR EACH one"
		out, err := setup{}.run(t, map[string]string{"one.csv": "k\n1\n"}, query+" INTO '-' WITH (null = 'NULL'); DESCRIBE "+query)
		if message, fails := strings.CutPrefix(c.want, "error: "); fails {
			assert.ErrorContains(t, err, message, c.text)
		} else if assert.NoError(t, err, c.text) {
			rows, err := csv.NewReader(strings.NewReader(out)).ReadAll()
			require.NoError(t, err)
			assert.Equal(t, c.want, rows[1][0]+" "+rows[3][1], c.text)
		}
	}
}
