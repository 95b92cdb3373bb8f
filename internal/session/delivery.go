package session

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// delivery hands the parts of a result to a reader who may be slow, or never come back.
//
// A query whose part is not taken parks, and so lends out most of its working memory. If others need the rest too, the
// budget recalls it. It then runs on into a spool, and frees everything, while the reader is served from there.
// Either way the statement ends, and its targets appear, only when the reader has had the last part.
type delivery[T any] struct {
	attempt *attempt
	form    PartForm[T]
	schema  tuple.Schema
	convert func(*vector.Batch) (T, error)
	parts   chan<- T
	target  *arrowio.PartTarget[parcel[T]]

	packs    atomic.Bool  // there is a spool
	spool    *spool[T]    // or nil
	reserved *mem.Account // for what a spool keeps in memory, or nil
}

// parcel is a batch on its way: a part, or for a spool, so many packed rows.
type parcel[T any] struct {
	part   T
	packed []byte
	rows   int
}

func (p parcel[T]) isPacked() bool { return p.rows > 0 }

// newDelivery returns the target that sends a result to parts, and then calls finish.
func newDelivery[T any](a *attempt, schema tuple.Schema, form PartForm[T], parts chan<- T, finish func()) arrowio.Target {
	d := &delivery[T]{attempt: a, form: form, schema: schema, convert: form.Converter(schema), parts: parts}
	d.target = arrowio.NewPartTarget(&a.env, d.wrap, d.deliver, func() error {
		finish()
		return d.drain(a.ctx)
	})
	d.target.Stop = d.stop
	if form.Drop != nil {
		d.target.Drop = d.drop
	}
	if form.Size != nil {
		d.target.Size = d.size
	}
	return d.target
}

func (d *delivery[T]) drop(p parcel[T]) {
	if d.form.Drop != nil && !p.isPacked() {
		d.form.Drop(p.part)
	}
}

func (d *delivery[T]) size(p parcel[T]) int {
	if p.isPacked() {
		return len(p.packed)
	}
	return d.form.Size(p.part)
}

func (d *delivery[T]) wrap(batch *vector.Batch) (p parcel[T], err error) {
	if !d.packs.Load() {
		p.part, err = d.convert(batch)
		return p, err
	}
	plain := vector.Batch{Len: batch.Len}
	for _, column := range batch.Columns {
		values, err := column.Select(nil, new(vector.Vector))
		if err != nil {
			return p, err
		}
		plain.Columns = append(plain.Columns, values)
	}
	return parcel[T]{packed: plain.Pack(make([]byte, 0, plain.Bytes())), rows: plain.Len}, nil
}

func (d *delivery[T]) unwrap(p parcel[T]) (T, error) {
	if !p.isPacked() {
		return p.part, nil
	}
	batch := vector.NewBatch(d.schema)
	batch.Unpack(vector.Borrow(p.packed), p.rows)
	return d.convert(batch)
}

// deliver takes the parcels in order, one at a time.
func (d *delivery[T]) deliver(ctx context.Context, p parcel[T]) error {
	d.attempt.spent.Store(true)
	if d.spool == nil {
		if taken, err := d.offer(ctx, p, true); taken || err != nil {
			return err
		}
		d.startSpool(mem.AccountOf(ctx))
	}
	if d.spool.tryAdd(p) {
		return nil
	}
	if err := d.drain(ctx); err != nil {
		return err
	}
	_, err := d.offer(ctx, p, false)
	return err
}

// offer waits until the reader takes a parcel, or the query is recalled.
func (d *delivery[T]) offer(ctx context.Context, p parcel[T], mayRecall bool) (taken bool, err error) {
	part, err := d.unwrap(p)
	if err != nil {
		return false, err
	}
	if send(ctx, d.parts, part, time.After(mem.Patience)) {
		return true, nil
	}
	parking := mem.AccountOf(ctx).Park(mayRecall)
	taken = send(ctx, d.parts, part, parking.Recalled)
	err = parking.Resume(ctx)
	if !taken { // else the part is the reader's, and the next step sees that ctx has ended
		return false, cmp.Or(err, ctx.Err())
	}
	return true, nil
}

// send reports whether a part was taken before ctx ended or a signal came.
func send[T, S any](ctx context.Context, parts chan<- T, part T, signal <-chan S) bool {
	if ctx.Err() != nil {
		return false
	}
	select {
	case parts <- part:
		return true
	case <-signal:
	case <-ctx.Done():
	}
	return false
}

func (d *delivery[T]) startSpool(account *mem.Account) {
	// An endless result must not fill the disk.
	const budgetsOfDisk, replayBytes = 4, 256 * mem.KiB
	a := d.attempt
	d.packs.Store(true)
	if d.reserved == nil {
		d.reserved = account.Split(int64(d.target.WaitingBytes()) + replayBytes)
	}
	d.spool = startSpool(a.ctx, a.env.Scratch, budgetsOfDisk*a.env.Memory, func(ctx context.Context, p parcel[T]) (err error) {
		defer diag.Recover(diag.ErrUser, &err)
		part, err := d.unwrap(p)
		if err == nil && !send[T, struct{}](ctx, d.parts, part, nil) {
			return ctx.Err()
		}
		return err
	})
}

// drain waits until the reader has had all that is in the spool, and removes that.
func (d *delivery[T]) drain(ctx context.Context) error {
	if d.spool == nil {
		return nil
	}
	parking := mem.AccountOf(ctx).Park(false)
	err := d.spool.finish(ctx)
	return cmp.Or(err, d.closeSpool(), parking.Resume(ctx))
}

func (d *delivery[T]) closeSpool() error {
	if d.spool == nil {
		return nil
	}
	err := d.spool.close(d.drop)
	d.spool = nil
	d.packs.Store(false)
	return err
}

// stop finds a spool only if the statement has failed, whose error is the one to tell.
func (d *delivery[T]) stop() {
	_ = d.closeSpool()
	if d.reserved != nil {
		_ = d.reserved.Close() // it has no blocks to free
	}
}
