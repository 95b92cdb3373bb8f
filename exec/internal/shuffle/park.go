package shuffle

import (
	"cmp"
	"context"
)

// Park gives up the shuffle's working memory until its next input starts, so that other stages can use it.
// The rows that it has stay in memory if that can be reserved for them, and else are spilled.
func (s *Shuffle) Park(ctx context.Context) error {
	for _, in := range s.intakes {
		if bytes := 2 * int64(cap(in.early.data)); bytes > 0 && s.config.Account.TryReserve(bytes) {
			s.reserved += bytes
		} else if bytes > 0 {
			in.splitEarly()
		}
		if err := in.start(ctx); err != nil {
			return err
		}
		if in.writer != nil {
			if err := in.writer.park(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// park leaves the writer only blocks that it has leased.
func (w *writer) park(ctx context.Context) error {
	account := w.shuffle.config.Account
	if unleased := w.held - len(w.free) - w.leased; unleased > 0 && account.TryLease(unleased) {
		w.noteLease(unleased)
	}
	if err := cmp.Or(w.spill(ctx, w.held-w.leased), w.spiller.flush()); err != nil {
		return err
	}
	account.Give(w.free)
	w.held -= len(w.free)
	w.free = nil
	w.spiller.stage = nil
	return nil
}
