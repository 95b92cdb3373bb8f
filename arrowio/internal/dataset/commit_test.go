package dataset_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// steppedFolders is the machine's files, with a hook before each call that changes a folder.
type steppedFolders struct {
	files.Local
	// asObjectStore takes away locks and swaps.
	asObjectStore bool
	mu            sync.Mutex
	hook          func() error
}

func (s *steppedFolders) step(call func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.hook(); err != nil {
		return err
	}
	return call()
}

func (s *steppedFolders) Place(ticket, folder, within, like string) error {
	return s.step(func() error { return s.Local.Place(ticket, folder, within, like) })
}

func (s *steppedFolders) Remove(folder, within string) error {
	return s.step(func() error { return s.Local.Remove(folder, within) })
}

func (s *steppedFolders) Drop(ticket string) error {
	return s.step(func() error { return s.Local.Drop(ticket) })
}

func (s *steppedFolders) Draft(name string) (files.Draft, error) {
	draft, err := s.Local.Draft(name)
	return steppedDraft{draft, s}, err
}

func (s *steppedFolders) Stage(folder, word string) (files.Stage, error) {
	stage, err := s.Local.Stage(folder, word)
	if s.asObjectStore || err != nil {
		return struct{ files.Stage }{stage}, err
	}
	return steppedStage{stage.(files.DiskStage), s}, nil
}

type steppedDraft struct {
	files.Draft
	system *steppedFolders
}

func (d steppedDraft) Publish(undoable bool) error {
	return d.system.step(func() error { return d.Draft.Publish(undoable) })
}

type steppedStage struct {
	files.DiskStage
	system *steppedFolders
}

func (s steppedStage) Swap(parts []files.Placement) error {
	return s.system.step(func() error { return s.DiskStage.Swap(parts) })
}

func (s steppedStage) Discard(within []string) error {
	return s.system.step(func() error { return s.DiskStage.Discard(within) })
}

func run(t *testing.T, options pql.Options, job pql.Job) error {
	options.Threads = 1
	options.Memory = 512 << 20
	engine, err := pql.Open(options)
	if err != nil {
		return err
	}
	return engine.Run(t.Context(), job)
}

// writeDays writes a row for each of some days, with one value.
func writeDays(t *testing.T, options pql.Options, format, mode string, value int, days ...int) error {
	var selects []string
	for _, day := range days {
		selects = append(selects, fmt.Sprintf("SELECT %d AS day, %d AS n", day, value))
	}
	script := fmt.Sprintf("%s INTO 'out/' WITH (format = '%s', partition_by = day, mode = '%s')", strings.Join(selects, " UNION ALL "), format, mode)
	return run(t, options, pql.Text(script))
}

func readDays(t *testing.T, path string) string {
	var out strings.Builder
	script := "SELECT day || ':' || n AS x FROM '" + path + "' ORDER BY x INTO '-' WITH (header = false)"
	assert.NoError(t, run(t, pql.Options{Stdout: &out}, pql.Text(script)))
	return strings.Join(strings.Fields(out.String()), " ")
}

// TestAFolderIsWholeAtEveryStepOfAWrite reads it before each step, and at each in turn fails one call or, as a kill does, all that follow.
func TestAFolderIsWholeAtEveryStepOfAWrite(t *testing.T) {
	patience := dataset.Patience
	dataset.Patience = 0
	defer func() { dataset.Patience = patience }()
	const before = "1:0 2:0"
	afterMode := map[string]string{"replace": "2:5 3:5", "partitions": "1:0 2:5 3:5", "append": "1:0 2:0 2:5 3:5"}
	for mode, after := range afterMode {
		for variant := range 8 {
			format := []string{"csv", "parquet"}[variant&1]
			asObjectStore := variant&2 != 0
			killed := variant&4 != 0
			for failing, steps := 1, 1; failing <= steps; failing++ {
				where := fmt.Sprintf("%s of %s, object store %t, killed %t, at step %d", mode, format, asObjectStore, killed, failing)
				t.Chdir(t.TempDir())
				require.NoError(t, writeDays(t, pql.Options{}, format, "replace", 0, 1, 2))
				steps = 0
				system := &steppedFolders{asObjectStore: asObjectStore, hook: func() error {
					assert.Contains(t, []string{before, after}, readDays(t, "out"), where)
					assert.Contains(t, []string{before, after}, readDays(t, "out/day=*/*"), where)
					steps++
					if steps == failing || killed && steps > failing {
						return errors.New("injected")
					}
					return nil
				}}
				want := after
				if writeDays(t, pql.Options{FS: system}, format, mode, 5, 2, 3) != nil {
					want = before
				}
				require.Equal(t, want, readDays(t, "out"), where)
				require.NoError(t, writeDays(t, pql.Options{FS: &steppedFolders{asObjectStore: asObjectStore, hook: func() error { return nil }}}, format, "append", 9, 4), where)
				require.Equal(t, want+" 4:9", readDays(t, "out"), where)
				parts, _ := filepath.Glob("out/day=*/*")
				require.Len(t, parts, strings.Count(want, ":")+1, "what other programs read, "+where)
			}
		}
	}
}

func TestOfWritersAtOnceEachThatSucceedsIsThere(t *testing.T) {
	for _, asObjectStore := range []bool{false, true} {
		t.Chdir(t.TempDir())
		var writers sync.WaitGroup
		for day := range 6 {
			system := &steppedFolders{asObjectStore: asObjectStore, hook: func() error { return nil }}
			writers.Go(func() {
				assert.NoError(t, writeDays(t, pql.Options{FS: system}, "parquet", []string{"append", "partitions"}[day%2], 1, day))
			})
		}
		writers.Wait()
		require.Equal(t, "0:1 1:1 2:1 3:1 4:1 5:1", readDays(t, "out"))
	}
}

func TestAWriterDoesNotReplaceWhatItHasNotSeen(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, writeDays(t, pql.Options{}, "csv", "replace", 0, 1))
	slow := pql.FromSeq(func(yield func(struct{ Day, N int }) bool) {
		assert.NoError(t, writeDays(t, pql.Options{}, "csv", "append", 7, 1))
		yield(struct{ Day, N int }{1, 5})
	})
	err := run(t, pql.Options{}, slow.Into("out/", pql.With("mode", "partitions")))
	require.ErrorContains(t, err, "another query has written")
	require.Equal(t, "1:0 1:7", readDays(t, "out"))
}

func TestADamagedJournalIsAnError(t *testing.T) {
	const manifest = `"manifest":{"version":2,"fields":[{"name":"n","type":"long"}],"options":{"format":["csv"]}}`
	for _, journal := range []string{`{"adds":`, `{"adds":[],` + manifest + `}`, `{"adds":[{"path":"../part-00000.csv"}],` + manifest + `}`} {
		system := files.ReadOnly(fstest.MapFS{"out/part-00000.csv": {}, "out/_pql.w0000001-aaaaaaaaaa": {Data: []byte(journal)}})
		_, err := new(dataset.Snapshot).List(t.Context(), system, []string{"out"})
		require.ErrorContains(t, err, "it is damaged", journal)
	}
}

func TestAPartitionReadsBackFromItsFolderName(t *testing.T) {
	for _, value := range []string{"", "null", "a/b=c", "50%", "Tromsø", "dot.", "__HIVE_DEFAULT_PARTITION__"} {
		folder := dataset.FolderOf(types.Field{Name: "_k", Type: types.String}, vector.Of(value), 0)
		require.False(t, files.IsHidden(folder))
		require.Equal(t, []dataset.Partition{{Field: "_k", Value: value}}, dataset.Partitions("out/"+folder+"/part"))
	}
}
