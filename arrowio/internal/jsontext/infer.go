package jsontext

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// maxTypeDepth is the nesting beyond which a value is kept as its text.
const maxTypeDepth = 32

// observed is what the values at one place in the rows have shown.
type observed struct {
	name     string
	position uint64 // of the first row that had it, with the place in that row below
	given    infer.Given

	bare, quoted *infer.Column // numbers and booleans, and strings
	all          *infer.Column // both
	hasText      bool          // a string that is no placeholder
	element      *observed
	members      map[string]*observed
	mixed        bool
}

var bareSpelling = infer.Given{Decimal: ".", KnownNumbers: true}

// observation is the row that is being looked at.
type observation struct {
	batch vector.Batch
	cell  vector.Vector
	count uint64
}

func (o *observation) feed(column **infer.Column, given infer.Given, text string) {
	if *column == nil {
		*column = infer.NewColumn(given)
	}
	o.cell.Reset(vector.String, 1)
	o.cell.Strings[0] = text
	(*column).Observe(&o.batch, &o.cell)
}

func (s *observed) observe(o *observation, value string, depth int) {
	switch {
	case value == "null" || s.mixed:
	case depth > maxTypeDepth:
		s.mixed = true
	case value[0] == '{':
		if s.members == nil {
			s.members = map[string]*observed{}
		}
		eachEntry(value, func(name, value string) { s.member(o, unquote(name, new(vector.Vector))).observe(o, value, depth+1) })
	case value[0] == '[':
		if s.element == nil {
			s.element = &observed{given: s.given}
		}
		eachEntry(value, func(_, value string) { s.element.observe(o, value, depth+1) })
	case value[0] != '"':
		o.feed(&s.bare, bareSpelling, value)
		o.feed(&s.all, bareSpelling, value)
	default:
		text := unquote(value, new(vector.Vector))
		// These may stand among numbers: JSON has no NaN, and people write n/a.
		if text == "nan" || text == "inf" || text == "-inf" || infer.IsPlaceholder(text) {
			o.feed(&s.bare, bareSpelling, text)
		} else {
			s.hasText = true
		}
		o.feed(&s.quoted, s.given, text)
		o.feed(&s.all, bareSpelling, text)
	}
}

func (s *observed) member(o *observation, name string) *observed {
	const placeBits = 16
	o.count++
	position := o.batch.Position<<placeBits + min(o.count, 1<<placeBits-1)
	member := s.members[name]
	if member == nil {
		member = &observed{name: strings.Clone(name), position: position, given: s.given}
		// An object with ever new names is a map, not a struct.
		s.mixed = len(s.members) == types.MaxFields
		if !s.mixed {
			s.members[member.name] = member
		}
	}
	member.position = min(member.position, position)
	return member
}

// ordered returns the members as they first came in the file.
func (s *observed) ordered() []*observed {
	return slices.SortedFunc(maps.Values(s.members), func(a, b *observed) int {
		return cmp.Or(cmp.Compare(a.position, b.position), strings.Compare(a.name, b.name))
	})
}

// reading is how the values at one place in the rows are read.
type reading struct {
	infer.Reading
	key     string
	nulls   []string
	element *reading
	members []*reading
	index   map[string]int
	// respelt is set for a declared field whose name was no key in the first rows. Its key may then be user_id for UserID.
	respelt bool
}

func (s *observed) decide(name string, evidence *infer.Evidence) *reading {
	r := &reading{key: s.name, Name: name, Type: types.String, FromText: true}
	scalars := s.bare != nil || s.quoted != nil
	switch {
	case s.mixed, s.element != nil && (scalars || s.members != nil), s.members != nil && (scalars || len(s.members) == 0):
		r.Type = types.JSON
	case s.element != nil:
		r.element = s.element.decide(name, evidence)
		r.Type = types.ListOf(r.element.Type)
	case s.members != nil:
		r.Type = types.StructOf(r.decideMembers(s, evidence, false))
	case s.bare != nil && !s.hasText && s.bare.HasValues():
		r.Reading = s.bare.Decide(name, evidence)
		if r.Type.Kind == types.KindString && s.quoted == nil {
			r.Type = types.JSON // numbers of too many digits, or among booleans
		}
	case s.quoted != nil && (s.bare == nil || !s.bare.HasValues()):
		if s.quoted.IsTime() {
			r.Reading = s.quoted.Decide(name, evidence)
		} else if s.hasText { // a string of digits stays a string
			s.quoted.AsText(&r.Reading, evidence)
			if r.NearWidth > 0 && r.Placeholder != nil && s.quoted.IsWhole() {
				r.Placeholder = nil
			}
		}
	case !scalars:
		r.Type = types.Null
	default:
		s.all.AsText(&r.Reading, evidence)
	}
	return r
}

func (r *reading) decideMembers(s *observed, evidence *infer.Evidence, isRow bool) types.Schema {
	members := s.ordered()
	fields := make(types.Schema, len(members))
	for i, member := range members {
		fields[i].Name = member.name
		if member.name == "" {
			fields[i].Name = "c" + strconv.Itoa(i)
		}
	}
	r.index = map[string]int{}
	if _, hasEmpty := s.members[""]; isRow || hasEmpty { // members that differ only in case keep their names
		fields = fields.Distinct()
	}
	for i, member := range members {
		r.members = append(r.members, member.decide(fields[i].Name, evidence))
		r.index[member.name] = i
		fields[i].Type = r.members[i].Type
	}
	return fields
}

// declare returns the reading of a declared field, given what its values have shown, if anything.
func (s *observed) declare(field types.Field, given infer.Given, evidence *infer.Evidence) (*reading, error) {
	if field.Type.Kind == types.KindOther && !field.Type.IsNested() {
		return nil, diag.New(diag.ErrQuery, "the JSON field %s cannot be declared as %s", field.Name, field.Type).WithHint("leave the fields to be inferred")
	}
	column := infer.NewColumn(given)
	if s != nil && s.quoted != nil && field.Type.IsTime() {
		column = s.quoted
	}
	return &reading{Reading: column.Declared(field, evidence), key: field.Name}, nil
}
