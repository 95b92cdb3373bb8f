package s3_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/casefile"
)

func TestAFolderIsWholeWhereverItsWriterDies(t *testing.T) {
	b := start(t, quirks{})
	b.impatient()
	for turn := int32(1); ; turn++ {
		b.must(write("s3://b/t/", 1, ""))
		var changes atomic.Int32
		b.deny(func(r request) bool {
			if doing("Complete", "Delete")(r) {
				changes.Add(1)
			}
			return changes.Load() >= turn
		})
		_, err := b.run(write("s3://b/t/", 10, ""))
		b.setFront(nil)
		n := 10
		if b.must(total("s3://b/t")) != "n\n20\n" {
			require.Error(t, err)
			n = 1
		}
		b.sums("s3://b/t", 2*n)
		for _, path := range []string{"k=a", "k=b/", "k=a/*.csv"} {
			b.sums("s3://b/t/"+path, n)
		}
		if changes.Load() < turn {
			require.Greater(t, turn, int32(8))
			return
		}
	}
}

func TestARefusedRequestLeavesTwoTargetsAlike(t *testing.T) {
	b := start(t, quirks{})
	b.impatient()
	const script = "FROM (SELECT 1 AS k) AS s GROUP BY k EMIT k, %[1]d AS n FOR EACH s INTO 's3://b/x.csv' EMIT k, %[1]d + 0 AS n FOR EACH s INTO 's3://b/t/'"
	b.must(fmt.Sprintf(script, 0))
	want := 0
	for turn := 1; ; turn++ {
		reached := b.failOnce(int32(turn), http.StatusForbidden, "AccessDenied")
		if _, err := b.run(fmt.Sprintf(script, turn)); err == nil {
			want = turn
		}
		done := !reached()
		b.sums("s3://b/x.csv", want)
		b.sums("s3://b/t", want)
		if done {
			require.Equal(t, turn, want)
			return
		}
	}
}

func TestWritersAtOnceDoNotAddUp(t *testing.T) {
	b := start(t, quirks{ignoresCondition: true})
	var writers sync.WaitGroup
	var succeeded sync.Map
	for _, n := range []int{1, 10, 100} {
		writers.Go(func() {
			if _, err := b.run(write("s3://b/replaced/", n, "")); err == nil {
				succeeded.Store(fmt.Sprintf("n\n%d\n", 2*n), true)
			}
			_, err := b.run(write("s3://b/grown/", n, ", mode = 'append'"))
			assert.NoError(t, err)
		})
	}
	writers.Wait()
	_, ok := succeeded.Load(b.must(total("s3://b/replaced")))
	require.True(t, ok)
	b.sums("s3://b/grown", 222)
	require.Zero(t, b.pendingUploads())
}

// gate holds up the first request of a kind.
type gate struct {
	matches         func(request) bool
	taken           atomic.Bool
	reached, opened chan struct{}
}

func newGate(action, inKey string) *gate {
	matches := func(r request) bool { return r.action == action && strings.Contains(r.key, inKey) }
	return &gate{matches: matches, reached: make(chan struct{}), opened: make(chan struct{})}
}

func (b *bench) behind(gates ...*gate) {
	b.setFront(func(w http.ResponseWriter, r request) {
		for _, g := range gates {
			if g.matches(r) && !g.taken.Swap(true) {
				close(g.reached)
				select {
				case <-g.opened:
				case <-b.t.Context().Done():
				}
			}
		}
		b.serve(w, r)
	})
}

// runUpTo starts a script, waits until it is at a gate, and returns what will have its error.
func (b *bench) runUpTo(g *gate, script string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := b.run(script)
		done <- err
	}()
	select {
	case <-g.reached:
	case err := <-done:
		b.t.Fatal("the script ended before its gate:", err)
	}
	return done
}

func TestAWriterThatWasTakenForDeadCanRunAgain(t *testing.T) {
	b := start(t, quirks{ignoresCondition: true})
	b.impatient()
	b.must(write("s3://b/t/", 1, ""))
	journal := newGate("Complete", "_pql.w0000002")
	b.behind(journal)
	script := write("s3://b/t/", 10, ", mode = 'append'")
	slow := b.runUpTo(journal, script)
	b.must(write("s3://b/t/", 100, ", mode = 'append'"))
	close(journal.opened)
	casefile.RequireHint(t, <-slow, "run this one again")
	b.must(script)
	b.sums("s3://b/t", 222)
}

