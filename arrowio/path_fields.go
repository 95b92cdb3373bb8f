package arrowio

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

var prunePartitions = fastpath.New("prune partitions")

// pathFields are the fields that a table's paths give: one for each name=value folder, and perhaps the path itself.
type pathFields struct {
	columns  []table.Column
	values   []*vector.Vector // as columns, with a row for each file
	files    []files.Entry
	rowOf    map[string]int // by file
	filename string         // the field that has the path, or ""

	// order is that of all the table's fields, as far as it is known. If it is declared, it has no others.
	order    types.Schema
	declared bool
	// overrides are the declared fields of a table that infers the others.
	overrides types.Schema
}

// findPathFields returns nil if there are none. open describes the files.
func findPathFields(ctx context.Context, in *format.Inputs, options *option.Reader, manifest *dataset.Manifest, open format.Opener) (*pathFields, error) {
	p := &pathFields{files: in.Entries, rowOf: map[string]int{}, order: in.Declared, declared: in.Declared != nil, overrides: in.Overrides}
	names, texts, err := partitionTexts(in.Entries)
	if err != nil {
		return nil, err
	}
	var written types.Schema
	if manifest != nil {
		written, _ = manifest.Schema()
	}
	if !p.declared {
		p.order = written
	}
	if names != nil && (p.declared || p.overrides != nil) && manifest == nil {
		written = storedFields(ctx, in, open)
	}
	for i, name := range names {
		if written.Index(name) >= 0 && (manifest == nil || !manifest.IsPartitionedBy(name)) { // the files have it too
			continue
		}
		if j := in.Declared.Find(name, written); j >= 0 && !strings.EqualFold(name, in.Declared[j].Name) {
			name = in.Declared[j].Name
		}
		if err := p.addPartition(name, texts[i], options.Strings("null"), in.Zone); err != nil {
			return nil, err
		}
	}
	p.addFilename(options)
	if p.columns == nil {
		return nil, nil
	}
	for i, entry := range in.Entries {
		p.rowOf[entry.Label()] = i
	}
	return p, nil
}

// storedFields returns the fields that the first file has, as far as it shows them without a declaration.
func storedFields(ctx context.Context, in *format.Inputs, open format.Opener) types.Schema {
	env := *in.Env
	env.InferWhole = false
	first, err := open(ctx, &format.Inputs{Env: &env, Entries: in.Entries[:1], Compression: in.Compression, SniffsCompression: in.SniffsCompression})
	if err != nil {
		return nil
	}
	defer first.Close() //nolint:errcheck // it is opened again
	return table.Schema(first.Info().Columns)
}

// partitionTexts returns the fields that folders name, and the text of each for every file.
func partitionTexts(entries []files.Entry) (names []string, texts []*vector.Vector, err error) {
	for i, entry := range entries {
		partitions := dataset.Partitions(entry.Name)
		var own []string
		for j, partition := range partitions {
			own = append(own, partition.Field)
			if i == 0 {
				names = append(names, partition.Field)
				texts = append(texts, vector.New(vector.String, len(entries)))
			}
			if !utf8.ValidString(partition.Field + partition.Value) {
				return nil, nil, diag.Data(diag.Place{File: entry.Name}, "the name of one of its folders is not UTF-8").WithHint("rename that folder")
			}
			if j < len(texts) {
				texts[j].Strings[i] = partition.Value
				texts[j].SetNullIf(i, partition.Null)
			}
		}
		if !slices.EqualFunc(own, names, strings.EqualFold) {
			return nil, nil, diag.Data(diag.Place{File: entry.Name}, "its folders name the fields (%s), but those of %s name (%s)",
				diag.List(own), entries[0].Name, diag.List(names)).WithHint("read them apart, and join them with UNION ALL BY NAME")
		}
	}
	return names, texts, nil
}

func (p *pathFields) addPartition(name string, texts *vector.Vector, nulls []string, z *zone.Zone) error {
	var column table.Column
	if i := p.order.Index(name); i >= 0 {
		column.Field = p.order[i]
	}
	isDeclared := p.declared
	if i := p.overrides.Index(name); i >= 0 {
		column.Field = p.overrides[i]
		isDeclared = true
	}
	for i, text := range texts.Strings {
		// The empty text is a value of its own in a string that PQL wrote.
		if slices.Contains(nulls, text) && (column.Name == "" || isDeclared) {
			texts.SetNull(i)
		}
	}
	if column.Name == "" {
		column = infer.Partition(name, texts, func(row int) diag.Place { return diag.Place{File: p.files[row].Name} })
	}
	values := vector.New(column.Type.Class(), len(p.files))
	for i, entry := range p.files {
		value, ok := vector.NullOf(column.Type), !column.NotNull
		if !texts.IsNull(i) {
			value, ok = scalar.Spelling{Zone: z}.ParseOne(column.Type, texts.Strings[i])
		}
		if !ok {
			return diag.Data(diag.Place{File: entry.Name}, "its folder gives the field %s the value %s, which does not fit it", types.Schema{column.Field}, diag.Quote(texts.Strings[i]))
		}
		values.Set(i, value, 0)
	}
	p.columns = append(p.columns, column)
	p.values = append(p.values, values)
	return nil
}

