//go:build unix

package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestHintsOnATerminalWorkWhenFollowed(t *testing.T) {
	folder := playground(t)
	startTerminal(t, folder, "--format", "arrow", "-c", "SELECT 7 AS n").expect("hint: send it to a file or a pipe")
	piped, _, _ := shell(t, folder, `pql --format arrow -c 'SELECT 7 AS n' | pql -c "FROM '-'"`)
	require.Equal(t, "n\n7\n", piped)

	term := startWithPager(t, folder, "cat >/dev/null; exit 3")
	require.Contains(t, term.enter("SELECT $n * 6 AS n;"), "hint: give it one, as in .param n value")
	term.enter(".param n 7")
	require.Contains(t, term.enter("SELECT $n * 6 AS n;"), " 42 │")

	term.enter(".maxrows 100")
	require.Contains(t, term.enter("FROM range(100);"), "hint: do without it: .pager off")
	term.enter(".pager off")
	require.Contains(t, term.enter("FROM range(100);"), " 50 │")
}
