package spark

import (
	"cmp"
	"context"
	"errors"

	"github.com/pql/pql/internal/wire"
)

// Spark's driver holds all of a fetch at once, and refuses one above spark.driver.maxResultSize. Spark
// also reads a partition only from its start. So a large one is dealt to pages, which are fetched whole.

// source is where the blocks are that some tasks sent to one partition.
type source struct {
	stage   int
	pages   Pages
	senders int
	most    int64 // as in Fetch
}

// fetchReports returns the reports of a stage's tasks.
func (r *run) fetchReports(ctx context.Context, stage, tasks int, progress func(done, tasks int)) ([]report, error) {
	encoded := make([][]byte, tasks)
	restart := func() { clear(encoded) }
	take := func(task int, data []byte) error {
		encoded[task] = append(encoded[task], data...)
		return nil
	}
	_, err := r.fetch(ctx, source{stage, Pages{reportPartition, 1}, tasks, r.pageBytes}, progress, restart, take)
	if size, ok := errors.AsType[TooLarge](err); ok {
		var sources []source
		if sources, err = r.paginate(ctx, stage, reportPartition, tasks, []int64{int64(size)}); err == nil {
			_, err = r.fetch(ctx, sources[0], progress, restart, take)
		}
	}
	reports := make([]report, tasks)
	for task := 0; task < tasks && err == nil; task++ {
		reports[task], err = wire.Decode[report](encoded[task])
	}
	return reports, err
}

// collect takes in the rows that a stage's tasks have for this process.
func (r *run) collect(ctx context.Context, phase string, stage shuffled, reports []report) error {
	var sizes []int64
	for _, each := range reports {
		sizes = append(sizes, each.RowBytes)
	}
	sources, err := r.paginate(ctx, stage.id, firstRange+stage.ranges, 1, sizes)
	for task := 0; task < len(reports) && err == nil; task++ {
		r.Progress(phase, float64(task)/float64(len(reports)))
		if sizes[task] > 0 {
			err = r.collectTask(ctx, sources[task], reports[task].Digest)
		}
	}
	return err
}

func (r *run) collectTask(ctx context.Context, from source, reported uint32) error {
	spool := &r.inbox.spool
	start := spool.size
	restart := func() { spool.size = start }
	sealed, err := r.fetch(ctx, from, func(int, int) {}, restart, func(_ int, data []byte) error { return spool.add(data) })
	if err := cmp.Or(err, checkDigest(sealed, reported)); err != nil {
		return err
	}
	if err := r.inbox.takeValue(ctx, start); err != nil || r.mayStartOver() {
		return err
	}
	return r.inbox.flush(ctx)
}

// paginate returns the sources of a run of partitions, given their sizes. One stage deals all the large ones.
func (r *run) paginate(ctx context.Context, stage, first, senders int, sizes []int64) (sources []source, err error) {
	deal := Deal{From: stage, Senders: senders, PageBytes: r.pageBytes, Pages: map[int]Pages{}}
	for i, size := range sizes {
		from := source{stage: stage, pages: Pages{first + i, 1}, senders: senders}
		if size > r.pageBytes {
			from.stage = r.defined
			from.pages = Pages{deal.Partitions, int((size + r.pageBytes - 1) / r.pageBytes)}
			deal.Pages[first+i] = from.pages
			deal.Partitions += from.pages.Count
		}
		sources = append(sources, from)
	}
	if deal.Partitions == 0 {
		return sources, nil
	}
	r.defined++
	return sources, r.Scheduler.Deal(ctx, deal)
}

// fetch gives take the data of a source's blocks, and returns the digest in their seals. If an executor is
// lost on the way, the rest are missing or from another attempt. It then calls restart, and begins again.
func (r *run) fetch(ctx context.Context, from source, progress func(int, int), restart func(), take func(task int, data []byte) error) (digest uint32, err error) {
	const mostTries = 4
	for range mostTries {
		restart()
		if digest, err = r.fetchOnce(ctx, from, progress, take); !errors.Is(err, errIncomplete) {
			break
		}
	}
	return digest, err
}

func (r *run) fetchOnce(ctx context.Context, from source, progress func(int, int), take func(task int, data []byte) error) (digest uint32, err error) {
	ledger := newLedger(from.senders)
	open := func(block []byte) error {
		task, data, err := ledger.open(block)
		if len(data) == 0 {
			return err
		}
		return take(task, data)
	}
	for page := 0; page < from.pages.Count && err == nil; page++ {
		err = r.Scheduler.Fetch(ctx, Fetch{from.stage, from.pages.First + page, from.most}, progress, open)
	}
	return ledger.digest, cmp.Or(err, ledger.close())
}
