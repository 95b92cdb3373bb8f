//go:build spark

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
)

func TestSpark(t *testing.T) {
	startS3(t)
	const quickJava = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
	shipped, err := filepath.Abs("../../go.mod")
	require.NoError(t, err)
	c := startSpark(t, "1g", "spark.files "+shipped, "spark.driver.extraJavaOptions "+quickJava, "spark.executor.extraJavaOptions "+quickJava)
	onWorkers := func(pattern string) []string {
		found, _ := filepath.Glob(filepath.Join(t.TempDir(), "..", "*", pattern))
		return found
	}
	t.Run("a worker dies between the pages of a large result", func(t *testing.T) {
		// Spark runs a job for each fetch. The first statement has two, and the second has four before its pages.
		const jobsBeforePages = 6
		job := startJob(t, 60_000, "SELECT 1 INTO 'one.csv'; SELECT * FROM 'in.csv' ORDER BY k, n INTO 'sorted.csv'", "spark.driver.maxResultSize=400k")
		job.awaitEvents(t, "SparkListenerJobEnd", jobsBeforePages+2)
		require.NoError(t, job.Process.Signal(syscall.SIGSTOP))
		assert.NotEmpty(t, onWorkers("app-*/*/go.mod"), "the cluster's own spark.files")
		assert.NotEmpty(t, onWorkers("*/*/blockmgr-*/*/shuffle_1_*"))
		assert.Empty(t, onWorkers("*/*/blockmgr-*/*/shuffle_0_*"), "the first statement's files")
		c.killWorker()
		require.NoError(t, job.Process.Signal(syscall.SIGCONT))
		require.NoError(t, job.Wait(), job.Stderr)
		mustRun(t, job.Dir, `pql -c "SELECT * FROM 'in.csv' ORDER BY k, n" | cmp - sorted.csv`)
		_, afterLoss, _ := strings.Cut(job.events(), `"SparkListenerExecutorRemoved"`)
		require.True(t, strings.Contains(afterLoss, `"ShuffleMapTask"`), "nothing ran again")
	})
	c.killWorker()
	c.addWorker(t)
	c.awaitWorkers(t)
	mustRun(t, ".", "go build -o '"+binDir+"' ../../examples/cluster")
	runCases(t, "../../testdata/spark/cluster.txt")
	t.Run("Ctrl-C cancels the job", func(t *testing.T) {
		job := startRunningTotals(t)
		job.awaitFirstPart(t)
		require.NoError(t, job.Process.Signal(os.Interrupt))
		require.EqualError(t, job.Wait(), "signal: interrupt")
		require.Equal(t, "events\nin.csv\n", mustRun(t, job.Dir, "ls -A"))
		await(t, "the application to end", func() bool { return strings.Contains(get(c.status), `"activeapps" : [ ]`) })
	})
	t.Run("a worker dies in mid-reduce", func(t *testing.T) {
		job := startRunningTotals(t)
		job.awaitFirstPart(t)
		c.killWorker()
		require.NoError(t, job.Wait(), job.Stderr)
		mustRun(t, job.Dir, `pql -p out=local/ -c "`+runningTotals+`"; cmp <(cat out/part*) <(cat local/part*)`)
		// All maps had ended before the first reducer began. Only they read no shuffle.
		_, afterLoss, _ := strings.Cut(job.events(), `"SparkListenerExecutorRemoved"`)
		require.True(t, regexp.MustCompile(`"SparkListenerTaskEnd".*"Reason":"Success".*"Total Records Read":0,`).MatchString(afterLoss), "no map ran again")
	})
}

// runCases runs the cases in a file, one at a time.
func runCases(t *testing.T, path string) {
	cases, err := casefile.ReadAll(path)
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) { runCase(t, c) })
	}
}

func mustRun(t testing.TB, folder, script string) string {
	stdout, stderr, status := shell(t, folder, script)
	require.Zero(t, status, stdout+stderr)
	return stdout
}

const runningTotals = `FROM 'in.csv' AS s GROUP BY k ORDER BY n EMIT k, n, sum(n) FOR EACH s INTO \$out WITH (header = false)`

// sparkJob is a pql that is running, with Spark's event log in its folder.
type sparkJob struct{ *exec.Cmd }

func startRunningTotals(t *testing.T) sparkJob {
	return startJob(t, 400_000, strings.ReplaceAll(runningTotals, `\$out`, "'out/'"))
}

// startJob runs a script beside an in.csv of so many rows.
func startJob(t *testing.T, rows int, script string, settings ...string) sparkJob {
	folder := t.TempDir()
	mustRun(t, folder, fmt.Sprintf(`mkdir events; awk 'BEGIN { print "k,n"; for (i = 0; i < %d; i++) print i * 7919 %% 5003 "," i }' >in.csv`, rows))
	command := exec.CommandContext(t.Context(), filepath.Join(binDir, "pql"), "--spark", os.Getenv("SPARK"), "--spark-slice", "400KiB", "-c", script)
	for _, setting := range []string{"enabled=true", "compress=false", "rolling.enabled=false", "dir=" + filepath.Join(folder, "events")} {
		settings = append(settings, "spark.eventLog."+setting)
	}
	for _, setting := range settings {
		command.Args = append(command.Args, "--spark-conf", setting)
	}
	command.Dir, command.Stderr = folder, new(strings.Builder)
	require.NoError(t, command.Start())
	return sparkJob{command}
}

func (j sparkJob) events() string {
	logs, _ := filepath.Glob(filepath.Join(j.Dir, "events", "app-*"))
	if logs == nil {
		return ""
	}
	events, _ := os.ReadFile(logs[0]) // it is renamed when the application ends
	return string(events)
}

func (j sparkJob) awaitEvents(t *testing.T, name string, count int) {
	await(t, name, func() bool { return strings.Count(j.events(), `"`+name+`"`) >= count })
}

// awaitFirstPart returns once one reducer of many has written its file. A part that comes before Spark's
// first stage has ended is no reducer's.
func (j sparkJob) awaitFirstPart(t *testing.T) {
	j.awaitEvents(t, "SparkListenerStageCompleted", 1)
	await(t, "a reducer", func() bool {
		parts, _ := filepath.Glob(filepath.Join(j.Dir, ".pql-*", "[A-Z2-7]*"))
		return len(parts) > 0
	})
}

// BenchmarkSpark times the main job in PQL and in Spark SQL, from start to exit. PQL_BENCH_DATA names
// the folder of url-map.tsv and url-reg.tsv.
func BenchmarkSpark(b *testing.B) {
	data := os.Getenv("PQL_BENCH_DATA")
	if data == "" {
		b.Skip("PQL_BENCH_DATA is not set")
	}
	startSpark(b, "4g")
	out := b.TempDir()
	b.Setenv("OUT", out)
	for _, engine := range [][2]string{
		{"pql", `pql --spark $SPARK -f resolve.pql -p map=$PQL_BENCH_DATA/url-map.tsv -p visits=$PQL_BENCH_DATA/url-reg.tsv -p out=$OUT/pql/`},
		{"sql", `spark-submit --master $SPARK resolve.py $PQL_BENCH_DATA/url-map.tsv $PQL_BENCH_DATA/url-reg.tsv $OUT/sql`},
	} {
		b.Run(engine[0], func(b *testing.B) {
			for b.Loop() {
				mustRun(b, "../../testdata/spark", engine[1])
			}
		})
	}
	mustRun(b, out, "[ ! -d sql -o ! -d pql ] || cmp <(cat pql/part*) <(cat sql/part*)")
}
