package format

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/pql/pql/internal/table"
)

// Unsplittable is the files of a table that no two machines can share. Each is opened as a T. It is a [table.Surveyor].
type Unsplittable[T io.Closer] struct {
	*Inputs
	OpenOne func(ctx context.Context, in *Inputs, index int) (T, error)

	mu sync.Mutex
	// kept stay open until Close: pipes, which cannot be opened again, and a table's only file.
	kept map[int]*Lease[T]
}

// Lease is an open file, which is closed when its last user releases it.
type Lease[T io.Closer] struct {
	File  T
	users atomic.Int64
}

// Retain adds a user.
func (l *Lease[T]) Retain() { l.users.Add(1) }

// Release ends one user's use.
func (l *Lease[T]) Release() error {
	if l.users.Add(-1) > 0 {
		return nil
	}
	return l.File.Close()
}

// Take opens a file, which the caller releases.
func (u *Unsplittable[T]) Take(ctx context.Context, index int) (*Lease[T], error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if lease := u.kept[index]; lease != nil {
		lease.Retain()
		return lease, nil
	}
	file, err := u.OpenOne(ctx, u.Inputs, index)
	if err != nil {
		return nil, err
	}
	lease := &Lease[T]{File: file}
	lease.Retain()
	if len(u.Entries) == 1 || !u.Entries[index].IsRegular() {
		if u.kept == nil {
			u.kept = map[int]*Lease[T]{}
		}
		lease.Retain()
		u.kept[index] = lease
	}
	return lease, nil
}

// Close releases the files that were kept.
func (u *Unsplittable[T]) Close() (err error) {
	for _, lease := range u.kept {
		err = errors.Join(err, lease.Release())
	}
	clear(u.kept)
	return err
}

// SurveyPart gives all of a file to its first part.
func (u *Unsplittable[T]) SurveyPart(_ context.Context, part table.Part, _ bool) (_ table.Part, lines int64, _ error) {
	part.To = u.Entries[part.File].Info.Size()
	if part.From > 0 {
		part.From = part.To
	}
	return part, 0, nil
}

// Files returns the indexes of those that a request asks for.
func (u *Unsplittable[T]) Files(request table.Request) (indexes []int) {
	for _, part := range u.Parts(request) {
		if part.From == 0 {
			indexes = append(indexes, part.File)
		}
	}
	return indexes
}
