package files

import (
	"io/fs"
	"path"
	"time"
)

// Listed is the entry of a regular file, in a form that can go to another process.
type Listed struct {
	Path     string
	Folders  []string
	Bytes    int64
	Modified int64 // in seconds, which is all that some systems tell
}

// Listed returns the entry, which is of a regular file, for another process.
func (e Entry) Listed() Listed {
	return Listed{e.Name, e.Folders, e.Info.Size(), e.Info.ModTime().Unix()}
}

// Entry returns an entry that fails to open if the file has changed.
func (l Listed) Entry() Entry {
	return Entry{l.Path, listedInfo{Info{Path: l.Path, Bytes: l.Bytes, Modified: time.Unix(l.Modified, 0)}}, l.Folders}
}

type listedInfo struct{ Info }

func (l listedInfo) matches(now fs.FileInfo) bool {
	return l.Bytes == now.Size() && l.Modified.Unix() == now.ModTime().Unix()
}

// Info is a plain fs.FileInfo.
type Info struct {
	Path     string
	Bytes    int64
	Modified time.Time
	Folder   bool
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

// Mode tells a folder from a regular file.
func (i Info) Mode() fs.FileMode {
	if i.Folder {
		return fs.ModeDir | 0o777
	}
	return 0o666
}
