package pql

import (
	"bytes"
	"context"
	"io"

	"github.com/pql/pql/exec/shuffle"
	"github.com/pql/pql/exec/spark"
)

// Shrink makes pieces and ranges tiny, so that a few rows cross every border. Under the least budget,
// a quota of a few blocks forces spills.
func (e *Engine) Shrink(pieceBytes, rangeBytes, quotaBlocks int) {
	e.pieceBytes, e.tune = pieceBytes, func(config *shuffle.Config) {
		config.Workers, config.RangeBytes, config.MaxRangeBytes, config.QuotaBlocks = e.options.Threads, rangeBytes, 4*rangeBytes, quotaBlocks
	}
}

// Held returns the bytes of the budget that are in use.
func (e *Engine) Held() int64 { return e.budget.Used() }

// StandInForSpark runs an engine's tasks in this process. deliver may change the blocks of each partition.
func (e *Engine) StandInForSpark(deliver func(blocks [][]byte) [][]byte) {
	e.submit = func(context.Context, string, map[string]string) (spark.Scheduler, error) {
		return &standIn{engine: e, deliver: deliver}, nil
	}
}

// standIn does what driver.py has Spark do. It takes tasks last first, and runs every third twice.
type standIn struct {
	engine  *Engine
	deliver func([][]byte) [][]byte
	stages  [][][][]byte // blocks, by stage and partition
}

func (s *standIn) Define(ctx context.Context, stage spark.Stage, spec []byte) error {
	partitions := make([][][]byte, stage.Partitions)
	for _, feed := range stage.Feeds {
		for i := feed.Tasks - 1; i >= 0; i-- {
			var blocks [][]byte
			if feed.From >= 0 {
				blocks = s.deliver(s.stages[feed.From][feed.Skipped+i])
			}
			if i%3 == 2 {
				_ = s.run(ctx, feed.First+i, spec, blocks, make([][][]byte, stage.Partitions))
			}
			if err := s.run(ctx, feed.First+i, spec, blocks, partitions); err != nil {
				return err
			}
		}
	}
	s.stages = append(s.stages, partitions)
	return nil
}

func (s *standIn) run(ctx context.Context, number int, spec []byte, blocks [][]byte, partitions [][][]byte) error {
	var in, out bytes.Buffer
	for _, data := range append([][]byte{spec}, blocks...) {
		_ = spark.WriteFrame(&in, number, data)
	}
	_ = spark.WriteFrame(&in, -1)
	open, closer := io.Pipe()
	failed := s.engine.serveTask(ctx, io.MultiReader(&in, open), &out, false) != nil
	_ = closer.Close()
	for {
		switch tag, data, err := spark.ReadFrame(&out, nil); {
		case err != nil || tag < 0 && !failed:
			return err
		case tag < 0:
			return spark.Failure(data)
		default:
			partitions[tag] = append(partitions[tag], data)
		}
	}
}

func (s *standIn) Fetch(_ context.Context, request spark.Fetch, _ func(int, int), take func([]byte) error) (err error) {
	blocks := s.deliver(s.stages[request.Stage][request.Partition])
	for i := request.Skip; i < min(len(blocks), request.Skip+request.Take) && err == nil; i++ {
		err = take(blocks[i])
	}
	return err
}

func (*standIn) Close() error { return nil }
