package mem

import (
	"context"
	"slices"
	"time"
)

// Patience is how long a query waits for its reader before it parks.
const Patience = 20 * time.Millisecond

// parkedShare is the part of its working memory that a parked query keeps. The rest is room for garbage and for buffers
// to grow, and it needs neither while it stands still.
const parkedShare = 4

type accountKey struct{}

// WithAccount returns a context for the operators of the account's query.
func WithAccount(ctx context.Context, a *Account) context.Context {
	return context.WithValue(ctx, accountKey{}, a)
}

// AccountOf returns the account of the query that ctx belongs to, or nil.
func AccountOf(ctx context.Context) *Account {
	a, _ := ctx.Value(accountKey{}).(*Account)
	return a
}

// Parking is the time in which a query waits for its reader. The zero Parking is that of no query.
type Parking struct {
	account *Account
	// Recalled is closed if others need the query's memory, so that it is to resume and finish without its reader.
	Recalled chan struct{}
}

// Park lends out most of the working memory until [Parking.Resume]. It does nothing if a is nil or is not running.
func (a *Account) Park(mayRecall bool) Parking {
	if a == nil {
		return Parking{}
	}
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if a.phase != running {
		return Parking{}
	}
	a.phase = parked
	a.needs = min(a.reserved, a.work-a.work/parkedShare)
	a.recall, a.isRecalled = nil, false
	if mayRecall {
		a.recall = make(chan struct{})
	}
	a.add(-a.needs)
	b.noteLoans()
	b.admit()
	return Parking{a, a.recall}
}

// Resume waits until the query has its working memory back.
func (p Parking) Resume(ctx context.Context) error {
	a := p.account
	if a == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	b := a.budget
	b.mu.Lock()
	if a.phase == parked {
		b.enqueue(a, resuming, a.needs)
		b.admit()
	}
	b.mu.Unlock()
	return a.awaitTurn(ctx)
}

// Split moves bytes of a's to an account of their own, which may outlive it.
func (a *Account) Split(bytes int64) *Account {
	b := a.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	bytes = min(bytes, a.reserved)
	part := &Account{budget: b, phase: passive}
	a.add(-bytes)
	part.add(bytes)
	b.open = append(b.open, part)
	return part
}

// noteLoans finds the most that one parked query will want back.
func (b *Budget) noteLoans() {
	b.largestLoan = 0
	for _, a := range b.open {
		if a.phase == parked || a.phase == resuming {
			b.largestLoan = max(b.largestLoan, a.needs)
		}
	}
}

// recall resumes the parked query that holds most, and reports whether it did. That costs disk, so it is done only if parked
// queries leave those in line no room beside one that runs, and to one at a time.
func (b *Budget) recall(l load) bool {
	if l.running > 0 {
		var needs int64
		large, small, _ := b.firstInLine()
		if large != nil && large.phase == queued { // else the one that runs is most likely its reader's last, and about to park
			needs = large.needs + b.smallRoom()
		}
		if small != nil {
			needs = max(needs, small.needs)
		}
		if needs <= b.capacity()-l.idleBytes-l.largestBytes || slices.ContainsFunc(b.open, func(a *Account) bool { return a.isRecalled }) {
			return false
		}
	}
	var largest *Account
	for _, a := range b.open {
		if a.phase == parked && a.recall != nil && (largest == nil || a.reserved >= largest.reserved) {
			largest = a
		}
	}
	if largest == nil {
		return false
	}
	largest.isRecalled = true
	b.enqueue(largest, resuming, largest.needs)
	close(largest.recall)
	return true
}
