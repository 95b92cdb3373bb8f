package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/encoding"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// columnOf returns a field's column, or nil if its values cannot be compared as they are stored.
func (f *file) columnOf(field types.Field) *node {
	i := f.fields.Index(field.Name)
	if i < 0 {
		i = f.fields.Index(format.NameAmong(f.fields.Names(), field.Name, f.declared))
	}
	if i < 0 || f.columns[i].children != nil || !f.columns[i].typ.Equal(field.Type) {
		return nil
	}
	return f.columns[i]
}

// excludes reports whether a row group's zone map shows that none of its rows passes a filter.
func (f *file) excludes(group int, filter table.ZoneFilter) bool {
	column := f.columnOf(filter.Field)
	// Statistics say nothing of NaN, and the library gives a count of NULLs that is missing as 0.
	if column == nil || filter.Field.Type.IsFloating() || filter.Null && column.definition > 0 {
		return false
	}
	zone := f.zoneMapOf(group, column)
	return zone != nil && filter.Excludes(&zone.least, &zone.greatest) && skipGroups.On()
}

// zoneMapOf returns that of a column in a row group, or nil.
func (f *file) zoneMapOf(group int, column *node) *zoneMap {
	chunk := &f.RowGroups[group].Columns[column.firstLeaf].MetaData
	decode := func(out *vector.Vector, statistic string) bool {
		var value storedValues
		raw := []byte(statistic)
		switch {
		case chunk.Type == meta.Int32 && len(raw) == 4:
			value.Values = encoding.Int32ValuesFromBytes(raw)
		case chunk.Type == meta.Int64 && len(raw) == 8:
			value.Values = encoding.Int64ValuesFromBytes(raw)
		case chunk.Type == meta.Double && len(raw) == 8:
			value.Values = encoding.DoubleValuesFromBytes(raw)
		case chunk.Type == meta.ByteArray && chunk.Statistics.MaxValue != "" && column.typ.Class() == vector.String:
			value.Values = encoding.ByteArrayValues(raw, []uint32{0, uint32(len(raw))})
		default:
			return false
		}
		return column.leaf.decode(out, &value, 0, 1, nil) == nil
	}
	zone := new(zoneMap)
	if !decode(&zone.least, chunk.Statistics.MinValue) || !decode(&zone.greatest, chunk.Statistics.MaxValue) {
		return nil
	}
	return zone
}

// mayBreakNotNull reports whether a field is NOT NULL, and its column is not. The count of NULLs in the
// statistics is no proof, since one that is missing reads as 0.
func (f *file) mayBreakNotNull(field types.Field) bool {
	if !field.NotNull {
		return false
	}
	column := f.columnOf(field)
	return column == nil || column.definition > 0
}

// skips reports whether the query wants no row of the next row group.
func (s *source) skips() (skips bool) {
	if counts := s.request.RowGroups; counts != nil {
		defer func() {
			counts.All++
			if skips {
				counts.Skipped++
			}
		}()
	}
	if slices.ContainsFunc(s.request.Fields, s.current.mayBreakNotNull) {
		return false
	}
	allows := func(filter table.ZoneFilter) bool { return !s.current.excludes(s.group, filter) }
	if topN := s.request.TopNFilter.Current(); topN != nil && !s.current.match.HasChecks() && !allows(*topN) {
		return true
	}
	return slices.ContainsFunc(s.request.ZoneFilters, func(either []table.ZoneFilter) bool { return !slices.ContainsFunc(either, allows) })
}

var skipGroups = fastpath.New("parquet: skip row groups")
