package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
)

// Local is the machine's own file system.
type Local struct{}

// Open opens a file for reading.
func (Local) Open(name string) (fs.File, error) { return os.Open(name) }

// Stat describes a file, following links.
func (Local) Stat(name string) (fs.FileInfo, error) { return os.Stat(name) }

// ReadDir lists a folder in name order.
func (Local) ReadDir(name string) ([]fs.DirEntry, error) { return os.ReadDir(name) }

// Scratch makes a file that only this user can read, and that does not outlive the process.
func (Local) Scratch(folder string) (Scratch, error) {
	if folder == "" {
		folder = os.TempDir()
	}
	if file, err := openUnnamed(folder, 0o600); err == nil {
		return localScratch{file}, nil
	}
	file, err := openVanishing(hiddenName(folder))
	return localScratch{file}, err
}

type localScratch struct{ *os.File }

func (s localScratch) ReadAhead(offset, size int64) { readAhead(s.File, offset, size) }
func (s localScratch) Discard(offset, size int64)   { punchHole(s.File, offset, size) }

func hiddenName(folder string) string { return filepath.Join(folder, ".pql-"+rand.Text()[:12]+".tmp") }

// isTemporary reports whether a name is one under which PQL keeps a draft.
func isTemporary(name string) bool {
	matches, _ := filepath.Match(".pql-????????????.tmp", name)
	return matches
}

// Draft starts a file beside the named one, or opens a pipe or device to be written in place.
func (Local) Draft(name string) (Draft, error) {
	old, err := os.Stat(name)
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case err == nil && old.IsDir():
		return nil, syscall.EISDIR
	case err == nil && (!old.Mode().IsRegular() || isDescriptor(name)):
		file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND, 0)
		return inPlace{file}, err
	case err == nil:
		// A rename would replace a file that is protected against writing.
		probe, err := os.OpenFile(name, os.O_WRONLY, 0)
		if err != nil {
			return nil, err
		}
		if err := probe.Close(); err != nil {
			return nil, err
		}
	}
	d := &localDraft{target: followLinks(name), old: old}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // until it is sealed
	}
	folder := nearestFolder(d.target)
	if d.File, err = openUnnamed(folder, mode); err != nil {
		d.name = hiddenName(folder)
		d.File, err = os.OpenFile(d.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	}
	return d, err
}

// nearestFolder returns the nearest folder above a path that exists. The others are made only when they are needed.
func nearestFolder(name string) string {
	for {
		parent := filepath.Dir(name)
		if _, err := os.Stat(parent); !errors.Is(err, fs.ErrNotExist) || parent == name {
			return parent
		}
		name = parent
	}
}

// isDescriptor reports whether a path names a file that the process was handed open.
func isDescriptor(name string) bool {
	return name == "/dev/stdout" || name == "/dev/stderr" || strings.HasPrefix(name, "/dev/fd/") || strings.HasPrefix(name, "/proc/self/fd/")
}

// followLinks returns the file that a path leads to, which need not exist.
func followLinks(name string) string {
	const most = 40 // Stat has refused a loop
	for range most {
		folder, base := filepath.Split(name)
		if resolved, err := filepath.EvalSymlinks(folder + "."); err == nil {
			folder = resolved + string(filepath.Separator)
			name = filepath.Join(resolved, base)
		}
		next, err := os.Readlink(name)
		if err != nil {
			break
		}
		name = next
		if !filepath.IsAbs(next) {
			name = folder + next
		}
	}
	return name
}

type localDraft struct {
	*os.File
	target  string
	old     fs.FileInfo // nil if there was no such file
	name    string      // of the draft, while it has one
	backup  string      // another name of the old file
	sources []Entry     // than which it may be no more open
	sealed  bool

	written, flushed int64
	isFlushing       atomic.Bool
	flushes          sync.WaitGroup
}

// Write sends what has been written on its way to the disk, so that Seal has little left to wait for.
func (d *localDraft) Write(data []byte) (int, error) {
	const step = 4 << 20
	n, err := d.File.Write(data)
	d.written += int64(n)
	if d.written-d.flushed >= step && !d.isFlushing.Swap(true) {
		from, to := d.flushed, d.written/step*step
		d.flushed = to
		d.flushes.Go(func() {
			startFlush(d.File, from, to-from)
			d.isFlushing.Store(false)
		})
	}
	return n, err
}

func (d *localDraft) Restrict(source Entry) { d.sources = append(d.sources, source) }

func (d *localDraft) Seal() error {
	if d.old != nil {
		if err := copyAccess(d.File, d.target, d.old); err != nil {
			return err
		}
	}
	if err := restrictAccess(d.File, d.sources); err != nil {
		return err
	}
	d.flushes.Wait()
	if err := d.Sync(); err != nil {
		return err
	}
	if d.name == "" {
		name := hiddenName(nearestFolder(d.target))
		if err := giveName(d.File, name); err != nil {
			return err
		}
		d.name = name
	}
	d.sealed = true
	return d.Close()
}

func (d *localDraft) Publish(undoable bool) error {
	if err := os.MkdirAll(filepath.Dir(d.target), 0o777); err != nil {
		return err
	}
	moved := false
	if undoable && d.old != nil {
		backup := hiddenName(filepath.Dir(d.target))
		moved = os.Link(d.target, backup) != nil // not every file system has links
		if moved {
			if err := os.Rename(d.target, backup); err != nil {
				return err
			}
		}
		d.backup = backup
	}
	if err := os.Rename(d.name, d.target); err != nil && moved {
		return errors.Join(err, d.Undo())
	} else if err != nil {
		return err
	}
	d.name = ""
	syncFolder(filepath.Dir(d.target))
	return nil
}

func (d *localDraft) Undo() error {
	if d.old == nil {
		return os.Remove(d.target)
	}
	backup := d.backup
	d.backup = "" // if it cannot be put back, it is still the user's
	return os.Rename(backup, d.target)
}

func (d *localDraft) Release() (err error) {
	d.flushes.Wait()
	if !d.sealed {
		err = d.Close()
	}
	for _, name := range []string{d.name, d.backup} {
		if name != "" {
			err = errors.Join(err, os.Remove(name))
		}
	}
	return err
}

// syncFolder makes a rename durable. Some systems cannot, and the rename has happened either way.
func syncFolder(name string) {
	if folder, err := os.Open(name); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// inPlace is a pipe or device.
type inPlace struct{ *os.File }

func (f inPlace) Seal() error      { return f.Close() }
func (inPlace) Publish(bool) error { return nil }
func (inPlace) Undo() error        { return nil }

func (f inPlace) Release() error {
	if err := f.Close(); !errors.Is(err, os.ErrClosed) {
		return err
	}
	return nil
}

// Canonical returns a name that is the same for all paths that lead to one file, which need not exist.
func (Local) Canonical(name string) string {
	absolute, err := filepath.Abs(followLinks(name))
	if err != nil {
		return name
	}
	// The working folder may have been reached through a link, and the last folders may not exist yet.
	above := nearestFolder(absolute)
	if resolved, err := filepath.EvalSymlinks(above); err == nil {
		return filepath.Join(resolved, strings.TrimPrefix(absolute, above))
	}
	return absolute
}