func (p *pathFields) addFilename(options *option.Reader) {
	p.filename = options.String("filename", "false")
	switch strings.ToLower(p.filename) {
	case "false", "":
		p.filename = ""
		return
	case "true":
		p.filename = "filename"
	}
	paths := vector.New(vector.String, len(p.files))
	for i, entry := range p.files {
		paths.Strings[i] = strings.ToValidUTF8(entry.Name, "\uFFFD")
	}
	p.columns = append(p.columns, table.Column{Name: p.filename, Type: types.String})
	p.values = append(p.values, paths)
}

func (p *pathFields) index(name string) int {
	if p == nil {
		return -1
	}
	return slices.IndexFunc(p.columns, func(column table.Column) bool { return strings.EqualFold(column.Name, name) })
}

// withoutOwn returns the fields that the files must have.
func (p *pathFields) withoutOwn(fields types.Schema) types.Schema {
	return slices.DeleteFunc(slices.Clone(fields), func(field types.Field) bool { return p.index(field.Name) >= 0 })
}

func (p *pathFields) value(file, field string) *vector.Vector {
	value := new(vector.Vector)
	value.View(p.values[p.index(field)], p.rowOf[file], p.rowOf[file]+1)
	return value
}

// addTo returns the stored columns with these. A partition's field that the files have too is read from them.
func (p *pathFields) addTo(stored []table.Column) ([]table.Column, error) {
	schema := table.Schema(stored)
	if p.filename != "" && (schema.Index(p.filename) >= 0 || p.index(p.filename) < len(p.columns)-1) {
		return nil, diag.New(diag.ErrQuery, "the files have a field %s of their own", p.filename).WithHint("give the path another name, as in WITH (filename = 'source_path')")
	}
	for i := len(p.columns) - 1; i >= 0; i-- {
		if schema.Index(p.columns[i].Name) >= 0 {
			p.columns = slices.Delete(p.columns, i, i+1)
			p.values = slices.Delete(p.values, i, i+1)
		}
	}
	rank := func(column table.Column) uint { return uint(p.order.Index(column.Name)) } // an unknown one comes last
	columns := slices.DeleteFunc(slices.Concat(stored, p.columns), func(column table.Column) bool {
		return p.declared && p.order.Index(column.Name) < 0 && column.Name != p.filename
	})
	slices.SortStableFunc(columns, func(a, b table.Column) int { return cmp.Compare(rank(a), rank(b)) })
	return columns, nil
}

// forFiles turns a request for the table's fields into one for those in the files. If it may skip files, it
// leaves out those whose paths do not meet its condition.
func (p *pathFields) forFiles(request table.Request, maySkip bool) table.Request {
	wanted := request.Fields
	request.Fields = p.withoutOwn(wanted)
	var onPaths, onFiles []*expr.Expr
	for _, condition := range request.Condition.Conjuncts() {
		readsPath, readsFile := false, false
		condition = condition.Replace(func(column *expr.Expr) *expr.Expr {
			name := wanted[column.Index].Name
			if i := p.index(name); i >= 0 {
				readsPath = true
				return expr.Column(i, column.Name, column.Type)
			}
			readsFile = true
			return expr.Column(request.Fields.Index(name), column.Name, column.Type)
		})
		if !readsPath {
			onFiles = append(onFiles, condition)
		} else if !readsFile && !condition.CanFail() {
			onPaths = append(onPaths, condition)
		}
	}
	request.Condition = expr.All(onFiles)
	if onPaths != nil && maySkip && prunePartitions.On() {
		request.Parts = p.partsMeeting(expr.All(onPaths), request.Parts)
	}
	return request
}

// partsMeeting returns those of some parts, or of all files if they are nil, whose paths meet a condition.
func (p *pathFields) partsMeeting(condition *expr.Expr, parts []table.Part) []table.Part {
	met, err := expr.NewEvaluator(condition).Select(&expr.Batch{Columns: p.values, Len: len(p.files)})
	if err != nil {
		return parts // the filter reports it
	}
	kept := []table.Part{}
	for i := 0; parts == nil && i < len(met); i++ {
		kept = append(kept, table.Part{File: int(met[i]), To: math.MaxInt64})
	}
	for _, part := range parts {
		if _, found := slices.BinarySearch(met, int32(part.File)); found {
			kept = append(kept, part)
		}
	}
	return kept
}
