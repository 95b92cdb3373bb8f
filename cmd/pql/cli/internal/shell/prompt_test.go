package shell

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEnterRunsATextWhoseLastEntryIsWhole(t *testing.T) {
	for text, want := range map[string]bool{
		"":                              true,
		"help":                          true,
		"SELECT 1; -- done":             true,
		"SELECT 1;\n.timer off":         true,
		"-- first\n.timer off\n":        true,
		".shell echo it's\nSELECT 1;":   true,
		"SELECT 1":                      false,
		"SELECT ';":                     false,
		"SELECT t\n.name":               false,
		"SELECT 'a;\n.quit":             false,
		".timer off\nSELECT 1":          false,
		"SELECT 1; /* not yet;\n.quit ": false,
	} {
		require.Equal(t, want, isFinished(text), text)
	}
}
