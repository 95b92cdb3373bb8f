package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// localStage is a hidden folder beside the target, or inside it if files cannot be moved in from there.
type localStage struct {
	name, target string
	inside       bool
	madeTarget   bool
	keep         bool // it holds files that are the user's
	locks        []*os.File
}

// Stage makes a hidden folder.
func (l Local) Stage(folder, _ string) (Stage, error) {
	s := &localStage{target: l.Canonical(filepath.Clean(folder))}
	s.name = hiddenName(nearestFolder(s.target))
	old, err := os.Stat(s.target)
	if err != nil {
		return s, os.Mkdir(s.name, 0o777)
	}
	s.inside = !canMoveInto(s.target, s.name)
	if s.inside {
		s.name = hiddenName(s.target)
	}
	if err := os.Mkdir(s.name, old.Mode().Perm()|0o700); err != nil {
		return nil, err
	}
	// Its files then inherit what they would in the folder.
	if err := copyAccessByName(s.name, s.target); err != nil {
		return nil, errors.Join(err, s.Release())
	}
	return s, nil
}

// canMoveInto is false if nothing can be made beside a folder, or the folder is a mount point.
func canMoveInto(folder, beside string) bool {
	if os.Mkdir(beside, 0o700) != nil {
		return false
	}
	defer os.Remove(beside) //nolint:errcheck // it is empty
	// A missing name cannot be moved, but the system first checks that both are on one mount.
	return errors.Is(os.Rename(filepath.Join(beside, "absent"), hiddenName(folder)), fs.ErrNotExist)
}

// DraftPart starts a file under a name of its own.
func (l Local) DraftPart(stageTicket, _ string) (PartDraft, error) {
	if _, err := os.Stat(stageTicket); err != nil {
		return nil, err
	}
	name := filepath.Join(stageTicket, rand.Text())
	draft, err := l.Draft(name)
	return localPart{draft, name}, err
}

type localPart struct {
	Draft
	name string
}

func (p localPart) Ticket() string { return p.name }

// Place moves a staged file.
func (Local) Place(partTicket, folder, within, like string) error {
	name := filepath.Join(folder, filepath.FromSlash(within))
	if _, err := os.Lstat(name); err == nil {
		return errors.New("it is there already, or this file system does not tell its name from another's")
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	if err := copyAccessByName(partTicket, like); err != nil {
		return err
	}
	if err := os.Rename(partTicket, name); err != nil {
		return err
	}
	for depth := strings.Count(within, "/"); depth >= 0; depth-- {
		name = filepath.Dir(name)
		syncFolder(name)
	}
	return nil
}

// Drop deletes a staged file, and its stage if that is then empty.
func (l Local) Drop(partTicket string) error {
	stage, name := filepath.Split(partTicket)
	if !isTemporary(filepath.Base(stage)) { // the ticket may have been read from a file
		return errors.New("it is no staged file")
	}
	return l.Remove(stage, name)
}

// Remove deletes a file, and the folders on its way that are then empty.
func (Local) Remove(folder, within string) error {
	name := filepath.Join(folder, filepath.FromSlash(within))
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for range strings.Count(within, "/") {
		name = filepath.Dir(name)
		if !removeIfEmpty(name) {
			break
		}
	}
	return nil
}

func removeIfEmpty(folder string) bool {
	info, err := os.Lstat(folder)
	return err == nil && info.IsDir() && os.Remove(folder) == nil
}

func (s *localStage) Ticket() string { return s.name }

func (s *localStage) TryLock() error {
	if _, err := os.Stat(s.target); err != nil {
		s.madeTarget = true
	}
	if err := os.MkdirAll(s.target, 0o777); err != nil {
		return err
	}
	return s.lock(s.target)
}

func (s *localStage) lock(name string) error {
	folder, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) { // a writer that failed has just removed it
		return ErrLocked
	} else if err != nil {
		return err
	}
	if err = tryLock(folder); err == nil {
		locked, _ := folder.Stat()
		if now, _ := os.Stat(name); !os.SameFile(locked, now) { // it was swapped out meanwhile
			err = ErrLocked
		}
	}
	if err != nil {
		return errors.Join(err, folder.Close())
	}
	s.locks = append(s.locks, folder)
	return nil
}

// tree is the folder that is swapped with the target.
func (s *localStage) tree() string { return filepath.Join(s.name, "tree") }

func (s *localStage) canSwap() bool {
	working, err := os.Getwd()
	if s.inside || s.locks == nil || err != nil || IsWithin(Local{}.Canonical(working), s.target) {
		return false
	}
	other := s.tree() + "2"
	return os.Mkdir(s.tree(), 0o777) == nil && os.Mkdir(other, 0o777) == nil && exchange(s.tree(), other) == nil
}

func (s *localStage) Swap(parts []Placement) error {
	if !s.canSwap() {
		return errors.ErrUnsupported
	}
	for _, part := range parts {
		if err := (Local{}).Place(part.Ticket, s.tree(), part.Within, part.Like); err != nil {
			return err
		}
	}
	err := filepath.WalkDir(s.tree(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		return copyAccessByName(name, s.target+strings.TrimPrefix(name, s.tree()))
	})
	if err == nil {
		err = s.lock(s.tree())
	}
	if err != nil {
		return err
	}
	return s.SwapBack()
}

func (s *localStage) SwapBack() error {
	defer syncFolder(filepath.Dir(s.target))
	err := exchange(s.tree(), s.target)
	if err == nil {
		s.keep = !s.keep
	}
	return err
}

func (s *localStage) Discard(within []string) error {
	for _, each := range within {
		if err := (Local{}).Remove(s.tree(), each); err != nil {
			return err
		}
	}
	err := filepath.WalkDir(s.tree(), func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return Local{}.Place(name, s.target, filepath.ToSlash(name[len(s.tree())+1:]), "")
	})
	if err != nil {
		return Error(err, "move back what came into the folder, which is now in", s.tree())
	}
	s.keep = false
	return nil
}

func (s *localStage) Release() (err error) {
	if !s.keep {
		err = os.RemoveAll(s.name)
	}
	if s.madeTarget && s.locks != nil {
		_ = os.Remove(s.target) // only if it is empty, after a failure
	}
	for _, lock := range s.locks {
		err = errors.Join(err, lock.Close())
	}
	return err
}

// IsWithin reports whether one canonical name is another, or lies under it.
func IsWithin(name, folder string) bool {
	return strings.HasPrefix(filepath.ToSlash(name)+"/", strings.TrimSuffix(filepath.ToSlash(folder), "/")+"/")
}
