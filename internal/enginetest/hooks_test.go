package enginetest

import (
	"context"

	"github.com/pql/pql"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/testhook"
)

// shrink makes morsels and ranges tiny, so that a few rows cross every border. Under the least budget,
// a quota of two blocks forces spills.
func (s setup) shrink(engine *pql.Engine) {
	hooks := testhook.Of(engine)
	hooks.MorselBytes = s.morselBytes
	hooks.Tune = func(config *exec.ShuffleConfig) {
		config.Workers = s.threads
		config.RangeBytes = s.rangeBytes
		config.MaxRangeBytes = 4 * s.rangeBytes
		config.QuotaBlocks = 2
	}
}

// heldBy returns the bytes of the budget that are in use.
func heldBy(engine *pql.Engine) int64 { return testhook.Of(engine).Budget.Used() }

// awaitWholeBudget returns once a query that needs all the memory, but for a trifle, could have started.
func awaitWholeBudget(ctx context.Context, engine *pql.Engine) error {
	account, err := testhook.Of(engine).Budget.Open(ctx, mem.Request{Least: engine.Memory() - 17*mem.MiB})
	if err != nil {
		return err
	}
	return account.Close()
}
