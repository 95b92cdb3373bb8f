package enginetest

import (
	"bytes"
	"context"
	"io"

	"github.com/pql/pql"
	"github.com/pql/pql/exec/spark"
	"github.com/pql/pql/internal/testhook"
)

// standIn does what driver.py has Spark do. It takes tasks last first, and runs every third twice.
type standIn struct {
	// Loses, if it is not nil, is asked before a partition is read whether all stages so far must run again.
	Loses     func() bool
	PageBytes int64

	// Fetched has the size of each fetch, Read is that of all partitions read, and Started has the budget of each start.
	Fetched, Started []int64
	Read             int64

	engine     *pql.Engine
	deliver    func([][]byte) [][]byte
	stages     []*standInStage
	recovering bool
}

type standInStage struct {
	partitions [][][]byte
	run        func(partitions [][][]byte) error
}

// standInForSpark runs an engine's tasks in this process. deliver may change the blocks of each partition.
func standInForSpark(e *pql.Engine, deliver func(blocks [][]byte) [][]byte) *standIn {
	s := &standIn{PageBytes: 2048, engine: e, deliver: deliver}
	testhook.Of(e).Submit = func(context.Context, string, map[string]string) (spark.Scheduler, error) { return s, nil }
	return s
}

// Held returns how many stages have not been released.
func (s *standIn) Held() int { return len(s.stages) }

func (s *standIn) Start(_ context.Context, taskMemory int64, _ func(string)) (int64, error) {
	s.Started = append(s.Started, taskMemory)
	return s.PageBytes, nil
}

func (s *standIn) add(partitions int, run func([][][]byte) error) error {
	stage := &standInStage{make([][][]byte, partitions), run}
	err := run(stage.partitions)
	s.stages = append(s.stages, stage)
	return err
}

func (s *standIn) read(stage, partition int) ([][]byte, error) {
	if s.Loses != nil && !s.recovering && s.Loses() {
		s.recovering = true
		defer func() { s.recovering = false }()
		for _, lost := range s.stages {
			clear(lost.partitions)
			if err := lost.run(lost.partitions); err != nil {
				return nil, err
			}
		}
	}
	blocks := s.deliver(s.stages[stage].partitions[partition])
	s.Read += sizeOf(blocks)
	return blocks, nil
}

func sizeOf(blocks [][]byte) (size int64) {
	for _, block := range blocks {
		size += int64(len(block))
	}
	return size
}

func (s *standIn) Define(ctx context.Context, stage spark.Stage, spec []byte) error {
	return s.add(stage.Partitions, func(partitions [][][]byte) (err error) {
		for _, feed := range stage.Feeds {
			for i := feed.Tasks - 1; i >= 0 && err == nil; i-- {
				var blocks [][]byte
				if feed.From >= 0 {
					blocks, err = s.read(feed.From, feed.Skipped+i)
				}
				if err != nil {
					return err
				}
				if i%3 == 2 {
					_ = s.run(ctx, feed.First+i, spec, blocks, make([][][]byte, stage.Partitions))
				}
				err = s.run(ctx, feed.First+i, spec, blocks, partitions)
			}
		}
		return err
	})
}

func (s *standIn) run(ctx context.Context, number int, spec []byte, blocks [][]byte, partitions [][][]byte) error {
	var in, out bytes.Buffer
	for _, data := range append([][]byte{spec}, blocks...) {
		_ = spark.WriteFrame(&in, number, data)
	}
	_ = spark.WriteFrame(&in, -1)
	open, closer := io.Pipe()
	failed := testhook.Of(s.engine).ServeTask(ctx, io.MultiReader(&in, open), &out) != nil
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

func (s *standIn) Deal(_ context.Context, deal spark.Deal) error {
	return s.add(deal.Partitions, func(partitions [][][]byte) error {
		for partition, pages := range deal.Pages {
			blocks := s.stages[deal.From].partitions[partition]
			s.Read += sizeOf(blocks)
			var offset int64
			for _, block := range blocks {
				page := pages.First + min(int(offset/deal.PageBytes), pages.Count-1)
				partitions[page] = append(partitions[page], block)
				offset += int64(len(block))
			}
		}
		return nil
	})
}

func (s *standIn) Fetch(_ context.Context, request spark.Fetch, _ func(int, int), take func([]byte) error) error {
	blocks, err := s.read(request.Stage, request.Partition)
	size := sizeOf(blocks)
	if request.Most > 0 && size > request.Most {
		return spark.TooLarge(size)
	}
	s.Fetched = append(s.Fetched, size)
	for i := 0; i < len(blocks) && err == nil; i++ {
		err = take(blocks[i])
	}
	return err
}

func (s *standIn) Release(context.Context) error {
	s.stages = nil
	return nil
}

func (*standIn) Close() error { return nil }
