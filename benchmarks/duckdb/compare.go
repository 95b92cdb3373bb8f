//go:build duckdb_arrow

package main

import (
	"fmt"
	"runtime"
	"slices"
	"time"
)

// way is how one engine gets an answer. Its argument counts the calls, for a query's parameters to vary by.
type way[Row comparable] struct {
	name string
	run  func(call int) ([]Row, error)
}

// compare checks that all ways give the same rows, and returns how many times as fast PQL's is as the fastest of DuckDB's.
func compare[Row comparable](ours way[Row], theirs ...way[Row]) (float64, error) {
	ways := append([]way[Row]{ours}, theirs...)
	if err := checkEqual(ways); err != nil {
		return 0, err
	}
	// The ways take turns, so that a slow spell of the machine falls on all. A round's mean has its garbage collections in it.
	const rounds = 5
	means := make([][]time.Duration, len(ways))
	for round := range rounds {
		for i, w := range ways {
			if round > 0 && i > 0 && isOutrun(means[i][0], means[1:]) {
				continue
			}
			mean, err := w.repeat(*eachTime / rounds)
			if err != nil {
				return 0, err
			}
			means[i] = append(means[i], mean)
		}
	}
	medians := make([]time.Duration, len(ways))
	for i, w := range ways {
		slices.Sort(means[i])
		medians[i] = means[i][len(means[i])/2]
		fmt.Printf("  %-44s %12v\n", w.name, medians[i].Round(time.Microsecond))
	}
	return float64(slices.Min(medians[1:])) / float64(medians[0]), nil
}

// isOutrun reports whether another way's first round took under half as long, so that more rounds would not change the ratio.
func isOutrun(first time.Duration, others [][]time.Duration) bool {
	return slices.ContainsFunc(others, func(means []time.Duration) bool { return 2*means[0] < first })
}

func checkEqual[Row comparable](ways []way[Row]) error {
	const anyCall = 777
	var first []Row
	for i, w := range ways {
		rows, err := w.run(anyCall)
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", w.name, err)
		case len(rows) == 0:
			return fmt.Errorf("%s gives no rows", w.name)
		case i == 0:
			first = rows
		case !slices.Equal(first, rows):
			return fmt.Errorf("%s and %s give different rows", ways[0].name, w.name)
		}
	}
	return nil
}

// repeat returns the mean time of a call.
func (w way[Row]) repeat(least time.Duration) (time.Duration, error) {
	runtime.GC()
	start := time.Now()
	calls := 0
	for ; calls == 0 || time.Since(start) < least; calls++ {
		if _, err := w.run(calls); err != nil {
			return 0, fmt.Errorf("%s: %w", w.name, err)
		}
	}
	return time.Since(start) / time.Duration(calls), nil
}
