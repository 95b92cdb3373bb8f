package jsontext

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/arrowio/internal/textscan"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// parser first cuts each object of a batch into the text of its members, and then converts a column at a time.
type parser struct {
	*scan
	splitter
	textscan.Faults
	file *file

	batch  vector.Batch
	first  int        // the row that the batch starts at
	values [][]string // by column: the JSON of each row, or "" if it lacks the key
	texts  vector.Vector
	one    vector.Vector
	// expected is the keys of the row before, since most rows have the same ones in the same order.
	expected   []key
	progress   []progress // by row of the batch
	hasEscapes bool       // anywhere in the rows
}

func (s *scan) newParser() textscan.Parser[framing] {
	p := &parser{scan: s, values: make([][]string, len(s.columns))}
	for range s.columns {
		p.batch.Columns = append(p.batch.Columns, new(vector.Vector))
	}
	p.batch.Origin = func(i int) diag.Place { return p.PlaceAt(int(p.rows[p.first+i].start)) }
	return p
}

func (p *parser) Split(f *file, text []byte, final bool) (size int, lines int64) {
	p.file = f
	p.split(f.Layout, vector.Borrow(text), final)
	if p.fault != "" {
		return len(text), 0 // Parse reports it
	}
	return p.size, textscan.CountBreaks(p.text[:p.size])
}

func (p *parser) Parse(start textscan.Rows, emit func(*vector.Batch) error) error {
	p.Begin(p.file.Name, p.text, start)
	valid := utf8.ValidString(p.text[:p.size])
	p.hasEscapes = strings.Contains(p.text[:p.size], `\`)
	for p.first = 0; p.first < len(p.rows); p.first += vector.BatchRows {
		rows := p.rows[p.first:min(p.first+vector.BatchRows, len(p.rows))]
		p.batch.Len = len(rows)
		p.batch.Position = start.Position + uint64(p.first)
		for i := range p.values {
			p.values[i] = vector.Resized(p.values[i], len(rows))
			clear(p.values[i])
		}
		p.cut(rows, valid)
		for i, column := range p.columns {
			p.convert(column, p.values[i], p.batch.Columns[i])
		}
		rowOf := func(i int) int { return i }
		if err := p.Emit(&p.batch, rowOf, func(i int) string { return p.text[rows[i].start:rows[i].end] }, emit); err != nil {
			return err
		}
	}
	if p.fault != "" && !p.lenient {
		return diag.Data(p.PlaceAt(p.size), "%s", p.fault)
	}
	return nil
}

// scalarText returns the text that a value is parsed from, and whether the value can be of the reading's type.
func (r *reading) scalarText(value string, room *vector.Vector) (string, bool) {
	if r.Type.Kind == types.KindJSON {
		return value, true
	}
	if value[0] != '"' {
		return value, !r.FromText || !r.Type.IsTime()
	}
	text := unquote(value, room)
	return text, !r.FromText || r.Type.Class() == vector.String || r.Type.IsTime() || r.Type.Kind == types.KindTime || r.Type.IsFloating() && !strings.ContainsAny(text, "0123456789")
}

func (p *parser) convert(r *reading, values []string, out *vector.Vector) {
	out.Reset(r.Type.Class(), len(values))
	texts := &p.texts
	// A nested type that was declared is parsed from its text, as any other is.
	inferredNested := r.element != nil || r.members != nil
	if r.Type.Kind == types.KindString || inferredNested {
		texts = out
	}
	texts.Reset(vector.String, len(values))
	isTime := r.Type.IsTime()
	asWritten := r.Type.Kind == types.KindString && len(r.nulls) == 0 && !p.hasEscapes
	misfit := func(i int) {
		p.Add(i, r.Misfit(p.batch.Place(i), values[i], p.sampled))
		out.SetNull(i)
	}
	for i, value := range values {
		ok := true
		switch {
		case p.rowsAsText:
			texts.Strings[i] = value
		case value == "" || value == "null":
			texts.Strings[i] = ""
			out.SetNull(i)
		case inferredNested:
			var item []byte
			item, ok = r.pack(out.Room(len(value)+16), value, &p.one)
			vector.Unpack(out, i, out.Keep(item))
		case value[0] != '"' && !isTime: // which scalarText would give as it is
			texts.Strings[i] = value
		case asWritten:
			texts.Strings[i] = value[1 : len(value)-1]
		default:
			texts.Strings[i], ok = r.scalarText(value, texts)
			if value[0] == '"' && slices.Contains(r.nulls, texts.Strings[i]) {
				out.SetNull(i)
				continue
			}
		}
		if !ok {
			misfit(i)
		}
	}
	spelling := r.Spelling
	spelling.Zone = p.Zone
	for i := 0; texts != out; i++ {
		if i = spelling.Parse(r.Type, out, texts, i); i >= len(values) {
			break
		}
		misfit(i)
	}
	p.fillDefaults(r, values, out)
}

func (p *parser) fillDefaults(r *reading, values []string, out *vector.Vector) {
	if !out.HasNulls() || r.Default == nil && !r.NotNull {
		return
	}
	fallback, _ := scalar.Default(r.Field) // the planner has checked it
	for i, value := range values {
		if value == "" {
			out.Set(i, fallback, 0)
		}
		if r.NotNull && out.IsNull(i) {
			p.Add(i, table.NoValue(p.batch.Place(i), r.Name))
		}
	}
}

// pack appends a value as an item, and reports whether it fits the reading. one is working memory.
func (r *reading) pack(dst []byte, value string, one *vector.Vector) (_ []byte, ok bool) {
	var inner []byte
	ok = true
	switch {
	case value == "" || value == "null":
		return vector.PackNull(dst), true
	case r.element != nil && value[0] == '[':
		eachEntry(value, func(_, element string) {
			var fits bool
			inner, fits = r.element.pack(inner, element, one)
			ok = ok && fits
		})
	case r.members != nil && value[0] == '{':
		values := make([]string, len(r.members))
		eachEntry(value, func(name, member string) {
			i, known := r.index[unquote(name, one)]
			ok = ok && known && values[i] == ""
			values[i] = member
		})
		for i := 0; i < len(values) && ok; i++ {
			inner, ok = r.members[i].pack(inner, values[i], one)
		}
	case r.Type.Kind == types.KindOther:
		ok = false
	default:
		text, fits := r.scalarText(value, new(vector.Vector))
		one.Reset(r.Type.Class(), 1)
		if fits && r.Spelling.Parse(r.Type, one, vector.Of(text), 0) == 1 {
			return vector.Pack(dst, one, 0), true
		}
		ok = false
	}
	if !ok {
		return vector.PackNull(dst), false
	}
	return vector.PackString(dst, vector.Borrow(inner)), true
}
