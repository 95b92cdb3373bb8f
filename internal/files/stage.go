package files

import "errors"

// FolderSystem is a system that can write folders. Their files are first staged, perhaps by other processes and
// more than once, and only those that are then placed appear.
type FolderSystem interface {
	System
	// Stage makes room for the files of a folder, whose names will all contain the given word.
	Stage(folder, word string) (Stage, error)
	// DraftPart starts a file in the stage that has the given ticket, for a path within the folder.
	DraftPart(stageTicket, within string) (PartDraft, error)
	// Place makes a staged file appear at a path within a folder. It gets the permissions of the file at like, if there is one.
	Place(partTicket, folder, within, like string) error
	// Drop gives up a staged file, so that nobody can place it. It is no error if that has happened, or it was placed.
	Drop(partTicket string) error
	// Remove deletes the file at a path within a folder, if there is one.
	Remove(folder, within string) error
}

// Stage is where a folder's new files wait.
type Stage interface {
	// Ticket stands for the stage in any process.
	Ticket() string
	// Release drops all that was not placed. It returns errors.ErrUnsupported if it has no way to find that.
	Release() error
}

// PartDraft is the draft of a staged file. Publish only leaves it to be placed.
type PartDraft interface {
	Draft
	// Ticket stands for the file in any process, once it is published.
	Ticket() string
}

// DiskStage is a stage on a disk. Its files can be placed under other names than they were drafted for, and its
// methods return errors.ErrUnsupported where the disk cannot do what they say.
type DiskStage interface {
	Stage
	// TryLock makes the folder, and keeps others from locking it until Release or the end of the process.
	TryLock() error
	// Swap replaces the locked folder with one of just the given files, in one step.
	Swap(parts []Placement) error
	// SwapBack undoes Swap.
	SwapBack() error
	// Discard deletes the listed files of the folder that was swapped out, and moves any others to the new one.
	Discard(within []string) error
}

// Placement is a staged file and its path within a folder.
type Placement struct{ Ticket, Within, Like string }

// ErrLocked says that another writer holds a folder's lock.
var ErrLocked = errors.New("another query is writing it")
