package arrowio

import (
	"context"
	"iter"

	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/vector"
)

// What the engine needs of this package's parts.
type (
	// Env is what reading and writing may use.
	Env = format.Env
	// Opener describes the inputs of one table.
	Opener = format.Opener
	// Target takes a query's rows and writes them in order.
	Target = format.Target
	// CustomFormat is a file format that a Go program defines.
	CustomFormat = format.Custom
	// RecordWriter takes the records of a file in a custom format.
	RecordWriter = format.RecordWriter
	// Snapshot holds a statement to one version of each file and folder.
	Snapshot = dataset.Snapshot
	// PartTarget hands a Go program the rows of a result, in parts of type T.
	PartTarget[T any] = records.Target[T]
)

// NewPartTarget returns a target that calls deliver with each converted batch, and then finish.
func NewPartTarget[T any](env *Env, convert func(*vector.Batch) (T, error), deliver func(context.Context, T) error, finish func() error) *PartTarget[T] {
	return records.NewTarget(env, convert, deliver, finish)
}

// RecordRows opens the records that take returns. They are not released.
func RecordRows(take func() (array.RecordReader, error)) Opener {
	return func(ctx context.Context, in *format.Inputs) (format.Table, error) {
		return records.FromReader(ctx, in, take)
	}
}

// SliceRows opens a slice of structs.
func SliceRows[T any](rows []T) Opener {
	return func(_ context.Context, in *format.Inputs) (format.Table, error) {
		return records.FromStructs(in, len(rows), records.ChunksOf(rows))
	}
}

// SequenceRows opens an iterator of structs.
func SequenceRows[T any](rows iter.Seq[T]) Opener {
	sequence := records.NewSequence(rows)
	return func(_ context.Context, in *format.Inputs) (format.Table, error) {
		return records.FromStructs(in, -1, sequence.Chunks)
	}
}
