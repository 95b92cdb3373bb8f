package dataset

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/pql/pql/internal/files"
)

// uncancellable returns the system for the calls that a cancelled statement must still finish.
func (c *commit) uncancellable() files.System {
	return files.WithContext(context.WithoutCancel(c.ctx), c.system)
}

// writeFile writes a small file at the top of the folder, in one step. prepare, unless it is nil, may set a condition.
func (c *commit) writeFile(name string, text []byte, prepare func(*files.Output)) error {
	ctx := context.WithoutCancel(c.ctx)
	out, err := files.Create(ctx, c.uncancellable(), c.folder+name)
	if err != nil {
		return err
	}
	if prepare != nil {
		prepare(out)
	}
	return writeWhole(ctx, out, text)
}

// writeWhole writes, commits and releases an output.
func writeWhole(ctx context.Context, out *files.Output, text []byte) error {
	err := out.Write(ctx, text)
	if err == nil {
		err = files.Commit(ctx, []*files.Output{out})
	}
	return cmp.Or(err, out.Release())
}

// stands reports whether nobody has finished or undone a journal.
func (c *commit) stands(j *journal) (bool, error) {
	now, _, err := readFolder(c.uncancellable(), c.folder)
	return err == nil && now.has(j.marker), err
}

// endMarker removes a claim or a journal. A writer that may not delete empties it, which ends it too.
func (c *commit) endMarker(marker string) error {
	err := c.system.Remove(c.folder, marker)
	if errors.Is(err, fs.ErrPermission) {
		return c.writeFile(marker, nil, nil)
	}
	return err
}

// remove deletes a file. A writer that may not delete passes over those that would mislead nobody.
func (c *commit) remove(within string) error {
	err := c.system.Remove(c.folder, within)
	if errors.Is(err, fs.ErrPermission) {
		info, statErr := c.uncancellable().Stat(c.folder + within)
		if errors.Is(statErr, fs.ErrNotExist) || statErr == nil && markerPattern().MatchString(within) && info.Size() == 0 {
			return nil
		}
	}
	return files.Error(err, "delete", c.folder+within)
}

// recoverFrom ends a write that another has left.
func (c *commit) recoverFrom(j *journal) error {
	if j.Adds != nil && !j.committed {
		if err := c.system.Drop(string(j.Adds[len(j.Adds)-1].Ticket)); err != nil {
			return err
		}
		if err := j.findOutcome(c.system, c.folder); err != nil {
			return err
		}
		// Else its last file may be missing only because a later write has replaced it.
		if stands, err := c.stands(j); !stands {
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
		return c.remove(j.Adds[i].Path)
	}
	if last := len(j.Adds) - 1; last >= 0 {
		if err := withdraw(last); err != nil {
			return err
		}
		if err := inParallel(last, withdraw); err != nil {
			return err
		}
	}
	return c.endMarker(j.marker)
}

func (c *commit) rollForward(j *journal) error {
	if err := inParallel(len(j.Removes), func(i int) error { return c.remove(j.Removes[i]) }); err != nil {
		return err
	}
	name, text, err := j.Manifest.stored()
	if err != nil {
		return err
	}
	if name == j.marker {
		return c.writeFile(name, text, nil)
	}
	if err := c.writeManifest(j, name, text); err != nil {
		return err
	}
	return c.endMarker(j.marker)
}

// writeManifest writes a journal's manifest, but never over that of a later write. Another writer may
// have finished the journal for this one, and made its own.
func (c *commit) writeManifest(j *journal, name string, text []byte) error {
	old, err := c.uncancellable().Stat(c.folder + name)
	if errors.Is(err, fs.ErrNotExist) {
		old = nil
	} else if err != nil {
		return files.Error(err, "read", c.folder+name)
	}
	if stands, err := c.stands(j); !stands {
		return err
	}
	err = c.writeFile(name, text, func(out *files.Output) { out.Expect(old) })
	if !errors.Is(err, files.ErrReplaced) {
		return err
	}
	if now, readErr := fs.ReadFile(c.uncancellable(), c.folder+name); readErr == nil && bytes.Equal(now, text) {
		return nil
	}
	if stands, lookErr := c.stands(j); !stands {
		return lookErr
	}
	return err
}
