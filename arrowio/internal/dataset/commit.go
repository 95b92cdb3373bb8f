package dataset

import (
	"cmp"
	"encoding/json/v2"
	"errors"
	"io/fs"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// commit is the steps of the package comment, for one write.
type commit struct {
	*Write
	disk  files.DiskStage // or nil
	now   *inventory
	claim string // the name of its marker
	// change is nil if nothing changes.
	change  *change
	journal *journal // once it may have been written

	locked, claimed, swapped, published bool
}

func (c *commit) marker() string { return files.MarkerPrefix + c.Name }

func (c *commit) prepare() (err error) {
	c.disk, _ = c.stage.(files.DiskStage)
	if err := c.lock(); err != nil {
		return err
	}
	if c.now, err = takeInventory(c.ctx, c.system, c.folder); err != nil {
		return err
	}
	if c.change, err = c.plan(c.now); err != nil {
		return err
	}
	return c.checkMayDelete()
}

// checkMayDelete refuses a write that would leave the old rows beside the new. A store tells only by
// refusing, so it is asked to delete a file that is not there.
func (c *commit) checkMayDelete() error {
	if c.disk != nil || c.change == nil || c.change.removes == nil {
		return nil
	}
	err := c.system.Remove(c.folder, c.marker())
	if errors.Is(err, fs.ErrPermission) {
		return c.refuse("its old files may not be deleted: %v", err).WithHint("allow s3:DeleteObject, or write to a new folder")
	}
	return err
}

// stored returns the file that a finished write leaves at the top. Beside Parquet, Polars allows only an empty one.
func (m *Manifest) stored() (name string, text []byte, err error) {
	switch {
	case !m.isInParts():
		text, err = m.Encode()
		return manifestName, text, err
	case m.Write == "":
		return swappedName, nil, nil
	}
	return files.MarkerPrefix + m.Write, nil, nil
}

func (c *commit) publish() (err error) {
	if c.change == nil {
		return nil
	}
	whole := len(c.change.removes) == len(c.now.parts) && c.now.foreign == nil
	err = errors.ErrUnsupported
	if c.locked && whole && c.now.hidden == nil {
		err = c.swap()
	}
	if errors.Is(err, errors.ErrUnsupported) {
		if c.disk != nil && whole && len(c.now.parts) == 0 {
			c.change = c.change.withPlainNames(c.Name)
		}
		err = c.place()
	}
	c.published = err == nil
	return err
}

func (c *commit) swap() error {
	change := c.change.withPlainNames(c.Name)
	change.manifest.Write = ""
	name, text, err := change.manifest.stored()
	if err != nil {
		return err
	}
	top, err := c.system.DraftPart(c.Ticket(), name)
	if err != nil {
		return err
	}
	if err = writeWhole(c.ctx, files.NewOutput(c.folder+name, top), text); err == nil {
		err = c.disk.Swap(append(change.adds, files.Placement{Ticket: top.Ticket(), Within: name, Like: c.folder + name}))
	}
	c.swapped = err == nil
	return err
}

// obsolete returns the paths of all that the write makes so.
func (c *commit) obsolete() (paths []string) {
	for _, part := range c.change.removes {
		paths = append(paths, c.now.within(part))
	}
	for _, marker := range c.now.markers {
		if marker != manifestName || c.swapped || c.change.manifest.isInParts() {
			paths = append(paths, marker)
		}
	}
	return paths
}

func (c *commit) place() error {
	adds := c.change.adds
	j := &journal{Removes: c.obsolete(), Manifest: c.change.manifest, marker: c.marker()}
	for _, part := range adds {
		j.Adds = append(j.Adds, added{part.Within, []byte(part.Ticket)})
	}
	text, err := json.Marshal(j)
	if err != nil {
		return diag.Wrap(diag.ErrIO, err, "the names in %s must be valid UTF-8", c.name())
	}
	c.journal = j
	if err := c.writeFile(j.marker, text, nil); err != nil {
		return err
	}
	if err := c.checkClaim(); err != nil {
		return err
	}
	if err := c.dropClaim(); err != nil {
		return err
	}
	place := func(i int) error {
		return files.Error(c.system.Place(adds[i].Ticket, c.folder, adds[i].Within, adds[i].Like), "write", c.folder+adds[i].Within)
	}
	if err := inParallel(len(adds)-1, place); err != nil {
		return err
	}
	return place(len(adds) - 1)
}

func (c *commit) undo() error {
	if c.swapped {
		if err := c.disk.SwapBack(); err != nil {
			return err
		}
	} else if c.journal != nil {
		if mine, err := c.stands(c.journal); !mine {
			return cmp.Or(err, errors.New("another query has built on the write"))
		}
		if err := c.rollBack(c.journal); err != nil {
			return err
		}
	}
	c.swapped = false
	c.published = false
	c.journal = nil
	return nil
}

func (c *commit) finish() error {
	if c.swapped {
		return c.disk.Discard(append(c.obsolete(), c.claim))
	}
	return errors.Join(c.endJournal(), c.dropClaim())
}

func (c *commit) endJournal() error {
	if c.journal == nil {
		return nil
	}
	if mine, err := c.stands(c.journal); !mine {
		return err
	}
	if c.published {
		return c.rollForward(c.journal)
	}
	return c.rollBack(c.journal)
}
