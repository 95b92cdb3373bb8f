package dataset

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pql/pql/internal/files"
)

// Patience is how long another writer's journal may stand before that writer is taken for dead, where no lock tells.
// A live one that is taken so fails. Tests shorten it.
var Patience = 15 * time.Second

// longestWait is for a turn at a folder. Two statements may each hold a folder that the other waits for.
const longestWait = 2 * time.Minute

// lock waits until no other writer is at work, and leaves a claim that keeps them off.
func (c *commit) lock() error {
	firstSeen := map[string]time.Time{}
	for start, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, time.Second/2) {
		err := c.tryLock(firstSeen)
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

func (c *commit) tryLock(firstSeen map[string]time.Time) error {
	if c.disk != nil && !c.locked {
		err := c.disk.TryLock()
		c.locked = err == nil
		if err != nil && !errors.Is(err, errors.ErrUnsupported) {
			return err
		}
	}
	others, err := c.otherJournals()
	if err != nil {
		return err
	}
	for _, other := range others {
		if firstSeen[other.marker].IsZero() {
			firstSeen[other.marker] = time.Now()
		}
		// The store's clock may differ from this one, so its word alone counts only for much more.
		if !c.locked && time.Since(firstSeen[other.marker]) < Patience && time.Since(time.Unix(other.modified, 0)) < 40*Patience {
			return files.ErrLocked
		}
		if err := c.recoverFrom(other); err != nil {
			return err
		}
	}
	c.claimed = true
	if err := c.writeFile(c.claim, []byte("{}"), nil); err != nil {
		return err
	}
	if others, err = c.otherJournals(); err != nil || len(others) == 0 {
		return err
	}
	return cmp.Or(c.dropClaim(), files.ErrLocked)
}

func (c *commit) otherJournals() ([]*journal, error) {
	s, _, err := readFolder(c.system, c.folder)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(s.journals, func(j *journal) bool { return j.marker == c.claim }), nil
}

// checkClaim fails if another writer has taken this one for dead since it made its claim.
func (c *commit) checkClaim() error {
	now, _, err := readFolder(c.uncancellable(), c.folder)
	if err == nil && !now.has(c.claim) {
		return c.refuse("another query has taken over the folder").WithHint("run this one again")
	}
	return err
}

func (c *commit) dropClaim() error {
	if !c.claimed {
		return nil
	}
	err := c.endMarker(c.claim)
	c.claimed = err != nil
	return err
}
