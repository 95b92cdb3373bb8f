package parquet

import (
	"cmp"
	"context"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// source gives each row group as a morsel, or if it is large, as several.
type source struct {
	*format.Inputs
	matcher records.Matcher
	request table.Request
	budget  *pageBudget

	users files.RefCounts

	parts   []table.Part // those still to come
	opened  *file        // of the first of those, or nil
	current *file
	part    table.Part
	// These are of the row group that is next, or partly claimed.
	group       int
	row         int64 // its first, in the file
	position    uint64
	claimedRows int64
	rowsEach    int64 // of its morsels
}

func (s *source) NewReader() flow.Reader[*vector.Batch] { return &reader{source: s} }

func (s *source) Close() error {
	s.budget.recycleBuffers()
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

// morsel is some rows of a row group.
type morsel struct {
	file     *file
	group    int
	from, to int64 // in the group
	row      int64 // the group's first, in the file
	position uint64
}

// next returns the next morsel, whose file it keeps open, or false at the end.
func (s *source) next(ctx context.Context) (_ morsel, found bool, err error) {
	for ; err == nil; err = cmp.Or(err, ctx.Err()) {
		switch {
		case s.current == nil && len(s.parts) == 0:
			return morsel{}, false, nil
		case s.current == nil:
			err = s.nextFile(ctx)
		case s.group == len(s.current.RowGroups):
			err = s.users.Done(s.current.input)
			s.current = nil
		case s.claimedRows == 0 && (!s.inPart() || s.skips()):
			s.nextGroup()
		default:
			return s.cutMorsel(), true, nil
		}
	}
	return morsel{}, false, err
}

func (s *source) cutMorsel() morsel {
	if s.claimedRows == 0 {
		s.rowsEach = s.morselRows()
	}
	left := s.current.RowGroups[s.group].NumRows - s.claimedRows
	m := morsel{file: s.current, group: s.group, from: s.claimedRows, to: s.claimedRows + min(s.rowsEach, left), row: s.row, position: s.position}
	s.users.Add(m.file.input)
	s.claimedRows = m.to
	if s.rowsEach >= left {
		s.nextGroup()
	}
	return m
}

func (s *source) nextGroup() {
	rows := s.current.RowGroups[s.group].NumRows
	s.group++
	s.row += rows
	s.position += uint64(rows)
	s.claimedRows = 0
}

var splitGroups = fastpath.New("parquet: split row groups")

// morselRows returns how many of the next row group's rows a worker takes at a time. A group is split if the groups are too few
// to keep all workers busy to the end. Each morsel reads the dictionaries and a page at its border again, so it has several pages.
func (s *source) morselRows() int64 {
	const morselsEach, leastPages = 8, 4
	f := s.current
	group := &f.RowGroups[s.group]
	groups := int64(len(f.RowGroups) * len(s.Entries))
	rows := max(group.NumRows*groups/int64(morselsEach*s.Workers), fastpath.Threshold[int64](32<<10, 7))
	if s.Workers == 1 || 2*rows > group.NumRows {
		return group.NumRows
	}
	largest := -1
	for _, index := range f.match.Columns {
		column := f.columns[index]
		for leaf := column.firstLeaf; leaf < column.endLeaf; leaf++ {
			if f.leaves[leaf].repetition > 0 { // its rows are found only by reading all its pages
				return group.NumRows
			}
			if largest < 0 || group.Columns[leaf].MetaData.TotalUncompressedSize > group.Columns[largest].MetaData.TotalUncompressedSize {
				largest = leaf
			}
		}
	}
	if largest < 0 {
		return group.NumRows
	}
	var first cursor
	var pageRows int
	err := records.Guard(f.input.Name, func() (err error) {
		if err = first.start(f, s.group, largest); err == nil {
			pageRows, err = first.left()
		}
		return err
	})
	rows = max(rows, fastpath.Threshold[int64](leastPages, 0)*int64(pageRows))
	if err != nil || 2*rows > group.NumRows || !splitGroups.On() {
		return group.NumRows // whoever reads the group meets any failure again
	}
	return group.NumRows/(group.NumRows/rows) + 1
}
