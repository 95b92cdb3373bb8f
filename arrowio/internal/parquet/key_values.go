package parquet

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/arrowio/internal/ipc"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/types"
)

// Origin is what a file's footer says of where it is from.
type Origin struct {
	IsPQL    bool
	Metadata map[string]string
}

// ReadOrigin reads the footer of a regular file.
func ReadOrigin(system files.System, entry files.Entry) (origin Origin, err error) {
	input, err := files.Open(system, entry)
	if err != nil {
		return origin, err
	}
	f := &file{input: input}
	if err = cmp.Or(records.Guard(input.Name, f.readFooter), input.Close()); err != nil {
		return origin, err
	}
	origin = Origin{strings.HasPrefix(f.CreatedBy, "pql "), map[string]string{}}
	for _, pair := range f.KeyValueMetadata {
		origin.Metadata[pair.Key] = pair.Value
	}
	return origin, nil
}

// findDurations gives their type to the leaves that Arrow has stored as plain numbers, with their unit in a schema of its own.
func (f *file) findDurations() {
	i := slices.IndexFunc(f.KeyValueMetadata, func(pair meta.KeyValue) bool { return pair.Key == "ARROW:schema" })
	if i < 0 {
		return
	}
	stream, err := base64.StdEncoding.DecodeString(f.KeyValueMetadata[i].Value)
	if err != nil {
		return
	}
	// It may have types that are newer than this Arrow, and the file can be read without it.
	if schema, err := ipc.DecodeSchema(stream); err == nil {
		markDurations(f.columns, schema.Fields())
	}
}

func markDurations(nodes []*node, fields []arrow.Field) {
	if len(nodes) != len(fields) {
		return
	}
	for i, n := range nodes {
		dt := fields[i].Type
		if coded, ok := dt.(*arrow.DictionaryType); ok {
			dt = coded.ValueType
		}
		switch dt := dt.(type) {
		case *arrow.DurationType:
			if n.typ.Kind == types.KindLong {
				n.typ = types.Interval
				n.leaf = leafType{typ: types.Interval, unit: int64(dt.Unit.Multiplier())}
			}
		case arrow.NestedType:
			markDurations(n.children, dt.Fields())
			n.retype()
		}
	}
}

// retype makes a node's type follow those of its children.
func (n *node) retype() {
	switch {
	case n.typ.IsMap():
		entry := n.children[0].children
		n.typ = types.MapOf(entry[0].typ, entry[1].typ)
	case n.isList:
		n.typ = types.ListOf(n.children[0].typ)
	case n.children != nil:
		n.typ = types.StructOf(schemaOf(n.children))
	}
}
