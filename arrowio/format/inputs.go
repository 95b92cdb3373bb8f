package format

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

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
	noticed sync.Map
}

// NoticeOnce gives a notice, unless this or an earlier scan has given one on the same subject.
func (in *Inputs) NoticeOnce(subject, text string) {
	if _, again := in.noticed.LoadOrStore(subject, true); !again {
		in.Notice(text)
	}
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
	info := table.Info{Label: in.Label, Columns: columns, Bytes: in.Bytes(), CanRepeat: in.Bytes() >= 0}
	for i := 0; i < len(in.Entries) && info.CanRepeat; i++ {
		info.CanRepeat = in.CompressionOf(i) == "" || in.CompressionOf(i) == files.Uncompressed
	}
	return info
}
