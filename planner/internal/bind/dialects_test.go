package bind_test

import (
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pql/pql"
	"github.com/pql/pql/planner/internal/bind"
)

func TestAnotherDialectsFunctionGetsAHintThatWorks(t *testing.T) {
	run := func(column string) error {
		return pql.Run(t.Context(), pql.Text("SELECT "+column+" FROM (SELECT 3 AS x, NULL::string AS s, TIMESTAMP '2031-05-04' AS t) AS rows"), pql.To(io.Discard))
	}
	for line := range strings.SplitSeq(bind.OtherDialects, "\n") {
		names, example, _ := strings.Cut(line, ": ")
		for name := range strings.FieldsSeq(names) {
			assert.ErrorContains(t, run(name+"(x)"), "write it as in "+example)
		}
		assert.NoError(t, run(example))
	}
}
