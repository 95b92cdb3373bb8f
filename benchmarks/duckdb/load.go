//go:build duckdb_arrow

package main

import (
	"context"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	callers = 200
	// One call in cancelEvery is cancelled, at a random time up to cancelWithin.
	cancelEvery  = 10
	cancelWithin = 20 * time.Millisecond
	// variants is how many values each query's parameter takes.
	variants = 8
)

// request is a kind of query, and its share of all calls.
type request struct {
	query    string
	percent  int
	argument func(variant int) int64
	answers  [variants][]total
}

func requestsOf(e *engines) []*request {
	small := func(variant int) int64 { return int64(variant * 100) }
	spread := func(variant int) int64 { return int64(variant * manyRows / variants) }
	return []*request{
		{percent: 40, argument: small, query: fmt.Sprintf(smallShapes[0].query, e.fewFile)},
		{percent: 30, argument: small, query: fmt.Sprintf(smallShapes[1].query, e.fewFile)},
		{percent: 20, argument: spread, query: fmt.Sprintf(smallShapes[0].query, e.manyFile)},
		{percent: 9, argument: small, query: fmt.Sprintf(smallShapes[1].query, e.manyFile)},
		{percent: 1, argument: small, query: "SELECT customer::varchar AS name, count(*) AS sales, sum(cents)::bigint AS cents FROM " +
			e.manyFile + " WHERE cents > ? GROUP BY customer ORDER BY 3 DESC, 1 LIMIT 5"},
	}
}

// underLoad counts the right answers that each engine gives many callers. DuckDB's answers, when it is alone, are the right ones.
func underLoad(ctx context.Context, e *engines) (float64, error) {
	requests := requestsOf(e)
	for _, r := range requests {
		if err := r.learnAnswers(ctx, e.duckDB); err != nil {
			return 0, err
		}
	}
	ours, err := serve(ctx, "PQL", e.pqlDB, requests)
	if err != nil {
		return 0, err
	}
	theirs, err := serve(ctx, "DuckDB", e.duckDB, requests)
	return ours / theirs, err
}

func (r *request) learnAnswers(ctx context.Context, db *sql.DB) error {
	statement, err := db.PrepareContext(ctx, r.query)
	if err != nil {
		return err
	}
	defer statement.Close()
	for variant := range variants {
		if r.answers[variant], err = queryTotals(ctx, statement, r.argument(variant)); err != nil {
			return err
		}
	}
	return nil
}

// load is one engine's run.
type load struct {
	mix        []*request // each as often as its percent
	statements map[*request]*sql.Stmt

	mu        sync.Mutex
	latencies []time.Duration // of right answers
	cancelled int
	failures  []error
}

// serve returns the right answers a second.
func serve(ctx context.Context, name string, db *sql.DB, requests []*request) (float64, error) {
	db.SetMaxIdleConns(callers)
	l := &load{statements: map[*request]*sql.Stmt{}}
	for _, r := range requests {
		statement, err := db.PrepareContext(ctx, r.query)
		if err != nil {
			return 0, err
		}
		defer statement.Close()
		l.statements[r] = statement
		l.mix = append(l.mix, slices.Repeat([]*request{r}, r.percent)...)
	}
	runtime.GC()
	start := time.Now()
	var group errgroup.Group
	for caller := range callers {
		group.Go(func() (err error) {
			random := rand.New(rand.NewPCG(uint64(caller), 0))
			for err == nil && time.Since(start) < *loadTime {
				err = l.call(ctx, random)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	if len(l.latencies) == 0 {
		return 0, fmt.Errorf("%s answered nothing", name)
	}
	// The time includes that of the last calls, so that an engine gains nothing by putting heavy ones off.
	rate := float64(len(l.latencies)) / time.Since(start).Seconds()
	slices.Sort(l.latencies)
	percentile := func(p int) time.Duration { return l.latencies[len(l.latencies)*p/100].Round(100 * time.Microsecond) }
	fmt.Printf("  %-8s %6.0f a second, median %v, 99th percentile %v, %d cancelled, %d failed\n", name, rate, percentile(50), percentile(99), l.cancelled, len(l.failures))
	if len(l.failures) > 0 {
		fmt.Printf("           the first: %.100v\n", l.failures[0])
	}
	return rate, nil
}

// call makes one, and fails only if its answer is wrong.
func (l *load) call(ctx context.Context, random *rand.Rand) error {
	r := l.mix[random.IntN(len(l.mix))]
	variant := random.IntN(variants)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if random.IntN(cancelEvery) == 0 {
		defer time.AfterFunc(time.Duration(random.Int64N(int64(cancelWithin))), cancel).Stop()
	}
	start := time.Now()
	totals, err := queryTotals(ctx, l.statements[r], r.argument(variant))
	latency := time.Since(start)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case err != nil && ctx.Err() != nil:
		l.cancelled++
	case err != nil:
		l.failures = append(l.failures, err)
	case !slices.Equal(totals, r.answers[variant]):
		return fmt.Errorf("%s gave %v, not %v", r.query, totals, r.answers[variant])
	default:
		l.latencies = append(l.latencies, latency)
	}
	return nil
}
