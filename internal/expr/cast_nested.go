package expr

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// commonNested returns the type in which two lists, structs or maps meet. Structs meet in the members of both.
func commonNested(a, b types.Type) (types.Type, bool) {
	aElement, aIsList := a.Element()
	bElement, bIsList := b.Element()
	if aIsList != bIsList || a.IsMap() != b.IsMap() {
		return b, false
	}
	if aIsList {
		element, ok := Common(aElement, bElement)
		if ok && a.IsMap() {
			entry, _ := element.Members()
			return types.MapOf(entry[0].Type, entry[1].Type), true
		}
		return types.ListOf(element), ok
	}
	members, _ := a.Members()
	others, _ := b.Members()
	for _, other := range others {
		i := members.Index(other.Name)
		var ok bool
		if i < 0 {
			members = append(members, other)
		} else if members[i].Type, ok = Common(members[i].Type, other.Type); !ok {
			return b, false
		}
	}
	return types.StructOf(members), true
}

// nested converts each element or member. It takes the rows apart into vectors, so that each part's cast is the usual one.
func (c caster) nested() (Kernel, bool) {
	from, fromList := c.from.Element()
	to, toList := c.to.Element()
	if fromList != toList || c.to.IsMap() && !c.from.IsMap() {
		return nil, false
	}
	if !fromList {
		return c.structs()
	}
	cast, err := convert(Column(0, "an element", from), to, c.spelling, c.try && !c.to.IsMap())
	return func(out *vector.Vector, args []*vector.Vector) error {
		elements, offsets, err := new(vector.Parts).Elements(args[0], from.Class())
		if err == nil {
			elements, err = NewEvaluator(cast).Eval(&Batch{Columns: []*vector.Vector{elements}, Len: elements.Len()}, nil)
		}
		if err == nil {
			out.PackLists(elements, offsets)
		}
		return err
	}, err == nil
}

// structs matches members by name, or if no name is shared, by place. Those that the source lacks are NULL.
func (c caster) structs() (Kernel, bool) {
	from, _ := c.from.Members()
	to, _ := c.to.Members()
	byName := len(from) == 0 || slices.ContainsFunc(to, func(f types.Field) bool { return from.Index(f.Name) >= 0 })
	if !byName && len(from) != len(to) {
		return nil, false
	}
	casts := make([]*Expr, len(to))
	for i, member := range to {
		source := i
		if byName {
			source = from.Index(member.Name)
		}
		casts[i] = Null(member.Type)
		if source < 0 {
			continue
		}
		cast, err := convert(Column(source, member.Name, from[source].Type), member.Type, c.spelling, c.try)
		if err != nil {
			return nil, false
		}
		casts[i] = cast
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		columns, err := new(vector.Parts).Members(args[0], from.Classes())
		if err != nil {
			return err
		}
		members := NewList(casts)
		if err := members.EvalBatch(&vector.Batch{Columns: columns, Len: out.Len()}); err != nil {
			return err
		}
		return packArguments(out, members.Values)
	}, true
}

func (c caster) toJSON(out *vector.Vector, args []*vector.Vector) error {
	scalar.NewJSONFormatter(c.from).Format(out, args[0])
	return nil
}

// fromJSON reads JSON's null as NULL, and a string without its quotes.
func (c caster) fromJSON(out *vector.Vector, args []*vector.Vector) error {
	texts := vector.New(vector.String, out.Len())
	for i, text := range args[0].Strings {
		if out.IsNull(i) {
			continue
		}
		value := scalar.TrimJSON(text)
		out.SetNullIf(i, value == "null")
		texts.Strings[i] = scalar.Unquoted(value, out)
	}
	texts.AddNulls(out)
	c.from = types.String
	if c.to.IsNested() {
		return c.parseNested(out, []*vector.Vector{texts})
	}
	return c.parse(out, []*vector.Vector{texts})
}

// parseNested reads a list, a struct or a map from text that spells it as JSON.
func (c caster) parseNested(out *vector.Vector, args []*vector.Vector) error {
	parser := c.spelling.NestedParser(c.to, c.try)
	for i, text := range args[0].Strings {
		var ok bool
		out.Strings[i] = ""
		if !out.IsNull(i) {
			out.Strings[i], ok = parser.Parse(text, out)
		}
		if !ok && !c.try && !out.IsNull(i) {
			return notNested(text, c.to)
		}
		out.SetNullIf(i, !ok)
	}
	return nil
}

func notNested(text string, t types.Type) error {
	err := dataError("%s is not %s", diag.Quote(diag.Clip(text, 200)), Article(t))
	if !scalar.IsJSON(text) {
		return err.WithHint("it must be spelt as JSON, but %s", scalar.JSONFault(text))
	}
	return err.WithHint("name every key in the type, and make a string of each part that does not fit")
}
