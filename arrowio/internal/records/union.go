package records

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/arrowio/internal/format"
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
		u.add(schema.Distinct())
	}
	if err == nil {
		u.Fields, err = Fields(in, u.Fields)
	}
	return err
}

// add leaves a field as it is if another file's does not meet it. That fails only a query that reads both.
func (u *Union) add(columns types.Schema) {
	for j, column := range columns {
		i := j
		if i >= len(u.Fields) || u.Fields[i].Name != column.Name {
			i = u.Fields.Index(column.Name)
		}
		if i < 0 {
			u.Fields = append(u.Fields, column)
		} else if common, ok := expr.Common(u.Fields[i].Type, column.Type); ok {
			u.Fields[i].Type = common
		}
	}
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
