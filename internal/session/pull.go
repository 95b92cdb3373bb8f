package session

import (
	"context"
	"errors"
	"math"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// Pull runs a job beside its caller, and hands over its result in parts of type T.
type Pull[T any] struct {
	Parts chan T
	// These may be read after a receive from Parts: Err once that is closed.
	Schema       tuple.Schema
	ExpectedRows int // by the planner's estimate, or 0
	Err          error

	cancel context.CancelCauseFunc
	drop   func(T)
}

// PartForm says how batches become parts.
type PartForm[T any] struct {
	Converter func(tuple.Schema) func(*vector.Batch) (T, error)
	Drop      func(T)     // frees a part that no one takes, or is nil
	Size      func(T) int // in bytes, or is nil

	TakesSeveral  bool // results, one after another
	WantsEstimate bool
}

var errAbandoned = errors.New("the result is no longer read")

// StartPull calls run in a new goroutine, with the option that sends its job's result to the pull.
func StartPull[T any](ctx context.Context, form PartForm[T], run func(context.Context, Option) error) *Pull[T] {
	p := &Pull[T]{Parts: make(chan T), drop: form.Drop}
	ctx, p.cancel = context.WithCancelCause(ctx)
	finished := false
	deliver := func(a *attempt, schema tuple.Schema) (arrowio.Target, error) {
		if finished && !form.TakesSeveral {
			return nil, diag.New(diag.ErrQuery, "the script has more than one result").WithHint("give the others an INTO")
		}
		p.Schema = schema
		if form.WantsEstimate {
			p.ExpectedRows = a.expectedRows()
		}
		return newDelivery(a, schema, form, p.Parts, func() { finished = true }), nil
	}
	go func() {
		defer close(p.Parts)
		p.Err = diag.New(diag.ErrUser, "user code ended its goroutine") // which stands if run never returns
		p.Err = run(ctx, func(c *Call) error {
			c.deliver = deliver
			return nil
		})
	}()
	return p
}

// Stop ends the job, and waits until it has freed everything.
func (p *Pull[T]) Stop() {
	p.cancel(errAbandoned)
	for part := range p.Parts { // it waits for the close
		if p.drop != nil {
			p.drop(part)
		}
	}
	if errors.Is(p.Err, errAbandoned) {
		p.Err = nil
	}
}

// expectedRows returns the estimate for a result, or 0. That may read statistics, which only a large input is worth.
func (a *attempt) expectedRows() int {
	if a.plan == nil || a.env.Shared || a.inputBytes.Load() < mem.MiB {
		return 0
	}
	return int(min(a.plan.Root.Head().EstimatedRows(), math.MaxInt32))
}
