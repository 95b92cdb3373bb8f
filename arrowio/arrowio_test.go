package arrowio_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

func open(t *testing.T, texts map[string]string, path string) (*arrowio.Table, error) {
	system := fstest.MapFS{}
	for name, text := range texts {
		system[name] = &fstest.MapFile{Data: []byte(text)}
	}
	env := formattest.Env(1 << 10)
	env.System = files.ReadOnly(system)
	return arrowio.Open(t.Context(), env, new(arrowio.Snapshot), table.Spec{Paths: []string{path}}, nil)
}

func TestTheFormatComesFromTheNameOrElseTheFirstBytes(t *testing.T) {
	for name, text := range map[string]string{"a.csv": "n\n1\n", "a.jsonl": `{"n":1}`, "json": `[{"n":1}]`, "text": "n\n1\n"} {
		opened, err := open(t, map[string]string{name: text}, name)
		require.NoError(t, err, name)
		require.Equal(t, types.Schema{{Name: "n", Type: types.Long}}, table.Schema(opened.Info().Columns), name)
		require.NoError(t, opened.Close())
	}
	_, err := open(t, map[string]string{"d/a.csv": "n\n1\n", "d/b.json": `{"n":1}`}, "d")
	require.ErrorContains(t, err, "it is json, but d/a.csv is csv")
}

func TestFoldersNameFields(t *testing.T) {
	opened, err := open(t, map[string]string{"d/year=2023/a.csv": "n\n1\n", "d/year=2024/a.csv": "n\n2\n"}, "d")
	require.NoError(t, err)
	_, rows, err := formattest.Rows(t.Context(), func(context.Context, *format.Inputs) (format.Table, error) { return opened, nil }, formattest.Inputs(t, "", 0))
	require.NoError(t, err)
	require.Equal(t, [][]string{{"1", "2023"}, {"2", "2024"}}, rows)
}

// A Go program gives the engine a format of its own through Options.Formats. This one writes a line for each batch.
func ExampleCustomFormat() {
	counts := arrowio.CustomFormat{
		Extensions: []string{".count"},
		Write:      func(file io.Writer, _ *arrow.Schema) (arrowio.RecordWriter, error) { return countWriter{file}, nil },
	}
	engine, err := pql.Open(pql.Options{Stdout: os.Stdout, Formats: map[string]arrowio.CustomFormat{"count": counts}})
	if err != nil {
		log.Fatal(err)
	}
	if err := engine.Run(context.Background(), pql.Text("SELECT 1 AS a, 2 AS b INTO '-' WITH (format = 'count')")); err != nil {
		log.Fatal(err)
	}
	// Output: 1 by 2
}

type countWriter struct{ file io.Writer }

func (w countWriter) Write(record arrow.Record) error {
	_, err := fmt.Fprintln(w.file, record.NumRows(), "by", record.NumCols())
	return err
}

func (countWriter) Close() error { return nil }
