package enginetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// hookedFiles is the machine's files, with a hook that can fail each call.
type hookedFiles struct {
	files.Local
	hook      func(call string) error
	open      atomic.Int64
	discarded atomic.Int64
	corrupt   bool // spilled bytes
}

// opened counts a file that is about to be returned.
func opened[F any](h *hookedFiles, call string, open func() (F, error)) (file F, err error) {
	if err = h.hook(call); err == nil {
		if file, err = open(); err == nil {
			h.open.Add(1)
		}
	}
	return file, err
}

func (h *hookedFiles) closed(close func() error) error {
	h.open.Add(-1)
	return errors.Join(close(), h.hook("close"))
}

func (h *hookedFiles) transfer(call string, do func() (int, error)) (int, error) {
	if err := h.hook(call); err != nil {
		return 0, err
	}
	return do()
}

type hookedFile struct {
	*os.File
	*hookedFiles
}

func (f hookedFile) Stat() (fs.FileInfo, error) { return f.File.Stat() }
func (f hookedFile) Close() error               { return f.closed(f.File.Close) }

func (f hookedFile) ReadAt(p []byte, at int64) (int, error) {
	return f.transfer("read", func() (int, error) { return f.File.ReadAt(p, at) })
}

func (h *hookedFiles) Open(name string) (fs.File, error) {
	file, err := opened(h, "open", func() (*os.File, error) { return os.Open(name) })
	return hookedFile{file, h}, err
}

func (h *hookedFiles) Scratch(folder string) (files.Scratch, error) {
	file, err := opened(h, "open", func() (files.Scratch, error) { return h.Local.Scratch(folder) })
	if err != nil {
		return nil, err
	}
	return hookedScratch{file, h}, nil
}

type hookedScratch struct {
	files.Scratch
	files *hookedFiles
}

func (s hookedScratch) Close() error { return s.files.closed(s.Scratch.Close) }

func (s hookedScratch) ReadAt(p []byte, at int64) (int, error) {
	return s.files.transfer("read", func() (int, error) { return s.Scratch.ReadAt(p, at) })
}

func (s hookedScratch) WriteAt(p []byte, at int64) (int, error) {
	if s.files.corrupt {
		p = append([]byte{^p[0]}, p[1:]...)
	}
	return s.files.transfer("spill", func() (int, error) { return s.Scratch.WriteAt(p, at) })
}

// Discard wipes the bytes on every system, so that a later read of them fails its checksum.
func (s hookedScratch) Discard(at, size int64) {
	s.files.discarded.Add(size)
	_, _ = s.Scratch.WriteAt(make([]byte, size), at)
}

func (hookedScratch) ReadAhead(int64, int64) {}

type hookedDraft struct {
	files.Draft
	files *hookedFiles
}

func (h *hookedFiles) Draft(name string) (files.Draft, error) {
	draft, err := opened(h, "open", func() (files.Draft, error) { return h.Local.Draft(name) })
	return hookedDraft{draft, h}, err
}

func (d hookedDraft) Write(p []byte) (int, error) {
	return d.files.transfer("write", func() (int, error) { return d.Draft.Write(p) })
}

func (d hookedDraft) Seal() error { return errors.Join(d.Draft.Seal(), d.files.hook("close")) }

func (d hookedDraft) Publish(undoable bool) error {
	if err := d.files.hook("rename"); err != nil {
		return err
	}
	return d.Draft.Publish(undoable)
}

func (d hookedDraft) Release() error {
	d.files.open.Add(-1)
	return d.Draft.Release()
}

// spillingJob is a job with three targets, two of which exist.
type spillingJob struct {
	folder, script string
	before         map[string]string
}

func newSpillingJob(t *testing.T) *spillingJob {
	j := &spillingJob{folder: t.TempDir()}
	var rows, sorted strings.Builder
	for i := range 1200 {
		fmt.Fprintf(&rows, "%d,row %d\n", i*7919%97*(i%2), i)
		fmt.Fprintf(&sorted, "%d,name %d\n", i/2, i/2)
	}
	for name, text := range map[string]string{"a.csv": "k,v\n" + rows.String(), "b.csv": "k,w\n" + sorted.String(), "one.csv": "old", "three.csv": "older"} {
		require.NoError(t, os.WriteFile(filepath.Join(j.folder, name), []byte(text), 0o666))
	}
	j.script = strings.ReplaceAll(`SET temp_dir = '@'; FROM '@/b.csv' WITH (sorted_by = (k)) JOIN '@/a.csv' GROUP BY k
		EMIT k, w, v FOR EACH a INTO '@/one.csv' EMIT count(a.*) FOR EACH GROUP INTO '@/two.csv' EMIT max(v) FOR EACH GROUP () INTO '@/three.csv'`, "@", j.folder)
	j.before = j.contents(t)
	return j
}

