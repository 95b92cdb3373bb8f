package dataset

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/ipc"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/types"
)

// formatVersion is that of the folders that are written. Every earlier one must stay readable.
const formatVersion = 2

// MetadataKey is where a Parquet part holds its manifest.
const MetadataKey = "pql.folder"

// Manifest is what a folder's files and their names cannot say.
type Manifest struct {
	Version     int                 `json:"version"`
	Write       string              `json:"write,omitzero"` // the latest, unless it was swapped in
	Fields      []Field             `json:"fields"`
	PartitionBy []string            `json:"partition_by,omitempty"`
	Options     map[string][]string `json:"options"` // with which its files are read
	// PlainParts are the files that PQL wrote, and that lack the name of a write.
	PlainParts []string `json:"plain_parts,omitempty"`
}

// Field is a field of a folder.
type Field struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Arrow is the type as an Arrow schema, if it is nested or has no kind of its own.
	Arrow []byte `json:"arrow,omitempty"`
	// Added is set if some files lack the field.
	Added bool `json:"added,omitzero"`
}

func newField(name string, t types.Type) (field Field, err error) {
	field = Field{Name: name, Type: t.String()}
	if t.Kind == types.KindOther {
		field.Arrow, err = ipc.EncodeSchema(types.Schema{{Name: "x", Type: t}}.Arrow())
	}
	return field, err
}

// typ is not known for a nested field of version 1.
func (f Field) typ() (t types.Type, known bool) {
	if parsed, err := types.ParseSchema("x " + f.Type); err == nil && !parsed[0].Type.IsNested() {
		return parsed[0].Type, true
	}
	if schema, err := ipc.DecodeSchema(f.Arrow); err == nil && schema.NumFields() == 1 {
		return types.TypeOf(schema.Field(0).Type), true
	}
	return types.String, false
}

// NewManifest describes rows that are written with some options.
func NewManifest(schema types.Schema, partitionBy []int, options map[string][]string) (*Manifest, error) {
	m := &Manifest{Version: formatVersion, Options: options}
	for _, each := range schema {
		field, err := newField(each.Name, each.Type)
		if err != nil {
			return nil, err
		}
		m.Fields = append(m.Fields, field)
	}
	for _, column := range partitionBy {
		m.PartitionBy = append(m.PartitionBy, schema[column].Name)
	}
	_, err := m.Encode()
	return m, err
}

// Encode returns the manifest as it is stored.
func (m *Manifest) Encode() ([]byte, error) {
	text, err := json.Marshal(m, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return nil, diag.New(diag.ErrQuery, "the names and options of a folder must be valid UTF-8: %v", err)
	}
	return append(text, '\n'), nil
}

func parseManifest(file string, text []byte) (*Manifest, error) {
	m := new(Manifest)
	err := json.Unmarshal(text, m)
	switch {
	case m.Version > formatVersion:
		return nil, diag.Data(diag.Place{File: file}, "a newer PQL wrote it, as version %d", m.Version).WithHint("upgrade PQL")
	case err != nil || !m.isSound():
		return nil, diag.Data(diag.Place{File: file}, "it is damaged")
	}
	return m, nil
}

// isSound reports whether a manifest that was read has all that its users count on.
func (m *Manifest) isSound() bool {
	return m.Version <= formatVersion && len(m.Fields) > 0 && len(m.Options["format"]) == 1
}

// Format returns the name of the files' format.
func (m *Manifest) Format() string { return m.Options["format"][0] }

// isInParts reports whether each part holds the manifest, in place of a file at the top.
func (m *Manifest) isInParts() bool { return m.Format() == "parquet" }

// Schema returns the fields, and whether all their types are known. One that is not is given as a string.
func (m *Manifest) Schema() (schema types.Schema, known bool) {
	known = true
	for _, field := range m.Fields {
		t, ok := field.typ()
		schema = append(schema, types.Field{Name: field.Name, Type: t})
		known = known && ok
		if field.Added {
			schema[len(schema)-1].Default = &types.Default{Null: true}
		}
	}
	return schema, known
}

// IsPartitionedBy reports whether a field is in the names of folders, and not in the files.
func (m *Manifest) IsPartitionedBy(field string) bool {
	return slices.ContainsFunc(m.PartitionBy, func(name string) bool { return strings.EqualFold(name, field) })
}

