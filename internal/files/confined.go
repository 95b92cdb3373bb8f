package files

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

// Confined returns a system that reads only what is within fsys, and writes nothing. It refuses a name by its spelling
// before fsys sees it, so that an error tells nothing of what is elsewhere.
func Confined(fsys fs.FS) System { return confined{fsys} }

type confined struct{ fsys fs.FS }

// IsPlainPath reports whether a name can only stand for something under the root of a file system.
func IsPlainPath(name string) bool { return fs.ValidPath(name) && !strings.ContainsAny(name, "\\\x00") }

var errLink = errors.New("a sandbox follows no symbolic link")

// check refuses links too, which os.DirFS would follow anywhere. It goes from the root down, so it never looks through one.
func (c confined) check(name string) error {
	if !IsPlainPath(name) {
		return fs.ErrPermission
	}
	links, hasLinks := c.fsys.(fs.ReadLinkFS)
	if !hasLinks || name == "." {
		return nil
	}
	within := ""
	for part := range strings.SplitSeq(name, "/") {
		within = path.Join(within, part)
		info, err := links.Lstat(within)
		if err != nil {
			return err
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			return errLink
		}
	}
	return nil
}

func (c confined) Open(name string) (fs.File, error) {
	if err := c.check(name); err != nil {
		return nil, err
	}
	return c.fsys.Open(name)
}

func (c confined) Stat(name string) (fs.FileInfo, error) {
	if err := c.check(name); err != nil {
		return nil, err
	}
	return fs.Stat(c.fsys, name)
}

func (c confined) ReadDir(name string) ([]fs.DirEntry, error) {
	if err := c.check(name); err != nil {
		return nil, err
	}
	return fs.ReadDir(c.fsys, name)
}

func (confined) Draft(string) (Draft, error)     { return nil, fs.ErrPermission }
func (confined) Scratch(string) (Scratch, error) { return nil, fs.ErrPermission }
