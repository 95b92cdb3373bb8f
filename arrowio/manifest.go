package arrowio

import (
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/diag"
)

// manifestVersion is that of the manifests that are written. Every earlier one must stay readable.
const manifestVersion = 1

// manifest marks a folder as one that PQL wrote, and holds what its files and their names cannot say.
type manifest struct {
	Version int                 `json:"version"`
	Fields  []manifestField     `json:"fields"`
	Options map[string][]string `json:"options"` // with which its files are read

	schema      tuple.Schema
	hasAllTypes bool
}

type manifestField struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func newManifest(schema tuple.Schema, chosen fileFormat, given []option.Option) []byte {
	m := manifest{Version: manifestVersion, Options: map[string][]string{"format": {chosen.name}}}
	for _, field := range schema {
		m.Fields = append(m.Fields, manifestField{field.Name, field.Type.String()})
	}
	if slices.Contains([]string{"csv", "tsv", "txt"}, chosen.name) {
		m.Options["empty_rows"], m.Options["skip"], m.Options["header"], m.Options["decimal"] = []string{"keep"}, []string{"0"}, []string{"true"}, []string{"."}
		if m.Options["delimiter"] = []string{"\t"}; chosen.name == "csv" {
			m.Options["delimiter"] = []string{","}
		}
	}
	for _, each := range given {
		if name := strings.ToLower(each.Name); !slices.Contains([]string{"format", "compression", "partition_by", "overwrite"}, name) {
			m.Options[name] = each.Values
		}
	}
	text, _ := json.MarshalIndent(m, "", "  ") // it holds only strings and a number
	return append(text, '\n')
}

// readManifest returns nil if the path is no folder that PQL wrote.
func readManifest(system files.System, folder string) (*manifest, error) {
	name := strings.TrimSuffix(folder, "/") + "/" + files.ManifestName
	if _, err := system.Stat(name); err != nil {
		return nil, nil //nolint:nilerr // what is wrong with the path itself is reported when that is listed
	}
	text, err := fs.ReadFile(system, name)
	if err != nil {
		return nil, files.Error(err, "read", name)
	}
	m := &manifest{hasAllTypes: true}
	if err := json.Unmarshal(text, m); err != nil || len(m.Fields) == 0 {
		return nil, diag.Data(diag.Place{File: name}, "it is damaged")
	}
	if m.Version > manifestVersion {
		return nil, diag.Data(diag.Place{File: name}, "a newer PQL wrote it, as version %d", m.Version).WithHint("upgrade PQL")
	}
	for _, field := range m.Fields {
		t := tuple.Interval
		if parsed, err := tuple.ParseSchema("x " + field.Type); err == nil {
			t = parsed[0].Type
		} else if field.Type != t.String() { // nested and empty ones are left to the files
			t, m.hasAllTypes = tuple.String, m.hasAllTypes && field.Type == tuple.Null.String()
		}
		m.schema = append(m.schema, tuple.Field{Name: field.Name, Type: t})
	}
	return m, nil
}

// withOptions returns the given options, and the manifest's where they are silent.
func (m *manifest) withOptions(given []option.Option) []option.Option {
	if m == nil {
		return given
	}
	all, reader := slices.Clone(given), option.NewReader(given)
	if named := reader.String("format", ""); named != "" && !slices.Equal(m.Options["format"], []string{strings.ToLower(named)}) {
		return given
	}
	for name, values := range m.Options {
		if !reader.Has(name) {
			all = append(all, option.Option{Name: name, Values: values})
		}
	}
	return all
}

// checkReplaceable refuses to replace anything but an empty folder, or one that holds only what PQL wrote.
func checkReplaceable(system files.System, folder string) error {
	folder = strings.TrimSuffix(folder, "/")
	children, err := system.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(children) == 0 {
		return nil
	} else if err != nil {
		return files.Error(err, "replace the folder", folder)
	}
	refuse := func(reason string) error {
		return diag.New(diag.ErrIO, "the folder %s is not replaced, because %s", folder, reason).WithHint("remove it yourself, or write to another")
	}
	if !slices.ContainsFunc(children, isMarker) {
		return refuse("PQL did not write it")
	}
	foreign, err := findForeign(system, folder)
	if err == nil && foreign != "" {
		return refuse("PQL did not write " + foreign)
	}
	return err
}

func isMarker(entry fs.DirEntry) bool {
	return entry.Name() == files.ManifestName || entry.Name() == files.IncompleteName
}

// findForeign returns something under a folder that PQL would not have put there, or "".
func findForeign(system files.System, folder string) (foreign string, err error) {
	children, err := system.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) { // an object store may list a prefix whose objects are gone
		return "", nil
	}
	for i := 0; i < len(children) && foreign == "" && err == nil; i++ {
		switch child, name := children[i], folder+"/"+children[i].Name(); {
		case child.IsDir() && strings.Contains(child.Name(), "="):
			foreign, err = findForeign(system, name)
		case !child.Type().IsRegular() || !isMarker(child) && !isPartName(child.Name()):
			foreign = name
		}
	}
	return foreign, files.Error(err, "list", folder)
}
