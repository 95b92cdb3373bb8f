package dataset

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/parquet"
	"github.com/pql/pql/tuple/diag"
)

// Snapshot holds a statement to one version of each file and folder. The zero Snapshot is ready for use.
type Snapshot struct {
	files   map[string]fs.FileInfo
	folders map[string]string
}

func (s *Snapshot) pinFile(entry files.Entry) error {
	name := path.Clean(filepath.ToSlash(entry.Name))
	if s.files == nil {
		s.files = map[string]fs.FileInfo{}
	}
	if seen := s.files[name]; seen != nil && !files.SameVersion(seen, entry.Info) {
		return files.Changed(entry.Name)
	}
	s.files[name] = entry.Info
	return nil
}

func (s *Snapshot) pinFolder(system files.System, now *state) error {
	name := files.Canonical(system, files.FolderName(now.folder))
	if s.folders == nil {
		s.folders = map[string]string{}
	}
	if seen, ok := s.folders[name]; ok && seen != now.committedWrite() {
		return files.Changed(now.folder)
	}
	s.folders[name] = now.committedWrite()
	return nil
}

// Listing is the files that some paths stand for.
type Listing struct {
	Entries []files.Entry
	// Manifest describes them, if they are all in folders that PQL wrote. Else it is nil.
	Manifest *Manifest
}

// List returns the files of some paths. Of each folder that PQL wrote, it sees one whole version.
func (s *Snapshot) List(ctx context.Context, system files.System, paths []string) (all Listing, err error) {
	unmarked := false
	for _, name := range paths {
		l := &lister{system: system, states: map[string]*state{}}
		entries, err := l.list(ctx, name)
		if err != nil {
			return all, err
		}
		owned := map[*state][]files.Entry{}
		for _, entry := range entries {
			owner := l.ownerOf(entry.Name)
			owned[owner] = append(owned[owner], entry)
			if entry.IsRegular() {
				err = cmp.Or(err, s.pinFile(entry))
			}
		}
		if err != nil {
			return all, err
		}
		all.Entries, unmarked = append(all.Entries, entries...), unmarked || owned[nil] != nil
		for _, folder := range slices.Sorted(maps.Keys(l.states)) {
			if owner := l.states[folder]; owned[owner] != nil {
				if err := cmp.Or(s.pinFolder(system, owner), all.describe(ctx, system, owner, owned[owner])); err != nil {
					return all, err
				}
			}
		}
	}
	if unmarked && all.Manifest != nil {
		return Listing{Entries: all.Entries}, all.Manifest.checkMixable(paths)
	}
	return all, nil
}

// checkMixable refuses files that would be misread without their manifest.
func (m *Manifest) checkMixable(paths []string) error {
	for _, name := range slices.Sorted(maps.Keys(m.Options)) {
		if !slices.Contains([]string{"format", "delimiter", "skip", "decimal", "empty_rows"}, name) && (name != "header" || !strings.EqualFold(m.Options[name][0], "true")) {
			return diag.New(diag.ErrData, "some files of %s were written with the option %s, and others not by PQL", diag.List(paths), name).
				WithHint("read them apart, and join them with UNION ALL")
		}
	}
	return nil
}

// describe adds the manifest of one folder's files.
func (l *Listing) describe(ctx context.Context, system files.System, owner *state, entries []files.Entry) error {
	m, err := owner.manifestOf(ctx, system, entries)
	if m == nil || l.Manifest == nil {
		l.Manifest = cmp.Or(l.Manifest, m)
		return err
	}
	merged, clash := l.Manifest.merged(m)
	if clash != nil {
		clash.Place.File, clash.Message = owner.folder, clash.Message+" before it"
		return clash.WithHint("read them apart, and join them with UNION ALL")
	}
	merged.Version, l.Manifest = min(m.Version, l.Manifest.Version), merged
	return nil
}

// manifestOf returns that of some of a folder's files, or nil. Parquet parts hold their own, so one of each write is asked.
func (s *state) manifestOf(ctx context.Context, system files.System, entries []files.Entry) (all *Manifest, err error) {
	if s.manifest != nil {
		all = new(*s.manifest)
		if all.Version == 1 && len(entries) > 0 {
			for _, p := range Partitions(strings.TrimPrefix(entries[0].Name, s.folder)) {
				all.PartitionBy = append(all.PartitionBy, p.Field)
			}
		}
		return all, nil
	}
	byWrite := map[string]files.Entry{}
	for _, entry := range entries {
		if name, ok := parsePartName(entry.Name); ok && name.extension == ".parquet" {
			byWrite[name.write] = entry
		}
	}
	var asked []files.Entry
	for _, write := range slices.Sorted(maps.Keys(byWrite)) {
		asked = append(asked, byWrite[write])
	}
	origins, err := readOrigins(ctx, system, asked)
	for i := 0; i < len(origins) && err == nil; i++ {
		if text, ok := origins[i].Metadata[MetadataKey]; ok {
			all, err = mergePart(all, asked[i].Name, text)
		}
	}
	return all, err
}

func mergePart(all *Manifest, part, text string) (*Manifest, error) {
	m, err := parseManifest(part, []byte(text))
	if err != nil || all == nil {
		return m, err
	}
	merged, clash := all.merged(m)
	if clash != nil {
		clash.Place.File = part
		return nil, clash
	}
	return merged, nil
}

func readOrigins(ctx context.Context, system files.System, parts []files.Entry) ([]parquet.Origin, error) {
	origins := make([]parquet.Origin, len(parts))
	return origins, inParallel(len(parts), func(i int) (err error) {
		if err = ctx.Err(); err == nil {
			origins[i], err = parquet.ReadOrigin(system, parts[i])
		}
		return err
	})
}

// inParallel makes several calls at a time, since an object store takes long to answer each.
func inParallel(count int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}

// lister lists one path, between two looks at the marks of its folders. If those agree, no write came between.
type lister struct {
	system files.System
	states map[string]*state // by folder, with a slash at its end
	unseen bool              // the listing met a marked folder that had not been looked at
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
	if name == files.Standard || name == "" {
		return nil
	}
	folder, pattern := files.SplitPattern(name)
	if info, err := l.system.Stat(files.FolderName(name)); err == nil && info.IsDir() {
		folder = files.Join(name, "")
	} else if err == nil { // one file is read as it is, unless it is of a partition
		if folder, _ = path.Split(filepath.ToSlash(name)); !isPartitionFolder(path.Base(folder)) {
			return nil
		}
	} else if pattern == "" {
		return nil
	}
	for {
		s, children, err := look(l.system, folder)
		if errors.Is(err, fs.ErrPermission) { // if it matters, the listing says so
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
	if folder = files.Join(folder, ""); l.states[folder] == nil && hasMarks(children) {
		l.states[folder], l.unseen = &state{folder: folder}, true
	}
	return refuseTable(l.system, folder, children)
}

func (l *lister) lookAgain() (changed bool, err error) {
	for folder, before := range l.states {
		if l.states[folder], _, err = look(l.system, folder); err != nil {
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
	return entries, nil
}
