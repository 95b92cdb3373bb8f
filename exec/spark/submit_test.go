//go:build unix

package spark

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
)

// fakeSpark is the folder where the Spark in testdata notes what it is asked for, and finds the task's program.
type fakeSpark struct {
	*testing.T
	folder string
}

func useFakeSpark(t *testing.T) fakeSpark {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("python3 is not installed")
	}
	home, err := filepath.Abs("testdata")
	require.NoError(t, err)
	f := fakeSpark{t, t.TempDir()}
	for name, value := range map[string]string{"SPARK_HOME": home, "SPARK_CONF_DIR": f.folder, "SEEN": f.folder, "DEPLOY_MODE": ""} {
		t.Setenv(name, value)
	}
	return f
}

func (f fakeSpark) write(name, text string) {
	require.NoError(f, os.WriteFile(filepath.Join(f.folder, name), []byte(text), 0o700))
}

func (f fakeSpark) seen(name string) string {
	text, err := os.ReadFile(filepath.Join(f.folder, name))
	require.NoError(f, err)
	return string(text)
}

func (f fakeSpark) start(master string, given map[string]string) (_ Scheduler, notices []string) {
	scheduler, err := Submit(f.Context(), master, given)
	require.NoError(f, err)
	f.Cleanup(func() { require.NoError(f, scheduler.Close()) })
	_, err = scheduler.Start(f.Context(), mem.GiB, func(text string) { notices = append(notices, text) })
	require.NoError(f, err)
	return scheduler, notices
}

func TestTheClustersDefaultsAreKept(t *testing.T) {
	for launches, isVendors := range map[string]bool{"launched\n": false, "launched\nlaunched\n": true} {
		f := useFakeSpark(t)
		if isVendors {
			t.Setenv("VENDOR_CONF_DIR", f.folder)
			t.Setenv("SPARK_CONF_DIR", "")
		}
		f.write("spark-defaults.conf", "spark.files a.txt,b.txt\nspark.submit.deployMode cluster\nspark.executor.cores 2\\")
		_, notices := f.start("yarn", map[string]string{"spark.secret": "é"})
		properties := readProperties(f.seen("properties"))
		require.Equal(t, "a.txt,b.txt", properties["spark.files"])
		require.NotContains(t, properties, escapeProperty("spark.files"))
		require.Equal(t, `\u00e9`, properties[escapeProperty("spark.secret")])
		require.Equal(t, escapeProperty("client"), properties[escapeProperty(deployMode)])
		require.Len(t, notices, 1)
		require.Contains(t, notices[0], "the default is cluster")
		require.Equal(t, memoryOverhead+"=3456m\n", f.seen("settings"))
		require.Regexp(t, `^file:///.*/pql-task\n$`, f.seen("files"))
		require.Equal(t, launches, f.seen("launches"))
		require.Equal(t, "started\n", f.seen("contexts"))
	}
}

func TestOnlyClientModeCanBeAskedFor(t *testing.T) {
	f := useFakeSpark(t)
	f.write("spark-defaults.conf", deployMode+" cluster")
	_, err := Submit(t.Context(), "yarn", map[string]string{deployMode: "cluster"})
	require.ErrorIs(t, err, diag.ErrQuery)
	require.ErrorContains(t, err, "driver must run on the machine")
	casefile.RequireHint(t, err, "leave the setting out, and submit from a machine that the executors can reach")
	f.start("yarn", nil)
	_, notices := f.start("yarn", map[string]string{deployMode: "client"})
	require.Empty(t, notices)
}

var oneTask = Stage{Feeds: []Feed{{Tasks: 1, From: -1}}, Partitions: 1}

func fetchAll(t *testing.T, scheduler Scheduler, request Fetch) (blocks []string, err error) {
	err = scheduler.Fetch(t.Context(), request, func(int, int) {}, func(block []byte) error {
		blocks = append(blocks, string(block[blockHeader:]))
		return nil
	})
	return blocks, err
}

func TestAnExecutorOfAnotherKindIsNamed(t *testing.T) {
	f := useFakeSpark(t)
	f.write("pql-task", "\x7fELF for no processor")
	scheduler, _ := f.start("local", nil)
	require.NoError(t, scheduler.Define(t.Context(), oneTask, []byte("spec")))
	_, err := fetchAll(t, scheduler, Fetch{})
	require.ErrorIs(t, err, diag.ErrIO)
	require.Regexp(t, `an executor on \w+ \w+ cannot run this program, which is built for `+runtime.GOOS+"/"+runtime.GOARCH, err.Error())
}

func TestTheDriverDealsALargePartitionToPages(t *testing.T) {
	f := useFakeSpark(t)
	var output bytes.Buffer
	out := newOutbox(&output, 0)
	for _, data := range []string{"a", "b", "c", "d", "e"} {
		require.NoError(t, out.send(0, []byte(data)))
	}
	require.NoError(t, out.seal(0, 0))
	require.NoError(t, WriteFrame(&output, tagEnd))
	f.write("output", output.String())
	f.write("pql-task", "#!/bin/sh\nexec cat \"$SEEN/output\" >/dev/fd/$PQL_TASK")
	scheduler, _ := f.start("local", nil)
	require.NoError(t, scheduler.Define(t.Context(), oneTask, []byte("spec")))

	_, err := fetchAll(t, scheduler, Fetch{Most: 100})
	require.Equal(t, TooLarge(101), err)
	deal := Deal{Partitions: 2, Senders: 1, PageBytes: 34, Pages: map[int]Pages{0: {0, 2}}}
	require.NoError(t, scheduler.Deal(t.Context(), deal))
	for page, want := range [][]string{{"a", "b"}, {"c", "d", "e", ""}} {
		blocks, err := fetchAll(t, scheduler, Fetch{Stage: 1, Partition: page})
		require.NoError(t, err)
		require.Equal(t, want, blocks)
	}

	deal.Senders = 2
	require.NoError(t, scheduler.Deal(t.Context(), deal))
	_, err = fetchAll(t, scheduler, Fetch{Stage: 2})
	require.ErrorContains(t, err, "some blocks are missing")
	require.NoError(t, scheduler.Release(t.Context()))
	require.Equal(t, "shuffle\nshuffle\nshuffle\nbroadcast\n", f.seen("released"))
}
