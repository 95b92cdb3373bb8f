package dataset

import (
	"cmp"
	"context"

	"encoding/json/v2"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/tuple/diag"
)

// Patience is how long another writer's journal may stand before that writer is taken for dead, where no lock tells.
// A live one that is taken so fails. Tests shorten it.
var Patience = 15 * time.Second

// longestWait is for a turn at a folder. Two statements may each hold a folder that the other waits for.
const longestWait = 2 * time.Minute

// commit is the steps of the package comment, for one write.
type commit struct {
	*Write
	disk files.DiskStage // or nil
	now  *survey
	// change is nil if nothing changes.
	change  *change
	journal *journal // once it is written

	locked, claimed, swapped, published bool
}

func (c *commit) mark() string { return files.MarkPrefix + c.Name }

func (c *commit) prepare() (err error) {
	c.disk, _ = c.stage.(files.DiskStage)
	if err := c.takeTurn(); err != nil {
		return err
	}
	if c.now, err = surveyFolder(c.ctx, c.system, c.folder); err != nil {
		return err
	}

	c.change, err = c.plan(c.now)
	return err
}

// takeTurn waits until no other writer is at work, and leaves a claim that keeps them off.
func (c *commit) takeTurn() error {
	firstSeen := map[string]time.Time{}
	for start, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, time.Second/2) {
		err := c.tryTurn(firstSeen)
		if !errors.Is(err, files.ErrLocked) || time.Since(start) > longestWait {
			return err
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-c.ctx.Done():
			return context.Cause(c.ctx)
		}
	}
}

func (c *commit) tryTurn(firstSeen map[string]time.Time) error {
	if c.disk != nil && !c.locked {
		err := c.disk.TryLock()
		if c.locked = err == nil; err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	others, err := c.otherJournals()
	if err != nil {
		return err
	}
	for _, other := range others {
		if firstSeen[other.mark].IsZero() {
			firstSeen[other.mark] = time.Now()
		}
		// The store's clock may differ from this one, so its word alone counts only for much more.
		if !c.locked && time.Since(firstSeen[other.mark]) < Patience && time.Since(time.Unix(other.modified, 0)) < 40*Patience {
			return files.ErrLocked
		}
		if err := c.recover(other); err != nil {
			return err
		}
	}
	c.claimed = true
	if err := c.writeFile(c.mark(), []byte("{}")); err != nil {
		return err
	}
	if others, err = c.otherJournals(); err != nil || len(others) == 0 {
		return err
	}
	c.claimed = false
	return cmp.Or(c.system.Remove(c.folder, c.mark()), files.ErrLocked)
}

func (c *commit) otherJournals() ([]*journal, error) {
	s, _, err := look(c.system, c.folder)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.journals, func(j *journal) bool { return j.mark == c.mark() }), nil
}

// writeFile writes a small file at the top of the folder, in one step.
func (c *commit) writeFile(name string, text []byte) error {
	ctx := context.WithoutCancel(c.ctx)
	out, err := files.Create(ctx, files.WithContext(ctx, c.system), c.folder+name)
	if err != nil {
		return err
	}
	if err = out.Write(ctx, text); err == nil {
		err = files.Commit(ctx, []*files.Output{out})
	}
	return cmp.Or(err, out.Release())
}

// recover ends a write that another has left.
func (c *commit) recover(j *journal) error {
	if j.Adds != nil && !j.committed {
		if err := c.system.Drop(string(j.Adds[len(j.Adds)-1].Ticket)); err != nil {
			return err
		}
		if err := j.findOutcome(c.system, c.folder); err != nil {
			return err
		}
	}
	if j.committed {
		return c.rollForward(j)
	}
	return c.rollBack(j)
}

// rollBack removes what a journal added, and first the file that commits it.
func (c *commit) rollBack(j *journal) error {
	withdraw := func(i int) error {
		if err := c.system.Drop(string(j.Adds[i].Ticket)); err != nil {
			return err
		}
		return c.system.Remove(c.folder, j.Adds[i].Path)
	}
	if last := len(j.Adds) - 1; last >= 0 {
		if err := withdraw(last); err != nil {
			return err
		}
		if err := inParallel(last, withdraw); err != nil {
			return err
		}
	}
	return c.system.Remove(c.folder, j.mark)
}

