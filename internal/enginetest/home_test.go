package enginetest

import (
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
)

func TestASandboxHasNoHomeFolder(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	require.NoError(t, os.WriteFile(filepath.Join(home, "own.csv"), []byte("n\n1\n"), 0o666))
	query := pql.Text("FROM '~/own.csv'")

	require.NoError(t, pql.Run(t.Context(), query, pql.To(io.Discard)))
	err := pql.Run(t.Context(), query, pql.To(io.Discard), pql.Sandbox{FS: fstest.MapFS{}})

	require.ErrorContains(t, err, "~/own.csv")
	require.NotContains(t, err.Error(), home)
}
