package avro

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/pql/pql/internal/types"
)

// encoding is the way a value lies in a block.
type encoding uint8

const (
	asNull encoding = iota
	asBool
	asVarint
	asFloat
	asDouble
	asString
	asBytes
	asEnum
	asDecimal
	asUUID
	asDuration
	asRecord
	asArray // a map too, as an array of keys and values
	asUnion
)

// unsized is the size of bytes that have their length before them.
const unsized = -1

// mostNodes bounds a schema with its names written out. A few lines can double one many times over.
const mostNodes = 1 << 18

// node is a part of a file's schema, with the type that it is read as.
type node struct {
	encoding encoding
	typ      types.Type
	// name is that of a union's member, if the node is a branch of one that is read as a struct.
	name string
	// A varint lies from least to most, and is multiplied by unit.
	least, most, unit int64
	size              int // of a fixed, or unsized
	symbols           []string
	// children are a record's fields, an array's item or a union's branches.
	children []*node
	names    []string // of a record's fields
	// members are the children that make up a struct, in its order. One that this file lacks is -1.
	members []int
	// refusal says why the value can only be skipped.
	refusal string
	nodes   int  // this and all below it
	isEmpty bool // a value takes no bytes
	isOpen  bool // its fields are being compiled
}

// compile returns a schema as a record. One of another kind becomes the only field, value.
func compile(text string) (*node, error) {
	schema, err := avro.Parse(text, avro.WithLaxNames(nil))
	if err != nil {
		return nil, fmt.Errorf("its schema is not valid: %w", err)
	}
	root := compiler{named: map[string]*node{}}.node(schema.Root())
	if root.nodes > mostNodes || len(root.names) > types.MaxFields {
		return nil, errors.New("its schema is too large, with each named type written out")
	}
	if root.encoding != asRecord {
		root = new(node).record([]string{"value"}, []*node{root})
	}
	return root, nil
}

// compiler turns the parts of a schema into nodes.
type compiler struct {
	named map[string]*node // by full name
	// space is the namespace of the enclosing record, with a dot after it.
	space string
}

func (c compiler) node(s *avro.SchemaNode) *node {
	n := &node{name: s.Type, size: unsized, nodes: 1}
	switch s.Type {
	case "record", "error", "enum", "fixed":
		c.space = c.define(s, n)
	}
	switch s.Type {
	case "null":
		n.encoding, n.typ = asNull, types.Null
		n.isEmpty = true
	case "boolean":
		n.encoding, n.typ = asBool, types.Bool
	case "int", "long":
		n.varint(s)
	case "float":
		n.encoding, n.typ = asFloat, types.Float
	case "double":
		n.encoding, n.typ = asDouble, types.Double
	case "string":
		n.encoding, n.typ = asString, types.String
	case "bytes", "fixed":
		n.binary(s)
	case "enum":
		n.encoding, n.typ = asEnum, types.String
		n.symbols = s.Symbols
	case "record", "error":
		c.record(s, n)
	case "array":
		n.adopt(asArray, c.node(s.Items))
		n.typ = types.ListOf(n.children[0].typ)
	case "map":
		key, value := c.node(&avro.SchemaNode{Type: "string"}), c.node(s.Values)
		n.adopt(asArray, new(node).record([]string{"key", "value"}, []*node{key, value}))
		n.typ = types.MapOf(types.String, value.typ)
	default:
		if s.Branches == nil {
			return c.reference(s.Type)
		}
		c.union(s, n)
	}
	return n
}

// define returns the namespace of what lies within a named type.
func (c compiler) define(s *avro.SchemaNode, n *node) (space string) {
	full := s.Name
	if s.Namespace != "" && !strings.Contains(full, ".") {
		full = s.Namespace + "." + full
	}
	start := strings.LastIndex(full, ".") + 1
	n.name = full[start:]
	c.named[full] = n
	return full[:start]
}

func (c compiler) reference(name string) *node {
	n := c.named[strings.TrimPrefix(name, ".")]
	if near := c.named[c.space+name]; near != nil && !strings.Contains(name, ".") {
		n = near
	}
	if n.isOpen {
		n.refusal = fmt.Sprintf("its type %s contains itself", n.name)
	}
	return n
}

func (c compiler) record(s *avro.SchemaNode, n *node) {
	var names []string
	var fields []*node
	n.isOpen = true
	for i := range s.Fields {
		names = append(names, s.Fields[i].Name)
		fields = append(fields, c.node(&s.Fields[i].Type))
	}
	n.isOpen = false
	n.record(names, fields)
}

func (n *node) adopt(as encoding, children ...*node) {
	n.encoding = as
	n.children = children
	n.nodes = 1
	for _, child := range children {
		n.nodes = min(n.nodes+child.nodes, mostNodes+1)
		n.refusal = cmp.Or(n.refusal, child.refusal)
	}
}

func (n *node) record(names []string, fields []*node) *node {
	n.adopt(asRecord, fields...)
	n.names = types.DistinctNames(names)
	n.isEmpty = !slices.ContainsFunc(fields, func(field *node) bool { return !field.isEmpty })
	for i := range fields {
		n.members = append(n.members, i)
	}
	n.typ = types.StructOf(n.fields())
	return n
}

// fields returns those of a record.
func (n *node) fields() types.Schema {
	fields := make(types.Schema, len(n.children))
	for i, child := range n.children {
		fields[i] = types.Field{Name: n.names[i], Type: child.typ}
	}
	return fields
}

// union has the type that its branches share, or else is a struct with a member for each.
func (c compiler) union(s *avro.SchemaNode, n *node) {
	var branches []*node
	for i := range s.Branches {
		branches = append(branches, c.node(&s.Branches[i]))
	}
	n.adopt(asUnion, branches...)
	var members types.Schema
	var places []int
	shared := true
	for i, branch := range branches {
		if branch.encoding == asNull {
			continue
		}
		members = append(members, types.Field{Name: branch.name, Type: branch.typ})
		places = append(places, i)
		switch {
		case len(places) == 1:
			n.typ = branch.typ
		case n.typ.IsInteger() && branch.typ.IsInteger():
			n.typ = types.Long
		case n.typ.IsFloating() && branch.typ.IsFloating():
			n.typ = types.Double
		case n.typ.IsNested() || !n.typ.Equal(branch.typ):
			shared = false
		}
	}
	if !shared {
		n.typ = types.StructOf(members.Distinct())
		n.members = places
	}
}
