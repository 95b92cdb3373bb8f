package enginetest

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	_ "github.com/pql/pql/arrowio/avro"
	_ "github.com/pql/pql/arrowio/xlsx"
)

func TestWorkbooksAndAvroGiveTheSameOnACluster(t *testing.T) {
	for _, format := range []string{"xlsx", "avro"} {
		for _, s := range []setup{{threads: 2}, tinySetup, onCluster} {
			folder := filepath.ToSlash(t.TempDir())
			var out strings.Builder
			inFolder := strings.NewReplacer("$", folder+"/", "FORMAT", format)
			write := `SELECT n, 'town ' || n % 2 AS town FROM range(600) t(n) INTO '$1.FORMAT';
				SELECT n + 0.5::double AS n, 'x' AS late FROM range(400) t(n) INTO '$2.FORMAT'`
			require.NoError(t, runText(background, setup{threads: 1}.open(t, pql.Options{}), inFolder.Replace(write)))
			read := `SELECT * FROM '$*.FORMAT' INTO '$out/' WITH (format = 'FORMAT');
				SELECT town, count(*) AS n, sum(n) AS total, count(late) AS late FROM '$out/' GROUP BY town ORDER BY town`
			engine := s.open(t, pql.Options{Stdout: &out, Notice: func(string) {}})
			require.NoError(t, runText(background, engine, inFolder.Replace(read)))
			require.Equal(t, "town,n,total,late\n,400,80000.0,400\ntown 0,300,89700.0,0\ntown 1,300,90000.0,0\n", out.String(), fmt.Sprint(format, s))
		}
	}
}
