package pql

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// Structs runs a job each time it is ranged over, and yields the rows of its result as tuple.As would give them: as structs,
// or if there is one column, as plain values. An error comes last. Leaving the loop stops the job; its targets then do not appear.
func Structs[T any](ctx context.Context, runner Runner, job Job, options ...RunOption) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		p := pullStructs(ctx, runner, job, options, partForm[[]T]{})
		defer p.stop()
		for part := range p.parts {
			for _, value := range part {
				if !yield(value, nil) {
					return
				}
			}
			p.reuse(part)
		}
		if p.err != nil {
			yield(*new(T), p.err)
		}
	}
}

// Collect returns all that [Structs] yields.
func Collect[T any](ctx context.Context, runner Runner, job Job, options ...RunOption) (all []T, err error) {
	// A slice that grew would be copied many times. So it is made for the planner's estimate, once enough rows bear that out.
	const mostAhead = 16
	p := pullStructs(ctx, runner, job, options, partForm[[]T]{wantsEstimate: true})
	defer p.stop()
	var rest [][]T // which follow all
	count := 0
	for part := range p.parts {
		count += len(part)
		if all == nil && count < p.expected && count*mostAhead >= p.expected {
			all = make([]T, 0, p.expected)
			for _, earlier := range rest {
				all = append(all, earlier...)
			}
			rest = nil
		}
		if count > cap(all) {
			rest = append(rest, part)
			continue
		}
		all = append(all, part...)
		p.reuse(part)
	}
	if p.err != nil {
		return nil, p.err
	}
	if rest == nil && count >= cap(all)/2 {
		return all, nil
	}
	return slices.Concat(append([][]T{all}, rest...)...), nil
}

// expectedRows returns the estimate for a result, or 0. That may read statistics, which only a large input is worth.
func (a *attempt) expectedRows() int {
	if a.plan == nil || a.env.Shared || a.inputBytes.Load() < mem.MiB {
		return 0
	}
	return int(min(a.plan.Root.Head().EstimatedRows(), math.MaxInt32))
}

// structPull is a pull whose parts can be filled again.
type structPull[T any] struct {
	*pull[[]T]
	spare chan []T
}

// pullStructs gives form its converter.
func pullStructs[T any](ctx context.Context, runner Runner, job Job, options []RunOption, form partForm[[]T]) structPull[T] {
	const mostSpare = 32
	spare := make(chan []T, mostSpare)
	form.converter = func(schema tuple.Schema) func(*vector.Batch) ([]T, error) {
		return func(batch *vector.Batch) ([]T, error) {
			var room []T
			select {
			case room = <-spare:
			default:
			}
			return tuple.Structs(room, schema, batch)
		}
	}
	return structPull[T]{startPull(ctx, runner, job, options, form), spare}
}

func (p structPull[T]) reuse(part []T) {
	select {
	case p.spare <- part:
	default:
	}
}
