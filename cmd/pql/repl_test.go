//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const endless = "SELECT count(*) FROM 'n.csv' AS a, 'n.csv' AS b, 'n.csv' AS c WHERE a.n + b.n + c.n < 0;"

func playground(t *testing.T) string {
	folder := t.TempDir()
	for name, text := range map[string]string{
		"sales.csv": "shop,cents,note\nnorth,5,\"a\x1b[2Jb\"\n南,120,\nnorth,7,\"\"\n", "n.csv": "n\n" + strings.Repeat("1\n", 20_000), "two.pql": "SELECT 1 + 1 AS two",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o666))
	}
	return folder
}

func TestREPLShowsTables(t *testing.T) {
	term := startREPL(t, playground(t))
	require.Contains(t, term.enter("FROM 'sales.csv'", "\r", "GROUP BY shop;"), `┌────────┬───────┬───────────┐
│ shop   │ cents │ note      │
│ string │  long │ string    │
├────────┼───────┼───────────┤
│ north  │     5 │ a\x1b[2Jb │
│ north  │     7 │           │
├╌╌╌╌╌╌╌╌┼╌╌╌╌╌╌╌┼╌╌╌╌╌╌╌╌╌╌╌┤
│ 南     │   120 │ NULL      │
└────────┴───────┴───────────┘
3 rows in `)
	term.enter(".timer off")
	large := term.enter("SELECT row_number() OVER () AS n FROM 'n.csv';")
	require.Contains(t, large, "│     7 │\n│     ⋮ │\n│ 19994 │\n")
	require.Contains(t, large, "│ 20000 │\n└───────┘\n20,000 rows (14 shown)\n")
	require.Contains(t, term.enter("SELECT *, *, *, * FROM 'sales.csv';"), "12 columns (5 shown)")
}

func TestREPLCommandsAndErrors(t *testing.T) {
	term := startREPL(t, playground(t))
	term.enter("SOURCE sales FROM 'sales.csv';")
	for _, step := range [][2]string{
		{"SELECT cent FROM sales;", "did you mean cents?"}, {".sources", "sales\n"}, {".schema sales", "│ cents  │ long"},
		{".shcema", "did you mean .schema?"}, {"help", "Ctrl-R"}, {".format csv", ""}, {".read two.pql", "two\n2\n"},
		{"\x1b[200~SELECT\t'a\tb\x07' AS x;\x1b[201~", "x\na\tb\n"},
	} {
		require.Contains(t, term.enter(step[0]), step[1])
	}
	term.send(ctrlD)
	require.NoError(t, term.command.Wait())
}

func TestREPLKeepsWholeStatementsPrivately(t *testing.T) {
	folder := playground(t)
	first := startREPL(t, folder)
	first.enter("SELECT 6 *", "\r", "7 AS answer;")
	first.enter(pasted("SELECT 2; --" + strings.Repeat("<", 12_000))) // too long for the file
	first.enter("SELECT 1;")
	info, err := os.Stat(filepath.Join(folder, ".pql_history"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	second := startREPL(t, folder)
	require.Contains(t, second.enter(up), "│   1 │")
	require.Contains(t, second.enter(ctrlR, "answer"), "│     42 │")
}

func TestCtrlCEndsOnlyTheQuery(t *testing.T) {
	term := startREPL(t, playground(t))
	term.send("half a line")
	term.send(ctrlC)
	term.expect(editing)
	term.send(endless + "\r")
	term.expect("rows/s")
	term.send(ctrlC)
	term.expect("Cancelled.")
	term.expect(editing)
	require.Contains(t, term.enter("SELECT 2 * 4;"), " 8 │")
}

func TestScriptsOnATerminal(t *testing.T) {
	folder := playground(t)
	slow := startTerminal(t, folder, "-c", endless)
	slow.expect("rows/s")
	slow.send(ctrlC)
	require.EqualError(t, slow.command.Wait(), "signal: interrupt")
	for _, noColor := range []string{"", "1"} {
		t.Setenv("NO_COLOR", noColor)
		require.Equal(t, noColor == "", strings.Contains(startTerminal(t, folder, "-f", "two.pql").expect("1 row"), "\x1b["))
	}
}

// BenchmarkREPL times a sort from Enter to the last line of its table.
func BenchmarkREPL(b *testing.B) {
	for _, rows := range []int{1000, 1_000_000, 10_000_000} {
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			folder := b.TempDir()
			shell(b, folder, fmt.Sprintf(`awk 'BEGIN { print "k,n"; for (i = 0; i < %d; i++) print i * 7919 %% 100003 "," i }' >in.csv`, rows))
			term := startREPL(b, folder)
			for b.Loop() {
				b.StopTimer()
				term.send("SELECT * FROM 'in.csv' ORDER BY k;")
				term.expect("k;")
				term.send("\r")
				b.StartTimer()
				term.expect(" shown)")
				b.StopTimer()
				term.expect(editing)
				b.StartTimer()
			}
		})
	}
}
