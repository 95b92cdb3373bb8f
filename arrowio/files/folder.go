package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// FolderSystem is a system that can replace a folder.
type FolderSystem interface {
	System
	// DraftFolder starts a folder that is to replace the named one, and returns where its files go meanwhile.
	// The draft itself takes no bytes.
	DraftFolder(name string) (draft Draft, inside string, err error)
	// MakeFolders makes a folder inside a draft, with its parents.
	MakeFolders(name string) error
}

// Folder is a folder that is being written. It is committed as any output is.
type Folder struct {
	*Output
	system FolderSystem
	inside string
}

// CreateFolder starts a folder.
func CreateFolder(system System, name string) (*Folder, error) {
	folders, ok := system.(FolderSystem)
	if !ok {
		return nil, Error(errors.ErrUnsupported, "write the folder", name)
	}
	draft, inside, err := folders.DraftFolder(name)
	return &Folder{&Output{Name: name, draft: draft}, folders, inside}, Error(err, "write", name)
}

// Create starts a file at a path within the folder. It is to be committed before the folder is.
func (f *Folder) Create(ctx context.Context, within string) (*Output, error) {
	name := join(f.inside, within)
	err := f.system.MakeFolders(join(f.inside, path.Dir(within)))
	if _, statErr := f.system.Stat(name); err == nil && statErr == nil {
		err = errors.New("two partitions have names that this file system does not tell apart")
	}
	if err != nil {
		return nil, Error(err, "write", join(f.Name, within))
	}
	out, err := Create(ctx, f.system, name)
	out.Name = join(f.Name, within)
	return out, err
}

// MakeFolders makes a folder with its parents.
func (Local) MakeFolders(name string) error { return os.MkdirAll(name, 0o777) }

// DraftFolder starts a hidden folder beside the named one.
func (Local) DraftFolder(name string) (Draft, string, error) {
	d := &folderDraft{target: followLinks(filepath.Clean(name))}
	d.name = hiddenName(filepath.Dir(d.target))
	old, err := os.Stat(d.target)
	if d.replaces = err == nil; !d.replaces {
		return d, d.name, os.Mkdir(d.name, 0o777)
	}
	if err := os.Mkdir(d.name, 0o700); err != nil {
		return nil, "", err
	}
	d.mode = old.Mode()
	return d, d.name, nil
}

type folderDraft struct {
	name, target string
	replaces     bool
	mode         fs.FileMode
}

func (*folderDraft) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (d *folderDraft) Seal() error {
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
