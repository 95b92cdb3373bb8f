package parquet

import (
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/fastpath"
)

var splitGroups = fastpath.New("parquet: split row groups")

// morselRows returns how many of the next row group's rows a worker takes at a time. A group is split if the groups are too few
// to keep all workers busy to the end. Each morsel reads the dictionaries and a page at its border again, so it has several pages.
func (s *source) morselRows() int64 {
	const morselsEach, leastPages = 8, 4
	f, group := s.current, &s.current.RowGroups[s.group]
	groups := int64(len(f.RowGroups) * len(s.Entries))
	rows := max(group.NumRows*groups/int64(morselsEach*s.Workers), fastpath.Threshold[int64](32<<10, 7))
	if s.Workers == 1 || 2*rows > group.NumRows {
		return group.NumRows
	}
	largest := -1
	for _, index := range f.match.Columns {
		column := f.columns[index]
		for leaf := column.firstLeaf; leaf < column.endLeaf; leaf++ {
			if f.leaves[leaf].repeats > 0 { // its rows are found only by reading all its pages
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
	if rows = max(rows, fastpath.Threshold[int64](leastPages, 0)*int64(pageRows)); err != nil || 2*rows > group.NumRows || !splitGroups.On() {
		return group.NumRows // a failure comes again
	}
	return group.NumRows/(group.NumRows/rows) + 1
}
