package arrowio

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/arrowio/format"
	"github.com/pql/pql/arrowio/infer"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// nullFolder is how Hive, and every reader since, spells NULL in a folder's name.
const nullFolder = "__HIVE_DEFAULT_PARTITION__"

// escapeFolder spells text so that every system takes it as a plain part of one name.
func escapeFolder(text string, isFieldName bool) string {
	var out []byte
	for i := range len(text) {
		c := text[i]
		plain := c|0x20-'a' < 26 || c-'0' < 10 || c == '-' || c == '_' || c == '.' && i < len(text)-1
		// A reader would skip such a folder, or take its value for NULL.
		if i == 0 && (isFieldName && (c == '_' || c == '.') || text == nullFolder || strings.EqualFold(text, "null")) || !plain {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// folderOf returns the folder for one row of a partition's field.
func folderOf(field tuple.Field, v *vector.Vector, row int) string {
	value := nullFolder
	if !v.IsNull(row) {
		value = escapeFolder(scalar.Text(field.Type, v, row), false)
	}
	return escapeFolder(field.Name, true) + "=" + value
}

// partitions are the fields that a table's name=value folders give.
type partitions struct {
	fields tuple.Schema
	order  tuple.Schema                // of all the table's fields, if it is known
	values map[string][]*vector.Vector // by file, then as fields
}

func unescapeFolder(text string) string {
	if plain, err := url.PathUnescape(text); err == nil && utf8.ValidString(plain) {
		return plain
	}
	return strings.ToValidUTF8(text, "?")
}

// findPartitions returns nil if there are none. It takes them out of the declared fields.
func findPartitions(in *format.Inputs, written *manifest, isText bool) (*partitions, error) {
	p := &partitions{order: in.Declared, values: map[string][]*vector.Vector{}}
	var texts []*vector.Vector // by field, with a row for each file
	for i, entry := range in.Entries {
		var names []string
		for _, folder := range entry.Folders {
			name, value, ok := strings.Cut(folder, "=")
			if !ok || name == "" {
				continue
			}
			if names = append(names, unescapeFolder(name)); i == 0 {
				p.fields, texts = append(p.fields, tuple.Field{Name: names[len(names)-1]}), append(texts, vector.New(vector.String, len(in.Entries)))
			}
			if len(names) <= len(texts) {
				texts[len(names)-1].Strings[i] = unescapeFolder(value)
				texts[len(names)-1].SetNullIf(i, value == nullFolder || value == "NULL") // DuckDB wrote the second
			}
		}
		if !slices.EqualFunc(names, p.fields.Names(), strings.EqualFold) {
			return nil, diag.Data(diag.Place{File: entry.Name}, "its folders name the fields (%s), but those of %s name (%s)",
				diag.List(names), in.Entries[0].Name, diag.List(p.fields.Names()))
		}
	}
	if written != nil {
		if p.order == nil {
			p.order = written.schema
		}
		// Text has no types of its own, and an empty result's one file has the partition's fields too.
		if in.Declared == nil && isText && written.hasAllTypes {
			in.Declared = written.schema
		}
	}
	if p.fields == nil {
		return nil, nil
	}
	for j := range p.fields {
		if err := p.readField(in, j, texts[j]); err != nil {
			return nil, err
		}
	}
	if stored := slices.DeleteFunc(slices.Clone(in.Declared), p.has); in.Declared != nil {
		in.Declared = append(tuple.Schema{}, stored...)
	}
	return p, nil
}

func (p *partitions) readField(in *format.Inputs, j int, texts *vector.Vector) error {
	field := &p.fields[j]
	if i := p.order.Index(field.Name); i >= 0 {
		*field = p.order[i]
	} else {
		column := infer.NewColumn(infer.Given{Decimal: "."})
		column.Observe(&tuple.Batch{Len: texts.Len()}, texts)
		reading := column.Decide(field.Name, new(infer.Evidence))
		if field.Type = reading.Type; reading.Spelling.Layout != nil || reading.Spelling.Thousands != "" {
			field.Type = tuple.String
		}
	}
	for i, entry := range in.Entries {
		value, ok := tuple.NullOf(field.Type), !field.NotNull
		if !texts.IsNull(i) {
			value, ok = scalar.Spelling{}.ParseOne(field.Type, texts.Strings[i])
		}
		if !ok {
			return diag.Data(diag.Place{File: entry.Name}, "its folder gives the field %s the value %s, which does not fit it", tuple.Schema{*field}, diag.Quote(texts.Strings[i]))
		}
		p.values[entry.Name] = append(p.values[entry.Name][:j], value)
	}
	return nil
}

func (p *partitions) has(field tuple.Field) bool { return p != nil && p.fields.Index(field.Name) >= 0 }

func (p *partitions) value(file, field string) *vector.Vector {
	return p.values[file][p.fields.Index(field)]
}

// addTo returns the stored columns with the partitions' fields. One that the files have too is read from them.
func (p *partitions) addTo(stored []table.Column) []table.Column {
	columns, schema := slices.Clone(stored), table.Schema(stored)
	for i, field := range p.fields {
		if schema.Index(field.Name) >= 0 {
			p.fields[i].Name = ""
		} else {
			columns = append(columns, table.Column{Field: field})
		}
	}
	if p.order == nil {
		return columns
	}
	columns = slices.DeleteFunc(columns, func(column table.Column) bool { return p.order.Index(column.Name) < 0 })
	slices.SortStableFunc(columns, func(a, b table.Column) int { return cmp.Compare(p.order.Index(a.Name), p.order.Index(b.Name)) })
	return columns
}
