package parquet

import (
	"context"
	"math"
	"slices"
	"strings"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
)

// Statistics are from the first file's footer, and take the other files to be like it.
func (t *parquetTable) Statistics(ctx context.Context, fields types.Schema) (all table.Statistics, ok bool) {
	f := t.first
	if f == nil { // a scan has taken it
		var err error
		if !t.AllRegular() {
			return all, false
		}
		if f, err = openFile(ctx, t.Inputs, 0); err != nil {
			return all, false
		}
		defer f.input.Close() //nolint:errcheck // it was only read
	}
	all.Columns = map[string]table.ColumnStatistics{}
	for _, group := range f.RowGroups {
		all.Rows += float64(group.NumRows)
	}
	scale := 1.0
	if len(t.Entries) > 1 && t.AllRegular() {
		scale = float64(t.Bytes()) / float64(max(1, t.Entries[0].Info.Size()))
	}
	err := records.Guard(f.input.Name, func() error {
		for _, field := range fields {
			if column := f.columnOf(field); column != nil && all.Rows > 0 {
				all.Columns[strings.ToLower(field.Name)] = f.statisticsOf(column, all.Rows, scale)
			}
		}
		return nil
	})
	all.Rows *= scale
	return all, err == nil && all.Rows > 0
}

// statisticsOf describes a column of so many rows, in a table that is so many times the file.
func (f *file) statisticsOf(column *node, rows, scale float64) table.ColumnStatistics {
	s := table.ColumnStatistics{Least: math.Inf(1), Greatest: math.Inf(-1)}
	ascends := true
	for i, group := range f.RowGroups {
		chunk := &group.Columns[column.firstLeaf].MetaData
		s.NullShare += float64(chunk.Statistics.NullCount) / rows
		s.TextBytes += float64(chunk.TotalUncompressedSize) / rows
		zone := f.zoneMapOf(i, column)
		least, isNumber := 0.0, false
		if zone != nil {
			least, isNumber = table.Number(column.typ, &zone.least, 0)
		}
		ascends = ascends && isNumber && least >= s.Greatest
		if isNumber {
			greatest, _ := table.Number(column.typ, &zone.greatest, 0)
			s.Least, s.Greatest = min(s.Least, least), max(s.Greatest, greatest)
		}
	}
	if !(s.Least <= s.Greatest) || math.IsInf(s.Greatest-s.Least, 0) {
		s.Least, s.Greatest = 0, 0
	}
	s.TextBytes = max(s.TextBytes, 12) // codes are smaller than their text

	// Values that mostly repeat within one row group are taken to be all that there are, unless each group has its own range.
	first := float64(f.RowGroups[0].NumRows)
	s.Distinct = f.distinctInFirstGroup(column)
	if s.Distinct == 0 {
		s.Distinct = rows
	} else if ascends || 2*s.Distinct > first {
		s.Distinct *= rows / max(first, 1)
	}
	s.LimitToRange(column.typ)
	if s.Distinct > rows/8 {
		s.Distinct *= scale
	}
	if scale > 1 && ascends { // the other files may go on from this one
		s.Least, s.Greatest = 0, 0
	}
	return s
}

// distinctInFirstGroup returns a column's count of values there, from the footer or its dictionary, or else 0.
func (f *file) distinctInFirstGroup(column *node) float64 {
	chunk := &f.RowGroups[0].Columns[column.firstLeaf].MetaData
	if chunk.Statistics.DistinctCount > 0 {
		return float64(chunk.Statistics.DistinctCount)
	}
	// A writer turns to plain pages when its dictionary is full.
	overflows := chunk.EncodingStats != nil && slices.ContainsFunc(*chunk.EncodingStats, func(pages meta.PageEncodingStats) bool {
		return pages.PageType != meta.DictionaryPage && pages.Encoding == meta.Plain
	})
	var pages pageReader
	if overflows || pages.start(f.input.Exact(), f.input.Size, chunk) != nil {
		return 0
	}
	if header, more, _ := pages.nextPage(); more && header.Type == meta.DictionaryPage {
		return float64(max(0, header.DictionaryPageHeader.V.NumValues))
	}
	return 0
}
