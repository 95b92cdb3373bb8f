package jsontext

import (
	"encoding/binary"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/vector"
)

// Where a key's value goes, if not to one of the scan's columns.
const (
	unwanted = -1
	unknown  = -2
)

// key is a member of the row before.
type key struct {
	// lead is all that stood between the value before and this one: a brace or a comma, the name, a colon and any spaces.
	lead   string
	name   string // with its quotes
	column int
	// words is the first 16 bytes of lead, of which masks has those that are there.
	words, masks [2]uint64
}

func newKey(lead, name string, column int) key {
	k := key{lead: strings.Clone(lead), name: strings.Clone(name), column: column}
	var start [16]byte
	size := copy(start[:], lead)
	for i := range k.words {
		k.words[i] = binary.LittleEndian.Uint64(start[8*i:])
		k.masks[i] = 1<<(8*max(size-8*i, 0)) - 1
	}
	return k
}

// progress is how far a row has been checked and cut.
type progress struct{ at, end, members uint32 }

// cut checks the rows of a batch, and notes the text of each member that the scan wants. Nearly all members
// have the expected key and a plain value. Those are cut a key at a time, so that the processor can work on
// several rows at once. After {"id":1,"town":"Oslo"}, every row is tried for {"id": and a value, and then every row
// that had those for ,"town": and a value. cutRest takes each row on from where that stopped.
func (p *parser) cut(rows []rowSpan, validUTF8 bool) {
	p.progress = vector.Resized(p.progress, len(rows))
	for i, row := range rows {
		p.progress[i] = progress{row.start, row.end, 0}
	}
	first := 0
	for ; first < len(rows) && len(p.expected) == 0; first++ {
		p.cutRest(first, rows[first], validUTF8)
	}
	for k := range p.expected {
		if key := &p.expected[k]; key.column == unknown || !cutByKey.On() || !p.cutPlainMember(key, uint32(k), first) {
			break
		}
	}
	for i := first; i < len(rows); i++ {
		p.cutRest(i, rows[i], validUTF8)
	}
}

// cutPlainMember cuts one member in those rows from first on that have come so far, and reports whether there were any.
func (p *parser) cutPlainMember(key *key, index uint32, first int) (some bool) {
	var values []string
	if key.column != unwanted {
		values = p.values[key.column]
	}
	all := p.text
	lead := len(key.lead)
	words := key.words
	masks := key.masks
	for i := first; i < len(p.progress); i++ {
		row := &p.progress[i]
		text := all[row.at:]
		if row.members != index || len(text) < 16 || wordOf(text)&masks[0] != words[0] || wordOf(text[8:])&masks[1] != words[1] ||
			lead > 16 && !strings.HasPrefix(text, key.lead) {
			continue
		}
		size := plainValue(text[lead:])
		if size == 0 || lead+size >= int(row.end-row.at) || values != nil && values[i] != "" {
			continue
		}
		if values != nil {
			values[i] = text[lead : lead+size]
		}
		row.at += uint32(lead + size)
		row.members = index + 1
		some = true
	}
	return some
}

// cutRest cuts what is left of a row, whatever that holds.
func (p *parser) cutRest(row int, whole rowSpan, validUTF8 bool) {
	text := p.text[whole.start:whole.end]
	i := int(p.progress[row].members)
	at := int(p.progress[row].at - whole.start)
	if !validUTF8 && !utf8.ValidString(text) {
		p.Add(row, p.NotUTF8(int(whole.start), text))
		return
	}
	if p.rowsAsText { // for inference
		p.values[0][row] = text
	}
	if at == len(text)-1 && i > 0 && text[at] == '}' {
		return
	}
	s := scanner{text: text, at: at}
	for ; s.fault == "" && p.passKey(&s, i); i++ {
		switch value, column := s.value(), p.expected[i].column; {
		case column == unknown:
			p.Add(row, p.lateKey(row, p.expected[i].name))
		case column == unwanted:
		case p.values[column][row] != "":
			p.Add(row, diag.Data(p.batch.Place(row), "the row has the key %s twice", p.columns[column].Name))
		default:
			p.values[column][row] = value
		}
	}
	if s.at = skipSpace(s.text, s.at); s.at < len(s.text) {
		s.fail("the end of the row")
	}
	if s.fault != "" {
		p.Replace(row, diag.Data(p.PlaceAt(int(whole.start)+s.at), "this is not valid JSON: %s", s.fault))
	}
}

// passKey moves to the value of a row's i-th member, if it has one, and makes that member the one expected.
func (p *parser) passKey(s *scanner, i int) bool {
	start := s.at
	if i < len(p.expected) && strings.HasPrefix(s.text[start:], p.expected[i].lead) {
		s.at += len(p.expected[i].lead)
		return true
	}
	if i == 0 && !s.takes('{') {
		s.fail("an object")
	}
	if s.fault != "" || !s.more('}', i == 0) {
		return false
	}
	name := s.key()
	s.at = skipSpace(s.text, s.at)
	if s.fault == "" {
		p.expected = append(p.expected[:i], newKey(s.text[start:s.at], name, p.columnOf(unquote(name, new(vector.Vector)))))
	}
	return s.fault == ""
}

func (p *parser) lateKey(row int, name string) *diag.Error {
	err := diag.Data(p.batch.Place(row), "the key %s was not in the first rows", diag.Clip(name, 80))
	err.Provisional = p.sampled
	return err.WithHint("declare the fields to read, as in SOURCE name (field type, …) FROM …")
}

var cutByKey = fastpath.New("json: cut plain members a key at a time")