func TestALateRemovalOfAClaimSparesItsJournal(t *testing.T) {
	b := start(t, quirks{ignoresCondition: true})
	b.impatient()
	b.must(write("s3://b/t/", 1, ""))
	journal := newGate("Complete", "_pql.w0000002")
	removal := newGate("Delete", "_pql.w0000000")
	placing := newGate("Complete", "k=b/")
	b.behind(journal, removal, placing)
	slow := b.runUpTo(journal, write("s3://b/t/", 10, ""))
	hasty := b.runUpTo(removal, write("s3://b/t/", 100, ""))
	close(journal.opened)
	<-placing.reached
	close(removal.opened)
	require.NoError(t, <-hasty)
	close(placing.opened)
	require.Error(t, <-slow)
	b.sums("s3://b/t", 200)
}

func TestALateManifestDoesNotReplaceANewerOne(t *testing.T) {
	for _, isNew := range []bool{false, true} {
		b := start(t, quirks{})
		b.impatient()
		if !isNew {
			b.must("SELECT 0 AS n INTO 's3://b/t/'")
		}
		manifest := newGate("Complete", "_pql.json")
		b.behind(manifest)
		slow := b.runUpTo(manifest, "SELECT 1 AS n INTO 's3://b/t/'")
		b.must("SELECT 2 AS n, 'x' AS added INTO 's3://b/t/' WITH (mode = 'append')")
		close(manifest.opened)
		require.NoError(t, <-slow)
		require.Equal(t, "n,added\n1,\n2,x\n", b.must("SELECT * FROM 's3://b/t' ORDER BY n"))
	}
}

func TestAnUploadWhoseReplyWasLostCounts(t *testing.T) {
	b := start(t, quirks{})
	losing := func(w http.ResponseWriter, r request) {
		if r.action != "Complete" {
			b.serve(w, r)
			return
		}
		b.serve(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}
	b.setFront(losing)
	require.Empty(t, b.must("SELECT 1 AS n INTO 's3://b/x.csv';"+write("s3://b/t/", 1, "")+";"+write("s3://b/t/", 2, ", mode = 'append'")))
	b.sums("s3://b/x.csv", 1)
	b.sums("s3://b/t", 6)

	// A second try finds no such upload, whether that was completed or aborted.
	for _, completes := range []bool{false, true} {
		b.setFront(func(w http.ResponseWriter, r request) {
			if r.action != "Complete" {
				b.serve(w, r)
				return
			}
			if completes {
				b.serve(httptest.NewRecorder(), r)
			}
			refuse(w, http.StatusNotFound, "NoSuchUpload")
		})
		_, err := b.run("SELECT 1 AS n INTO 's3://b/x.csv'")
		require.Equal(t, completes, err == nil, err)
	}

	b.setFront(func(w http.ResponseWriter, r request) {
		if doing("Head", "List")(r) {
			refuse(w, http.StatusForbidden, "AccessDenied")
		} else {
			losing(w, r)
		}
	})
	b.fails("SELECT 3 AS n INTO 's3://b/x.csv'", "may have been written")
}

func TestBuffersCountInTheBudget(t *testing.T) {
	b := start(t, quirks{})
	text, _ := largeText()
	b.put("b/x.csv", text)
	script := "FROM 's3://b/x.csv' AS s GROUP BY n"
	for i := range 3 {
		script += fmt.Sprintf(" EMIT n, s AS s%[1]d FOR EACH s INTO 's3://b/%[1]d.csv'", i)
	}
	b.memory = 40 << 20
	_, err := b.run(strings.ReplaceAll(script, "INTO 's3://b", "INTO '"+t.TempDir()))
	require.NoError(t, err)
	_, err = b.run(script)
	require.ErrorIs(t, err, pql.ErrBudget)

	_, hint, _ := strings.Cut(err.Error(), "would do is ")
	_, err = fmt.Sscanf(hint, "%dMiB", &b.memory)
	require.NoError(t, err)
	b.memory <<= 20
	b.must(script)
	written, _ := b.object("b/2.csv")
	require.Len(t, written.data, len(text)+1)
}

func TestStatementsThatHoldBuffersDoNotBlockEachOther(t *testing.T) {
	b := start(t, quirks{})
	b.put("b/x.csv", "n\n1\n")
	engine, err := pql.Open(pql.Options{FS: b.system, Memory: 48 << 20})
	require.NoError(t, err)
	var statements sync.WaitGroup
	for i := range 8 {
		statements.Go(func() {
			assert.NoError(t, engine.Run(t.Context(), pql.Text(fmt.Sprintf("SELECT n FROM 's3://b/x.csv' ORDER BY n INTO 's3://b/out/%d.csv'", i))))
		})
	}
	statements.Wait()
	b.sums("s3://b/out", 8)
}
