// Package parquet reads and writes Parquet files, by column and page.
package parquet

import (
	"errors"
	"fmt"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/pql/pql/internal/types"
)

// node is a column of a file, or a part of one: a leaf, a struct, or a list with one child.
type node struct {
	name     string
	typ      types.Type
	children []*node
	isList   bool

	// defined is the definition level at which it is not NULL. A list has elements one above that,
	// and repeats is the repetition level of all but its first.
	defined, repeats byte
	// The node's leaves are those from firstLeaf up to endLeaf.
	firstLeaf, endLeaf int
	leaf               leafType
	physical           pq.Type // of a leaf
}

const maxDepth = 100

// schemaReader walks the elements of a file's schema, which are listed parents first.
type schemaReader struct {
	elements []meta.SchemaElement
	leaves   []*node
}

func readSchema(elements []meta.SchemaElement) (columns, leaves []*node, err error) {
	r := &schemaReader{elements: elements[1:]}
	columns, err = r.fields(int(elements[0].NumChildren.V), 0, 0, 0)

	return columns, r.leaves, err
}

func (r *schemaReader) fields(count, depth int, defined, repeats byte) (nodes []*node, err error) {
	for range count {
		if len(r.elements) == 0 || depth > maxDepth {
			return nil, errors.New("its schema is damaged, or nests too deep")
		}
		element, n := &r.elements[0], (*node)(nil)
		r.elements = r.elements[1:]
		switch element.RepetitionType.V {
		case meta.Repeated:
			if n, err = r.value(element, depth, defined+1, repeats+1); err == nil {
				n = listOf(n, defined, repeats+1)
			}
		case meta.Optional:
			n, err = r.value(element, depth, defined+1, repeats)
		default:
			n, err = r.value(element, depth, defined, repeats)
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func listOf(element *node, defined, repeats byte) *node {
	return &node{
		name: element.name, typ: types.ListOf(element.typ), children: []*node{element}, isList: true,
		defined: defined, repeats: repeats, firstLeaf: element.firstLeaf, endLeaf: element.endLeaf,
	}
}

func (r *schemaReader) value(element *meta.SchemaElement, depth int, defined, repeats byte) (_ *node, err error) {
	n := &node{name: element.Name, defined: defined, repeats: repeats, firstLeaf: len(r.leaves)}
	if element.NumChildren.V <= 0 {
		if !element.Type.Valid {
			return nil, fmt.Errorf("the field %s has no type", element.Name)
		}
		if n.physical = physicalType(element); n.physical == nil {
			return nil, fmt.Errorf("the type of the field %s is damaged", element.Name)
		}
		n.leaf, r.leaves = leafTypeOf(element), append(r.leaves, n)
		n.typ, n.endLeaf = n.leaf.typ, len(r.leaves)
		return n, nil
	}
	if n.children, err = r.fields(int(element.NumChildren.V), depth+1, defined, repeats); err != nil {
		return nil, err
	}
	n.endLeaf, n.typ = len(r.leaves), types.StructOf(schemaOf(n.children))
	_, isList := element.LogicalType.Value.(*meta.ListType)
	_, isMap := element.LogicalType.Value.(*meta.MapType)
	if converted := element.ConvertedType; converted.Valid {
		isList, isMap = isList || converted.V == deprecated.List, isMap || converted.V == deprecated.Map
	}
	inner := n.children[0]
	if !isList && !isMap || len(n.children) > 1 || !inner.isList || inner.defined != defined {
		return n, nil
	}
	// The repeated field inside is the list. Unless an old writer made it the element, it wraps that.
	entry := inner.children[0]
	if len(entry.children) == 1 && !entry.isList && entry.name != "array" && entry.name != n.name+"_tuple" {
		entry = entry.children[0]
	}
	list := listOf(entry, defined, inner.repeats)
	list.name = n.name
	if isMap && len(entry.children) == 2 && !entry.isList {
		list.typ = types.MapOf(entry.children[0].typ, entry.children[1].typ)
	}
	return list, nil
}

var physicalTypes = map[meta.Type]pq.Type{
	meta.Boolean: pq.BooleanType, meta.Int32: pq.Int32Type, meta.Int64: pq.Int64Type, meta.Int96: pq.Int96Type,
	meta.Float: pq.FloatType, meta.Double: pq.DoubleType, meta.ByteArray: pq.ByteArrayType,
}

// physicalType returns how a leaf's values are stored, or nil.
func physicalType(element *meta.SchemaElement) pq.Type {
	if element.Type.V == meta.FixedLenByteArray && element.TypeLength.V > 0 {
		return pq.FixedLenByteArrayType(int(element.TypeLength.V))
	}
	return physicalTypes[element.Type.V]
}

func schemaOf(nodes []*node) types.Schema {
	schema := make(types.Schema, len(nodes))
	for i, n := range nodes {
		schema[i] = types.Field{Name: n.name, Type: n.typ}
	}
	return schema
}
