// Package format is the contract between arrowio and the file formats under it.
package format

import (
	"context"
	"io"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/zone"
)

// Env is what reading and writing may use.
type Env struct {
	System  files.System
	Stdin   *files.Once
	Pipes   *files.Pipes
	Scratch func() (files.Scratch, error)
	Memory  int64 // the budget
	Workers int
	// MorselBytes is how much of a file a worker takes at a time.
	MorselBytes int
	MaxRow      int
	// Notice tells the user of something that is no error. It may be called by any goroutine.
	Notice func(text string)
	// Custom holds the formats that a Go program registered, by name in lower case.
	Custom map[string]Custom
	// InferWhole asks for types to be inferred from whole files, not their first rows.
	InferWhole bool
	// Shared is set if several machines read the files.
	Shared bool
	// Started is when the statement began.
	Started time.Time
	// Zone is the session's.
	Zone *zone.Zone
	// Metadata goes into the footer of a file, if its format has one.
	Metadata map[string]string
	// Describes is set if the result is that of DESCRIBE, which no table cuts short.
	Describes bool
	// GroupColumns are the result's keys, if it is the stream of a co-group.
	GroupColumns []int
}

// WaitingBytes returns how much output may wait its turn. A worker that is ahead stops unless all of its
// morsel fits, and a row group or a range of a huge sort is many times MorselBytes.
func (e *Env) WaitingBytes() int {
	const budgetPerMorsel, least, most = 12 << 20, 2, 64
	return e.Workers * e.MorselBytes * int(min(max(e.Memory/int64(e.Workers)/budgetPerMorsel, least), most))
}

// Reject is a bad row.
type Reject struct {
	Cause *diag.Error
	Text  string
	// Ordinal counts the bad rows before it on its line.
	Ordinal int64
}

// A format makes these from its options, so that all are checked before any file is touched.
type (
	// Opener describes the inputs of one table.
	Opener = func(context.Context, *Inputs) (Table, error)
	// Creator starts one file.
	Creator = func(context.Context, *Env, *files.Output, types.Schema) (Target, error)
)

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
