package parquet

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/records"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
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
	t.fields, err = records.NewUnion(ctx, in, schemaOf(t.first.columns), func(ctx context.Context, index int) (tuple.Schema, error) {
		other, err := openFile(ctx, in, index)
		if err != nil {
			return nil, err
		}
		return schemaOf(other.columns), other.input.Close()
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

// source gives each row group as a piece.
type source struct {
	*format.Inputs
	matcher records.Matcher
	request table.Request
	room    *pageRoom

	opened, current *file
	parts           []table.Part // those still to come
	part            table.Part
	group           int
	row             int64 // in the file
	position        uint64
	users           files.Users
}

func (s *source) NewReader() flow.Reader[*tuple.Batch] { return &reader{source: s} }

func (s *source) Close() error { return s.users.Close() }

func (s *source) nextFile(ctx context.Context) (err error) {
	if s.current, s.opened = s.opened, nil; s.current == nil {
		if s.current, err = openFile(ctx, s.Inputs, s.parts[0].File); err != nil {
			return err
		}
		s.users.Add(s.current.input)
	}
	s.part, s.parts, s.group, s.row = s.parts[0], s.parts[1:], 0, 0
	s.current.match, err = s.matcher.Match(s.current.input.Name, schemaOf(s.current.columns))
	return err
}

// inPart reports whether the next row group belongs to the part. Groups count as evenly spread over the file.
func (s *source) inPart() bool {
	var at int64
	if entry := s.Entries[s.part.File]; entry.IsRegular() {
		at = entry.Info.Size() / int64(len(s.current.RowGroups())) * int64(s.group)
	}
	return at >= s.part.From && at < s.part.To
}

type reader struct {
	source   *source
	file     *file
	group    int
	row      int64
	position uint64
	taken    int64 // of the room for pages
	adapter  records.Adapter
	flats    []flatColumn // by column of the batch
	// failure is the first of reading a column. It is kept, since a filter may have caught it.
	failure error
	assembler
}

func (r *reader) Claim(ctx context.Context, _ int) (claimed bool, err error) {
	for s := r.source; !claimed && err == nil; err = cmp.Or(err, ctx.Err()) {
		switch f := s.current; {
		case f == nil && len(s.parts) == 0:
			return false, nil
		case f == nil:
			err = s.nextFile(ctx)
		case s.group == len(f.RowGroups()):
			err, s.current = s.users.Done(f.input), nil
		default:
			rows := f.RowGroups()[s.group].NumRows()
			r.file, r.group, r.row, r.position = f, s.group, s.row, s.position
			if claimed = s.inPart() && !s.skips(); claimed {
				s.users.Add(f.input)
				r.taken, err = s.room.take(ctx, f, s.group)
			}
			s.group, s.row, s.position = s.group+1, s.row+rows, s.position+uint64(rows)
		}
	}
	return claimed, err
}

func (r *reader) Read(_ context.Context, emit func(*tuple.Batch) error) (err error) {
	name, room := r.file.input.Name, r.source.room
	r.cursors, _ = room.cursors.Get()
	defer func() {
		room.cursors.Put(r.cursors)
		room.free.Release(r.taken)
		err = cmp.Or(err, r.source.users.Done(r.file.input))
	}()
	rows := r.file.RowGroups()[r.group].NumRows()
	r.adapter.Use(r.file.match)
	r.cursors, r.flats = vector.Resized(r.cursors, len(r.file.leaves)), vector.Resized(r.flats, len(r.file.match.Columns))
	if rows == 0 {
		return nil
	}
	r.eachLeaf(func(_ *node, leaf int) error { return r.cursors[leaf].start(r.file, r.group, leaf) })
	for done := int64(0); done < rows; done += int64(r.adapter.In.Len) {
		if r.beginBatch(int(min(int64(tuple.RowsPerBatch(len(r.flats))), rows-done))); r.failure != nil {
			return r.failure
		}
		if done == 0 {
			room.note(r.cursors)
		}
		batch, err := r.adapter.Adapt(name, r.row+done, r.position+uint64(done))
		if err == nil {
			err = emit(batch)
		}
		if err := cmp.Or(r.failure, err); err != nil {
			return err
		}
		for i := range r.flats {
			if r.adapter.In.Columns[i].Deferred != nil {
				r.flats[i].end()
			}
		}
	}
	r.eachLeaf(func(_ *node, leaf int) error {
		if left, err := r.cursors[leaf].left(); left == 0 {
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

func (r *reader) eachLeaf(do func(column *node, leaf int) error) {
	for i := range r.flats {
		r.inColumn(i, func(column *node) (err error) {
			for leaf := column.firstLeaf; leaf < column.endLeaf && err == nil; leaf++ {
				err = do(column, leaf)
			}
			return err
		})
	}
}

// beginBatch starts on up to n rows. It stops at the end of any flat column's page, so that strings can point into pages.
func (r *reader) beginBatch(n int) {
	r.eachLeaf(func(column *node, leaf int) error {
		left, err := r.cursors[leaf].left()
		if err == nil && left == 0 {
			return errTooFew
		}
		if column.isFlat {
			n = min(n, left)
		}
		return err
	})
	r.adapter.In.Len = n
	for i, index := range r.file.match.Columns {
		out, flat := r.adapter.In.Columns[i], &r.flats[i]
		if column := r.file.columns[index]; column.isFlat {
			flat.reader, flat.index, flat.cursor = r, i, &r.cursors[column.firstLeaf]
			flat.begin(n)
			out.Deferred = flat
		} else {
			out.Deferred = nil
			r.inColumn(i, func(column *node) error { return r.readNested(out, column, n) })
		}
	}
}
