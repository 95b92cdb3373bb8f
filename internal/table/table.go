// Package table is the contract between whatever holds rows and the planner and executor.
package table

import (
	"context"
	"errors"
	"io/fs"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

type (
	// Source is the batches that a table gives.
	Source = flow.Source[*vector.Batch]
	// Sink takes batches. It is never given an empty one.
	Sink = flow.Sink[*vector.Batch]
	// Writer is one worker's view of a Sink.
	Writer = flow.Writer[*vector.Batch]
)

// Spec is what a script says about files to read or write.
type Spec struct {
	Paths  []string
	Fields types.Schema // declared, or nil to take them from the files
	// Overrides are declared beside a *, which takes the other fields from the files. Fields is then nil.
	Overrides types.Schema
	Options   []option.Option
	Span      diag.Span
	// Sandbox, if it is not nil, is the only place where the paths may lead.
	Sandbox fs.FS
}

// Column is a field, with what inference found out about it.
type Column struct {
	types.Field
	// FromText is set if the type was inferred from text, so the column can be read as strings instead.
	FromText bool
	// Unreadable is the error for any use of the column, if its text can be read in two ways.
	Unreadable *diag.Error
	// Placeholder is the error for ordering, comparing or computing with the column, if it is text that is
	// nearly numbers or times.
	Placeholder *diag.Error
	// NearWidth is not 0 for such text. It is the width of all its values, or -1 if they differ.
	NearWidth int
}

// Columns returns fields as columns.
func Columns(schema types.Schema) []Column {
	columns := make([]Column, len(schema))
	for i, field := range schema {
		columns[i].Field = field
	}
	return columns
}

// Schema returns the fields of columns.
func Schema(columns []Column) types.Schema {
	schema := make(types.Schema, len(columns))
	for i, column := range columns {
		schema[i] = column.Field
	}
	return schema
}

// NoValue returns the error for a NULL in a field that is NOT NULL.
func NoValue(place diag.Place, field string) *diag.Error {
	return diag.Data(place, "the field %s is NOT NULL, but has no value", field)
}

// ErrNoField is under the error for a name that no table has.
var ErrNoField = errors.New("no such field")

// Info is what is known of a table before it is read.
type Info struct {
	Label   string // for plans and messages
	Columns []Column
	// SortedBy lists the columns by which the rows are declared to ascend. The executor checks it.
	SortedBy []int
	// Bytes is about the size of the rows, or -1 if that is unknown.
	Bytes int64
	// CanSample is set if a scan can read a fraction of the table.
	CanSample bool
	// CanRepeat is set if the table is files that can be scanned again, and need no decompression as a whole.
	CanRepeat bool
	// CanSkip is set if a scan has a use for zone filters, a condition and a top-N filter.
	CanSkip bool
	// Guessed is set if the types are from only some of the rows, and MayGainFields if the others may have more fields.
	Guessed, MayGainFields bool
	// GoNames is set if the names are those of a Go struct, so that a query may spell UserID as user_id.
	GoNames bool
	// HasRejects is set if a scan writes bad rows somewhere.
	HasRejects bool
}

// Request says what a scan is to read.
type Request struct {
	// Fields are columns of the table, by name. Each has its own type, or string if it is FromText.
	Fields types.Schema
	// Fraction, if above zero, asks for about that share of the rows, spread evenly. A sample may
	// skip rows that it cannot read.
	Fraction float64
	// Star is set if the query asks for all fields, so that one which inference missed would be lost.
	Star bool
	// AnyOrder is set if no morsel waits for those before it, so that large morsels cost nothing.
	AnyOrder bool
	// Every row that the query keeps passes one of each list of ZoneFilters. A scan may skip others.
	ZoneFilters [][]ZoneFilter
	// Condition, if it is not nil, is one on the fields, of which the same is true.
	Condition *expr.Expr
	// MayDefer is set if columns may be [vector.Deferred].
	MayDefer bool
	// TopNFilter, if it is not nil, becomes one more zone filter while the scan runs.
	TopNFilter *TopNFilter
	// RowGroups, if it is not nil, is where a scan counts those of its files.
	RowGroups *RowGroupCounts
	// Parts, if it is not nil, are all of a [Divisible] table that is read.
	Parts []Part
}

// Table is rows that can be scanned.
type Table interface {
	Info() Info
	Scan(ctx context.Context, request Request) (Source, error)
}

// RowGroupCounts is how many row groups a scan has come to, and how many of those it did not read.
type RowGroupCounts struct{ All, Skipped int64 }
