package shell

import (
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func TestEveryTopicIsExplained(t *testing.T) {
	sh := new(Shell)
	lists := []string{"statements", "options", "settings", "functions"}
	for _, topic := range sh.helpTopics() {
		if !slices.Contains(lists, topic) {
			require.NotEmpty(t, sh.explain(strings.ToLower(topic)), topic)
		}
	}
}

func TestTheExamplesOfStatementsRun(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("sales.csv", []byte("shop,day,cents\nnorth,1,5\n"), 0o666))
	for _, statement := range statementHelps {
		require.NoError(t, pql.Run(t.Context(), pql.Text(statement.example), pql.To(io.Discard)), statement.example)
	}
}
