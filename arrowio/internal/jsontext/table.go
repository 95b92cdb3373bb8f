package jsontext

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/arrowio/internal/textscan"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

type file = textscan.File[framing]

type jsonTable struct {
	*textscan.Files[framing]
	given    infer.Given
	readings []*reading
	sampled  bool
}

// Reader reads the options of JSON files.
func Reader(r *option.Reader) format.Opener {
	nulls := r.Strings("null")
	given := infer.ReadLayouts(r)
	given.Nulls = nulls
	encoding := textscan.ReadEncoding(r)
	return func(ctx context.Context, in *format.Inputs) (format.Table, error) {
		t := &jsonTable{given: given}
		t.Files = textscan.NewFiles(in, encoding, t.findFraming)
		return t, t.describe(ctx)
	}
}

// findFraming looks at a file's first row, and leaves the file at it.
func (t *jsonTable) findFraming(ctx context.Context, f *file) error {
	for {
		text := vector.Borrow(f.Head)
		start := skipSpace(text, f.Start)
		end := len(text) + 1
		if start < len(text) {
			end = endOfNested(text, start)
		}
		switch {
		case start < len(text) && text[start] == '[':
			f.Layout = asArray
			f.Skip(text[f.Start : start+1])
			return nil
		case end < len(text) || f.Ended:
			// A first line that is cut short is not taken for the start of a longer row.
			s := scanner{text: text[start:min(end, len(text))]}
			s.value()
			if s.fault == "" && (strings.Contains(s.text, "\n") || strings.HasPrefix(strings.TrimLeft(text[min(end, len(text)):], " \t"), "{")) {
				f.Layout = asSequence
			}
			return nil
		}
		if err := t.PeekMore(ctx, f); err != nil {
			return err
		}
	}
}

func (t *jsonTable) describe(ctx context.Context) (err error) {
	if t.FrozenTypes != nil {
		err = t.thaw()
	} else {
		err = t.survey(ctx)
	}
	for _, r := range t.readings {
		t.Columns = append(t.Columns, r.Column)
	}
	return err
}

func (t *jsonTable) survey(ctx context.Context) (err error) {
	root := &observed{given: t.given, members: map[string]*observed{}}
	var mu sync.Mutex
	rows := &scan{jsonTable: t, columns: []*reading{{Reading: infer.Text()}}, rowsAsText: true, lenient: true}
	t.sampled, err = t.Survey(ctx, func(*file) (func() textscan.Parser[framing], error) { return rows.newParser, nil }, func(batch *vector.Batch) {
		mu.Lock()
		defer mu.Unlock()
		var o observation
		for i, row := range batch.Columns[0].Strings {
			o.count = 0
			o.batch = vector.Batch{Len: 1, Position: batch.Position + uint64(i), Origin: func(int) diag.Place { return batch.Place(i) }}
			t.observeRow(root, &o, row)
		}
	})
	if err != nil {
		return err
	}
	evidence := &infer.Evidence{Sampled: t.sampled}
	var texts []*infer.Column
	for _, member := range root.members {
		if member.quoted != nil {
			texts = append(texts, member.quoted)
		}
	}
	evidence.Gather(texts)
	if t.Declared != nil {
		return t.declare(root, evidence)
	}
	return t.infer(ctx, root, evidence)
}

func (t *jsonTable) observeRow(root *observed, o *observation, row string) {
	eachEntry(row, func(name, value string) {
		member := root.member(o, unquote(name, new(vector.Vector)))
		if value[0] != '"' || !slices.Contains(t.given.Nulls, unquote(value, new(vector.Vector))) {
			member.observe(o, value, 1)
		}
	})
}

