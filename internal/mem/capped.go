package mem

import (
	"context"

	"github.com/pql/pql/tuple/diag"
)

// OpenCapped is [Budget.Open] for an account that never holds more than most bytes, unless that is 0.
func (b *Budget) OpenCapped(ctx context.Context, least, want, most int64) (*Account, error) {
	if most == 0 {
		return b.Open(ctx, least, want)
	}
	if least > most {
		return nil, diag.New(diag.ErrBudget, "this query needs %s of memory, which is over its limit of %s", FormatSize(least), FormatSize(most))
	}
	account, err := b.Open(ctx, least, min(want, most/2))
	if err == nil {
		account.most = most
	}
	return account, err
}

// belowCap returns as much of some more bytes as the account's cap allows.
func (a *Account) belowCap(bytes int64) int64 {
	if a.most == 0 {
		return bytes
	}
	return min(bytes, a.most-a.reserved)
}

// MaxRowOf returns the size of the largest row under a budget. A row on its way through a query is held a few times over.
func MaxRowOf(limit int64) int { return int(min(limit/16, MaxRowBytes)) }
