package arrowio_test

import (
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// No test of this package imports those of the optional formats.
func TestAFormatThatIsNotLinkedNamesItsImport(t *testing.T) {
	engine, err := pql.Open(pql.Options{FS: files.ReadOnly(fstest.MapFS{"a.xlsx": {}, "a.avro": {}})})
	require.NoError(t, err)
	for _, name := range []string{"xlsx", "avro"} {
		for _, script := range []string{"SELECT * FROM 'a." + name + "' WITH (sheet = 'One')", "SELECT 1 AS n INTO 'b." + name + "'"} {
			err := engine.Run(t.Context(), pql.Text(script))
			require.ErrorIs(t, err, pql.ErrQuery)
			require.Contains(t, diag.Render(err), `import _ "github.com/pql/pql/arrowio/`+name+`"`)
		}
	}
	// The tests of that package follow this.
	casefile.RequireHint(t, engine.Run(t.Context(), pql.Text("FROM 'a.avro'")), `add it with import _ "github.com/pql/pql/arrowio/avro"`)
}
