package dataset

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/pql/pql/internal/files"
)

// inventory is all that a folder holds, as a writer sees it. Its paths are within the folder.
type inventory struct {
	*state
	// manifest is nil if the folder has no parts.
	manifest *Manifest
	parts    []files.Entry // that PQL wrote
	// foreign is what else a reader would see, and hidden the rest.
	foreign, hidden []string
	latest          int // the highest number of a write
}

func (s *inventory) within(part files.Entry) string { return strings.TrimPrefix(part.Name, s.folder) }

// takeInventory looks at a folder, whose name ends in a slash, until no write comes between.
func takeInventory(ctx context.Context, system files.System, folder string) (*inventory, error) {
	for range mostTries {
		before, children, err := readFolder(system, folder)
		if err != nil {
			return nil, err
		}
		s := &inventory{state: before}
		if err = s.walk(ctx, system, "", children, before.masked()); err == nil {
			err = s.findOwners(ctx, system)
		}
		if after, _, lookErr := readFolder(system, folder); lookErr != nil {
			return nil, lookErr
		} else if after.version() == before.version() || ctx.Err() != nil {
			return s, err
		}
	}
	return nil, files.Changed(folder)
}

func (s *inventory) walk(ctx context.Context, system files.System, above string, children []fs.DirEntry, masked map[string]bool) error {
	for _, child := range children {
		within := above + child.Name()
		name, isPart := parsePartName(within)
		switch {
		case masked[within], above == "" && isMarker(within):
		case files.IsHidden(child.Name()):
			s.hidden = append(s.hidden, within)
		case child.IsDir() && isPartitionFolder(child.Name()):
			inner, err := system.ReadDir(s.folder + within)
			if err != nil && !errors.Is(err, fs.ErrNotExist) { // an object store may list a prefix whose objects are gone
				return files.Error(err, "list", s.folder+within)
			}
			if err := s.walk(ctx, system, within+"/", inner, masked); err != nil {
				return err
			}
		case child.Name() == "lost+found" && child.IsDir(): // which the top of a disk has
			s.hidden = append(s.hidden, within)
		case isPart && child.Type().IsRegular() && (s.markers != nil || s.state.manifest != nil):
			info, err := child.Info()
			if err != nil {
				return files.Error(err, "read", s.folder+within)
			}
			s.parts = append(s.parts, files.Entry{Name: s.folder + within, Info: info})
			s.latest = max(s.latest, name.sequence)
		default:
			s.foreign = append(s.foreign, within)
		}
	}
	return ctx.Err()
}

// findOwners reads the manifest, and takes from the parts those that only have such a name.
func (s *inventory) findOwners(ctx context.Context, system files.System) (err error) {
	if s.manifest, err = s.manifestOf(ctx, system, s.parts); err != nil {
		return err
	}
	var plain []files.Entry
	for _, part := range s.parts {
		if name, _ := parsePartName(part.Name); name.write == "" {
			plain = append(plain, part)
		}
	}
	isOwn, err := s.ownersOf(ctx, system, plain)
	if err != nil {
		return err
	}
	disowned := map[string]bool{}
	for i, part := range plain {
		if !isOwn(i) {
			s.foreign = append(s.foreign, s.within(part))
			disowned[part.Name] = true
		}
	}
	s.parts = slices.DeleteFunc(s.parts, func(part files.Entry) bool { return disowned[part.Name] })
	if len(s.parts) == 0 {
		s.manifest = nil
	}
	return nil
}

// ownersOf returns what tells whether PQL wrote each of some files with plain names.
func (s *inventory) ownersOf(ctx context.Context, system files.System, plain []files.Entry) (func(i int) bool, error) {
	switch {
	case s.incomplete: // old and new files may be of two formats
		return func(int) bool { return true }, nil
	case s.manifest == nil:
		return func(int) bool { return false }, nil
	case s.manifest.isInParts():
		origins, err := readOrigins(ctx, system, plain)
		return func(i int) bool { return origins[i].IsPQL }, err
	case s.manifest.Version == 1: // it has no list, but all its parts have one extension
		extension := func(i int) string { return path.Ext(plain[i].Name) }
		return func(i int) bool { return extension(i) == extension(0) }, nil
	}
	listed := map[string]bool{}
	for _, within := range s.manifest.PlainParts {
		listed[within] = true
	}
	return func(i int) bool { return listed[s.within(plain[i])] }, nil
}
