package xlsx

import (
	"fmt"
	"strings"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// citedCell is a cell to name in a message.
type citedCell struct {
	file        string
	row, column int
	text        string
}

func (e citedCell) String() string {
	return fmt.Sprintf("%s, cell %s", e.file, cellName(e.column, e.row))
}

// columnProfile is what the cells of a column hold.
type columnProfile struct {
	counts [kinds]int64
	first  [kinds]citedCell
	// hasWords is set if some text is no placeholder.
	hasWords bool
	sum      float64
	// unevenTexts is set if the texts differ in length.
	unevenTexts bool
	// texts are those of the first rows.
	texts []citedCell
}

func (p *columnProfile) add(c *cell, file string, row int) {
	p.counts[c.kind]++
	if p.counts[c.kind] == 1 {
		p.first[c.kind] = citedCell{file, row, int(c.column), strings.Clone(c.spelt())}
	}
	if c.isNumber() {
		p.sum += c.float()
	} else if c.kind == textCell {
		p.unevenTexts = p.unevenTexts || len(c.text) != len(p.first[textCell].text)
		p.hasWords = p.hasWords || !infer.IsPlaceholder(strings.TrimSpace(c.text))
	}
}

// merge adds other rows of the same file, or those of a later one.
func (p *columnProfile) merge(other *columnProfile) {
	mine, theirs := len(p.first[textCell].text), len(other.first[textCell].text)
	p.unevenTexts = p.unevenTexts || other.unevenTexts || mine > 0 && theirs > 0 && mine != theirs
	for k, theirs := range other.first {
		if p.counts[k] == 0 || theirs.file == p.first[k].file && theirs.row < p.first[k].row {
			p.first[k] = theirs
		}
		p.counts[k] += other.counts[k]
	}
	p.hasWords = p.hasWords || other.hasWords
	p.sum += other.sum
	if len(p.texts) == 0 {
		p.texts = other.texts
	}
}

func (p *columnProfile) isEmpty() bool {
	return p.counts == [kinds]int64{blankCell: p.counts[blankCell]}
}

// values returns the type of the cells that are not text, and their number. If they have no type
// in common, odd is a kind that does not go with the most frequent.
func (p *columnProfile) values() (typ types.Type, count int64, odd kind) {
	usual := wholeCell
	for k := wholeCell; k < kinds; k++ {
		count += p.counts[k]
		if p.counts[k] > p.counts[usual] {
			usual = k
		}
	}
	typ = usual.typ()
	for k := wholeCell; k < kinds; k++ {
		if p.counts[k] == 0 {
			continue
		}
		both, meet := expr.Common(typ, k.typ())
		if k >= clockCell && usual >= clockCell && k != usual { // hours, of which some reach a day
			both, meet = types.Interval, true
		}
		if !meet {
			return typ, count, k
		}
		typ = both
	}
	return typ, count, blankCell
}

// decide returns the column that the cells make.
func (p *columnProfile) decide(name string) table.Column {
	column := table.Column{Name: name, Type: types.String}
	typ, values, odd := p.values()
	words := p.counts[textCell] + p.counts[errorCell]
	switch {
	case p.counts[uncomputedCell] > 0:
		column.Unreadable = uncomputed(p.first[uncomputedCell])
		column.Placeholder = column.Unreadable
	case values+words+p.counts[blankCell] == 0:
		column.Type = types.Null
	case values > 0 && words == 0 && odd == blankCell:
		column.Type = typ
	case values > 0 && words == 0:
		column.Placeholder = mixedError(name, p.first[odd])
	case p.counts[textCell] > 0 && p.textsAreValues(name, values > 0):
		column.Placeholder = textError(name, p.first[textCell], "stored as text").
			WithHint("cast it, or declare its type: SOURCE name (%s type, …) FROM …; to use the text, cast it to string", diag.Name(name))
	case values > 0 && (values >= words || !p.hasWords):
		column.Placeholder = mixedError(name, p.firstWord())
	}
	return column
}

func (p *columnProfile) firstWord() citedCell {
	text, failure := p.first[textCell], p.first[errorCell]
	if text.row == 0 || failure.file == text.file && failure.row < text.row {
		return failure
	}
	return text
}

// textsAreValues reports whether the texts spell numbers or times, and would not sort as those do.
func (p *columnProfile) textsAreValues(name string, amongValues bool) bool {
	var texts []string
	onlyDigits := true
	for _, each := range p.texts {
		texts = append(texts, each.text)
		onlyDigits = onlyDigits && strings.Trim(each.text, "0123456789") == ""
	}
	column := infer.NewColumn(infer.Given{Nulls: []string{""}})
	origin := func(i int) diag.Place { return diag.Place{File: p.texts[i].file, Row: int64(p.texts[i].row)} }
	column.Observe(&vector.Batch{Len: len(texts), Origin: origin}, vector.Of(texts...))
	reading := column.Decide(name, new(infer.Evidence))
	switch {
	case reading.Placeholder != nil:
		return !amongValues || reading.Unreadable != nil
	case reading.Type.IsNumber(): // codes of one width are just text
		return amongValues || p.unevenTexts || !onlyDigits
	case reading.Type.IsTime(), reading.Type.Kind == types.KindTime: // ISO 8601 sorts as text
		return amongValues || p.unevenTexts || reading.Spelling.Layout != nil
	}
	return false
}

func textError(name string, cause citedCell, how string) *diag.Error {
	return diag.New(diag.ErrQuery, "%s is text, and would not sort, compare or compute as its values should, because %s has %s %s",
		name, cause, diag.Quote(cause.text), how)
}

func mixedError(name string, cause citedCell) *diag.Error {
	return textError(name, cause, "in it").
		WithHint("to read that as NULL, add it to the null option, as in WITH (null = ('', %s)); to use the text, cast it to string", diag.Literal(cause.text))
}

func uncomputed(cell citedCell) *diag.Error {
	return diag.Data(diag.Place{File: cell.file}, "the cell %s has a formula whose result was never stored", cellName(cell.column, cell.row)).
		WithHint("open the workbook in a spreadsheet program and save it, or select only the other fields")
}
