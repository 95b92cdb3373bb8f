// Package format is the contract between arrowio and the file formats under it.
package format

import (
	"cmp"
	"context"
	"io"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// Env is what reading and writing may use.
type Env struct {
	System  files.System
	Stdin   io.Reader
	Scratch func() (files.Scratch, error)
	Memory  int64 // the budget
	Workers int
	// PieceBytes is how much of a file a worker takes at a time.
	PieceBytes int
	MaxRow     int
	// Notice tells the user of something that is no error. It may be called by any goroutine.
	Notice func(text string)
	// BytesRead counts what is read from regular files.
	BytesRead *atomic.Int64
	// Custom holds the formats that a Go program registered, by name in lower case.
	Custom map[string]Custom
	// InferWhole asks for types to be inferred from whole files, not their first rows.
	InferWhole bool
	// Shared is set if several machines read the files.
	Shared bool
	// Started is when the statement began.
	Started time.Time
	// GroupColumns are the result's keys, if it is the stream of a co-group.
	GroupColumns []int
}

// WaitingBytes returns how much output may wait its turn. A worker that is ahead stops unless all of its
// piece fits, and a row group or a range of a huge sort is many times PieceBytes.
func (e *Env) WaitingBytes() int {
	const budgetPerPiece, least, most = 12 << 20, 2, 64
	return e.Workers * e.PieceBytes * int(min(max(e.Memory/int64(e.Workers)/budgetPerPiece, least), most))
}

// Inputs is the files of one table.
type Inputs struct {
	*Env
	Label   string
	Entries []files.Entry
	// Declared is the fields that the script gave, or nil.
	Declared tuple.Schema
	// Rejects, if it is not nil, takes the bad rows of a scan, which then goes on without them.
	Rejects func(ctx context.Context, rows []Reject) error
	// Compression is that of all the files, or "" for the one in each file's name.
	Compression files.Compression
	// FrozenTypes, if it is not nil, is from [TextTable.FreezeTypes], and takes the place of inference.
	FrozenTypes []byte

	streams sync.Map // those that have been opened
}

// CompressionOf returns the compression of one file.
func (in *Inputs) CompressionOf(index int) files.Compression {
	_, named := files.SplitName(in.Entries[index].Name)
	return cmp.Or(in.Compression, named)
}

// Open opens one file, with any compression undone.
func (in *Inputs) Open(ctx context.Context, index int) (*files.Input, error) {
	entry := in.Entries[index]
	if !entry.IsRegular() {
		if _, again := in.streams.LoadOrStore(index, true); again {
			return nil, ReadOnce(entry.Label())
		}
	}
	file, err := files.Open(ctx, in.System, entry, in.Stdin)
	if err != nil {
		return nil, err
	}
	file.Counter = in.BytesRead
	file.Decompress(in.CompressionOf(index))
	return file, nil
}

// Parts returns those that a request asks for, or else every file, whole.
func (in *Inputs) Parts(request table.Request) []table.Part {
	parts := request.Parts
	for i := 0; request.Parts == nil && i < len(in.Entries); i++ {
		parts = append(parts, table.Part{File: i, To: math.MaxInt64})
	}
	return parts
}

// Reject is a bad row.
type Reject struct {
	Cause *diag.Error
	Text  string
}

// A format makes these from its options, so that all are checked before any file is touched.
type (
	// Opener describes the inputs of one table.
	Opener = func(context.Context, *Inputs) (Table, error)
	// Creator starts one file.
	Creator = func(context.Context, *Env, *files.Output, tuple.Schema) (Target, error)
)

// Rereadable reports whether all the files can be read more than once.
func (in *Inputs) Rereadable() bool {
	for _, entry := range in.Entries {
		if !entry.IsRegular() {
			return false
		}
	}
	return true
}

// Bytes returns the size of the files, or -1 if one has none.
func (in *Inputs) Bytes() (total int64) {
	if !in.Rereadable() || len(in.Entries) == 0 {
		return -1
	}
	for _, entry := range in.Entries {
		total += entry.Info.Size()
	}
	return total
}

// ReadOnce returns the error for a second use of a stream.
func ReadOnce(label string) error {
	return diag.New(diag.ErrQuery, "%s can be read only once", label).WithHint("write its rows to a file first")
}

// Describe returns what all tables of files know of themselves.
func (in *Inputs) Describe(columns []table.Column) table.Info {
	return table.Info{Label: in.Label, Columns: columns, Bytes: in.Bytes()}
}

// Table is a table that may hold files open between its description and its scan.
type Table interface {
	table.Table
	io.Closer
}

// TextTable is a table whose types come from inference.
type TextTable interface {
	Table
	table.Surveyor
	FreezeTypes() ([]byte, error)
}

// Target takes a query's rows and writes them in order.
type Target interface {
	table.Sink
	// Finish writes what follows the last row.
	Finish(ctx context.Context) error
	// Close follows Finish or a failure, and waits until the target does nothing more.
	Close() error
}

// Custom is a file format that a Go program defines. Either function may be nil.
type Custom struct {
	// Extensions are those of its files, such as ".log", in lower case.
	Extensions []string
	// Read returns the records of one file. Declared fields are matched to them by name.
	Read func(file io.Reader) (array.RecordReader, error)
	// Write starts a file.
	Write func(file io.Writer, schema *arrow.Schema) (RecordWriter, error)
}

// RecordWriter takes the records of a file, in order and one at a time. It may keep them.
type RecordWriter interface {
	Write(record arrow.Record) error
	// Close follows the last record, unless the query fails.
	Close() error
}
