package records

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/wire"
)

// Union is the fields of some typed files: all that any has, nested ones too, with their types widened.
type Union struct {
	Fields types.Schema
	// Guessed is set if some files were not looked at.
	Guessed bool
}

// NewUnion returns the declared fields, or else those of the files. first is the first file's, and columnsOf gives any other's.
func NewUnion(ctx context.Context, in *format.Inputs, first types.Schema, columnsOf func(ctx context.Context, index int) (types.Schema, error)) (u Union, err error) {
	if in.FrozenTypes != nil {
		return wire.Decode[Union](in.FrozenTypes)
	}
	if u.Fields, err = Fields(in, first); err != nil || in.Declared != nil {
		return u, err
	}
	if len(in.Entries) > 1 {
		if err := u.addOthers(ctx, in, columnsOf); err != nil {
			return u, err
		}
	}
	u.Fields, err = in.Override(u.Fields, u.Guessed)
	return u, err
}

// addOthers adds the fields of the files after the first, as far as they are surveyed.
func (u *Union) addOthers(ctx context.Context, in *format.Inputs, columnsOf func(ctx context.Context, index int) (types.Schema, error)) error {
	others := in.Surveyed()[1:]
	u.Guessed = len(others)+1 < len(in.Entries)
	schemas := make([]types.Schema, len(others))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(in.Workers)
	for i, index := range others {
		group.Go(func() error {
			schemas[i], _ = columnsOf(ctx, index) // a scan that reaches the file reports its fault
			return ctx.Err()
		})
	}
	err := group.Wait()
	for _, schema := range schemas {
		u.Add(schema.Distinct())
	}
	if err == nil {
		u.Fields, err = Fields(in, u.Fields)
	}
	return err
}

// Add adds a file's columns. A field stays as it is if no type holds both its values and the column's, which fails
// only a query that reads both. Add returns the name of the first such field, or "".
func (u *Union) Add(columns types.Schema) (clash string) {
	for i, column := range columns {
		if i >= len(u.Fields) || u.Fields[i].Name != column.Name { // most files have the same order
			i = u.Fields.Index(column.Name)
		}
		if i < 0 {
			u.Fields = append(u.Fields, column)
		} else if common, ok := expr.Common(u.Fields[i].Type, column.Type); ok {
			u.Fields[i].Type = common
		} else {
			clash = cmp.Or(clash, column.Name)
		}
	}
	return clash
}

// FreezeTypes returns u for another process.
func (u Union) FreezeTypes() ([]byte, error) { return wire.Encode(u) }

// Describe is [format.Inputs.Describe] for these fields.
func (u Union) Describe(in *format.Inputs) table.Info {
	info := in.Describe(table.Columns(u.Fields))
	info.Guessed, info.MayGainFields = u.Guessed, u.Guessed
	return info
}

// Matcher returns one for a scan.
func (u Union) Matcher(in *format.Inputs, request table.Request) Matcher {
	return Matcher{Inputs: in, All: u.Fields, Wanted: request.Fields, MayDefer: request.MayDefer, Guessed: u.Guessed, Star: request.Star}
}

// Fields returns the fields of a table whose first file has the given columns.
func Fields(in *format.Inputs, columns types.Schema) (types.Schema, error) {
	if in.Declared != nil {
		return in.Declared, nil
	}
	if len(columns) == 0 || len(columns) > types.MaxFields {
		return nil, diag.Data(diag.Place{File: in.Label}, "a table has from 1 to %d columns, but this has %d", types.MaxFields, len(columns))
	}
	fields := make(types.Schema, len(columns))
	for i, name := range types.DistinctNames(columns.Names()) {
		fields[i] = types.Field{Name: name, Type: columns[i].Type}
	}
	return fields, nil
}