func (j *spillingJob) contents(t *testing.T) map[string]string {
	entries, err := os.ReadDir(j.folder)
	require.NoError(t, err)
	all := map[string]string{}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(j.folder, entry.Name()))
		require.NoError(t, err)
		all[entry.Name()] = string(text)
	}
	return all
}

// run checks that the job leaves nothing behind, and if it fails, that it changes nothing.
func (j *spillingJob) run(ctx context.Context, t *testing.T, system *hookedFiles) error {
	engine := setup{threads: 3, morselBytes: 2000, rangeBytes: 1500, spills: true}.open(t, pql.Options{FS: system})
	err := runText(ctx, engine, j.script)
	if err != nil {
		require.Equal(t, j.before, j.contents(t))
	}
	require.Zero(t, system.open.Load(), "open files")
	require.Zero(t, heldBy(engine))
	goleak.VerifyNone(t)
	return err
}

func TestEveryFailedCallReachesTheCaller(t *testing.T) {
	injected := errors.New("injected")
	for _, call := range []string{"open", "read", "spill", "write", "close", "rename"} {
		job := newSpillingJob(t)
		for n := int64(1); ; n++ {
			var calls atomic.Int64
			err := job.run(t.Context(), t, &hookedFiles{hook: func(name string) error {
				if name == call && calls.Add(1) == n {
					return injected
				}
				return nil
			}})
			if calls.Load() < n {
				require.NoError(t, err)
				require.Greater(t, n, int64(2), "the job hardly makes the call %s", call)
				break
			}
			require.ErrorIs(t, err, injected, "%s %d", call, n)
			require.ErrorIs(t, err, diag.ErrIO)
		}
	}
}

func TestCancellingAtAnyCallCleansUp(t *testing.T) {
	job := newSpillingJob(t)
	for n := int64(1); ; n += 3 {
		ctx, cancel := context.WithCancel(t.Context())
		var calls atomic.Int64
		err := job.run(ctx, t, &hookedFiles{hook: func(string) error {
			if calls.Add(1) == n {
				cancel()
			}
			return nil
		}})
		cancel()
		if err == nil {
			require.Greater(t, n, int64(50))
			return
		}
		require.ErrorIs(t, err, context.Canceled)
	}
}

func TestADamagedSpillFileIsAnError(t *testing.T) {
	err := newSpillingJob(t).run(t.Context(), t, &hookedFiles{hook: func(string) error { return nil }, corrupt: true})
	require.ErrorContains(t, err, "checksum")
}

func TestSpilledRowsGiveBackTheirSpaceOnceRead(t *testing.T) {
	system := &hookedFiles{hook: func(string) error { return nil }}
	engine, err := pql.Open(pql.Options{Memory: mem.LeastLimit, FS: system})
	require.NoError(t, err)
	type row struct {
		Key  int
		Text string
	}
	const rows = 40_000
	input := pql.FromSeq(func(yield func(row) bool) {
		for i := 0; i < rows && yield(row{i * 7919 % rows, strings.Repeat("x", 500)}); {
			i++
		}
	})
	next := 0
	for got, err := range pql.Structs[row](t.Context(), engine, pql.From(input).OrderBy(pql.Asc("Key"))) {
		require.NoError(t, err)
		require.Equal(t, next, got.Key)
		next++
	}
	require.Equal(t, rows, next)
	require.Greater(t, system.discarded.Load(), int64(rows*400))
}

func TestConcurrentQueriesShareOneBudget(t *testing.T) {
	var rows strings.Builder
	for i := range 200_000 {
		fmt.Fprintf(&rows, "%d,some text to take up room\n", i*7919%50_000)
	}
	var engine *pql.Engine
	system := &hookedFiles{hook: func(string) error {
		assert.LessOrEqual(t, heldBy(engine), engine.Memory())
		return nil
	}}
	folder := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(folder, "a.csv"), []byte("k,v\n"+rows.String()), 0o666))
	engine, err := pql.Open(pql.Options{Memory: 40 * mem.MiB, FS: system, Stdout: io.Discard})
	require.NoError(t, err)
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() {
			out := filepath.Join(folder, fmt.Sprint(i, ".csv"))
			assert.NoError(t, runText(t.Context(), engine, "FROM '"+folder+"/a.csv' GROUP BY k EMIT count(*) AS n, last(v) AS v FOR EACH GROUP () INTO '"+out+"'"))
			text, _ := os.ReadFile(out)
			assert.Equal(t, "n,v\n200000,some text to take up room\n", string(text))
		})
	}
	group.Wait()
	require.Zero(t, heldBy(engine))
}
