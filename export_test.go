package pql

import "github.com/pql/pql/exec/shuffle"

// Shrink makes pieces and ranges tiny, so that a few rows cross every border. Under the least budget,
// a quota of a few blocks forces spills.
func (e *Engine) Shrink(pieceBytes, rangeBytes, quotaBlocks int) {
	e.pieceBytes, e.tune = pieceBytes, func(config *shuffle.Config) {
		config.Workers, config.RangeBytes, config.MaxRangeBytes, config.QuotaBlocks = e.options.Threads, rangeBytes, 4*rangeBytes, quotaBlocks
	}
}

// Held returns the bytes of the budget that are in use.
func (e *Engine) Held() int64 { return e.budget.Used() }