func (t *jsonTable) infer(ctx context.Context, root *observed, evidence *infer.Evidence) error {
	place := diag.Place{File: t.Label}
	if root.mixed {
		return diag.Data(place, "the rows have more keys than the limit of %d", types.MaxFields)
	}
	if len(root.members) == 0 && t.sampled {
		err := diag.Data(place, "the first rows have no fields")
		err.Provisional = true
		return err
	}
	if len(root.members) == 0 {
		// Inference passes over bad rows, which may be why there are none.
		if err := t.Check(ctx, (&scan{jsonTable: t, rowsAsText: true, columns: []*reading{{Reading: infer.Text()}}}).newParser); err != nil {
			return err
		}
		return diag.Data(place, "there are no rows, and so no fields").WithHint("declare them: SOURCE name (field type, …) FROM …")
	}
	var row reading
	fields, err := t.Override(row.decideMembers(root, evidence, true), t.sampled)
	if err != nil {
		return err
	}
	t.readings = row.members
	for i, field := range fields {
		if i == len(t.readings) { // the rows so far have no such key
			t.readings = append(t.readings, &reading{key: field.Name})
		}
		if !t.Declares(field.Name) {
			continue
		}
		key := t.readings[i].key
		if t.readings[i], err = root.members[key].declare(field, t.given, evidence); err != nil {
			return err
		}
		t.readings[i].key = key
	}
	return nil
}

func (t *jsonTable) declare(root *observed, evidence *infer.Evidence) error {
	byName := map[string]*observed{}
	var keys []string
	for _, member := range root.ordered() {
		byName[strings.ToLower(member.name)] = member
		keys = append(keys, member.name)
	}
	for _, field := range t.Declared {
		member := byName[strings.ToLower(format.NameAmong(keys, field.Name, t.Declared))]
		if member == nil && field.Default == nil && len(root.members) > 0 {
			t.NoticeOnce(field.Name, fmt.Sprintf("%s has no key %s in its first rows; where it is missing it is read as NULL", t.Label, field.Name))
		}
		r, err := member.declare(field, t.given, evidence)
		if err != nil {
			return err
		}
		r.respelt = byName[strings.ToLower(field.Name)] == nil
		t.readings = append(t.readings, r)
	}
	return nil
}

func (t *jsonTable) SurveyPart(ctx context.Context, part table.Part, startsAtRow bool) (table.Part, int64, error) {
	return t.MeasurePart(ctx, (&scan{jsonTable: t}).newParser(), part, startsAtRow)
}

// scan is one reading of a table.
type scan struct {
	*jsonTable
	columns    []*reading
	keys       map[string]int
	respelt    types.Schema // see reading
	allKeys    bool         // a key that inference did not see is an error
	rowsAsText bool         // the one column is each row's text
	lenient    bool
}

func (s *scan) columnOf(key string) int {
	if i := s.respelt.Find(key, nil); i >= 0 && s.Declared.Index(key) < 0 {
		key = s.respelt[i].Name
	}
	if s.Declared != nil {
		key = strings.ToLower(key)
	}
	if column, known := s.keys[key]; known {
		return column
	} else if s.allKeys {
		return unknown
	}
	return unwanted
}

func (t *jsonTable) Scan(_ context.Context, request table.Request) (table.Source, error) {
	s := &scan{jsonTable: t, keys: map[string]int{}, allKeys: request.Star && t.Declared == nil, lenient: request.Fraction > 0}
	wanted := map[string]int{}
	for i, field := range request.Fields {
		wanted[field.Name] = i
	}
	s.columns = make([]*reading, len(request.Fields))
	for _, r := range t.readings {
		key := r.key
		if t.Declared != nil {
			key = strings.ToLower(key)
		}
		s.keys[key] = unwanted
		if r.respelt {
			s.respelt = append(s.respelt, r.Field)
		}
		if i, ok := wanted[r.Name]; ok {
			column := *r
			column.Type = request.Fields[i].Type
			column.nulls = t.given.Nulls
			s.keys[key] = i
			s.columns[i] = &column
		}
	}
	return t.Source(s.newParser, request), nil
}

// Info describes the table.
func (t *jsonTable) Info() table.Info {
	info := t.Files.Info()
	info.MayGainFields = info.Guessed
	return info
}
