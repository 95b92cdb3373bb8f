package enginetest

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple"
)

// scratchCounter is the machine's files, with a count of the temporary ones.
type scratchCounter struct {
	files.Local
	made, open atomic.Int64
	isFull     bool
}

func (s *scratchCounter) Scratch(folder string) (files.Scratch, error) {
	if s.isFull {
		return nil, fs.ErrPermission
	}
	file, err := s.Local.Scratch(folder)
	if err != nil {
		return nil, err
	}
	s.made.Add(1)
	s.open.Add(1)
	return countedScratch{file, s}, nil
}

type countedScratch struct {
	files.Scratch
	counter *scratchCounter
}

func (s countedScratch) Close() error {
	s.counter.open.Add(-1)
	return s.Scratch.Close()
}

func serviceEngine(t *testing.T, memory int64, threads int) (*pql.Engine, *scratchCounter) {
	system := new(scratchCounter)
	engine, err := pql.Open(pql.Options{Memory: memory, Threads: threads, FS: system, Stdout: io.Discard})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.Zero(t, heldBy(engine))
		assert.Zero(t, system.open.Load())
	})
	return engine, system
}

// requireAnswers checks that the engine has room for a query.
func requireAnswers(t *testing.T, engine *pql.Engine) {
	got, err := pql.Collect[numbered](t.Context(), engine, pql.Join(pql.FromSlice(numberedRows(3))).GroupBy("n"))
	require.NoError(t, err)
	require.Equal(t, numberedRows(3), got)
	require.LessOrEqual(t, heldBy(engine), engine.Memory()-16*mem.MiB)
}

// requireCounts reads a result whose first column counts from 0, until it has seen at least so many rows.
func requireCounts(t *testing.T, result *pql.Result, least int64) {
	var next int64
	for next < least && result.Next() {
		for _, n := range result.Record().Column(0).(*array.Int64).Int64Values() {
			if n != next {
				require.Equal(t, next, n)
			}
			next++
		}
	}
	require.NoError(t, result.Err())
	require.GreaterOrEqual(t, next, least)
}

func TestFortyUnreadResultsLeaveRoom(t *testing.T) {
	const rows = 5000
	for name, c := range map[string]struct {
		script pql.Text
		open   int
		spools bool
	}{
		"endless": {"SELECT n FROM range(1000000000000) t(n)", 40, false},
		"sorted":  {"SELECT 4999 - n AS k, [n::text, NULL] AS texts, row_number() OVER (ORDER BY n) FROM range(5000) t(n) ORDER BY k", 70, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				engine, system := serviceEngine(t, 256*mem.MiB, 4)
				var results []*pql.Result
				for range c.open {
					result, err := engine.Query(t.Context(), c.script)
					require.NoError(t, err)
					defer result.Release() //nolint:gocritic // all stay open
					results = append(results, result)
				}
				requireAnswers(t, engine)
				require.Equal(t, c.spools, system.made.Load() > 0)
				for _, result := range results {
					requireCounts(t, result, rows)
				}
			})
		})
	}
}

func TestASpooledResultEndsOnlyWhenItIsRead(t *testing.T) {
	for _, isRead := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			engine, system := serviceEngine(t, mem.LeastLimit, 2)
			copied, schema := filepath.Join(t.TempDir(), "copy.csv"), tuple.MustParseSchema("n long")
			result, err := engine.Query(t.Context(), pql.Join(pql.FromSlice(numberedRows(5000))).GroupBy("n").Reduce(schema, func(g *tuple.Group, out *tuple.Writer) error {
				return out.WriteRow(g.Key())
			}, pql.Named("copy", schema).Into(copied)))
			require.NoError(t, err)
			require.NoError(t, awaitWholeBudget(t.Context(), engine))
			synctest.Wait()
			require.EqualValues(t, 1, system.open.Load())
			require.NoFileExists(t, copied)
			if isRead {
				requireCounts(t, result, 5000)
				require.False(t, result.Next())
			}
			result.Release()
			_, err = os.Stat(copied)
			require.Equal(t, isRead, err == nil)
		})
	}
}

func TestAResultThatCannotBeSpooledIsStillWhole(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, system := serviceEngine(t, mem.LeastLimit, 2)
		system.isFull = true
		result, err := engine.Query(t.Context(), pql.Text("SELECT n FROM range(5000) t(n)"))
		require.NoError(t, err)
		defer result.Release()
		var waiting sync.WaitGroup
		waiting.Go(func() { assert.NoError(t, awaitWholeBudget(t.Context(), engine)) })
		time.Sleep(time.Second) // of the bubble's clock
		requireCounts(t, result, 5000)
		waiting.Wait()
	})
}

func TestAnEndlessResultSpoolsNoMoreThanFourBudgets(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, system := serviceEngine(t, mem.LeastLimit, 2)
		result, err := engine.Query(t.Context(), pql.Text("SELECT n, repeat('x', 1000) FROM range(1000000000000) t(n)"))
		require.NoError(t, err)
		defer result.Release()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		require.ErrorIs(t, awaitWholeBudget(ctx, engine), context.DeadlineExceeded)
		require.EqualValues(t, 1, system.open.Load())
		requireCounts(t, result, 5*engine.Memory()/1000)
		require.Zero(t, system.open.Load())
	})
}

func TestStalledWritersLeaveRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, _ := serviceEngine(t, 256*mem.MiB, 2)
		ctx, cancel := context.WithCancel(t.Context())
		var clients sync.WaitGroup
		for range 40 {
			_, unread := io.Pipe()
			clients.Go(func() {
				assert.ErrorIs(t, engine.Run(ctx, pql.Text("SELECT n FROM range(20000) t(n)"), pql.To(unread)), context.Canceled)
			})
		}
		time.Sleep(time.Second)
		requireAnswers(t, engine)
		cancel()
		clients.Wait()
	})
}

func TestADeadlineStopsAQueryThatWaitsForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine, _ := serviceEngine(t, mem.LeastLimit, 1)
		job := pql.Join(pql.FromSeq(func(func(numbered) bool) { time.Sleep(time.Hour) })).GroupBy("n")
		var holder sync.WaitGroup
		for range 3 {
			holder.Go(func() { assert.NoError(t, engine.Run(t.Context(), job)) })
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		assert.Equal(t, context.DeadlineExceeded, engine.Run(ctx, job))
		assert.Equal(t, time.Second, time.Since(start))
		holder.Wait()
	})
}
