// Package dataset reads and writes folders as a whole: their manifests, their partitions, and the commit
// protocol by which a reader sees all of a write or none of it.
//
// Where it can, a folder is replaced by swapping in another. Any other write is done in place, under a
// write-ahead journal, with nothing but calls that an object store has too:
//
//  1. The new files are staged, under names that hold the write's own.
//  2. The writer makes a claim, and goes on only if it then sees no other claim or journal.
//  3. It puts its journal in the marker _pql.<write>: the files that it adds, those that it removes, and the
//     new manifest. It goes on only if its claim still stands, and then withdraws that.
//  4. It places the new files. The write has happened once the last of them is there.
//  5. It removes the old files, writes the manifest, and empties or removes its marker.
//
// A reader that meets a journal leaves out the added files before that point, and the removed ones after it. A
// writer that meets a dead one's journal first drops its last staged file, so that the outcome can no longer
// change, and then finishes or undoes the rest. A claim has a name of its own, so that whoever removes a
// dead one cannot hit a journal that has come since.
//
// A marker is a file at the top of the folder whose name starts with _pql. Suppose that a journal adds a2 and b2, and
// removes a1. While the folder holds a1 and a2, a reader sees a1. Once b2 is there too, it sees a2 and b2.
package dataset

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// journal is a write that is under way. It has no Adds while it is only a claim.
type journal struct {
	Adds     []added   `json:"adds,omitempty"`
	Removes  []string  `json:"removes,omitempty"`
	Manifest *Manifest `json:"manifest,omitzero"`

	marker   string
	modified int64
	// committed is set if the last of Adds is there.
	committed bool
}

type added struct {
	Path   string `json:"path"`
	Ticket []byte `json:"ticket"`
}

// state is what the markers at the top of a folder say.
type state struct {
	folder     string
	manifest   *Manifest // that of _pql.json, or of a journal that is committed
	journals   []*journal
	markers    []string // all but the journals
	incomplete bool
	// marked is when the latest of markers was made, which tells apart the writes that have no name.
	marked int64
	// settled differs once a write has been finished, and pending once one has begun to place files or has committed.
	settled, pending string
}

func (s *state) version() string { return s.settled + s.pending }

// committedWrite names the latest write that has happened, whether or not that has been finished.
func (s *state) committedWrite() string {
	latest := slices.Max(append([]string{""}, s.markers...))
	switch {
	case s.manifest != nil && s.manifest.Write != "":
		return s.manifest.Write
	case markerPattern().MatchString(latest):
		return strings.TrimPrefix(latest, files.MarkerPrefix)
	}
	return strconv.FormatInt(s.marked, 10)
}

// has reports whether the claim or journal in a marker stands.
func (s *state) has(marker string) bool {
	return slices.ContainsFunc(s.journals, func(j *journal) bool { return j.marker == marker })
}

func (s *state) isMarked() bool { return s.markers != nil || s.journals != nil }

func hasMarkers(children []fs.DirEntry) bool {
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return isMarker(child.Name()) })
}

func isMarker(name string) bool {
	return name == manifestName || name == swappedName || name == incompleteName || strings.HasPrefix(name, files.MarkerPrefix) && markerPattern().MatchString(name)
}

// errMoved says that a marker went away or changed between the listing of a folder and its own reading.
var errMoved = errors.New("a marker has moved")

// readState reads the markers among a folder's children.
func readState(system files.System, folder string, children []fs.DirEntry) (*state, error) {
	s := &state{folder: folder}
	for _, child := range children {
		if !isMarker(child.Name()) {
			continue
		}
		if err := s.readMarker(system, child); errors.Is(err, fs.ErrNotExist) || errors.Is(err, files.ErrReplaced) {
			return nil, errMoved
		} else if err != nil {
			return nil, files.Error(err, "read", files.Join(folder, child.Name()))
		}
	}
	for _, j := range s.journals {
		if j.committed {
			s.manifest = j.Manifest
		}
	}
	return s, nil
}

func (s *state) readMarker(system files.System, marker fs.DirEntry) error {
	name := files.Join(s.folder, marker.Name())
	info, err := marker.Info()
	var text []byte
	if err == nil && info.Size() > 0 {
		text, err = fs.ReadFile(system, name)
	}
	switch {
	case err != nil:
		return err
	case marker.Name() == manifestName:
		s.manifest, err = parseManifest(name, text)
	case marker.Name() == incompleteName:
		s.incomplete = true
	case len(text) > 0:
		return s.readJournal(system, info, text)
	}
	s.markers = append(s.markers, marker.Name())
	s.marked = max(s.marked, info.ModTime().UnixNano())
	s.settled += fmt.Sprintf("%s %d %q\n", marker.Name(), info.ModTime().UnixNano(), text)
	return err
}

func (s *state) readJournal(system files.System, marker fs.FileInfo, text []byte) error {
	j := &journal{marker: marker.Name(), modified: marker.ModTime().Unix()}
	if err := json.Unmarshal(text, j); err != nil || !j.isSound() {
		return diag.Data(diag.Place{File: files.Join(s.folder, j.marker)}, "it is damaged, or a newer PQL wrote it")
	}
	s.journals = append(s.journals, j)
	if err := j.findOutcome(system, s.folder); err != nil {
		return err
	}
	if j.Adds != nil {
		s.pending += fmt.Sprintf("%s %t\n", j.marker, j.committed)
	}
	return nil
}

// isSound reports whether the journal names only files that PQL could have written, since those may be removed.
func (j *journal) isSound() bool {
	paths := slices.Clone(j.Removes)
	for _, each := range j.Adds {
		paths = append(paths, each.Path)
	}
	return (j.Adds == nil || len(j.Adds) > 0 && j.Manifest != nil && j.Manifest.isSound()) &&
		!slices.ContainsFunc(paths, func(within string) bool {
			_, isPart := parsePartName(within)
			return !filepath.IsLocal(within) || !isPart && !isMarker(within)
		})
}

func (j *journal) findOutcome(system files.System, folder string) error {
	if j.Adds == nil {
		return nil
	}
	last := files.Join(folder, j.Adds[len(j.Adds)-1].Path)
	_, err := system.Stat(last)
	j.committed = err == nil
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return files.Error(err, "read", last)
}

// masked returns the paths within the folder that are there but do not count.
func (s *state) masked() map[string]bool {
	masked := map[string]bool{}
	for _, j := range s.journals {
		if j.committed {
			for _, within := range j.Removes {
				masked[within] = true
			}
			continue
		}
		for _, each := range j.Adds {
			masked[each.Path] = true
		}
	}
	return masked
}

// readFolder lists a folder and reads its markers. One that is not there has none. If it fails on a marker, it
// still returns the children.
func readFolder(system files.System, folder string) (*state, []fs.DirEntry, error) {
	for range mostTries {
		children, err := system.ReadDir(files.FolderName(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, files.Error(err, "list", files.FolderName(folder))
		}
		if s, err := readState(system, folder, children); !errors.Is(err, errMoved) {
			return s, children, err
		}
	}
	return nil, nil, files.Changed(folder)
}

// mostTries bounds the looks at a folder that writers keep changing.
const mostTries = 50
