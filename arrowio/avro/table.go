// Package avro reads and writes Avro container files. A program gains the format by importing it:
//
//	import _ "github.com/pql/pql/arrowio/avro"
//
// Schemas are parsed and built by github.com/twmb/avro. Blocks are decoded here, straight into vectors.
package avro

import (
	"context"
	"errors"
	"strings"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/wire"
)

func init() {
	format.Link("avro", format.Optional{Reader: func(*option.Reader) format.Opener { return open }, Writer: writer})
}

type avroTable struct {
	format.Unsplittable[*container]
	columns []table.Column
}

func open(ctx context.Context, in *format.Inputs) (_ format.Table, err error) {
	t := &avroTable{Inputs: in, OpenOne: openContainer}
	switch {
	case in.Declared != nil:
		t.columns = table.Columns(in.Declared)
	case in.FrozenTypes != nil:
		t.columns, err = wire.Decode[[]table.Column](in.FrozenTypes)
	default:
		err = t.describe(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	return t, nil
}

// describe finds the union of all the files' fields.
func (t *avroTable) describe(ctx context.Context) error {
	var union records.Union
	refusals := map[string]*diag.Error{}
	for index := range t.Entries {
		lease, err := t.Take(ctx, index)
		if err != nil {
			return err
		}
		file := lease.File
		if err := lease.Release(); err != nil {
			return err
		}
		own := file.root.fields()
		for i, field := range own {
			if refusal := file.refusal(i); refusal != nil {
				refusals[strings.ToLower(field.Name)] = refusal
				own[i].Type = types.Null
			} else if t.Declares(field.Name) { // so the files need not agree on it
				own[i].Type = types.Null
			}
		}
		if clash := union.Add(own); clash != "" {
			return file.fault("the field %s is of type %s here, but of type %s in the files before it", clash, own[own.Index(clash)].Type, union.Fields[union.Fields.Index(clash)].Type).
				WithHint("read the files apart and CAST it, or declare only the other fields")
		}
	}
	fields, err := records.Fields(t.Inputs, union.Fields)
	if err != nil {
		return err
	}
	fields, err = t.Override(fields, false)
	t.columns = table.Columns(fields)
	for i, field := range fields {
		if refusal := refusals[strings.ToLower(field.Name)]; refusal != nil {
			t.columns[i].Type = types.Bytes
			t.columns[i].Unreadable = refusal
		}
	}
	return err
}

// refusal returns the error for a field that can only be skipped, or nil.
func (c *container) refusal(field int) *diag.Error {
	if why := c.root.children[field].refusal; why != "" {
		return c.fault("the field %s cannot be read: %s", c.root.names[field], why).WithHint("select only the other fields")
	}
	return nil
}

func (t *avroTable) Info() table.Info { return t.Describe(t.columns) }

func (t *avroTable) FreezeTypes() ([]byte, error) { return wire.Encode(t.columns) }

func (t *avroTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	fields := table.Schema(t.columns)
	// The union is as good as declared: a file may lack any of it.
	inputs := &format.Inputs{Env: t.Env, Label: t.Label, Declared: fields}
	return &source{table: t, pending: t.Files(request), matcher: records.Matcher{Inputs: inputs, All: fields, Wanted: request.Fields}}, nil
}