func (c *commit) rollForward(j *journal) error {
	if err := inParallel(len(j.Removes), func(i int) error { return c.system.Remove(c.folder, j.Removes[i]) }); err != nil {
		return err
	}
	name, text, err := j.Manifest.stored()
	if err == nil {
		err = c.writeFile(name, text)
	}
	if err != nil || name == j.mark {
		return err
	}
	return c.system.Remove(c.folder, j.mark)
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
	return files.MarkPrefix + m.Write, nil, nil
}

func (c *commit) publish() (err error) {
	if c.change == nil {
		return nil
	}
	whole := len(c.change.removes) == len(c.now.parts) && c.now.foreign == nil
	if err = errors.ErrUnsupported; c.locked && whole && c.now.hidden == nil {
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
	out := files.NewOutput(c.folder+name, top)
	if err = out.Write(c.ctx, text); err == nil {
		err = files.Commit(c.ctx, []*files.Output{out})
	}
	if err = cmp.Or(err, out.Release()); err == nil {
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
	for _, mark := range c.now.marks {
		if mark != manifestName || c.swapped || c.change.manifest.isInParts() {
			paths = append(paths, mark)
		}
	}
	return paths
}

func (c *commit) place() error {
	adds, j := c.change.adds, &journal{Removes: c.obsolete(), Manifest: c.change.manifest, mark: c.mark()}
	for _, part := range adds {
		j.Adds = append(j.Adds, added{part.Within, []byte(part.Ticket)})
	}
	text, err := json.Marshal(j)
	if err != nil {
		return diag.Wrap(diag.ErrIO, err, "the names in %s must be valid UTF-8", c.name())
	}
	if err := cmp.Or(c.writeFile(j.mark, text), c.checkTurn()); err != nil {
		return err
	}
	c.journal = j
	place := func(i int) error {
		return files.Error(c.system.Place(adds[i].Ticket, c.folder, adds[i].Within, adds[i].Like), "write", c.folder+adds[i].Within)
	}
	if err := inParallel(len(adds)-1, place); err != nil {
		return err
	}
	return place(len(adds) - 1)
}

// checkTurn fails if another writer has taken this one for dead since it made its claim.
func (c *commit) checkTurn() error {
	now, _, err := look(files.WithContext(context.WithoutCancel(c.ctx), c.system), c.folder)
	if err == nil && (len(now.journals) != 1 || now.settled != c.now.settled) {
		return c.refuse("another query has taken over the folder").WithHint("run this one again")
	}
	return err
}

// checkJournal reports whether no other writer has finished or undone this one's write.
func (c *commit) checkJournal() (mine bool, err error) {
	now, _, err := look(files.WithContext(context.WithoutCancel(c.ctx), c.system), c.folder)
	return err == nil && slices.ContainsFunc(now.journals, func(j *journal) bool { return j.mark == c.mark() }), err
}

func (c *commit) undo() error {
	if c.swapped {
		if err := c.disk.SwapBack(); err != nil {
			return err
		}
	} else if c.journal != nil {
		if mine, err := c.checkJournal(); !mine {
			return cmp.Or(err, errors.New("another query has built on the write"))
		}
		if err := c.rollBack(c.journal); err != nil {
			return err
		}
		c.claimed = false
	}
	c.swapped, c.published, c.journal = false, false, nil
	return nil
}

func (c *commit) finish() error {
	switch {
	case c.swapped:
		return c.disk.Discard(append(c.obsolete(), c.mark()))
	case c.journal != nil:
		if mine, err := c.checkJournal(); !mine {
			return err
		} else if c.published {
			return c.rollForward(c.journal)
		}
		return c.rollBack(c.journal)
	case c.claimed:
		return c.system.Remove(c.folder, c.mark())
	}
	return nil
}
