package files

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/pql/pql/tuple/diag"
)

// Entry is a file to be read.
type Entry struct {
	Name string
	Info fs.FileInfo // nil for standard input
	// Folders are those between the folder or the glob's fixed start and the file.
	Folders []string
}

// Label returns the file's name for messages.
func (e Entry) Label() string {
	if e.Name == Standard {
		return "standard input"
	}
	return e.Name
}

// IsRegular reports whether the file can be read more than once.
func (e Entry) IsRegular() bool { return e.Info != nil && e.Info.Mode().IsRegular() }

// List returns the files that a path stands for, in name order: itself, a glob's matches, or all
// under a folder but for names that start with _ or a dot.
func List(ctx context.Context, system System, name string) ([]Entry, error) {
	if name == Standard {
		return []Entry{{Name: name}}, nil
	}
	if name == "" {
		return nil, diag.New(diag.ErrQuery, "the path is empty")
	}
	l := lister{ctx: ctx, system: system}
	info, err := system.Stat(cleaned(name))
	switch {
	case err == nil:
		err = l.add(name, info, nil, nil)
	case !isPattern(name):
		return nil, Error(err, "read", name)
	default:
		name = filepath.ToSlash(name)
		fixed := name[:strings.LastIndexByte(name[:strings.IndexAny(name, patternBytes)], '/')+1]
		err = l.match(fixed, strings.Split(strings.TrimSuffix(name[len(fixed):], "/"), "/"), nil)
	}
	if err == nil && len(l.entries) == 0 {
		err = diag.New(diag.ErrIO, "cannot read %s: no such file: nothing is in it or matches it", name)
	}
	return l.entries, err
}

// ManifestName is the file that marks a folder as one that PQL wrote.
const ManifestName = "_pql.json"

const patternBytes = "*?["

func isPattern(name string) bool { return strings.ContainsAny(name, patternBytes) }

type lister struct {
	ctx     context.Context
	system  System
	entries []Entry
}

func join(folder, name string) string {
	if folder == "" || strings.HasSuffix(folder, "/") {
		return folder + name
	}
	return folder + "/" + name
}

// each calls visit with every name in a folder that wanted accepts.
func (l *lister) each(folder string, wanted func(string) bool, visit func(name string, info fs.FileInfo) error) error {
	children, err := l.system.ReadDir(cleaned(folder))
	if err != nil {
		return Error(err, "list", cleaned(folder))
	}
	for _, child := range children {
		if child.Name() == IncompleteName {
			return diag.New(diag.ErrIO, "cannot read %s: it is being replaced, or that was cut short, so it may hold both old and new files", cleaned(folder)).
				WithHint("wait for the query that writes it, or run that again")
		}
		if !wanted(child.Name()) {
			continue
		}
		name := join(folder, child.Name())
		info, err := child.Info()
		if child.Type()&fs.ModeSymlink != 0 {
			info, err = l.system.Stat(name)
		}
		if err == nil {
			err = cmp.Or(l.ctx.Err(), visit(name, info))
		}
		if err != nil {
			return Error(err, "read", name)
		}
	}
	return nil
}

// cleaned returns a folder's name as an fs.FS wants it.
func cleaned(folder string) string {
	switch trimmed := strings.TrimSuffix(folder, "/"); {
	case folder == "":
		return "."
	case trimmed == "" || strings.HasSuffix(trimmed, ":") || strings.HasSuffix(trimmed, ":/"):
		return folder
	default:
		return trimmed
	}
}

func isHidden(name string) bool { return name[0] == '.' || name[0] == '_' }

func (l *lister) add(name string, info fs.FileInfo, folders []string, parents []fs.FileInfo) error {
	if !info.IsDir() {
		l.entries = append(l.entries, Entry{name, info, folders})
		return nil
	}
	for _, parent := range parents {
		if os.SameFile(parent, info) {
			return Error(syscall.ELOOP, "read", name)
		}
	}
	return l.each(name, func(child string) bool { return !isHidden(child) }, func(child string, childInfo fs.FileInfo) error {
		return l.add(child, childInfo, within(folders, child, childInfo), append(parents, info))
	})
}

func within(folders []string, name string, info fs.FileInfo) []string {
	if !info.IsDir() {
		return folders
	}
	return append(folders[:len(folders):len(folders)], path.Base(name))
}

// match adds what the parts of a pattern match under a folder.
func (l *lister) match(folder string, parts, folders []string) error {
	if _, err := path.Match(parts[0], ""); err != nil {
		return diag.New(diag.ErrQuery, "%s is not a valid pattern", parts[0])
	}
	if strings.Contains(parts[0], "**") {
		return diag.New(diag.ErrQuery, "a pattern cannot have **").WithHint("name the folder: it is read with its subfolders")
	}
	wanted := func(name string) bool {
		ok, _ := path.Match(parts[0], name)
		return ok && name != ManifestName && (name[0] != '.' || parts[0][0] == '.')
	}
	return l.each(folder, wanted, func(name string, info fs.FileInfo) error {
		switch inner := within(folders, name, info); {
		case len(parts) == 1:
			return l.add(name, info, inner, nil)
		case info.IsDir():
			return l.match(name, parts[1:], inner)
		}
		return nil
	})
}
