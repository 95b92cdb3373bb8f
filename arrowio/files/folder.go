package files

import (
	"errors"
)

// FolderSystem is a system that can replace a folder. The folder's files are written apart, perhaps by
// other processes and more than once, and only those that its draft adopts end up in it.
type FolderSystem interface {
	System
	// DraftFolder starts a folder that is to replace the named one.
	DraftFolder(name string) (FolderDraft, error)
	// DraftPart starts a file for a path within the draft that has the given ticket.
	DraftPart(folderTicket, within string) (PartDraft, error)
}

// FolderDraft is the draft of a folder. It takes no bytes itself.
type FolderDraft interface {
	Draft
	// Ticket stands for the draft in any process.
	Ticket() string
	Adopt(within, partTicket string) error
}

// PartDraft is the draft of a file for a folder. Publish only leaves it to be adopted.
type PartDraft interface {
	Draft
	// Ticket stands for the file in any process, once it is published.
	Ticket() string
}

// IncompleteName is the file that marks a folder while it holds both old and new files.
const IncompleteName = "_pql.incomplete"

// Folder is a folder that is being written, by this process or another.
type Folder struct {
	System System
	Name   string
	Ticket string
	// Adopt takes each file that is committed.
	Adopt func(within, partTicket string) error
}

// CreateFolder starts a folder, and returns it with the output that commits it.
func CreateFolder(system System, name string) (*Folder, *Output, error) {
	folders, ok := system.(FolderSystem)
	if !ok {
		return nil, nil, Error(errors.ErrUnsupported, "write the folder", name)
	}
	draft, err := folders.DraftFolder(name)
	if err != nil {
		return nil, nil, Error(err, "write", name)
	}
	adopt := func(within, partTicket string) error {
		return Error(draft.Adopt(within, partTicket), "write", join(name, within))
	}
	return &Folder{system, name, draft.Ticket(), adopt}, &Output{Name: name, draft: draft}, nil
}

// Create starts a file at a path within the folder. It is to be committed before the folder is.
func (f *Folder) Create(within string) (*Output, error) {
	name := join(f.Name, within)
	folders, ok := f.System.(FolderSystem)
	if !ok {
		return nil, Error(errors.ErrUnsupported, "write", name)
	}
	draft, err := folders.DraftPart(f.Ticket, within)
	if err != nil {
		return nil, Error(err, "write", name)
	}
	return &Output{Name: name, draft: adopted{draft, f, within}}, nil
}

type adopted struct {
	PartDraft
	folder *Folder
	within string
}

func (a adopted) Publish(bool) error {
	if err := a.PartDraft.Publish(false); err != nil {
		return err
	}
	return a.folder.Adopt(a.within, a.Ticket())
}
