package dataset

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// Mode says what becomes of the rows that a folder holds.
type Mode string

// The modes.
const (
	// Guarded replaces the folder, unless a partition would vanish.
	Guarded           Mode = ""
	Replace           Mode = "replace"
	ReplacePartitions Mode = "partitions"
	Append            Mode = "append"
)

// Keeps reports whether some of the folder's rows stay.
func (m Mode) Keeps() bool { return m == ReplacePartitions || m == Append }

// Write is one write to a folder. As a [files.Draft], it is decided by Seal, and seen from Publish on.
type Write struct {
	// Name is part of the name of each of its files.
	Name string
	// Manifest describes its files, from [Write.Describe] on.
	Manifest *Manifest

	ctx    context.Context
	system files.FolderSystem
	folder string // ends in a slash
	mode   Mode
	notice func(string)
	found  *inventory // at the start
	stage  files.Stage
	staged []files.Placement
	commit *commit // once it is sealed
}

// BeginWrite looks at a folder, and refuses it if the write could not be done as things are.
func (s *Snapshot) BeginWrite(ctx context.Context, system files.System, folder string, mode Mode, notice func(string)) (w *Write, err error) {
	folders, ok := system.(files.FolderSystem)
	if !ok {
		return nil, files.Error(errors.ErrUnsupported, "write the folder", folder)
	}
	w = &Write{ctx: ctx, system: folders, folder: files.Join(folder, ""), mode: mode, notice: notice}
	if w.found, err = takeInventory(ctx, system, w.folder); err != nil {
		return nil, err
	}
	if mode != Append { // what was computed from an older version must not replace a newer one
		err = s.pinFolder(system, w.found.state)
	}
	if err = cmp.Or(err, w.checkOwner(w.found)); err != nil {
		return nil, err
	}
	w.Name = newWriteName(w.found.latest)
	w.stage, err = folders.Stage(w.folder, w.Name)
	return w, files.Error(err, "write", folder)
}

// Kept returns the manifest of the rows that may stay, or nil.
func (w *Write) Kept() *Manifest {
	if !w.mode.Keeps() {
		return nil
	}
	return w.found.manifest
}

// Describe takes the manifest of the new rows, and sets that of the files: the folder's fields come first, as wide as need be.
func (w *Write) Describe(rows *Manifest) (err error) {
	rows.Write = w.Name
	w.Manifest, err = w.grown(w.found, rows)
	return err
}

func (w *Write) grown(found *inventory, rows *Manifest) (*Manifest, error) {
	if !w.mode.Keeps() || found.manifest == nil {
		return rows, nil
	}
	all, clash := found.manifest.grownBy(rows)
	if clash != nil {
		clash.Message = "cannot add to " + w.name() + ": " + clash.Message
		return nil, clash.WithHint("fields may be added, and numbers widened; make the query agree with the folder, or write to another")
	}
	return all, nil
}

func (w *Write) name() string { return files.FolderName(w.folder) }

// Ticket stands for the stage in any process.
func (w *Write) Ticket() string { return w.stage.Ticket() }

// Adopt takes a staged file for a path within the folder.
func (w *Write) Adopt(within, partTicket string) {
	w.staged = append(w.staged, files.Placement{Ticket: partTicket, Within: within})
}

func (w *Write) refuse(reason string, args ...any) *diag.Error {
	err := diag.New(diag.ErrIO, reason, args...)
	err.Message = "the folder " + w.name() + " is not changed, because " + err.Message
	return err.WithHint("move that away yourself, or write to another folder")
}

// checkOwner refuses a folder that holds rows which would have to go, and that PQL did not write.
func (w *Write) checkOwner(found *inventory) error {
	switch {
	case found.incomplete && w.mode.Keeps():
		return w.refuse("its replacement was cut short").WithHint("run the query that replaces it again")
	case found.foreign == nil:
		return nil
	case found.manifest == nil:
		return w.refuse("PQL did not write it")
	case !w.mode.Keeps():
		return w.refuse("PQL did not write %s", w.folder+found.foreign[0])
	}
	return nil
}

