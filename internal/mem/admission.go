package mem

import (
	"cmp"
	"context"
	"slices"

	"github.com/pql/pql/internal/diag"
)

// Admission control: which of the queries that wait for working memory starts next.
//
// Small queries and large ones each start in their order of arrival. Large ones leave some room for small ones. A small
// one overtakes a large one, unless it would take the last of what that one waits for. So neither kind starves the other.
// With 240 MiB to share, and 16 of it the room for small queries:
//
//	running              first in line   a small query of 8
//	large 200, small 16  large 100       starts, since the large one must wait anyway
//	large 100, small 36  large 110       waits, so that the large one starts when a small one ends

// Request is the working memory that a query asks for.
type Request struct {
	// It gets at least Least bytes, and up to Want if the budget is not crowded.
	Least, Want int64
	// Most, unless it is 0, is all that the account may ever hold.
	Most int64
	// IsSmall is set if the query reads so little that it should soon be over.
	IsSmall bool
}

// phase is where an account stands with its budget.
type phase int

const (
	queued   phase = iota // for its working memory
	running               // so its memory will come back
	parked                // it waits for its reader, and has lent out most of its working memory
	resuming              // it waits to have that back
	passive               // it holds memory but runs nothing, or is closed
)

// Open reserves a query's working memory. It waits while other queries hold too much.
func (b *Budget) Open(ctx context.Context, request Request) (*Account, error) {
	if request.Most > 0 {
		if request.Least > request.Most {
			return nil, diag.New(diag.ErrBudget, "this query needs %s of memory, which is over its limit of %s", FormatSize(request.Least), FormatSize(request.Most))
		}
		request.Want = min(request.Want, request.Most/2)
	}
	a := &Account{budget: b, request: request}
	b.mu.Lock()
	b.enqueue(a, queued, request.Least)
	b.admit()
	b.mu.Unlock()
	if err := a.awaitTurn(ctx); err != nil {
		return nil, cmp.Or(err, a.Close())
	}
	return a, nil
}

func (b *Budget) enqueue(a *Account, phase phase, needs int64) {
	a.phase, a.needs = phase, needs
	a.turn = make(chan error, 1)
	b.waiting = append(b.waiting, a)
}

func (b *Budget) dequeue(a *Account) { b.waiting = without(b.waiting, a) }

func without(accounts []*Account, a *Account) []*Account {
	return slices.DeleteFunc(accounts, func(other *Account) bool { return other == a })
}

func (a *Account) awaitTurn(ctx context.Context) error {
	select {
	case err := <-a.turn:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// admit starts every query that may start. It follows each change that could let one.
func (b *Budget) admit() {
	for len(b.waiting) > 0 {
		load := b.load()
		next := b.next(load)
		if next == nil && b.recall(load) {
			continue
		}
		if next == nil && load.running == 0 {
			next = b.lastResort()
		}
		if next == nil {
			return
		}
		b.start(next, load)
	}
}

// load sums up the open accounts.
type load struct {
	queries, running, large int   // large ones that run
	largeLeast              int64 // the least working memory of those
	smallBytes              int64 // held by small ones that run
	largestBytes            int64 // held by any one that runs
	idleBytes               int64 // held by those that do not
}

func (b *Budget) load() (l load) {
	for _, a := range b.open {
		if a.phase != passive {
			l.queries++
		}
		if a.phase != running {
			l.idleBytes += a.reserved
			continue
		}
		l.running++
		l.largestBytes = max(l.largestBytes, a.reserved)
		if a.request.IsSmall {
			l.smallBytes += a.reserved
		} else {
			l.large++
			l.largeLeast += a.request.Least
		}
	}
	return l
}

// smallRoom is the part of the headroom that only small queries may take. The rest fits a large one of two pipelines.
func (b *Budget) smallRoom() int64 { return max(0, min(b.headroom()/2, b.headroom()-2*LeastWork)) }

// firstInLine returns the first large query and the first small one, or nil. One that resumes comes before any large one.
func (b *Budget) firstInLine() (large, small *Account, smallCameFirst bool) {
	var resumes *Account
	for _, a := range b.waiting {
		switch {
		case a.phase == resuming:
			resumes = cmp.Or(resumes, a)
		case !a.request.IsSmall:
			large = cmp.Or(large, a)
		case small == nil:
			small = a
			smallCameFirst = large == nil && resumes == nil
		}
	}
	return cmp.Or(resumes, large), small, smallCameFirst
}

// next returns the waiting query that may start now, or nil.
func (b *Budget) next(l load) *Account {
	for _, a := range b.waiting {
		if a.phase == resuming && a.needs <= b.free() || a.phase == queued && a.needs > b.capacity() { // which is refused
			return a
		}
	}
	large, small, smallCameFirst := b.firstInLine()
	if large != nil && !smallCameFirst && !b.isCrowded(large, l) {
		left := b.free() + l.smallBytes - large.needs // for small queries, once it has started
		if left >= b.smallRoom() || left >= 0 && (l.large == 0 || large.phase == resuming) {
			if l.smallBytes <= left {
				return large
			}
			return nil // only small ones are in its way
		}
	}
	if small != nil && small.needs <= b.free() {
		return small
	}
	return nil
}

// isCrowded reports whether so many large queries run that one more would leave them no memory for their rows.
func (b *Budget) isCrowded(a *Account, l load) bool {
	const few = 4
	return a.phase == queued && l.large >= few && l.largeLeast+a.needs > b.capacity()/2
}

// lastResort breaks the order when nothing runs, so that no memory would come back. If none fits, as after the budget has
// shrunk, a query that has begun goes on all the same: its reader may be the one who holds the rest.
func (b *Budget) lastResort() (next *Account) {
	for _, a := range b.waiting {
		if a.needs <= b.free() {
			return a
		}
		if a.phase == resuming {
			next = cmp.Or(next, a)
		}
	}
	return next
}

func (b *Budget) start(a *Account, l load) {
	b.dequeue(a)
	bytes := a.needs
	if a.phase == queued {
		if bytes > b.capacity() {
			a.turn <- tooSmall(b.limit, bytes+runtimeBytes, "this query")
			return
		}
		if len(b.waiting) == 0 {
			// A query alone may have half. The more there are, the more are likely to follow.
			share := (b.free() - b.largestLoan) / int64(l.queries+2)
			bytes = max(bytes, min(a.request.Want, share))
		}
		a.work = bytes
		b.open = append(b.open, a)
	}
	a.phase, a.needs = running, 0
	a.add(bytes)
	b.noteLoans()
	a.turn <- nil
}
