//go:build unix

// Bench times the pql command on seeded data, beside DuckDB and Polars if they are installed, and
// checks that all give the same rows. It prints a Markdown table.
package main

import (
	"bufio"
	"flag"
	"fmt"
	"hash/fnv"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"
)

var (
	binary = flag.String("pql", "bin/pql", "the command to time")
	peers  = flag.String("peers", "", "a folder with duckdb, and a python that has Polars; else the PATH is searched")
	data   = flag.String("data", filepath.Join(os.TempDir(), "pql-bench"), "where inputs are kept")
	sizes  = flag.String("rows", "1000,1000000,10000000", "the sizes to run")
	only   = flag.String("only", "", "a regular expression for the jobs to run")
	runs   = flag.Int("runs", 3, "how many runs to take the fastest of")
)

func main() {
	flag.Parse()
	*binary = must(filepath.Abs(*binary))
	os.Setenv("PATH", *peers+string(os.PathListSeparator)+os.Getenv("PATH")) //nolint:errcheck // the name is valid
	hasDuckDB := exec.Command("duckdb", "-version").Run() == nil
	hasPolars := exec.Command("python", "-c", "import polars").Run() == nil
	wanted := must(regexp.Compile(*only))
	differed := false
	fmt.Println("| Job | Rows | PQL | One thread | DuckDB | Polars | Ratio |\n|---|--:|--:|--:|--:|--:|--:|")
	for size := range strings.SplitSeq(*sizes, ",") {
		folder := filepath.Join(*data, size)
		generate(folder, must(strconv.Atoi(size)))
		for _, j := range jobs {
			if !wanted.MatchString(j.name) {
				continue
			}
			own := measure(folder, j, *binary, "-c", j.script())
			others := []result{measure(folder, j, *binary, "--threads", "1", "-c", j.script()), {}, {}}
			if hasDuckDB && j.sql != "" {
				others[1] = measure(folder, j, "duckdb", "-c", fmt.Sprintf("COPY (%s) TO '%s'", j.duckDB(), j.output()))
			}
			if hasPolars && j.polars != "" {
				others[2] = measure(folder, j, "python", "-c", j.python())
			}
			ratio := 0.0
			for i, other := range others {
				if other.took > 0 && other.checksum != own.checksum {
					log.Printf("%s: the result of %s differs", j.name, []string{"one thread", "DuckDB", "Polars"}[i])
					differed = true
				}
				if next := other.took.Seconds() / own.took.Seconds(); i > 0 && next > 0 && (ratio == 0 || next < ratio) {
					ratio = next
				}
			}
			fmt.Printf("| %s | %s | %v | %v | %v | %v | %.1f |\n", j.name, size, own, others[0], others[1], others[2], ratio)
		}
	}
	if differed {
		os.Exit(1)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type result struct {
	took      time.Duration
	peakBytes int64
	checksum  uint64
}

func (r result) String() string {
	if r.took == 0 {
		return ""
	}
	return fmt.Sprintf("%.3f s, %d MiB", r.took.Seconds(), r.peakBytes>>20)
}

func measure(folder string, j job, command ...string) (best result) {
	if j.piped != "" {
		command = append([]string{"sh", "-c", `cat "$0" | "$@"`, j.piped}, command...)
	}
	output := filepath.Join(folder, j.output())
	for range *runs {
		check(os.RemoveAll(output))
		start := time.Now()
		state, printed := execute(folder, command...)
		took := time.Since(start)
		if command[0] == "python" {
			took = time.Duration(must(strconv.ParseFloat(strings.TrimSpace(printed), 64)) * float64(time.Second))
		}
		if best.took == 0 || took < best.took {
			best = result{took: took, peakBytes: state.SysUsage().(*syscall.Rusage).Maxrss}
			if runtime.GOOS != "darwin" {
				best.peakBytes *= 1024
			}
		}
	}
	if j.into != "" {
		execute(folder, *binary, "-c", fmt.Sprintf("SELECT * FROM '%s' INTO 'out.csv'", j.into))
	}
	best.checksum = checksum(filepath.Join(folder, "out.csv"), j.ordered)
	return best
}

func execute(folder string, command ...string) (_ *os.ProcessState, printed string) {
	process := exec.Command(command[0], command[1:]...)
	process.Dir = folder
	process.Stderr = os.Stderr
	output, err := process.Output()
	if err != nil {
		log.Fatalf("%q: %v", command, err)
	}
	return process.ProcessState, string(output)
}

// checksum sums the lines after the header.
func checksum(path string, ordered bool) (sum uint64) {
	file := must(os.Open(path))
	lines := bufio.NewScanner(file)
	hash := fnv.New64a()
	for lines.Scan(); lines.Scan(); hash.Reset() {
		must(hash.Write(lines.Bytes()))
		if ordered {
			sum *= 31
		}
		sum += hash.Sum64()
	}
	check(lines.Err())
	check(file.Close())
	return sum
}
