// Package files finds, opens and replaces files. It knows nothing of what is in them.
// Package arrowio/files gives users the few names that a file system of their own needs.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"syscall"

	"github.com/pql/pql/internal/diag"
)

// System is where files are. Names are paths as the user wrote them.
//
// A regular file that implements io.ReaderAt is read on many threads.
type System interface {
	fs.StatFS
	fs.ReadDirFS
	// Draft starts a file that is to replace the named one.
	Draft(name string) (Draft, error)
	// Scratch makes a private file in a folder, or in the usual place for "". It is gone once it is closed.
	Scratch(folder string) (Scratch, error)
}

// Draft is a file that nobody sees until it is published. Its methods are called in the order
// written here, as far as all goes well, and Release always.
type Draft interface {
	io.Writer
	// Seal makes what was written durable.
	Seal() error
	// Publish puts the file in its place in one step. If undoable is set, it keeps what Undo needs.
	Publish(undoable bool) error
	// Undo puts back what Publish replaced.
	Undo() error
	// Release removes whatever is left over: the draft if it was not published, and else the old file.
	Release() error
}

// Scratch is a private file that vanishes when it is closed or the process dies. It may be [Advisable].
type Scratch interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
}

// Advisable is a scratch file that gains by knowing how it will be read. It may ignore what it is told.
type Advisable interface {
	// ReadAhead tells of bytes that will be read soon.
	ReadAhead(offset, size int64)
	// Discard tells of bytes that will not be read again.
	Discard(offset, size int64)
}

// Canonical calls the method of [Local] by that name, if the system has it.
func Canonical(system System, name string) string {
	if linked, ok := system.(interface{ Canonical(string) string }); ok && name != Standard {
		return linked.Canonical(name)
	}
	return name
}

// WithContext returns the system for one statement. A system whose calls may take long has a method by
// this name, and gives them up when ctx ends.
func WithContext(ctx context.Context, system System) System {
	if slow, ok := system.(interface{ WithContext(context.Context) System }); ok {
		return slow.WithContext(ctx)
	}
	return system
}

// FoldersWithContext is [WithContext] for the system that another is laid over.
func FoldersWithContext(ctx context.Context, base FolderSystem) FolderSystem {
	if bound, ok := WithContext(ctx, base).(FolderSystem); ok {
		return bound
	}
	return base
}

// Standard is the path of standard input and output.
const Standard = "-"

// Error describes a failure to do something to a file, naming the file once.
func Error(err error, verb, name string) error {
	if inPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = inPath.Err
	}
	if errors.Is(err, syscall.ENOENT) && strings.Contains(name, "://") {
		err = fmt.Errorf("%w; the only URLs are s3:// and https://, for which a Go program sets Options.FS to that of package arrowio/s3 or arrowio/https", err)
	}
	described := diag.IO(err, "cannot %s %s", verb, Shown(name))
	if cause, ok := errors.AsType[hinted](err); ok {
		if failure, ok := errors.AsType[*diag.Error](described); ok && failure.Hint == "" {
			failure.Hint = cause.hint
		}
	}
	return described
}

// Hinted returns a system's error with the fix that [Error] is to offer.
func Hinted(err error, hint string) error { return hinted{err, hint} }

type hinted struct {
	error
	hint string
}

func (h hinted) Unwrap() error { return h.error }

// ReadOnly returns a system that reads from fsys.
func ReadOnly(fsys fs.FS) System { return readOnly{fsys} }

type readOnly struct{ fs.FS }

func (r readOnly) Stat(name string) (fs.FileInfo, error)      { return fs.Stat(r.FS, name) }
func (r readOnly) ReadDir(name string) ([]fs.DirEntry, error) { return fs.ReadDir(r.FS, name) }
func (readOnly) Draft(string) (Draft, error)                  { return nil, fs.ErrPermission }
func (readOnly) Scratch(folder string) (Scratch, error)       { return Local{}.Scratch(folder) }
