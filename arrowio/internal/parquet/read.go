package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/vector"
)

// reader is one worker's. It gives a morsel's rows as batches of deferred columns.
type reader struct {
	morsel
	source  *source
	taken   int64      // of the page budget
	spill   *pageSpill // or nil
	adapter records.Adapter
	cursors []cursor // by leaf
	// These are the columns of the batch, and their parts, for the file that they were made for.
	madeFor *file
	columns []vector.Deferred
	leaves  []*leafColumn
	nested  []*nestedColumn
	// failure is the first of reading a column. It is kept, since a filter may have caught it.
	failure error
}

func (r *reader) Claim(ctx context.Context, _ int) (claimed bool, err error) {
	r.morsel, claimed, err = r.source.next(ctx)
	if claimed {
		r.taken, err = r.source.budget.take(ctx, r.file, r.group)
	}
	return claimed, err
}

func (r *reader) Read(ctx context.Context, emit func(*vector.Batch) error) (err error) {
	budget := r.source.budget
	r.cursors, _ = budget.cursors.Get()
	defer func() {
		budget.cursors.Put(r.cursors)
		budget.free.Release(r.taken)
		err = cmp.Or(err, r.spill.close(), r.source.users.Done(r.file.input))
		r.spill = nil
	}()
	r.adapter.Use(r.file.match)
	if r.to == 0 {
		return nil
	}
	r.beginGroup(ctx)
	for done := int64(0); done < r.to; done += int64(r.adapter.In.Len) {
		rows := min(int64(vector.RowsPerBatch(len(r.leaves))), r.to-done)
		if done < r.from { // these are passed by their pages' headers
			rows = min(r.from-done, math.MaxInt32)
		}
		r.beginBatch(int(rows))
		if r.failure == nil && done >= r.from {
			var batch *vector.Batch
			if batch, err = r.adapter.Adapt(r.file.input.Name, r.row+done, r.position+uint64(done)); err == nil {
				err = emit(batch)
			}
		}
		if err := cmp.Or(r.failure, err); err != nil {
			return err
		}
		if done == r.from {
			budget.note(r.cursors)
		}
		for _, leaf := range r.leaves {
			leaf.end()
		}
	}
	if r.to < r.file.RowGroups[r.group].NumRows {
		return nil
	}
	r.eachLeaf(func(leaf *leafColumn) error {
		if left, err := leaf.cursor.left(); left == 0 || leaf.behind > 0 {
			return err
		}
		return errors.New("it has more values than its row group has rows")
	})
	return r.failure
}

// inColumn calls do with a column of the batch, unless one has failed, and blames that column for a failure.
func (r *reader) inColumn(i int, do func(column *node) error) {
	if r.failure != nil {
		return
	}
	column := r.file.columns[r.file.match.Columns[i]]
	r.failure = records.Guard(r.file.input.Name, func() error {
		if err := do(column); err != nil {
			return fmt.Errorf("in the field %s, %w", column.name, err)
		}
		return nil
	})
}

func (r *reader) eachLeaf(do func(*leafColumn) error) {
	for _, leaf := range r.leaves {
		r.inColumn(leaf.index, func(*node) error { return do(leaf) })
	}
}

func (r *reader) beginGroup(ctx context.Context) {
	if r.madeFor != r.file {
		r.madeFor = r.file
		r.columns = nil
		r.leaves = nil
		r.nested = nil
		for i, index := range r.file.match.Columns {
			r.columns = append(r.columns, r.newColumn(i, r.file.columns[index], nil))
		}
	}
	r.cursors = vector.Resized(r.cursors, len(r.leaves))
	r.spill = newPageSpill(ctx, r.source.Env, len(r.leaves), r.file.wantedBytes(r.group, r.source.Memory))
	for i, leaf := range r.leaves {
		leaf.behind = 0
		leaf.cursor = &r.cursors[i]
		leaf.cursor.pages.spill = r.spill
	}
	r.eachLeaf(func(leaf *leafColumn) error { return leaf.cursor.start(r.file, r.group, leaf.node.firstLeaf) })
}

// beginBatch starts on up to n rows. It stops at the end of the page of any leaf that is in no list, so that strings can point into pages.
func (r *reader) beginBatch(n int) {
	for _, leaf := range r.leaves {
		if leaf.list != nil {
			continue
		}
		c := leaf.cursor
		if c.level == c.levels {
			r.inColumn(leaf.index, func(*node) error {
				if left, err := c.left(); err != nil || left > 0 {
					return err
				}
				return errTooFew
			})
		}
		n = min(n, c.levels-c.level, r.spill.mostRows(&c.header, c.levels))
	}
	for _, leaf := range r.leaves {
		leaf.begin(n)
	}
	for _, column := range r.nested {
		column.opened = false
	}
	r.adapter.In.Len = n
	for i, column := range r.columns {
		r.adapter.In.Columns[i].Defer(column, n)
	}
}
