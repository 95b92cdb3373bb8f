//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// startWithPager starts a REPL whose pager is a line of the shell.
func startWithPager(t *testing.T, folder, pager string) *terminal {
	term := startProgram(t, folder, "/usr/bin/env", "PAGER="+pager, "PATH="+os.Getenv("PATH"), filepath.Join(binDir, "pql"))
	term.expect(editing)
	return term
}

func TestAPasteMixesCommandsAndStatements(t *testing.T) {
	term := startREPL(t, playground(t))

	require.Contains(t, term.enter("SELECT $n;"), "as in .param n value")
	shown := term.enter(pasted(".format csv\n.param n 6\nSELECT $n * 7 AS answer;\n.read ~/two.pql"))

	require.Contains(t, shown, "answer\n42\ntwo\n2\n")
}

func TestAWriteSaysHowManyRowsWentWhere(t *testing.T) {
	folder := playground(t)
	term := startREPL(t, folder)

	require.Contains(t, term.enter("FROM 'n.csv' INTO 'n.parquet';"), "Wrote 20,000 rows to n.parquet\n")
	require.Contains(t, term.enter("CREATE TABLE one AS SELECT 1 AS n;"), "Wrote 1 row to the table one\n")
	startTerminal(t, folder, "-c", "FROM 'sales.csv' INTO 'copy.csv'").expect("Wrote 3 rows to copy.csv")
	_, stderr, _ := shell(t, folder, `pql -c "FROM 'sales.csv' INTO 'copy.csv'"`)
	require.Empty(t, stderr)
}

func TestNoCellActsOnTheTerminal(t *testing.T) {
	term := startREPL(t, playground(t))
	for _, text := range []string{
		"FROM 'sales.csv' INTO '-' WITH (format = 'csv');",
		".format vertical\nFROM 'sales.csv';",
		".format tsv\nFROM 'sales.csv';",
		"SELECT note, cents FROM 'sales.csv';\n.plot",
	} {
		shown := term.enter(pasted(text))
		require.Contains(t, shown, `a\x1b[2Jb`)
		require.NotContains(t, shown, "\x1b[2J")
	}
}

func TestDescribeIsNeverCutShort(t *testing.T) {
	term := startWithPager(t, playground(t), "")
	long := strings.Repeat("long_", 30)
	term.enter(".maxrows 2")

	shown := term.enter(pasted("DESCRIBE SELECT 1 AS a, 2 AS " + long + ", 3 AS c, 4 AS d;"))

	require.Contains(t, shown, "│ "+long+" │")
	require.Contains(t, shown, "4 rows in ")
}

func TestThePagerTakesOnlyWhatOutgrowsTheScreen(t *testing.T) {
	term := startWithPager(t, playground(t), "sed s/^/paged:/")
	term.enter(".maxrows all")

	require.NotContains(t, term.enter("FROM range(3);"), "paged:")
	require.Contains(t, term.enter("FROM range(50);"), "paged:│    25 │\n")
	require.Contains(t, term.enter(".help options"), "paged:  delimiter")
	term.enter(".pager off")
	require.NotContains(t, term.enter("FROM range(50);"), "paged:")
}

func TestLeavingThePagerEndsOnlyAQueryThatJustPrints(t *testing.T) {
	folder := playground(t)
	term := startWithPager(t, folder, "head -1")
	term.enter(".format csv")

	require.NotContains(t, term.enter("FROM range(1000000000000);"), "error")
	require.Contains(t, term.enter(".plot"), "did not run to its end")
	require.Contains(t, term.enter("FROM range(100000); SELECT 1 AS n INTO 'after.csv';"), "Wrote 1 row to after.csv")
}

func TestCtrlCEndsThePagerBeforeThePromptReturns(t *testing.T) {
	folder := playground(t)
	const stubborn = "trap '' INT; trap 'echo pager ended; exit' TERM; echo pager started; while :; do sleep 0.01; done"
	require.NoError(t, os.WriteFile(filepath.Join(folder, "pager.sh"), []byte(stubborn), 0o666))
	term := startWithPager(t, folder, "sh pager.sh")
	term.enter(".format csv")

	term.send("FROM range(50);\r")
	term.expect("pager started")
	term.send(ctrlC)

	require.Contains(t, term.expect(editing), "pager ended")
}
