// Package files holds the file systems that Options.FS takes, and the interfaces for a program's own.
//
// Packages s3 and https lay their stores over one of these:
//
//	engine, err := pql.Open(pql.Options{FS: s3.Over(files.Local{})})
package files

import (
	"io/fs"

	"github.com/pql/pql/internal/files"
)

type (
	// Local is the machine's own file system, and the default. It is a [FolderSystem].
	// Embed it to watch or change some of its calls.
	Local = files.Local

	// System is where files are: an [fs.StatFS] and an [fs.ReadDirFS] that can also make a [Draft] and a [Scratch].
	// Names are paths as the user wrote them. A regular file that implements io.ReaderAt is read on many threads.
	System = files.System
	// Draft is a file that nobody sees until it is published. The engine calls Write, Seal and Publish as far as
	// all goes well, Undo if another file of the statement then fails, and Release always.
	Draft = files.Draft
	// Scratch is a private file, for spills, that vanishes when it is closed or the process dies.
	Scratch = files.Scratch

	// FolderSystem is a [System] that can write folders. Their files are first staged, and only those that are then placed appear.
	FolderSystem = files.FolderSystem
	// Stage is where a folder's new files wait.
	Stage = files.Stage
	// PartDraft is the [Draft] of a staged file.
	PartDraft = files.PartDraft
)

// ReadOnly returns a system that reads from fsys and refuses to write. It spills to the machine's own disk.
func ReadOnly(fsys fs.FS) System { return files.ReadOnly(fsys) }
