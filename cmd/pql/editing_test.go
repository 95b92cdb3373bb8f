//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/term"
)

// startPlain starts a shell that prints results as CSV and nothing else.
func startPlain(t *testing.T, folder string) *terminal {
	shell := startREPL(t, folder)
	shell.enter(".format csv")
	shell.enter(".timer off")
	return shell
}

func TestTheEditorAsksTheTerminalNothingAndIgnoresReplies(t *testing.T) {
	shell := startTerminal(t, playground(t), "--format", "csv")
	shell.expect(editing)
	shell.send("SELECT 4\x1b[1;2R2 AS\x1b[?62;4c n;\x1b[12")
	shell.expect(";")
	shell.send(";6R\r")
	shell.expect("n\r\n42\r\n")
	shell.await("no query", func() bool { return !strings.Contains(string(shell.output), "\x1b[6n") })
}

func TestPastesArriveAsTheyAre(t *testing.T) {
	shell := startPlain(t, playground(t))
	const statement = "SELECT\r\n\t-1\tAS\ta,\t'x\ty\r\n\t南e\u0301'\tAS b;"
	const answer = "a,b\n-1,\"x\ty\n\t南e\u0301\"\n"
	require.Contains(t, shell.enter(pasted(statement)), answer)
	require.Contains(t, shell.enter(statement), answer)
	long := "SELECT length('" + strings.Repeat("南\t", 3000) + "') AS n;"
	require.Contains(t, shell.enter(pasted(long)), "n\n6000\n")
	require.Contains(t, shell.enter(long), "n\n6000\n")
}

func TestATypedTabPutsNoWordIn(t *testing.T) {
	shell := startPlain(t, playground(t))
	shell.send("SELECT\t")
	shell.await("a tab", func() bool { return shell.screen.CursorPosition().X == len("pql> SELECT     ") })
	shell.send("\r\t")
	shell.await("indentation", func() bool { return shell.screen.CursorPosition().X == len("pql>      ") })
	shell.send("'s\t")
	shell.await("a tab in a string", func() bool { return shell.screen.CursorPosition().X == len("pql>      's     ") })
	shell.send("' AS a, n\t")
	shell.expect("nullif")
	require.Contains(t, shell.enter("m FROM 'n.csv' LIMIT 1;"), "a,m\ns\t,1\n")
}

func TestTabCompletesAndLists(t *testing.T) {
	folder := playground(t)
	require.NoError(t, os.WriteFile(filepath.Join(folder, "it's.csv"), []byte("unit price,unit cost\n1,2\n"), 0o666))
	shell := startPlain(t, folder)
	shell.enter("SOURCE takings FROM 'sales.csv';")
	for typed, rows := range map[string][]string{
		"summ":                       {"pql> summarize"},
		"ASSE":                       {"pql> ASSERT"},
		"DEFA":                       {"pql> DEFAULT"},
		"FROM tak":                   {"pql> FROM takings"},
		"FROM ":                      {"pql> FROM", "takings"},
		"FROM takings SELECT ":       {"pql> FROM takings SELECT", "cents  note   shop"},
		"FROM takings, '~/sa":        {"pql> FROM takings, '~/sales.csv'"},
		"FROM 'it":                   {"pql> FROM 'it''s.csv'"},
		"FROM 'n.csv' WITH (deli":    {"pql> FROM 'n.csv' WITH (delimiter"},
		"FROM 'it''s.csv' EMIT unit": {`pql> FROM 'it''s.csv' EMIT "unit`, `"unit cost"   "unit price"`},
		`FROM 'it''s.csv' EMIT "u`:   {`pql> FROM 'it''s.csv' EMIT "unit`, `"unit cost"   "unit price"`},
		"SELECT uppe":                {"pql> SELECT upper", "upper  (string) → string"},
		"SET thr":                    {"pql> SET threads"},
		"SELECT 1; .qu":              {"pql> SELECT 1; .quit"},
		".tim":                       {"pql> .timer"},
		".timer o":                   {"pql> .timer o", "off  on"},
		".read tw":                   {"pql> .read two.pql"},
	} {
		shell.send(typed + "\t")
		shell.shows(rows...)
		shell.send(ctrlU)
		shell.shows("pql>")
	}
}

