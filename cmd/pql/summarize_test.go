//go:build unix

package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOnlyASummaryOnATerminalHasHistograms(t *testing.T) {
	folder := playground(t)
	term := startTerminal(t, folder, "-c", "SUMMARIZE 'sales.csv' INTO 'summary.csv'; SUMMARIZE 'sales.csv'")
	term.expect("Wrote 3 rows")
	drawn := attributes.ReplaceAllString(term.expect("3 rows"), "")
	for _, part := range []string{"│ █▄ ", "│ █          ▄ │", "│ 65.83 ", "│ q50 ", "│ null_count "} {
		require.Contains(t, drawn, part)
	}
	written, err := os.ReadFile(filepath.Join(folder, "summary.csv"))
	require.NoError(t, err)
	require.Contains(t, string(written), "null_count,mode\n")
}
