// Package dataset reads and writes folders as a whole: their manifests, their partitions, and the commit
// protocol by which a reader sees all of a write or none of it.
//
// Where it can, a folder is replaced by swapping in another. Any other write is done in place, under a
// write-ahead journal, with nothing but calls that an object store has too:
//
//  1. The new files are staged, under names that hold the write's own.
//  2. The writer makes a claim, and goes on only if it then sees no other claim or journal.
//  3. It puts its journal in the mark _pql.<write>: the files that it adds, those that it removes, and the
//     new manifest. It goes on only if its claim still stands, and then withdraws that.
//  4. It places the new files. The write has happened once the last of them is there.
//  5. It removes the old files, writes the manifest, and empties or removes its mark.
//
// A reader that meets a journal leaves out the added files before that point, and the removed ones after it. A
// writer that meets a dead one's journal first drops its last staged file, so that the outcome can no longer
// change, and then finishes or undoes the rest. A claim has a name of its own, so that whoever removes a
// dead one cannot hit a journal that has come since.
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

	mark     string
	modified int64
	// committed is set if the last of Adds is there.
	committed bool
}

type added struct {
	Path   string `json:"path"`
	Ticket []byte `json:"ticket"`
}

// state is what the marks at the top of a folder say.
type state struct {
	folder     string
	manifest   *Manifest // that of _pql.json, or of a journal that is committed
	journals   []*journal
	marks      []string // all but the journals
	incomplete bool
	// marked is when the latest of marks was made, which tells apart the writes that have no name.
	marked int64
	// settled differs once a write has been finished, and pending once one has begun to place files or has committed.
	settled, pending string
}

func (s *state) version() string { return s.settled + s.pending }

// committedWrite names the latest write that has happened, whether or not that has been finished.
func (s *state) committedWrite() string {
	latest := slices.Max(append([]string{""}, s.marks...))
	switch {
	case s.manifest != nil && s.manifest.Write != "":
		return s.manifest.Write
	case markPattern().MatchString(latest):
		return strings.TrimPrefix(latest, files.MarkPrefix)
	}
	return strconv.FormatInt(s.marked, 10)
}

// has reports whether the claim or journal in a mark stands.
func (s *state) has(mark string) bool {
	return slices.ContainsFunc(s.journals, func(j *journal) bool { return j.mark == mark })
}

func (s *state) isMarked() bool { return s.marks != nil || s.journals != nil }

func hasMarks(children []fs.DirEntry) bool {
	return slices.ContainsFunc(children, func(child fs.DirEntry) bool { return isMark(child.Name()) })
}

func isMark(name string) bool {
	return name == manifestName || name == swappedName || name == incompleteName || strings.HasPrefix(name, files.MarkPrefix) && markPattern().MatchString(name)
}

// errMoved says that a mark went away or changed between the listing of a folder and its own reading.
var errMoved = errors.New("a mark has moved")

// readState reads the marks among a folder's children.
func readState(system files.System, folder string, children []fs.DirEntry) (*state, error) {
	s := &state{folder: folder}
	for _, child := range children {
		if !isMark(child.Name()) {
			continue
		}
		if err := s.readMark(system, child); errors.Is(err, fs.ErrNotExist) || errors.Is(err, files.ErrReplaced) {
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

func (s *state) readMark(system files.System, mark fs.DirEntry) error {
	name := files.Join(s.folder, mark.Name())
	info, err := mark.Info()
	var text []byte
	if err == nil && info.Size() > 0 {
		text, err = fs.ReadFile(system, name)
	}
	switch {
	case err != nil:
		return err
	case mark.Name() == manifestName:
		s.manifest, err = parseManifest(name, text)
	case mark.Name() == incompleteName:
		s.incomplete = true
	case len(text) > 0:
		return s.readJournal(system, info, text)
	}
	s.marks = append(s.marks, mark.Name())
	s.marked = max(s.marked, info.ModTime().UnixNano())
	s.settled += fmt.Sprintf("%s %d %q\n", mark.Name(), info.ModTime().UnixNano(), text)
	return err
}

func (s *state) readJournal(system files.System, mark fs.FileInfo, text []byte) error {
	j := &journal{mark: mark.Name(), modified: mark.ModTime().Unix()}
	if err := json.Unmarshal(text, j); err != nil || !j.isSound() {
		return diag.Data(diag.Place{File: files.Join(s.folder, j.mark)}, "it is damaged, or a newer PQL wrote it")
	}
	s.journals = append(s.journals, j)
	if err := j.findOutcome(system, s.folder); err != nil {
		return err
	}
	if j.Adds != nil {
		s.pending += fmt.Sprintf("%s %t\n", j.mark, j.committed)
	}
	return nil
}

// isSound reports whether the journal names only files that PQL could have written, since those may be removed.
func (j *journal) isSound() bool {
	paths := slices.Clone(j.Removes)
	for _, each := range j.Adds {
		paths = append(paths, each.Path)
	}
	return (j.Adds == nil || j.Manifest != nil && len(j.Manifest.Options["format"]) == 1 && j.Manifest.Version <= formatVersion) &&
		!slices.ContainsFunc(paths, func(within string) bool {
			_, isPart := parsePartName(within)
			return !filepath.IsLocal(within) || !isPart && !isMark(within)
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
		for i := 0; j.committed && i < len(j.Removes); i++ {
			masked[j.Removes[i]] = true
		}
		for i := 0; !j.committed && i < len(j.Adds); i++ {
			masked[j.Adds[i].Path] = true
		}
	}
	return masked
}

// look lists a folder and reads its marks. One that is not there has none. If it fails on a mark, it
// still returns the children.
func look(system files.System, folder string) (*state, []fs.DirEntry, error) {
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