func TestKeysTypedDuringAQueryAreKept(t *testing.T) {
	shell := startPlain(t, playground(t))
	pipe := filepath.Join(shell.command.Dir, "pipe.csv")
	require.NoError(t, syscall.Mkfifo(pipe, 0o600))
	shell.send("FROM 'pipe.csv';\rSELECT 1 AS one;\r")
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // it waits for the query
	require.NoError(t, err)
	shell.send("SELECT\t2\rAS two;\rSELECT 3")
	shell.expect("SELECT 3")
	_, err = writer.WriteString("zero\n0\n")
	require.NoError(t, err)
	require.NoError(t, writer.Close())
	shell.expect("zero\r\n0\r\n")
	shell.expect("one\r\n1\r\n")
	shell.shows("two", "2", "pql> SELECT 3")
}

func TestEditingAtTheFootOfTheScreen(t *testing.T) {
	shell := startPlain(t, playground(t))
	shell.enter("SELECT n FROM 'n.csv' LIMIT 30;")
	shell.enter("SELECT 'mark' AS m;")
	full := "SELECT '" + strings.Repeat("x", 45) + "',"
	shell.send(full)
	shell.shows("mark", "pql> "+full)
	shell.send("\r'東京'")
	shell.shows("mark", "pql> "+full, "", "     '東京'")
	shell.send(left + left + "南")
	shell.shows("     '東南京'")
	shell.send("西")
	shell.shows("mark", "pql> "+full, "", "     '東南西京'")
}

func TestAResizeRedrawsTheText(t *testing.T) {
	shell := startPlain(t, playground(t))
	shell.send("SELECT '東京都' AS city, 1234567890 AS n")
	shell.shows("pql> SELECT '東京都' AS city, 1234567890 AS n")
	shell.resize(30, 24)
	shell.send(";")
	shell.shows("pql> .timer off", "pql> SELECT '東京都' AS city,", "1234567890 AS n;")
	require.Contains(t, shell.enter(), "東京都,1234567890\n")
}

func TestCtrlZSuspendsAndFgRedraws(t *testing.T) {
	shell := startProgram(t, playground(t), "/bin/sh", "-mc", `"$0" --format csv; echo stopped; read line; echo "got $line"; fg`, filepath.Join(binDir, "pql"))
	shell.expect(editing)
	shell.send("SELECT 6 *\r7" + ctrlZ)
	shell.expect("stopped")
	shell.send("a line\r")
	shell.expect("got a line")
	shell.expect(editing)
	shell.shows("pql> SELECT 6 *", "     7")
	require.Contains(t, shell.enter(" AS n;"), "n\n42\n")
	shell.send(ctrlD)
	require.NoError(t, shell.command.Wait())
}

func TestASignalAtThePromptRestoresTheTerminal(t *testing.T) {
	shell := startProgram(t, playground(t), "/bin/sh", "-c", `read line; sh -c 'echo "pid $$."; exec "$0"' "$0"; echo "status $?"; read line`, filepath.Join(binDir, "pql"))
	before, err := term.GetState(int(shell.file.Fd()))
	require.NoError(t, err)
	shell.send("\r")
	shell.expect("pid ")
	pid, err := strconv.Atoi(strings.TrimSuffix(shell.expect("."), "."))
	require.NoError(t, err)
	shell.expect(editing)

	require.NoError(t, syscall.Kill(pid, syscall.SIGTERM))

	shell.expect(notEditing)
	shell.expect("status 143")
	after, err := term.GetState(int(shell.file.Fd()))
	require.NoError(t, err)
	require.Equal(t, before, after)
}

func TestInputrcApplies(t *testing.T) {
	folder := playground(t)
	require.NoError(t, os.WriteFile(filepath.Join(folder, ".inputrc"), []byte("set editing-mode vi\n"), 0o666))
	shell := startPlain(t, folder)
	require.Contains(t, shell.enter("no SELECT 5 AS n;\x1b0dw"), "n\n5\n")
}

func TestAltBackspaceDeletesAWord(t *testing.T) {
	shell := startPlain(t, playground(t))
	require.Contains(t, shell.enter("SELECT 5 AS wrong\x1b\x7fn;"), "n\n5\n")
}
