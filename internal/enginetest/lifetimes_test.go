package enginetest

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

type numbered struct{ K, N int64 }

// numberedRows returns so many, all with the key 0.
func numberedRows(count int) []numbered {
	rows := make([]numbered, count)
	for i := range rows {
		rows[i].N = int64(i)
	}
	return rows
}

func TestADeadlineStopsUserCodeBetweenRows(t *testing.T) {
	input, schema := pql.FromSlice(numberedRows(500)), tuple.MustParseSchema("n long")
	var calls atomic.Int64
	work := func() {
		calls.Add(1)
		time.Sleep(time.Second) // of the bubble's clock
	}
	slow := tuple.Func1(func(n int64) (int64, error) { work(); return n, nil })
	eachGroup := func(*tuple.Group, *tuple.Writer) error { work(); return nil }
	eachRow := func(g *tuple.Group, _ *tuple.Writer) error {
		for range g.All() {
			work()
		}
		return errors.New("the reducer saw its group end")
	}
	for name, job := range map[string]pql.Job{
		"mapper": input.Map(schema, func(tuple.Row, *tuple.Writer) error { work(); return nil }),
		"mapper that writes on": input.Map(schema, func(_ tuple.Row, out *tuple.Writer) (err error) {
			for i := 0; i < 100 && err == nil; i++ {
				work()
				err = out.Write(i)
			}
			return err
		}),
		"many groups": pql.Join(input).GroupBy("n").Reduce(schema, eachGroup),
		"one group":   pql.Join(input).GroupBy("k").Reduce(schema, eachRow),
		"combiner":    pql.Join(input.Combine(eachRow)).GroupBy("k"),
		"function":    pql.From(input).Select("slow(n) + 1"),
		"lambda":      pql.Text("SELECT list_transform([1, 2, 3, 4, 5, 6], lambda x: slow(x))"),
		"sort key":    pql.Join(input).GroupBy("n").OrderBy(pql.Asc("n").By(slow)),
		"sequence": pql.FromSeq(func(yield func(numbered) bool) {
			for work(); yield(numbered{}); {
				work()
			}
		}),
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				calls.Store(0)
				engine := setup{threads: 1}.open(t, pql.Options{Stdout: io.Discard, Functions: map[string]tuple.Function{"slow": slow}})
				ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
				defer cancel()
				assert.Equal(t, context.DeadlineExceeded, engine.Run(ctx, job))
				assert.EqualValues(t, 3, calls.Load())
				assert.Zero(t, heldBy(engine))
			})
		})
	}
}

// slowStream takes a minute over each call, and gives one line at a time.
type slowStream struct{ begun, ended atomic.Int64 }

func (s *slowStream) Write(data []byte) (int, error) {
	s.begun.Add(1)
	defer s.ended.Add(1)
	time.Sleep(time.Minute)
	return len(data), nil
}

func (s *slowStream) Read(buffer []byte) (int, error) { return s.Write(buffer[:copy(buffer, "1\n")]) }

func TestNoCallOutlivesRun(t *testing.T) {
	for name, run := range map[string]func(context.Context, *pql.Engine, *slowStream) error{
		"writer": func(ctx context.Context, e *pql.Engine, s *slowStream) error {
			return e.Run(ctx, pql.FromSlice(numberedRows(10)), pql.To(s))
		},
		"compressed writer": func(ctx context.Context, e *pql.Engine, s *slowStream) error {
			return e.Run(ctx, pql.FromSlice(numberedRows(10)), pql.To(s, pql.With("compression", "gzip")))
		},
		"reader": func(ctx context.Context, e *pql.Engine, s *slowStream) error {
			return e.Run(ctx, pql.FromReader(s))
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var stream, progress slowStream
				engine := setup{threads: 2}.open(t, pql.Options{Stdout: io.Discard, Progress: func(pql.Progress) { _, _ = progress.Write(nil) }})
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				assert.ErrorIs(t, run(ctx, engine, &stream), context.DeadlineExceeded)
				assert.EqualValues(t, 1, stream.ended.Load())
				assert.Equal(t, progress.begun.Load(), progress.ended.Load())
				time.Sleep(time.Hour)
				assert.EqualValues(t, 1, stream.begun.Load())
			})
		})
	}
}

func TestADeadlineInterruptsPipesAndConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		engine := setup{threads: 2}.open(t, pql.Options{Stdout: io.Discard})
		silent, _ := io.Pipe()
		_, unread := io.Pipe()
		conn, peer := net.Pipe()
		rows := pql.FromSlice(numberedRows(10))
		for _, run := range []func(context.Context) error{
			func(ctx context.Context) error { return engine.Run(ctx, pql.FromReader(silent)) },
			func(ctx context.Context) error { return engine.Run(ctx, pql.FromReader(conn)) },
			func(ctx context.Context) error { return engine.Run(ctx, rows, pql.To(unread)) },
			func(ctx context.Context) error { return engine.Run(ctx, rows, pql.To(conn)) },
		} {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			assert.ErrorIs(t, run(ctx), context.DeadlineExceeded)
			cancel()
		}
		require.NoError(t, conn.Close())
		late, err := io.ReadAll(peer)
		require.NoError(t, err)
		require.Empty(t, late)
	})
}

func TestAContextsErrorAndItsCauseAreBothFound(t *testing.T) {
	engine := setup{threads: 2}.open(t, pql.Options{Stdout: io.Discard})
	gone := errors.New("the client has gone")
	for name, run := range map[string]func(context.Context, pql.Job) error{
		"Run": func(ctx context.Context, job pql.Job) error { return engine.Run(ctx, job) },
		"Collect": func(ctx context.Context, job pql.Job) error {
			_, err := pql.Collect[numbered](ctx, engine, job)
			return err
		},
		"Query": func(ctx context.Context, job pql.Job) error { _, err := engine.Query(ctx, job); return err },
	} {
		ctx, cancel := context.WithCancelCause(t.Context())
		job := pql.FromSlice(numberedRows(10)).Map(tuple.SchemaOf[numbered](), func(tuple.Row, *tuple.Writer) error {
			cancel(gone)
			return ctx.Err()
		})
		for range 2 { // the second time, it has ended before the start
			err := run(ctx, job)
			assert.ErrorIs(t, err, context.Canceled, name)
			assert.ErrorIs(t, err, gone, name)
			assert.NotErrorIs(t, err, pql.ErrUser, name)
		}
	}
}

func TestErrorsHavePositions(t *testing.T) {
	own := errors.New("no threes")
	refuse := func(n int64) (int64, error) {
		if n == 3 {
			return 0, own
		}
		return n, nil
	}
	engine := setup{threads: 2}.open(t, pql.Options{
		FS: filesOf(map[string]string{"a.csv": "n,s\n1,1\n2,x\n3,3\n"}), Functions: map[string]tuple.Function{"refuse": tuple.Func1(refuse)},
	})
	mapped := pql.Read("a.csv").Map(tuple.SchemaOf[numbered](), func(row tuple.Row, _ *tuple.Writer) error {
		_, err := refuse(row.Long("n"))
		return err
	})
	for _, c := range []struct {
		job          pql.Job
		causes       []error
		line, column int
		dataLine     int64
	}{
		{pql.Text("SELECT n\nFROM 'a.csv' WHERE >"), []error{pql.ErrQuery}, 2, 20, 0},
		{pql.Text("SELECT n,\n  m FROM 'a.csv'"), []error{pql.ErrQuery}, 2, 3, 0},
		{pql.Text("SELECT n,\n s::int AS k FROM 'a.csv'"), []error{pql.ErrData}, 2, 2, 3},
		{pql.Text("SELECT n,\n refuse(n) AS k FROM 'a.csv'"), []error{pql.ErrUser, own}, 2, 2, 0},
		{pql.Read("a.csv", pql.Fields("n long, s long")), []error{pql.ErrData}, 0, 0, 3},
		{mapped, []error{pql.ErrUser, own}, 0, 0, 4},
	} {
		err := engine.Run(t.Context(), c.job, pql.To(new(strings.Builder)))
		failure, ok := errors.AsType[*pql.Error](err)
		require.True(t, ok, "%v", err)
		for _, cause := range []error{pql.ErrQuery, pql.ErrData, pql.ErrUser, pql.ErrIO, context.Canceled, own} {
			assert.Equal(t, slices.Contains(c.causes, cause), errors.Is(err, cause), "%v: %v", cause, err)
		}
		line, column := failure.Span.Position()
		assert.Equal(t, []int{c.line, c.column}, []int{line, column}, "%v", err)
		assert.Equal(t, c.dataLine, failure.Place.Line, "%v", err)
		assert.Equal(t, c.dataLine > 0, failure.Place.File == "a.csv", "%v", err)
	}
}
