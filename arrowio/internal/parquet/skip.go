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

// excludes reports whether a row group's statistics show that none of its rows is within a bound.
func (f *file) excludes(group int, bound table.ZoneFilter) bool {
	column := f.columnOf(bound.Field)
	// Statistics say nothing of NaN, and the library gives a count of NULLs that is missing as 0.
	if column == nil || bound.Field.Type.IsFloating() || bound.Null && column.defined > 0 {
		return false
	}
	ends, ok := f.endsOf(group, column)
	return ok && bound.Excludes(&ends[0], &ends[1]) && skipGroups.On()
}

// endsOf returns a column's zone map in a row group: its least and its greatest value.
func (f *file) endsOf(group int, column *node) (ends *[2]vector.Vector, ok bool) {
	leaf, chunk := &column.leaf, &f.RowGroups[group].Columns[column.firstLeaf].MetaData
	ends = new([2]vector.Vector)
	for j, raw := range [][]byte{chunk.Statistics.MinValue, chunk.Statistics.MaxValue} {
		var end stored
		raw = slices.Clone(raw)
		switch {
		case chunk.Type == meta.Int32 && len(raw) == 4:
			end.Values = encoding.Int32ValuesFromBytes(raw)
		case chunk.Type == meta.Int64 && len(raw) == 8:
			end.Values = encoding.Int64ValuesFromBytes(raw)
		case chunk.Type == meta.Double && len(raw) == 8:
			end.Values = encoding.DoubleValuesFromBytes(raw)
		case chunk.Type == meta.ByteArray && raw != nil && leaf.typ.Class() == vector.String:
			end.Values = encoding.ByteArrayValues(raw, []uint32{0, uint32(len(raw))})
		default:
			return nil, false
		}
		if leaf.decode(&ends[j], &end, 0, 1, nil) != nil {
			return nil, false
		}
	}
	return ends, true
}

// mayBreakNotNull reports whether a field is NOT NULL, and its column is not. The count of NULLs in the
// statistics is no proof, since one that is missing reads as 0.
func (f *file) mayBreakNotNull(field types.Field) bool {
	if !field.NotNull {
		return false
	}
	column := f.columnOf(field)
	return column == nil || column.defined > 0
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
	allows := func(bound table.ZoneFilter) bool { return !s.current.excludes(s.group, bound) }
	if bound := s.request.TopNFilter.Current(); bound != nil && !s.current.match.HasChecks() && !allows(*bound) {
		return true
	}
	return slices.ContainsFunc(s.request.ZoneFilters, func(either []table.ZoneFilter) bool { return !slices.ContainsFunc(either, allows) })
}

var skipGroups = fastpath.New("parquet: skip row groups")
