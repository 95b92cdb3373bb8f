package files

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"time"

	"github.com/pql/pql/internal/diag"
)

// SameVersion reports whether two looks at one path saw the same file with the same contents.
func SameVersion(listed, now fs.FileInfo) bool {
	plain, isPlain := listed.(Info)
	other, _ := now.(Info)
	switch {
	case listed.Size() != now.Size():
		return false
	case plain.Tag != "" && other.Tag != "":
		return plain.Tag == other.Tag
	case isPlain: // some systems tell only seconds
		return listed.ModTime().Unix() == now.ModTime().Unix()
	case listed.Size() == 0 || !os.SameFile(listed, listed): // the system makes the file up, or it is a program's own
		return true
	}
	return os.SameFile(listed, now) && listed.ModTime().Equal(now.ModTime())
}

// Changed returns the error for a file or folder of which a statement would see two versions.
func Changed(name string) *diag.Error {
	return diag.New(diag.ErrIO, "%s has changed since the query began", name).WithHint("run it again; if the file is still being written, read a copy")
}

// Portable returns the description of a regular file in a form that can go to another process.
func (e Entry) Portable() Info {
	plain, _ := e.Info.(Info)
	return Info{Path: e.Name, Bytes: e.Info.Size(), Modified: e.Info.ModTime(), Tag: plain.Tag, Address: plain.Address}
}

// Info is a plain fs.FileInfo.
type Info struct {
	Path     string
	Bytes    int64
	Modified time.Time
	Folder   bool
	// Tag, if it is not empty, differs between versions of the file.
	Tag string
	// Address, if it is not empty, is what opens the file. It may hold secrets, which Path does not.
	Address string
	// Stream is set if the file can be read only from start to end, and has no known size.
	Stream bool
}

// Name returns the last part of the path.
func (i Info) Name() string { return path.Base(i.Path) }

// Size returns Bytes.
func (i Info) Size() int64 { return i.Bytes }

// ModTime returns Modified.
func (i Info) ModTime() time.Time { return i.Modified }

// IsDir returns Folder.
func (i Info) IsDir() bool { return i.Folder }

// Sys returns nil.
func (Info) Sys() any { return nil }

// Mode tells a folder and a stream from a regular file. Who else may read it is not known.
func (i Info) Mode() fs.FileMode {
	switch {
	case i.Folder:
		return fs.ModeDir | 0o700
	case i.Stream:
		return fs.ModeNamedPipe | 0o600
	}
	return 0o600
}

// ErrReplaced is what a system says of an open file that it can no longer read, because another has taken its name.
var ErrReplaced = errors.New("it changed while it was being read")
