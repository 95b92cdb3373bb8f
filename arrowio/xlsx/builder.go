package xlsx

import (
	"strconv"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// shownDigits is how many a spreadsheet keeps of a number.
const shownDigits = 15

// builder gathers rows into batches. It is one worker's.
type builder struct {
	scan  *scan
	file  *scanFile
	emit  func(*vector.Batch) error
	batch *vector.Batch
	// numbers are those of the batch's rows in the sheet.
	numbers []int
	bytes   int
}

func newBuilder(s *scan) *builder {
	b := &builder{scan: s, batch: vector.NewBatch(s.fields), numbers: make([]int, 0, vector.RowsPerBatch(len(s.fields)))}
	b.batch.Origin = func(row int) diag.Place { return b.place(b.numbers[row]) }
	b.reset()
	return b
}

func (b *builder) place(number int) diag.Place {
	return diag.Place{File: b.file.book.Name, Row: int64(number)}
}

func (b *builder) reset() {
	b.numbers = b.numbers[:0]
	b.bytes = 0
	for i, column := range b.batch.Columns {
		column.Reset(b.scan.fields[i].Type.Class(), cap(b.numbers))
		column.Clear(0)
	}
}

func (b *builder) visit(r *row) error {
	for gap := max(r.before+1, b.file.layout.Top); b.scan.keepsEmpty && gap < r.number; gap++ {
		if err := b.add(&row{number: gap}); err != nil {
			return err
		}
	}
	if r.isEmpty() && !b.scan.keepsEmpty || b.file.layout.isHeader(r) {
		return nil
	}
	return b.add(r)
}

func (b *builder) add(r *row) error {
	at := len(b.numbers)
	fieldAt := b.file.fieldAt
	before := b.bytes
	b.numbers = append(b.numbers, r.number)
	for i := range r.cells {
		c := &r.cells[i]
		if int(c.column) >= len(fieldAt) || fieldAt[c.column] < 0 || b.scan.isNull(c) {
			continue
		}
		field := fieldAt[c.column]
		if !c.store(&b.scan.fields[field].Type, b.batch.Columns[field], at) {
			return b.misfit(b.scan.fields[field], c, r.number)
		}
		b.bytes += len(c.text)
	}
	if b.bytes-before > b.scan.MaxRow {
		return mem.RowTooLarge(b.place(r.number), b.scan.MaxRow)
	}
	if len(b.numbers) == cap(b.numbers) || b.bytes > vector.BatchBytes {
		return b.flush()
	}
	return nil
}

// store sets a row that is NULL, and reports whether the type holds the cell.
func (c *cell) store(t *types.Type, out *vector.Vector, row int) bool {
	switch to := t.Kind; {
	case c.kind == uncomputedCell:
		return false
	case to == types.KindString && !c.kind.isTyped():
		out.Strings[row] = c.text
	case c.kind == blankCell:
		return true
	case to == types.KindLong && c.kind == wholeCell, to == types.KindBool && c.kind == boolCell, to == types.KindTime && c.kind == clockCell,
		to == types.KindTimestamp && (c.kind == timestampCell || c.kind == dateCell):
		out.Ints[row] = c.bits
	case to == types.KindDouble && c.isNumber():
		out.Floats[row] = c.float()
	case to == types.KindDate && (c.kind == dateCell || c.kind == timestampCell && c.bits%scalar.Day == 0):
		out.Ints[row] = c.bits / scalar.Day
	case to == types.KindInterval && c.kind >= clockCell:
		out.Wides[row] = vector.Elapsed(c.bits)
	case to == types.KindString:
		out.Strings[row] = c.spelt()
	default:
		return c.storeAsText(*t, out, row)
	}
	out.SetValid(row)
	return true
}

// storeAsText gives a declared type the value that the cell's text has in it.
func (c *cell) storeAsText(t types.Type, out *vector.Vector, row int) bool {
	text := c.spelt()
	if c.kind == fractionCell && t.Kind == types.KindDecimal { // 0.1 + 0.2 is 0.3 to a spreadsheet
		text = strconv.FormatFloat(c.float(), 'g', shownDigits, 64)
	}
	if t.IsZoned() && (c.kind == timestampCell || c.kind == dateCell) { // a cell has no zone, and is written in UTC
		text = string(scalar.AppendTimestamp(nil, c.bits)) + "Z"
	}
	value, ok := scalar.Spelling{}.ParseOne(t, text)
	if ok {
		out.Set(row, value, 0)
	}
	return ok
}

func (b *builder) misfit(field types.Field, c *cell, number int) error {
	at := citedCell{b.file.book.Name, number, int(c.column), c.spelt()}
	if c.kind == uncomputedCell {
		return uncomputed(at)
	}
	return diag.Data(b.place(number), "the field %s has %s in the cell %s, which is not of type %s", field.Name, diag.Quote(at.text), cellName(at.column, number), field.Type).
		WithHint("to read that as NULL, add it to the null option, as in WITH (null = ('', %s)); or declare the field as %s", diag.Literal(at.text), c.kind.typ())
}

func (b *builder) flush() error {
	if len(b.numbers) == 0 {
		return nil
	}
	defer b.reset()
	batch := b.batch
	batch.Len = len(b.numbers)
	batch.Position = b.file.position + uint64(b.numbers[0])
	for _, i := range b.file.absent {
		value, _ := scalar.Default(b.scan.fields[i]) // the planner has checked it
		batch.Columns[i].Repeat(value, batch.Len)
	}
	for i, column := range batch.Columns {
		column.Resize(batch.Len)
		if column.NullCount() == 0 {
			column.DropNulls()
		}
		for row := 0; row < batch.Len && b.scan.fields[i].NotNull && column.HasNulls(); row++ {
			if column.IsNull(row) {
				return table.NoValue(batch.Place(row), b.scan.fields[i].Name)
			}
		}
	}
	return b.emit(batch)
}
