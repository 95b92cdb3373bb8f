package pql

import (
	"context"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/mem"
)

// Shrink makes pieces and ranges tiny, so that a few rows cross every border. Under the least budget,
// a quota of a few blocks forces spills.
func (e *Engine) Shrink(pieceBytes, rangeBytes, quotaBlocks int) {
	e.pieceBytes, e.tune = pieceBytes, func(config *exec.ShuffleConfig) {
		config.Workers = e.options.Threads
		config.RangeBytes = rangeBytes
		config.MaxRangeBytes = 4 * rangeBytes
		config.QuotaBlocks = quotaBlocks
	}
}

// Held returns the bytes of the budget that are in use.
func (e *Engine) Held() int64 { return e.budget.Used() }

// AwaitWholeBudget returns once a query that needs all the memory, but for a trifle, could have started.
func (e *Engine) AwaitWholeBudget(ctx context.Context) error {
	account, err := e.budget.Open(ctx, mem.Request{Least: e.Memory() - 17*mem.MiB})
	if err != nil {
		return err
	}
	return account.Close()
}
