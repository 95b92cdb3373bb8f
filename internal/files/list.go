package files

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/pql/pql/internal/diag"
)

// Entry is a file to be read.
type Entry struct {
	Name string
	Info fs.FileInfo // nil for standard input
}

// Label returns the file's name for messages.
func (e Entry) Label() string {
	if e.Name == Standard {
		return "standard input"
	}
	if !strings.Contains(e.Name, "://") {
		return e.Name
	}
	names := strings.Split(e.Name, ", ") // a table is called by all its paths
	for i, name := range names {
		names[i] = Shown(name)
	}
	return strings.Join(names, ", ")
}

// Address returns what opens the file. Unlike its name, that may hold secrets.
func (e Entry) Address() string {
	plain, _ := e.Info.(Info)
	return cmp.Or(plain.Address, e.Name)
}

// IsRegular reports whether the file is no pipe or device.
func (e Entry) IsRegular() bool { return e.Info != nil && e.Info.Mode().IsRegular() }

// Inspector is shown each folder that a listing passes through, with all its children, and may refuse it.
type Inspector func(folder string, children []fs.DirEntry) error

// List returns the files that a path stands for, in name order: itself, a glob's matches, or all
// under a folder. Only a pattern that spells a hidden name's first character matches it.
func List(ctx context.Context, system System, name string, inspect Inspector) ([]Entry, error) {
	if name == Standard {
		return []Entry{{Name: name}}, nil
	}
	if name == "" {
		return nil, diag.New(diag.ErrQuery, "the path is empty")
	}
	l := lister{ctx: ctx, system: system, inspect: inspect}
	info, err := Find(system, name)
	switch fixed, pattern := SplitPattern(name); {
	case err != nil:
		return nil, err
	case IsWeb(name) && !info.IsDir():
		plain, isPlain := info.(Info)
		if isPlain && plain.Address != "" { // else a program's own system has it, which opens it by name
			name = Shown(name)
		}
		return []Entry{{name, info}}, nil
	case info != nil:
		err = l.add(name, info, nil)
	default:
		err = l.match(fixed, strings.Split(strings.TrimSuffix(pattern, "/"), "/"), nil)
	}
	if strings.Contains(name, anyDepth) { // which may reach a file in several ways
		slices.SortFunc(l.entries, func(a, b Entry) int { return slices.Compare(strings.Split(a.Name, "/"), strings.Split(b.Name, "/")) })
		l.entries = slices.CompactFunc(l.entries, func(a, b Entry) bool { return a.Name == b.Name })
	}
	return l.entries, err
}

// Find describes the file or folder that a path names. If it names none but is a pattern, both results are nil.
func Find(system System, name string) (fs.FileInfo, error) {
	asked := name
	if !IsRemote(name) { // there, a slash tells a folder from a file of the same name
		asked = FolderName(name)
	}
	info, err := system.Stat(asked)
	if err == nil {
		return info, nil
	}
	if _, pattern := SplitPattern(name); pattern == "" || IsWeb(name) || IsOutage(name, err) {
		return nil, Error(err, "read", name)
	}
	return nil, nil
}

// IsOutage reports whether an error leaves it open what a remote path holds, and whether it may be seen.
func IsOutage(name string, err error) bool {
	return err != nil && IsRemote(name) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission)
}

const anyDepth = "**"

// SplitPattern cuts a path before its first part that has a wildcard. pattern is "" if none has.
func SplitPattern(name string) (fixed, pattern string) {
	name = filepath.ToSlash(name)
	wildcard := strings.IndexAny(name, "*?[")
	if wildcard < 0 {
		return name, ""
	}
	cut := strings.LastIndexByte(name[:wildcard], '/') + 1
	return name[:cut], name[cut:]
}

// Join returns the path of a name in a folder. Unlike path.Join, it leaves a URL whole.
func Join(folder, name string) string {
	if folder == "" || strings.HasSuffix(folder, "/") {
		return folder + name
	}
	return folder + "/" + name
}

