package pql

import (
	"context"
	"iter"
	"slices"

	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/session"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// Structs runs a job each time it is ranged over, and yields the rows of its result as tuple.As would give them: as structs,
// or if there is one column, as plain values. An error comes last. Leaving the loop stops the job; its targets then do not appear.
func Structs[T any](ctx context.Context, runner Runner, job Job, options ...RunOption) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		p := pullStructs(ctx, runner, job, options, session.PartForm[[]T]{})
		defer p.Stop()
		for part := range p.Parts {
			for _, value := range part {
				if !yield(value, nil) {
					return
				}
			}
			p.reuse(part)
		}
		if p.Err != nil {
			yield(*new(T), p.Err)
		}
	}
}

// Collect returns all that [Structs] yields.
func Collect[T any](ctx context.Context, runner Runner, job Job, options ...RunOption) (all []T, err error) {
	// A slice that grew would be copied many times. So it is made for the planner's estimate, once enough rows bear that out.
	const mostAhead = 16
	p := pullStructs(ctx, runner, job, options, session.PartForm[[]T]{WantsEstimate: true})
	defer p.Stop()
	var rest [][]T // which follow all
	count := 0
	for part := range p.Parts {
		count += len(part)
		if all == nil && count < p.ExpectedRows && count*mostAhead >= p.ExpectedRows {
			all = make([]T, 0, p.ExpectedRows)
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
	if p.Err != nil {
		return nil, p.Err
	}
	if rest == nil && count >= cap(all)/2 {
		return all, nil
	}
	return slices.Concat(append([][]T{all}, rest...)...), nil
}

// structPull is a pull whose parts can be filled again.
type structPull[T any] struct {
	*session.Pull[[]T]
	spare chan []T
}

// pullStructs gives form its converter.
func pullStructs[T any](ctx context.Context, runner Runner, job Job, options []RunOption, form session.PartForm[[]T]) structPull[T] {
	const mostSpare = 32
	spare := make(chan []T, mostSpare)
	form.Converter = func(schema tuple.Schema) func(*vector.Batch) ([]T, error) {
		return func(batch *vector.Batch) ([]T, error) {
			var room []T
			select {
			case room = <-spare:
			default:
			}
			return govalue.Structs(room, schema, batch)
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