// WithOptions returns the given options, and the manifest's where they are silent. m may be nil.
func (m *Manifest) WithOptions(given []option.Option) []option.Option {
	if m == nil || !strings.EqualFold(option.NewReader(given).String("format", m.Format()), m.Format()) {
		return given
	}
	return WithDefaults(given, m.Options)
}

// WithDefaults returns the given options, and then those of defaults that are not among them.
func WithDefaults(given []option.Option, defaults map[string][]string) []option.Option {
	all := slices.Clone(given)
	reader := option.NewReader(given)
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		if !reader.Has(name) {
			all = append(all, option.Option{Name: name, Values: defaults[name]})
		}
	}
	return all
}

func (m *Manifest) index(name string) int {
	return slices.IndexFunc(m.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

func conflict(format string, args ...any) *diag.Error { return diag.New(diag.ErrData, format, args...) }

// merged returns the manifest of m's files and a later one's together. Its error speaks of the later as "here".
func (m *Manifest) merged(later *Manifest) (*Manifest, *diag.Error) {
	named := maps.Clone(m.Options)
	maps.Copy(named, later.Options)
	for _, name := range slices.Sorted(maps.Keys(named)) {
		if old, now := m.Options[name], later.Options[name]; !slices.EqualFunc(old, now, sameSetting) {
			return nil, conflict("the option %s is (%s) here, but (%s) in the folder", name, diag.List(now), diag.List(old))
		}
	}
	all := *later
	all.Fields = slices.Clone(m.Fields)
	for i, field := range all.Fields {
		all.Fields[i].Added = field.Added || later.index(field.Name) < 0
	}
	for _, field := range later.Fields {
		i := m.index(field.Name)
		if i < 0 {
			field.Added = true
			all.Fields = append(all.Fields, field)
			continue
		}
		wider, ok := widened(m.Fields[i], field)
		if !ok {
			return nil, conflict("the field %s is %s here, but %s in the folder", diag.Name(field.Name), field.Type, m.Fields[i].Type)
		}
		wider.Added = field.Added || m.Fields[i].Added
		all.Fields[i] = wider
	}
	return &all, nil
}

func sameSetting(a, b string) bool {
	return a == b || strings.ReplaceAll(a, `\t`, "\t") == strings.ReplaceAll(b, `\t`, "\t") || strings.EqualFold(a, b) && (a == "true" || a == "false")
}

// widened returns the field that holds the values of both. Only a number becomes another type.
func widened(old, added Field) (_ Field, ok bool) {
	added.Name = old.Name
	if old.Type == added.Type {
		return added, true
	}
	a, known := old.typ()
	b, alsoKnown := added.typ()
	if !known || !alsoKnown || a.Kind != types.KindNull && b.Kind != types.KindNull && (!a.IsNumber() || !b.IsNumber()) {
		return old, false
	}
	common, _ := expr.Common(a, b)
	for _, t := range []types.Type{a, b} {
		if common.Kind == types.KindDecimal && t.Kind == types.KindDecimal && t.Precision-t.Scale > common.Precision-common.Scale {
			return old, false
		}
	}
	wider, err := newField(old.Name, common)
	return wider, err == nil
}

// grownBy returns the manifest of the folder once some rows are added. They may add fields and widen them.
func (m *Manifest) grownBy(rows *Manifest) (*Manifest, *diag.Error) {
	if !slices.EqualFunc(m.PartitionBy, rows.PartitionBy, strings.EqualFold) {
		return nil, conflict("partition_by is (%s) here, but (%s) in the folder", diag.List(rows.PartitionBy), diag.List(m.PartitionBy))
	}
	all, err := m.merged(rows)
	if err != nil {
		return nil, err
	}
	format, header := m.Format(), m.Options["header"]
	byPosition := format == "fixed" || format == "lines" || len(header) == 1 && strings.EqualFold(header[0], "false")
	if byPosition && len(all.Fields) > len(m.Fields) {
		return nil, conflict("the field %s cannot be added to files that match their fields by position", diag.Name(all.Fields[len(m.Fields)].Name))
	}
	for i, field := range m.Fields {
		before, _ := field.typ()
		after, _ := all.Fields[i].typ()
		switch {
		case rows.index(field.Name) < 0:
			return nil, conflict("the field %s is missing here", diag.Name(field.Name))
		// Its folders would be spelt in two ways.
		case m.IsPartitionedBy(field.Name) && !before.Equal(after) && before.Kind != types.KindNull && !after.IsInteger():
			return nil, conflict("the field %s names folders, so it stays %s", diag.Name(field.Name), field.Type)
		}
	}
	return all, nil
}
