package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

type parquetTable struct {
	*format.Inputs
	fields records.Union
	first  *file // until a scan takes it
}

// Open describes some Parquet files.
func Open(ctx context.Context, in *format.Inputs) (_ format.Table, err error) {
	t := &parquetTable{Inputs: in}
	if t.first, err = openFile(ctx, in, 0); err != nil {
		return nil, err
	}
	t.fields, err = records.NewUnion(ctx, in, t.first.fields, func(ctx context.Context, index int) (types.Schema, error) {
		other, err := openFile(ctx, in, index)
		if err != nil {
			return nil, err
		}
		return other.fields, other.input.Close()
	})
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

func (t *parquetTable) Info() table.Info {
	info := t.fields.Describe(t.Inputs)
	info.CanSkip = true
	return info
}

func (t *parquetTable) FreezeTypes() ([]byte, error) { return t.fields.FreezeTypes() }

func (t *parquetTable) Close() error {
	if t.first == nil {
		return nil
	}
	return t.first.input.Close()
}

func (t *parquetTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	s := &source{Inputs: t.Inputs, matcher: t.fields.Matcher(t.Inputs, request), request: request, room: newPageRoom(t.Env)}
	if s.parts = t.Parts(request); t.first != nil && len(s.parts) > 0 && s.parts[0].File == 0 {
		s.opened, t.first = t.first, nil
		s.users.Add(s.opened.input)
	}
	return s, nil
}

// source gives each row group as a morsel, or if it is large, as several.
type source struct {
	*format.Inputs
	matcher records.Matcher
	request table.Request
	room    *pageRoom

	opened, current *file
	parts           []table.Part // those still to come
	part            table.Part
	group           int
	claimed, each   int64 // of the group's rows: those so far, and those of a morsel
	row             int64 // of the group, in the file
	position        uint64
	users           files.RefCounts
}

func (s *source) NewReader() flow.Reader[*vector.Batch] { return &reader{source: s} }

func (s *source) Close() error {
	s.room.recycleBuffers()
	return s.users.Close()
}

func (s *source) nextFile(ctx context.Context) (err error) {
	s.current, s.opened = s.opened, nil
	if s.current == nil {
		if s.current, err = openFile(ctx, s.Inputs, s.parts[0].File); err != nil {
			return err
		}
		s.users.Add(s.current.input)
	}
	s.part = s.parts[0]
	s.parts = s.parts[1:]
	s.group = 0
	s.row = 0
	s.current.match, err = s.matcher.Match(s.current.input.Name, s.current.fields)
	return err
}

// inPart reports whether the next row group belongs to the part. Groups count as evenly spread over the file.
func (s *source) inPart() bool {
	var at int64
	if entry := s.Entries[s.part.File]; entry.IsRegular() {
		at = entry.Info.Size() / int64(len(s.current.RowGroups)) * int64(s.group)
	}
	return at >= s.part.From && at < s.part.To
}

type reader struct {
	source   *source
	file     *file
	group    int
	from, to int64 // in the group
	row      int64
	position uint64
	taken    int64      // of the room for pages
	spill    *pageSpill // or nil
	adapter  records.Adapter
	cursors  []cursor // by leaf
	// These are the columns of the batch, and their parts, for the file that they were made for.
	madeFor  *file
	columns  []vector.Deferred
	leaves   []*leafColumn
	branches []*branch
	// failure is the first of reading a column. It is kept, since a filter may have caught it.
	failure error
}

func (r *reader) Claim(ctx context.Context, _ int) (claimed bool, err error) {
	for s := r.source; !claimed && err == nil; err = cmp.Or(err, ctx.Err()) {
		switch f := s.current; {
		case f == nil && len(s.parts) == 0:
			return false, nil
		case f == nil:
			err = s.nextFile(ctx)
		case s.group == len(f.RowGroups):
			err, s.current = s.users.Done(f.input), nil
		default:
			rows := f.RowGroups[s.group].NumRows
			r.file = f
			r.group = s.group
			r.row = s.row
			r.position = s.position
			r.from, r.to = s.claimed, rows
			if claimed = s.claimed > 0 || s.inPart() && !s.skips(); claimed {
				if s.claimed == 0 {
					s.each = s.morselRows()
				}
				r.to = r.from + min(s.each, rows-r.from)
				s.users.Add(f.input)
				r.taken, err = s.room.take(ctx, f, s.group)
			}
			s.claimed = r.to
			if r.to == rows {
				s.group = s.group + 1
				s.claimed = 0
				s.row = s.row + rows
				s.position = s.position + uint64(rows)
			}
		}
	}
	return claimed, err
}

func (r *reader) Read(ctx context.Context, emit func(*vector.Batch) error) (err error) {
	name, room := r.file.input.Name, r.source.room
	r.cursors, _ = room.cursors.Get()
	defer func() {
		room.cursors.Put(r.cursors)
		room.free.Release(r.taken)
		err, r.spill = cmp.Or(err, r.spill.close(), r.source.users.Done(r.file.input)), nil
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
			if batch, err = r.adapter.Adapt(name, r.row+done, r.position+uint64(done)); err == nil {
				err = emit(batch)
			}
		}
		if err := cmp.Or(r.failure, err); err != nil {
			return err
		}
		if done == r.from {
			room.note(r.cursors)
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
		r.branches = nil
		for i, index := range r.file.match.Columns {
			r.columns = append(r.columns, r.newColumn(i, r.file.columns[index], nil))
		}
	}
	r.cursors = vector.Resized(r.cursors, len(r.leaves))
	r.spill = newPageSpill(ctx, r.source.Env, len(r.leaves), r.file.wantedBytes(r.group, r.source.Memory))
	for i, leaf := range r.leaves {
		leaf.cursor, leaf.behind = &r.cursors[i], 0
		leaf.cursor.pages.spill = r.spill
	}
	r.eachLeaf(func(leaf *leafColumn) error { return leaf.cursor.start(r.file, r.group, leaf.node.firstLeaf) })
}

// beginBatch starts on up to n rows. It stops at the end of the page of any leaf that is in no list, so that strings can point into pages.
func (r *reader) beginBatch(n int) {
	for _, leaf := range r.leaves {
		c := leaf.cursor
		if leaf.list == nil && c.level == c.levels {
			r.inColumn(leaf.index, func(*node) error {
				if left, err := c.left(); err != nil || left > 0 {
					return err
				}
				return errTooFew
			})
		}
		if leaf.list == nil {
			n = min(n, c.levels-c.level, r.spill.mostRows(&c.header, c.levels))
		}
	}
	for _, leaf := range r.leaves {
		leaf.begin(n)
	}
	for _, branch := range r.branches {
		branch.opened = false
	}
	r.adapter.In.Len = n
	for i, column := range r.columns {
		r.adapter.In.Columns[i].Defer(column, n)
	}
}