// plan decides which files come and go, given what the folder holds now. It returns nil if none does.
func (w *Write) plan(now *inventory) (*change, error) {
	if err := w.checkOwner(now); err != nil {
		return nil, err
	}
	manifest, err := w.grown(now, w.Manifest)
	if err != nil {
		return nil, err
	}
	c := &change{adds: slices.Clone(w.staged), manifest: new(*manifest)}
	slices.SortFunc(c.adds, func(a, b files.Placement) int { return strings.Compare(a.Within, b.Within) })
	// A partitioned folder with no rows has one file at its top, which keeps the fields.
	isPlaceholder := func(within string) bool { return manifest.PartitionBy != nil && !strings.Contains(within, "/") }
	if w.mode.Keeps() && now.manifest != nil && isPlaceholder(c.adds[0].Within) {
		return nil, nil
	}
	written := map[string]int{}
	for i, part := range c.adds {
		written[partitionKey(part.Within)] = i
	}
	for _, within := range now.foreign {
		if _, ok := written[partitionKey(within)]; ok && w.mode == ReplacePartitions {
			return nil, w.refuse("PQL did not write %s", w.folder+within)
		}
	}
	like := map[string]string{}
	c.manifest.PlainParts = nil
	for _, part := range now.parts {
		within := now.within(part)
		key := partitionKey(within)
		_, rewritten := written[key]
		like[key] = part.Name
		switch name, _ := parsePartName(within); {
		case w.mode == Guarded && key != "" && !rewritten:
			return nil, w.refuse("its partition %s would vanish", path.Dir(within)).
				WithHint("say what is to happen: mode = 'partitions' replaces only those that this query writes, mode = 'append' adds rows, and mode = 'replace' deletes all that is there")
		case !w.mode.Keeps() || w.mode == ReplacePartitions && rewritten || isPlaceholder(within):
			c.removes = append(c.removes, part)
		case name.write == "" && !manifest.isInParts():
			c.manifest.PlainParts = append(c.manifest.PlainParts, within)
		}
	}
	for i, part := range c.adds {
		c.adds[i].Like = like[partitionKey(part.Within)]
	}
	return c, w.checkSeen(c.removes)
}

// checkSeen refuses to remove what another writer has committed meanwhile.
func (w *Write) checkSeen(removes []files.Entry) error {
	seen := map[string]files.Entry{}
	for _, part := range w.found.parts {
		seen[part.Name] = part
	}
	for _, part := range removes {
		if old, ok := seen[part.Name]; w.mode != Append && (!ok || !files.SameVersion(old.Info, part.Info)) {
			return w.refuse("another query has written %s since this one began", part.Name).WithHint("run this one again to replace that too")
		}
	}
	return nil
}

// change is what a write does to a folder.
type change struct {
	adds     []files.Placement
	removes  []files.Entry
	manifest *Manifest
}

// withPlainNames returns the change for a folder in which no other file could have those.
func (c change) withPlainNames(write string) *change {
	c.adds, c.manifest = slices.Clone(c.adds), new(*c.manifest)
	for i := range c.adds {
		c.adds[i].Within = plainName(c.adds[i].Within, write)
		if !c.manifest.isInParts() {
			c.manifest.PlainParts = append(c.manifest.PlainParts, c.adds[i].Within)
		}
	}
	return &c
}

// Write takes no bytes: those go to the parts.
func (*Write) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }

// Seal waits for its turn at the folder, and decides what changes.
func (w *Write) Seal() error {
	w.commit = &commit{Write: w, claim: newClaimName()}
	return w.commit.prepare()
}

// Publish makes the write happen.
func (w *Write) Publish(bool) error { return w.commit.publish() }

// Undo takes Publish back.
func (w *Write) Undo() error { return w.commit.undo() }

// Release removes what was replaced, or else what was staged. It does not fail a write that has happened,
// since running that again could add its rows twice.
func (w *Write) Release() (err error) {
	if w.commit != nil {
		err = w.commit.finish()
	}
	if err = errors.Join(err, w.releaseStage()); err != nil && w.commit != nil && w.commit.published {
		w.notice(w.name() + " was written, but not tidied up after: " + err.Error())
		return nil
	}
	return err
}

func (w *Write) releaseStage() error {
	err := w.stage.Release()
	switch {
	case !errors.Is(err, errors.ErrUnsupported):
		return err
	case w.commit != nil && w.commit.published:
		return nil
	}
	return inParallel(len(w.staged), func(i int) error { return w.system.Drop(w.staged[i].Ticket) })
}
