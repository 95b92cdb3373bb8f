package format

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// Inputs is the files of one table.
type Inputs struct {
	*Env
	Label   string
	Entries []files.Entry
	// Declared is the fields that the script gave, or nil.
	Declared types.Schema
	// Overrides is those that it gave beside a *, which leaves the others to be inferred. Declared is then nil.
	Overrides types.Schema
	// Rejects, if it is not nil, takes the bad rows of a scan, which then goes on without them.
	Rejects func(ctx context.Context, rows []Reject) error
	// Compression is that of all the files, or "" for the one in each file's name.
	Compression files.Compression
	// SniffsCompression is set if the names say nothing, so that the first bytes of each file tell.
	SniffsCompression bool
	// FrozenTypes, if it is not nil, is from [TextTable.FreezeTypes], and takes the place of inference.
	FrozenTypes []byte

	noticed sync.Map
	pipes   sync.Map     // those that were opened, as keys
	read    atomic.Int64 // from regular files
}

// BytesRead returns the bytes that have come from regular files, as often as they were read, and those from streams.
func (in *Inputs) BytesRead() (fromFiles, fromStreams int64) {
	for pipe := range in.pipes.Range {
		fromStreams += pipe.(*files.Pipe).Taken()
	}
	return in.read.Load(), fromStreams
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

// Open opens one file at its start, with any compression undone.
func (in *Inputs) Open(ctx context.Context, index int) (*files.Input, error) {
	file, err := in.openRaw(ctx, index)
	if err != nil {
		return nil, err
	}
	compression := in.CompressionOf(index)
	if in.SniffsCompression && compression == files.Uncompressed {
		const magicBytes = 4
		if err := file.Peek(ctx, magicBytes); err != nil {
			return nil, errors.Join(err, file.Close())
		}
		compression = files.CompressionOf(file.Head)
	}
	file.Decompress(compression)
	return file, nil
}

func (in *Inputs) openRaw(ctx context.Context, index int) (*files.Input, error) {
	entry := in.Entries[index]
	if !entry.IsRegular() {
		pipe, err := in.Pipes.Take(ctx, in.System, entry, in.Stdin, in.Scratch)
		if err != nil {
			return nil, err
		}
		in.pipes.Store(pipe, true)
		return pipe.Open(), nil
	}
	file, err := files.Open(in.System, entry)
	if err == nil {
		file.Counter = &in.read
	}
	return file, err
}

// Parts returns those that a request asks for, or else every file, whole.
func (in *Inputs) Parts(request table.Request) []table.Part {
	if request.Parts != nil {
		return request.Parts
	}
	var parts []table.Part
	for i := range in.Entries {
		parts = append(parts, table.Part{File: i, To: math.MaxInt64})
	}
	return parts
}

// AllRegular reports whether no file is a pipe or device.
func (in *Inputs) AllRegular() bool {
	return !slices.ContainsFunc(in.Entries, func(entry files.Entry) bool { return !entry.IsRegular() })
}

// Bytes returns the size of the files, or -1 if one has none.
func (in *Inputs) Bytes() (total int64) {
	if !in.AllRegular() || len(in.Entries) == 0 {
		return -1
	}
	for _, entry := range in.Entries {
		total += entry.Info.Size()
	}
	return total
}

// Describe returns what all tables of files know of themselves.
func (in *Inputs) Describe(columns []table.Column) table.Info {
	info := table.Info{Label: in.Label, Columns: columns, Bytes: in.Bytes()}
	info.CanRepeat = info.Bytes >= 0
	for i := 0; i < len(in.Entries) && info.CanRepeat; i++ {
		info.CanRepeat = in.CompressionOf(i) == files.Uncompressed
	}
	return info
}

// Surveyed returns the files whose fields are looked at before a scan: all if inference is whole or they are few, and else
// some that are spread over them. The first is always among them, and no other pipe is.
func (in *Inputs) Surveyed() (indexes []int) {
	const most = 32
	count := len(in.Entries)
	if !in.InferWhole {
		count = min(count, most)
	}
	for i := range count {
		if index := i * (len(in.Entries) - 1) / max(count-1, 1); index == 0 || in.Entries[index].IsRegular() {
			indexes = append(indexes, index)
		}
	}
	return indexes
}
