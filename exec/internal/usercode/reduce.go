package usercode

import (
	"cmp"
	"context"
	"iter"

	"github.com/pql/pql/exec/internal/reduce"
	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/rowio"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

type reduction struct {
	*Job
	program *reduce.Program
	memory  aggregate.Memory
	serial  bool
	relay   flow.Relay[*reducer]
	idle    flow.Pool[*reducer]
}

// reducer is user code on a coroutine of its own. It pulls rows while the workers push them, so it can
// be in the middle of a group when the worker that holds it changes.
type reducer struct {
	*instance
	code    tuple.Reducer
	stream  *rowio.Stream
	resume  func() (struct{}, bool)
	chunk   *vector.Chunk
	open    reduce.OpenPart
	openKey string
	err     error
}

// Reduce runs a reducer over the sorted stream that drive writes to a sink.
func Reduce(ctx context.Context, job *Job, program *reduce.Program, memory aggregate.Memory, drive func(flow.Sink[*shuffle.Sorted]) error) error {
	r := &reduction{Job: job, program: program, memory: memory}
	first, err := r.newReducer()
	r.serial = err == nil && (!job.Code.Parallel || first.code.HasHooks())
	r.idle.Put(first)
	return job.finish(ctx, drive(flow.SinkFunc[*shuffle.Sorted](func() flow.Writer[*shuffle.Sorted] {
		if err != nil { // the stream is still to be closed
			return flow.Each[*shuffle.Sorted](func(context.Context, *shuffle.Sorted) error { return err })
		}
		return &reduceWriter{outlet: job.newOutlet(false), reduction: r, chunker: reduce.NewChunker(program)}
	})))
}

func (r *reduction) newReducer() (_ *reducer, err error) {
	defer diag.Recover(diag.ErrUser, &err)
	made := &reducer{code: r.Code.NewReducer()}
	if made.code.Reduce == nil {
		return nil, diag.New(diag.ErrUser, "the reducer has no Reduce function")
	}
	if made.instance, err = r.setUp(made.code.Setup, made.code.Cleanup); err != nil {
		return nil, err
	}
	made.stream = newStream(r.program)
	made.resume, made.stop = iter.Pull(func(yield func(struct{}) bool) {
		made.err = reduceGroups(&made.code, made.stream, made.out, func() (chunk *vector.Chunk, ok bool) {
			ok = made.chunk != nil || yield(struct{}{})
			chunk, made.chunk = made.chunk, nil
			return chunk, ok
		})
	})
	return made, nil
}

func newStream(program *reduce.Program) *rowio.Stream {
	var inputs []types.NamedSchema
	for _, input := range program.Plan.Sources {
		inputs = append(inputs, types.NamedSchema{Name: input.Name, Schema: input.Values})
	}
	return rowio.NewStream(program.Keys(), inputs)
}

type reduceWriter struct {
	*outlet
	reduction *reduction
	chunker   *reduce.Chunker
}

func (w *reduceWriter) Write(ctx context.Context, sorted *shuffle.Sorted) (err error) {
	r := w.reduction
	size := vector.BatchRows
	if r.serial || sorted.CutBefore {
		size = max(size, w.job.HeldBytes/128) // so that all is unpacked before the wait
	}
	var held *reducer
	for from, more := 0, true; more; from += size {
		more = from+size < sorted.Len()
		chunk := w.chunker.Unpack(&sorted.Rows, from, min(from+size, sorted.Len()))
		if held == nil {
			if held, err = w.acquire(ctx, sorted); err != nil {
				return err
			}
		}
		held.chunk = chunk
		held.openKey = w.chunker.Link(held.openKey, more || sorted.CutAfter)
		if err := w.chunker.Split(ctx, r.memory, &held.open); err != nil {
			return err
		}
		err = w.with(ctx, held.instance, func() error {
			held.resume()
			if held.err != nil || more || !sorted.Last {
				return held.err
			}
			return held.out.Call("the reducer", func() error { return held.stream.CloseWiderGroups(bindHook(held.code.Close, held.out), 0) })
		})
		if err == nil && !r.serial && !sorted.CutAfter { // nobody waits for the reducer, and its rows are still in the cache
			err = w.flush(ctx)
		}
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
	}
	if r.serial || sorted.CutAfter {
		r.relay.Pass(w.morsel+1, held)
	} else {
		r.idle.Put(held)
	}
	return nil
}

func (w *reduceWriter) acquire(ctx context.Context, sorted *shuffle.Sorted) (*reducer, error) {
	r := w.reduction
	if r.serial && w.morsel > 0 || sorted.CutBefore {
		return r.relay.Take(ctx, w.morsel)
	}
	if idle, ok := r.idle.Get(); ok {
		return idle, nil
	}
	return r.newReducer()
}
