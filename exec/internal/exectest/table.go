package exectest

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Row has an int, a string or nil for each field.
type Row = []any

// Table is some rows, which are scanned a few to a morsel.
type Table struct {
	Fields types.Schema
	Rows   []Row
}

// NewTable returns a table whose fields have the given names. One named text holds strings, and the others whole numbers.
func NewTable(names string, rows ...Row) *Table {
	t := &Table{Rows: rows}
	for name := range strings.FieldsSeq(names) {
		field := types.Field{Name: name, Type: types.Long}
		if name == "text" {
			field.Type = types.String
		}
		t.Fields = append(t.Fields, field)
	}
	return t
}

// Random returns a table of the fields id, k and x. id counts from 0, k is below keys or now and then NULL, and x is below 100.
func Random(seed uint64, rows, keys int) *Table {
	random := rand.New(rand.NewPCG(seed, 0))
	t := NewTable("id k x")
	for id := range rows {
		row := Row{id, random.IntN(keys), random.IntN(100)}
		if random.IntN(20) == 0 {
			row[1] = nil
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Info describes the table.
func (t *Table) Info() table.Info {
	return table.Info{Label: "rows", Columns: table.Columns(t.Fields), Bytes: int64(8 * len(t.Fields) * len(t.Rows)), CanRepeat: true}
}

// Scan yields all rows.
func (t *Table) Scan(_ context.Context, request table.Request) (table.Source, error) {
	const morselRows = 50
	morsels := slices.Collect(slices.Chunk(t.Rows, morselRows))
	return flow.Counted(len(morsels), func() flow.ReadFunc[*vector.Batch] {
		return func(_ context.Context, morsel int, emit func(*vector.Batch) error) error {
			batch := &vector.Batch{Len: len(morsels[morsel]), Position: uint64(morsel * morselRows)}
			for _, field := range request.Fields {
				batch.Columns = append(batch.Columns, columnOf(morsels[morsel], t.Fields.Index(field.Name), field.Type.Class()))
			}
			return emit(batch)
		}
	}), nil
}

// Write runs all rows into a sink, on so many workers.
func (t *Table) Write(ctx context.Context, workers int, sink table.Sink) error {
	source, err := t.Scan(ctx, table.Request{Fields: t.Fields})
	if err != nil {
		return err
	}
	return flow.Run(ctx, workers, source, sink)
}

func columnOf(rows []Row, index int, class vector.Class) *vector.Vector {
	column := vector.New(class, len(rows))
	for i, row := range rows {
		switch value := row[index].(type) {
		case int:
			column.Ints[i] = int64(value)
		case string:
			column.Strings[i] = value
		default:
			column.SetNull(i)
		}
	}
	return column
}

// RowAt returns a copy of one row of some columns.
func RowAt(columns []*vector.Vector, i int) Row {
	row := make(Row, len(columns))
	for j, column := range columns {
		switch {
		case column.IsNull(i):
		case column.Class() == vector.String:
			row[j] = strings.Clone(column.Strings[i])
		case column.Class() == vector.Wide:
			row[j] = int(column.Wides[i].LowBits())
		default:
			row[j] = int(column.Ints[i])
		}
	}
	return row
}

// Collector is a sink that keeps its rows.
type Collector struct {
	mu      sync.Mutex
	morsels map[int][]Row
}

// NewWriter returns one worker's writer.
func (c *Collector) NewWriter() table.Writer {
	return table.Observing(c.add, flow.Discard[*vector.Batch]()).NewWriter()
}

func (c *Collector) add(morsel int, batch *vector.Batch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.morsels == nil {
		c.morsels = map[int][]Row{}
	}
	for i := range batch.Len {
		c.morsels[morsel] = append(c.morsels[morsel], RowAt(batch.Columns, i))
	}
}

// Rows returns all rows, in the order of their morsels.
func (c *Collector) Rows() (rows []Row) {
	for _, morsel := range slices.Sorted(maps.Keys(c.morsels)) {
		rows = append(rows, c.morsels[morsel]...)
	}
	return rows
}

// Grouped returns rows by their value in a column of whole numbers, in ascending order with NULL first.
func Grouped(rows []Row, column int) (groups [][]Row) {
	byKey := map[int][]Row{}
	for _, row := range rows {
		key, ok := row[column].(int)
		if !ok {
			key = math.MinInt
		}
		byKey[key] = append(byKey[key], row)
	}
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		groups = append(groups, byKey[key])
	}
	return groups
}
