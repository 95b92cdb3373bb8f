package s3

import (
	"errors"
	"io/fs"

	"github.com/pql/pql/internal/files"
)

// Draft starts an object that is to replace the named one.
func (s system) Draft(name string) (files.Draft, error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.Draft(name)
	} else if err != nil {
		return nil, err
	}
	info, err := s.Stat(name)
	if o.isFolderName() || err == nil && info.IsDir() {
		return nil, errors.New("it is a folder")
	}
	u, err := o.newUploader(s.ctx)
	return &draft{uploader: u}, err
}

// draft is a multipart upload, which is published by completing it.
type draft struct {
	*uploader
	when      condition
	published bool
	old       upload // that would put back what was replaced, if its ID is set
}

// Expect is for [files.Output.Expect].
func (d *draft) Expect(old fs.FileInfo) {
	if info, _ := old.(files.Info); info.Tag != "" {
		d.when = condition{ifMatch: &info.Tag}
	} else if old == nil {
		d.when = condition{ifNoneMatch: new("*")}
	}
}

func (d *draft) Publish(undoable bool) error {
	ctx := uncancellable(d.ctx)
	if undoable {
		info, err := d.describe(ctx)
		if err == nil {
			d.old, err = d.backUp(ctx, info)
		} else if errors.Is(err, fs.ErrNotExist) {
			err = nil
		}
		if err != nil {
			return err
		}
	}
	err := d.complete(ctx, d.upload, d.when)
	d.published = err == nil
	return err
}

func (d *draft) Undo() error {
	old := d.old
	d.old = upload{} // so that it is not aborted: if it cannot be put back, it is still the user's
	if old.ID == "" {
		return d.remove(uncancellable(d.ctx))
	}
	return d.complete(uncancellable(d.ctx), old, condition{})
}

func (d *draft) Release() (err error) {
	if !d.published {
		err = d.drop()
	}
	if d.old.ID != "" {
		_ = d.abort(uncancellable(d.ctx), d.old) // nobody sees it, so it must not fail a write that has happened
	}
	return err
}
