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

// example is a cell to name in a message.
type example struct {
	file        string
	row, column int
	text        string
}

func (e example) String() string {
	return fmt.Sprintf("%s, cell %s", e.file, cellName(e.column, e.row))
}

// tally is what the cells of a column hold.
type tally struct {
	counts [kinds]int64
	first  [kinds]example
	// hasWords is set if some text is no placeholder.
	hasWords bool
	sum      float64
	// unevenTexts is set if the texts differ in length.
	unevenTexts bool
	// texts are those of the first rows.
	texts []example
}

func (t *tally) add(c *cell, file string, row int) {
	t.counts[c.kind]++
	if t.counts[c.kind] == 1 {
		t.first[c.kind] = example{file, row, int(c.column), strings.Clone(c.spelt())}
	}
	if c.isNumber() {
		t.sum += c.float()
	} else if c.kind == textCell {
		t.unevenTexts = t.unevenTexts || len(c.text) != len(t.first[textCell].text)
		t.hasWords = t.hasWords || !infer.IsPlaceholder(strings.TrimSpace(c.text))
	}
}

// merge adds other rows of the same file, or those of a later one.
func (t *tally) merge(other *tally) {
	mine, theirs := len(t.first[textCell].text), len(other.first[textCell].text)
	t.unevenTexts = t.unevenTexts || other.unevenTexts || mine > 0 && theirs > 0 && mine != theirs
	for k, theirs := range other.first {
		if t.counts[k] == 0 || theirs.file == t.first[k].file && theirs.row < t.first[k].row {
			t.first[k] = theirs
		}
		t.counts[k] += other.counts[k]
	}
	t.hasWords = t.hasWords || other.hasWords
	t.sum += other.sum
	if len(t.texts) == 0 {
		t.texts = other.texts
	}
}

func (t *tally) isEmpty() bool { return t.counts == [kinds]int64{blankCell: t.counts[blankCell]} }

// values returns the type of the cells that are not text, and their number. If they have no type
// in common, odd is a kind that does not go with the most frequent.
func (t *tally) values() (typ types.Type, count int64, odd kind) {
	usual := wholeCell
	for k := wholeCell; k < kinds; k++ {
		count += t.counts[k]
		if t.counts[k] > t.counts[usual] {
			usual = k
		}
	}
	typ = usual.typ()
	for k := wholeCell; k < kinds; k++ {
		if t.counts[k] == 0 {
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
func (t *tally) decide(name string) table.Column {
	column := table.Column{Name: name, Type: types.String}
	typ, values, odd := t.values()
	words := t.counts[textCell] + t.counts[errorCell]
	switch {
	case t.counts[uncomputedCell] > 0:
		column.Unreadable = uncomputed(t.first[uncomputedCell])
		column.Placeholder = column.Unreadable
	case values+words+t.counts[blankCell] == 0:
		column.Type = types.Null
	case values > 0 && words == 0 && odd == blankCell:
		column.Type = typ
	case values > 0 && words == 0:
		column.Placeholder = mixedError(name, t.first[odd])
	case t.counts[textCell] > 0 && t.textsAreValues(name, values > 0):
		column.Placeholder = textError(name, t.first[textCell], "stored as text").
			WithHint("cast it, or declare its type: SOURCE name (%s type, …) FROM …; to use the text, cast it to string", diag.Name(name))
	case values > 0 && (values >= words || !t.hasWords):
		column.Placeholder = mixedError(name, t.firstWord())
	}
	return column
}

func (t *tally) firstWord() example {
	text, failure := t.first[textCell], t.first[errorCell]
	if text.row == 0 || failure.file == text.file && failure.row < text.row {
		return failure
	}
	return text
}

// textsAreValues reports whether the texts spell numbers or times, and would not sort as those do.
func (t *tally) textsAreValues(name string, amongValues bool) bool {
	var texts []string
	onlyDigits := true
	for _, each := range t.texts {
		texts = append(texts, each.text)
		onlyDigits = onlyDigits && strings.Trim(each.text, "0123456789") == ""
	}
	column := infer.NewColumn(infer.Given{Nulls: []string{""}})
	origin := func(i int) diag.Place { return diag.Place{File: t.texts[i].file, Row: int64(t.texts[i].row)} }
	column.Observe(&vector.Batch{Len: len(texts), Origin: origin}, vector.Of(texts...))
	reading := column.Decide(name, new(infer.Evidence))
	switch {
	case reading.Placeholder != nil:
		return !amongValues || reading.Unreadable != nil
	case reading.Type.IsNumber(): // codes of one width are just text
		return amongValues || t.unevenTexts || !onlyDigits
	case reading.Type.IsTime(), reading.Type.Kind == types.KindTime: // ISO 8601 sorts as text
		return amongValues || t.unevenTexts || reading.Spelling.Layout != nil
	}
	return false
}

func textError(name string, cause example, how string) *diag.Error {
	return diag.New(diag.ErrQuery, "%s is text, and would not sort, compare or compute as its values should, because %s has %s %s",
		name, cause, diag.Quote(cause.text), how)
}

func mixedError(name string, cause example) *diag.Error {
	return textError(name, cause, "in it").
		WithHint("to read that as NULL, add it to the null option, as in WITH (null = ('', %s)); to use the text, cast it to string", diag.Literal(cause.text))
}

func uncomputed(cell example) *diag.Error {
	return diag.Data(diag.Place{File: cell.file}, "the cell %s has a formula whose result was never stored", cellName(cell.column, cell.row)).
		WithHint("open the workbook in a spreadsheet program and save it, or select only the other fields")
}
