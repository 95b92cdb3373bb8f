package dataset

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/arrowio/internal/parquet"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// Snapshot holds a statement to one version of each file and folder. The zero Snapshot is ready for use.
type Snapshot struct {
	files   map[string]fs.FileInfo
	folders map[string]string
}

func (s *Snapshot) pinFile(entry files.Entry) error {
	name := entry.Address()
	if !files.IsRemote(name) { // there, a//b is not a/b
		name = path.Clean(filepath.ToSlash(name))
	}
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
		all.Entries = append(all.Entries, entries...)
		unmarked = unmarked || owned[nil] != nil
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
		if !slices.Contains([]string{"format", "delimiter", "skip", "decimal", "empty_rows"}, name) && (name != "header" || !slices.EqualFunc(m.Options[name], []string{"true"}, strings.EqualFold)) {
			return diag.New(diag.ErrData, "some files of %s were written with the option %s, and others not by PQL", files.Entry{Name: diag.List(paths)}.Label(), name).
				WithHint("read them apart, and join them with UNION ALL BY NAME")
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
		clash.Place.File = owner.folder
		clash.Message += " before it"
		return clash.WithHint("read them apart, and join them with UNION ALL BY NAME")
	}
	merged.Version = min(m.Version, l.Manifest.Version)
	l.Manifest = merged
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
