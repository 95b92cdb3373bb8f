package spark

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
)

const (
	deployMode     = "spark.submit.deployMode"
	memoryOverhead = "spark.executor.memoryOverhead"
)

// settings are those of an application. A value that is not valid counts as none, and is left for Spark to refuse.
type settings struct {
	master string
	// given are the user's, and take the place of the cluster's defaults.
	given map[string]string
	// defaults is the text of spark-defaults.conf.
	defaults string
}

// readDefaults returns the text of the spark-defaults.conf in a folder, if there is one.
func readDefaults(folder string) (string, error) {
	text, err := os.ReadFile(filepath.Join(folder, "spark-defaults.conf"))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), diag.IO(err, "cannot read Spark's defaults")
}

// properties returns the file for spark-submit. It has the defaults too, since Spark 3.5 reads only one file.
func (s settings) properties() []byte {
	own := map[string]string{"spark.app.name": "pql", "spark.ui.showConsoleProgress": "false"}
	maps.Copy(own, s.given)
	own["spark.master"], own[deployMode] = s.master, "client"
	text := []byte(s.defaults + "\n\n") // its last line may ask to be continued
	for name, value := range own {
		text = fmt.Appendf(text, "%s=%s\n", escapeProperty(name), escapeProperty(value))
	}
	return text
}

func (s settings) get(name string) string {
	return strings.TrimSpace(cmp.Or(s.given[name], readProperties(s.defaults)[name]))
}

func (s settings) size(name string, unit, otherwise int64) int64 {
	if size, ok := parseSize(s.get(name), unit); ok {
		return size
	}
	return otherwise
}

func (s settings) number(name string, otherwise float64) float64 {
	if number, err := strconv.ParseFloat(s.get(name), 64); err == nil && number > 0 && number < 1<<16 {
		return number
	}
	return otherwise
}

const whyClientMode = "Spark's driver must run on the machine of the process that submits the query"

// checkDeployMode refuses a user's wish for any mode but client.
func (s settings) checkDeployMode() error {
	if mode := strings.TrimSpace(s.given[deployMode]); mode != "" && mode != "client" {
		return diag.New(diag.ErrQuery, "%s cannot be %s: %s", deployMode, diag.Quote(mode), whyClientMode).
			WithHint("leave the setting out, and submit from a machine that the executors can reach")
	}
	return nil
}

// noteDeployMode tells of a default mode that is not followed.
func (s settings) noteDeployMode(notice func(string)) {
	if cmp.Or(s.get(deployMode), os.Getenv("DEPLOY_MODE")) == "cluster" {
		notice(fmt.Sprintf("the deploy mode is client, though the default is cluster: %s. Set %s=client to hide this", whyClientMode, deployMode))
	}
}

// pageBytes leaves room for the block that passes a page's end, and for the copies that Spark makes.
func (s settings) pageBytes() int64 {
	const least, most = mem.KiB, 32 * mem.MiB
	limit := cmp.Or(s.size("spark.driver.maxResultSize", 1, 0), math.MaxInt64)
	return max(least, min(limit/4, most))
}

// roomForTasks returns the settings that make an executor's container hold its tasks. YARN and Kubernetes kill
// one that takes more than the heap and the overhead, which by default has room only for Java's own needs.
func (s settings) roomForTasks(taskMemory int64, notice func(string)) (map[string]string, error) {
	if s.master != "yarn" && !strings.HasPrefix(s.master, "k8s://") {
		return nil, nil
	}
	tasks := max(1, int64(s.number("spark.executor.cores", 1)/s.number("spark.task.cpus", 1)))
	heap := s.size("spark.executor.memory", mem.MiB, mem.GiB)
	forJava := max(int64(float64(heap)*s.number("spark.executor.memoryOverheadFactor", 0.1)), s.size("spark.executor.minMemoryOverhead", mem.MiB, 384*mem.MiB))
	forPython := s.size("spark.python.worker.memory", mem.MiB, 512*mem.MiB)
	wanted := forJava + tasks*(taskMemory+forPython)
	spelt := fmt.Sprintf("%dm", (wanted+mem.MiB-1)/mem.MiB)
	overhead := s.size(memoryOverhead, mem.MiB, 0)
	isGiven := s.given[memoryOverhead] != ""
	switch {
	case isGiven && overhead < tasks*taskMemory:
		return nil, diag.New(diag.ErrBudget, "%s is %s, but the tasks of an executor take %d × %s", memoryOverhead, s.get(memoryOverhead), tasks, mem.FormatSize(taskMemory)).
			WithHint("make it %s, or leave it out, or give tasks a smaller memory budget", spelt)
	case isGiven || overhead >= wanted:
		return nil, nil
	case overhead > 0:
		notice(fmt.Sprintf("%s is raised from %s to %s, to hold tasks of %s", memoryOverhead, s.get(memoryOverhead), spelt, mem.FormatSize(taskMemory)))
	}
	return map[string]string{memoryOverhead: spelt}, nil
}
