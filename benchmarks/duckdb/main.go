//go:build duckdb_arrow

// Duckdb times PQL beside duckdb-go, in one process, with the same memory limit and threads. It fails if an answer differs.
//
//	go run -tags duckdb_arrow ./duckdb
//
// Where DuckDB has several ways to do a thing, each is timed, and the ratio is against the fastest.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"strings"
	"time"
)

var (
	only       = flag.String("only", "", "run only the benchmarks whose names have this text")
	eachTime   = flag.Duration("time", 500*time.Millisecond, "how long each way is repeated")
	loadTime   = flag.Duration("load", 5*time.Second, "how long each engine is under load")
	cpuProfile = flag.String("cpuprofile", "", "write a CPU profile to this file")
)

// benchmarks each return how many times as fast PQL is.
var benchmarks = []struct {
	name string
	run  func(context.Context, *engines) (float64, error)
}{
	{"structs in", structsIn},
	{"structs out", structsOut},
	{"small prepared query", smallQueries},
	{"queries a second under load", underLoad},
}

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	folder, err := os.MkdirTemp("", "pql-benchmark")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	e, err := openEngines(ctx, folder)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.close()) }()
	if *cpuProfile != "" {
		file, err := os.Create(*cpuProfile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	var summary strings.Builder
	for _, benchmark := range benchmarks {
		if !strings.Contains(benchmark.name, *only) {
			continue
		}
		fmt.Println(benchmark.name)
		ratio, err := benchmark.run(ctx, e)
		if err != nil {
			return fmt.Errorf("%s: %w", benchmark.name, err)
		}
		fmt.Fprintf(&summary, "%-30s %5.2fx\n", benchmark.name, ratio)
	}
	fmt.Print("\n", summary.String())
	return nil
}
