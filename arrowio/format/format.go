// Package format is the contract between arrowio and the file formats under it.
package format

import (
	"context"
	"io"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// Env is what reading and writing may use.
type Env struct {
	System  files.System
	Stdin   io.Reader
	Workers int
	// PieceBytes is how much of a file a worker takes at a time.
	PieceBytes int
	MaxRow     int
	// Notice tells the user of something that is no error. It may be called by any goroutine.
	Notice func(text string)
	// InferWhole asks for types to be inferred from whole files, not their first rows.
	InferWhole bool
}

// Inputs is the files of one table.
type Inputs struct {
	*Env
	Label   string
	Entries []files.Entry
	// Declared is the fields that the script gave, or nil.
	Declared tuple.Schema
	// Open opens one file, with any compression undone.
	Open func(ctx context.Context, index int) (*files.Input, error)
}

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
	if !in.Rereadable() {
		return -1
	}
	for _, entry := range in.Entries {
		total += entry.Info.Size()
	}
	return total
}

// Table is a table that may hold files open between its description and its scan.
type Table interface {
	table.Table
	io.Closer
}

// Target takes a query's rows and writes them in order.
type Target interface {
	table.Sink
	// Finish writes what follows the last row.
	Finish(ctx context.Context) error
}
