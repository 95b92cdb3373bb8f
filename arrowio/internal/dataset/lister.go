package dataset

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// lister lists one path, between two looks at the markers of its folders. If those agree, no write came between.
type lister struct {
	system files.System
	states map[string]*state // by folder, with a slash at its end
	unseen bool              // the listing met a marked folder that had not been looked at
	barred bool              // a folder that the path is a partition of may not be listed
}

func (l *lister) list(ctx context.Context, name string) ([]files.Entry, error) {
	if err := l.lookAbove(name); err != nil {
		return nil, err
	}
	for range mostTries {
		l.unseen = false
		entries, err := files.List(ctx, l.system, name, l.inspect)
		switch changed, lookErr := l.lookAgain(); {
		case lookErr != nil:
			return nil, lookErr
		case (changed || l.unseen) && ctx.Err() == nil:
			continue
		case err != nil:
			return nil, err
		}
		return l.withoutMasked(name, entries)
	}
	return nil, files.Changed(name)
}

// lookAbove looks at the folder that a path starts in, and those that it is a partition of.
func (l *lister) lookAbove(name string) error {
	if name == files.Standard || name == "" || files.IsWeb(name) {
		return nil
	}
	folder, _ := files.SplitPattern(name)
	switch info, err := files.Find(l.system, name); {
	case err != nil:
		return err
	case info == nil:
	case info.IsDir():
		folder = files.Join(name, "")
	default: // one file is read as it is, unless it is of a partition
		if folder, _ = path.Split(filepath.ToSlash(name)); !isPartitionFolder(path.Base(folder)) {
			return nil
		}
	}
	for {
		s, children, err := readFolder(l.system, folder)
		if errors.Is(err, fs.ErrPermission) && children == nil { // one may be allowed just a part of a folder
			l.barred = true
			return nil
		} else if err != nil {
			return err
		}
		l.states[folder] = s
		above, base := path.Split(strings.TrimSuffix(folder, "/"))
		if base == "data" {
			err = refuseIceberg(l.system, above)
		}
		if err = cmp.Or(err, refuseTable(l.system, folder, children)); err != nil || !isPartitionFolder(base) || s.isMarked() {
			return err
		}
		folder = above
	}
}

func (l *lister) inspect(folder string, children []fs.DirEntry) error {
	folder = files.Join(folder, "")
	if l.states[folder] == nil && hasMarkers(children) {
		l.states[folder] = &state{folder: folder}
		l.unseen = true
	}
	return refuseTable(l.system, folder, children)
}

func (l *lister) lookAgain() (changed bool, err error) {
	for folder, before := range l.states {
		if l.states[folder], _, err = readFolder(l.system, folder); err != nil {
			return false, err
		}
		changed = changed || l.states[folder].version() != before.version()
	}
	return changed, nil
}

// ownerOf returns the state of the nearest marked folder that a file is in, or nil.
func (l *lister) ownerOf(file string) *state {
	for folder := file; folder != "" && folder != "/"; {
		folder, _ = path.Split(strings.TrimSuffix(folder, "/"))
		if s := l.states[folder]; s != nil && s.isMarked() {
			return s
		}
	}
	return nil
}

func (l *lister) withoutMasked(name string, entries []files.Entry) ([]files.Entry, error) {
	for folder, s := range l.states {
		if s.incomplete {
			return nil, diag.New(diag.ErrIO, "cannot read %s: its replacement was cut short, so it may hold both old and new files", folder).
				WithHint("run the query that writes it again")
		}
		if masked := s.masked(); len(masked) > 0 {
			entries = slices.DeleteFunc(entries, func(entry files.Entry) bool {
				within, ok := strings.CutPrefix(entry.Name, folder)
				return ok && masked[within]
			})
		}
	}
	if len(entries) == 0 {
		return nil, diag.New(diag.ErrIO, "cannot read %s: no such file: nothing is in it or matches it", name)
	}
	return entries, l.checkOneWrite(name, entries)
}

// checkOneWrite refuses the parts of several writes if the journal that may tell old from new is out of sight.
func (l *lister) checkOneWrite(name string, entries []files.Entry) error {
	if !l.barred {
		return nil
	}
	writes := map[string]bool{}
	for _, entry := range entries {
		if part, ok := parsePartName(entry.Name); ok && l.ownerOf(entry.Name) == nil {
			writes[part.write] = true
		}
	}
	if len(writes) < 2 {
		return nil
	}
	return diag.New(diag.ErrIO, "cannot read %s: it has files of several writes, and the folder above, which tells which of them count, may not be listed", name).
		WithHint("ask for permission to list that folder and to read its %s* files", files.MarkerPrefix)
}
