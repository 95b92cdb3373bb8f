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

	// definition is the definition level at which it is not NULL. A list has elements one level above that,
	// and repetition is the repetition level of all but its first.
	definition, repetition byte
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

func (r *schemaReader) fields(count, depth int, definition, repetition byte) (nodes []*node, err error) {
	for range count {
		if len(r.elements) == 0 || depth > maxDepth {
			return nil, errors.New("its schema is damaged, or nests too deep")
		}
		element := &r.elements[0]
		r.elements = r.elements[1:]
		var n *node
		switch element.RepetitionType.V {
		case meta.Repeated:
			if n, err = r.value(element, depth, definition+1, repetition+1); err == nil {
				n = listOf(n, definition, repetition+1)
			}
		case meta.Optional:
			n, err = r.value(element, depth, definition+1, repetition)
		default:
			n, err = r.value(element, depth, definition, repetition)
		}
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, n)
	}
	return nodes, nil
}

func listOf(element *node, definition, repetition byte) *node {
	return &node{
		name: element.name, typ: types.ListOf(element.typ), children: []*node{element}, isList: true,
		definition: definition, repetition: repetition, firstLeaf: element.firstLeaf, endLeaf: element.endLeaf,
	}
}

func (r *schemaReader) value(element *meta.SchemaElement, depth int, definition, repetition byte) (_ *node, err error) {
	n := &node{name: element.Name, definition: definition, repetition: repetition, firstLeaf: len(r.leaves)}
	if element.NumChildren.V <= 0 {
		if !element.Type.Valid {
			return nil, fmt.Errorf("the field %s has no type", element.Name)
		}
		if n.physical = physicalType(element); n.physical == nil {
			return nil, fmt.Errorf("the type of the field %s is damaged", element.Name)
		}
		r.leaves = append(r.leaves, n)
		n.endLeaf = len(r.leaves)
		n.leaf = leafTypeOf(element)
		n.typ = n.leaf.typ
		return n, nil
	}
	if n.children, err = r.fields(int(element.NumChildren.V), depth+1, definition, repetition); err != nil {
		return nil, err
	}
	n.endLeaf = len(r.leaves)
	n.typ = types.StructOf(schemaOf(n.children))
	return asListOrMap(n, element), nil
}

// asListOrMap returns the list or map that a group is annotated as, or else the group. The standard form has three levels:
//
//	optional group tags (LIST) { repeated group list { optional binary element } }
func asListOrMap(n *node, element *meta.SchemaElement) *node {
	_, isList := element.LogicalType.Value.(*meta.ListType)
	_, isMap := element.LogicalType.Value.(*meta.MapType)
	if converted := element.ConvertedType; converted.Valid {
		isList = isList || converted.V == deprecated.List
		isMap = isMap || converted.V == deprecated.Map
	}
	inner := n.children[0]
	if !isList && !isMap || len(n.children) > 1 || !inner.isList || inner.definition != n.definition {
		return n
	}
	// The repeated field inside is the list. Unless an old writer made it the element, it wraps that.
	entry := inner.children[0]
	if len(entry.children) == 1 && !entry.isList && entry.name != "array" && entry.name != n.name+"_tuple" {
		entry = entry.children[0]
	}
	list := listOf(entry, n.definition, inner.repetition)
	list.name = n.name
	if isMap && len(entry.children) == 2 && !entry.isList {
		list.typ = types.MapOf(entry.children[0].typ, entry.children[1].typ)
	}
	return list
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
