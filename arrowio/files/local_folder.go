package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// DraftFolder starts a hidden folder beside the named one.
func (l Local) DraftFolder(name string) (FolderDraft, error) {
	d := &folderDraft{target: l.Canonical(filepath.Clean(name))}
	d.name = hiddenName(filepath.Dir(d.target))
	mode := fs.FileMode(0o777)
	if old, err := os.Stat(d.target); err == nil {
		d.replaces, d.mode, mode = true, old.Mode(), old.Mode().Perm()|0o700
	}
	if err := os.Mkdir(d.name, mode); err != nil {
		return nil, err
	}
	if err := os.Mkdir(d.Ticket(), 0o777); err != nil {
		return nil, errors.Join(err, d.Release())
	}
	return d, nil
}

// DraftPart starts a file under a name of its own, among those that a folder's draft may adopt.
func (l Local) DraftPart(folderTicket, _ string) (PartDraft, error) {
	name := rand.Text()
	draft, err := l.Draft(filepath.Join(folderTicket, name))
	return localPart{draft, name}, err
}

type localPart struct {
	Draft
	name string
}

func (p localPart) Ticket() string { return p.name }

type folderDraft struct {
	name, target string
	replaces     bool
	mode         fs.FileMode
}

func (*folderDraft) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

// Ticket is the folder in which files wait to be adopted.
func (d *folderDraft) Ticket() string { return filepath.Join(d.name, ".parts") }

func (d *folderDraft) Adopt(within, partTicket string) error {
	name := filepath.Join(d.name, filepath.FromSlash(within))
	if _, err := os.Stat(name); err == nil {
		return errors.New("two partitions have names that this file system does not tell apart")
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	return os.Rename(filepath.Join(d.Ticket(), partTicket), name)
}

func (d *folderDraft) Seal() error {
	if err := os.RemoveAll(d.Ticket()); err != nil {
		return err
	}
	err := filepath.WalkDir(d.name, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			syncFolder(name)
		}
		return err
	})
	if err != nil || !d.replaces {
		return err
	}
	return os.Chmod(d.name, d.mode)
}

// Publish leaves the old folder, if any, under the draft's name.
func (d *folderDraft) Publish(bool) error {
	defer syncFolder(filepath.Dir(d.target))
	if !d.replaces {
		return os.Rename(d.name, d.target)
	}
	if exchange(d.name, d.target) == nil {
		return nil
	}
	aside := hiddenName(filepath.Dir(d.target))
	if err := os.Rename(d.target, aside); err != nil {
		return err
	}
	if err := os.Rename(d.name, d.target); err != nil {
		return errors.Join(err, os.Rename(aside, d.target))
	}
	d.name = aside
	return nil
}

func (d *folderDraft) Undo() error {
	if !d.replaces {
		return os.Rename(d.target, d.name)
	}
	err := d.Publish(false)
	if err != nil {
		d.name = "" // it is still the user's
	}
	return err
}

func (d *folderDraft) Release() error { return os.RemoveAll(d.name) }
