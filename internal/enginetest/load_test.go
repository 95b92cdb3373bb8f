package enginetest

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/mem"
)

var soak = flag.Duration("soak", 500*time.Millisecond, "how long the load test's callers keep asking")

// question is a query of two whole numbers, k and n, with its answer.
type question struct {
	script string
	arg    int64
	rows   int64
	row    func(i int64) numbered
}

const lightRows, heavyRows = 1000, 40_000

func drawQuestion(random *rand.Rand, folder string) (q question, isHeavy bool) {
	light, heavy := filepath.Join(folder, "light.parquet"), filepath.Join(folder, "heavy.csv")
	arg := random.Int64N(lightRows)
	switch draw := random.IntN(20); {
	case draw == 0:
		return question{"SELECT k, n FROM '" + heavy + "' WHERE k >= $1 ORDER BY text", arg, heavyRows - arg, func(i int64) numbered {
			return numbered{i + arg, (i + arg) % 7}
		}}, true
	case draw < 4:
		return question{"SELECT n AS k, n + $1 AS n FROM range(5000) t(n)", arg, 5000, func(i int64) numbered { return numbered{i, i + arg} }}, false
	case draw < 12:
		return question{"SELECT k, n FROM '" + light + "' WHERE n = $1", arg, 1, func(int64) numbered { return numbered{arg % 10, arg} }}, false
	}
	return question{"SELECT k, count(*) + $1 AS n FROM '" + light + "' GROUP BY k ORDER BY k", arg, 10, func(i int64) numbered {
		return numbered{i, lightRows/10 + arg}
	}}, false
}

// asker runs a query in one of the ways that there are, and hands each row to see.
type asker func(ctx context.Context, q question, see func(numbered)) error

func askers(engine *pql.Engine, db *sql.DB) []asker {
	return []asker{
		func(ctx context.Context, q question, see func(numbered)) error {
			rows, err := pql.Collect[numbered](ctx, engine, pql.Text(q.script), pql.Params{"1": q.arg})
			for _, row := range rows {
				see(row)
			}
			return err
		},
		func(ctx context.Context, q question, see func(numbered)) error {
			result, err := engine.Query(ctx, pql.Text(q.script), pql.Params{"1": q.arg})
			if err != nil {
				return err
			}
			defer result.Release()
			for result.Next() {
				k, n := result.Record().Column(0).(*array.Int64), result.Record().Column(1).(*array.Int64)
				for i := range k.Len() {
					see(numbered{k.Value(i), n.Value(i)})
				}
			}
			return result.Err()
		},
		func(ctx context.Context, q question, see func(numbered)) error {
			var out bytes.Buffer // the race detector sees a write that comes late
			err := engine.Run(ctx, pql.Text(q.script), pql.Params{"1": q.arg}, pql.To(&out, pql.NoHeader()))
			for line := range strings.Lines(out.String()) {
				k, n, _ := strings.Cut(strings.TrimSpace(line), ",")
				var row numbered
				row.K, _ = strconv.ParseInt(k, 10, 64) // what is no number is a wrong answer
				row.N, _ = strconv.ParseInt(n, 10, 64)
				see(row)
			}
			return err
		},
		func(ctx context.Context, q question, see func(numbered)) error {
			rows, err := db.QueryContext(ctx, q.script, q.arg)
			if err != nil {
				return err
			}
			defer closeRows(rows)
			for rows.Next() {
				var row numbered
				if err := rows.Scan(&row.K, &row.N); err != nil {
					return err
				}
				see(row)
			}
			return rows.Err()
		},
	}
}

// ask reports whether a question was answered in full. Some callers give up at a random time or row, and some dawdle.
func ask(t *testing.T, random *rand.Rand, q question, way asker) bool {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	patience := time.Duration(math.Pow(10, 4+5*random.Float64())) // from 10 µs to a second
	cancelAt, dawdleAt := int64(-1), int64(-1)
	switch random.IntN(10) {
	case 0:
		defer time.AfterFunc(patience, cancel).Stop()
	case 1:
		var stop func()
		ctx, stop = context.WithTimeout(ctx, patience)
		defer stop()
	case 2:
		cancelAt = random.Int64N(q.rows)
	case 3:
		dawdleAt = random.Int64N(q.rows)
	}
	var seen, wrong int64
	err := way(ctx, q, func(row numbered) {
		if row != q.row(seen) {
			wrong++
		}
		switch seen {
		case cancelAt:
			cancel()
		case dawdleAt:
			time.Sleep(3 * mem.Patience)
		}
		seen++
	})
	assert.Zero(t, wrong, q.script)
	if err == nil {
		return assert.Equal(t, q.rows, seen, q.script)
	}
	assert.True(t, ctx.Err() != nil && errors.Is(err, ctx.Err()), "%s: %v", q.script, err)
	return false
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// openFiles returns 0 on a system that does not list them.
func openFiles() int {
	entries, _ := os.ReadDir("/proc/self/fd")
	return len(entries)
}

func TestTwoHundredCallers(t *testing.T) {
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	folder := t.TempDir()
	engine, system := serviceEngine(t, 256*mem.MiB, 4)
	require.NoError(t, runText(t.Context(), engine, fmt.Sprintf(`
		SELECT n %% 10 AS k, n FROM range(%d) t(n) INTO '%s/light.parquet';
		SELECT k, k %% 7 AS n, 'x' || lpad(k::text, 9, '0') || repeat('-', 400) AS text FROM (SELECT n * 7919 %% %[3]d AS k FROM range(%[3]d) t(n)) INTO '%[2]s/heavy.csv'`,
		lightRows, folder, heavyRows)))
	filesBefore, heapBefore := openFiles(), liveHeap()

	db := sql.OpenDB(engine.Connector())
	ways, end := askers(engine, db), time.Now().Add(*soak)
	var light, heavy, givenUp atomic.Int64
	var callers sync.WaitGroup
	for caller := range uint64(200) {
		callers.Go(func() {
			random := rand.New(rand.NewPCG(caller, 1))
			for asked := 0; asked == 0 || time.Now().Before(end) && !t.Failed(); asked++ {
				q, isHeavy := drawQuestion(random, folder)
				switch isAnswered := ask(t, random, q, ways[random.IntN(len(ways))]); {
				case !isAnswered:
					givenUp.Add(1)
				case isHeavy:
					heavy.Add(1)
				default:
					light.Add(1)
				}
				assert.LessOrEqual(t, heldBy(engine), engine.Memory()-16*mem.MiB)
			}
		})
	}
	callers.Wait()
	require.NoError(t, db.Close())

	grown := liveHeap() - heapBefore
	t.Logf("%d light and %d heavy queries answered, %d given up; %d temporary files; the heap grew by %d KiB",
		light.Load(), heavy.Load(), givenUp.Load(), system.made.Load(), grown/mem.KiB)
	assert.Positive(t, light.Load())
	assert.Positive(t, heavy.Load())
	assert.Positive(t, system.made.Load(), "nothing spilled")
	assert.Less(t, grown, int64(8*mem.MiB))
	assert.LessOrEqual(t, openFiles(), filesBefore)
}