// FolderName returns a folder's name as an fs.FS wants it.
func FolderName(folder string) string {
	switch trimmed := strings.TrimSuffix(folder, "/"); {
	case folder == "":
		return "."
	case trimmed == "" || strings.HasSuffix(trimmed, ":") || strings.HasSuffix(trimmed, ":/"):
		return folder
	default:
		return trimmed
	}
}

// IsHidden reports whether a name is one that Spark and Hadoop leave out of a folder's data.
func IsHidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "._COPYING_") || strings.HasSuffix(name, "_$folder$")
}

// MarkerPrefix starts the names of the files in which PQL describes a folder. They never count as data.
const MarkerPrefix = "_pql."

type lister struct {
	ctx     context.Context
	system  System
	inspect Inspector
	entries []Entry
}

// each calls visit with every name in a folder that wanted accepts.
func (l *lister) each(folder string, wanted func(string) bool, visit func(name string, info fs.FileInfo) error) error {
	children, err := l.system.ReadDir(FolderName(folder))
	if err != nil {
		return Error(err, "list", FolderName(folder))
	}
	if err := l.inspect(folder, children); err != nil {
		return err
	}
	for _, child := range children {
		if !wanted(child.Name()) {
			continue
		}
		name := Join(folder, child.Name())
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

func isShown(name string) bool { return !IsHidden(name) }

// checkLoop refuses a link that leads back to a folder above it.
func checkLoop(name string, info fs.FileInfo, parents []fs.FileInfo) error {
	if slices.ContainsFunc(parents, func(parent fs.FileInfo) bool { return os.SameFile(parent, info) }) {
		return Error(syscall.ELOOP, "read", name)
	}
	return nil
}

func (l *lister) add(name string, info fs.FileInfo, parents []fs.FileInfo) error {
	if !info.IsDir() {
		l.entries = append(l.entries, Entry{name, info})
		return nil
	}
	if err := checkLoop(name, info, parents); err != nil {
		return err
	}
	return l.each(name, isShown, func(child string, childInfo fs.FileInfo) error {
		return l.add(child, childInfo, append(parents, info))
	})
}

// match adds what the parts of a pattern match under a folder.
func (l *lister) match(folder string, parts []string, parents []fs.FileInfo) error {
	part := parts[0]
	if _, err := path.Match(part, ""); err != nil {
		return diag.New(diag.ErrQuery, "%s is not a valid pattern", part)
	}
	switch {
	case part == anyDepth && len(parts) == 1:
		part = "*"
	case part == anyDepth:
		return l.matchAtAnyDepth(folder, parts, parents)
	case strings.Contains(part, anyDepth):
		return diag.New(diag.ErrQuery, "** stands for folders, and cannot be part of a name").WithHint("write it between slashes, as in 'logs/**/*.csv'")
	}
	wanted := func(name string) bool {
		matches, _ := path.Match(part, name)
		spelt := part == name || part[0] == name[0] && (name[0] == '.' || name[0] == '_')
		return matches && (spelt || !IsHidden(name)) && !strings.HasPrefix(name, MarkerPrefix)
	}
	return l.each(folder, wanted, func(name string, info fs.FileInfo) error {
		switch {
		case len(parts) == 1:
			return l.add(name, info, nil)
		case info.IsDir():
			return l.match(name, parts[1:], nil)
		}
		return nil
	})
}

func (l *lister) matchAtAnyDepth(folder string, parts []string, parents []fs.FileInfo) error {
	if err := l.match(folder, parts[1:], nil); err != nil {
		return err
	}
	return l.each(folder, isShown, func(name string, info fs.FileInfo) error {
		if !info.IsDir() {
			return nil
		}
		if err := checkLoop(name, info, parents); err != nil {
			return err
		}
		return l.matchAtAnyDepth(name, parts, append(parents, info))
	})
}
