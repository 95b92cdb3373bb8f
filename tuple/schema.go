package tuple

import (
	"slices"
	"strconv"
	"strings"

	"github.com/pql/pql/tuple/diag"
	"github.com/pql/pql/tuple/vector"
)

// MaxFields is the most fields that a schema may have.
const MaxFields = 1 << 14

// Field is a named, typed column.
type Field struct {
	Name    string
	Type    Type
	NotNull bool
	// Default is the value, in one row, for an input that lacks the field. It is nil if there is none.
	Default *vector.Vector
}

// NullOf returns the NULL of a type, in one row.
func NullOf(t Type) *vector.Vector {
	value := vector.New(t.Class(), 1)
	value.SetNull(0)
	return value
}

// Schema is the fields of a row, in order.
type Schema []Field

// Index returns the position of the named field, in any letter case, or -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

func (s Schema) String() string {
	fields := make([]string, len(s))
	for i, field := range s {
		fields[i] = field.Name + " " + field.Type.String()
		if field.NotNull {
			fields[i] += " NOT NULL"
		}
	}
	return strings.Join(fields, ", ")
}

// DistinctNames gives each name that repeats, in any letter case, the first free suffix of _2, _3 and so on.
func DistinctNames(names []string) []string {
	taken, tried := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[strings.ToLower(name)] = true
	}
	distinct := slices.Clone(names)
	for i, name := range names {
		lower := strings.ToLower(name)
		if tried[lower]++; tried[lower] == 1 {
			continue
		}
		for taken[lower+"_"+strconv.Itoa(tried[lower])] {
			tried[lower]++
		}
		suffix := "_" + strconv.Itoa(tried[lower])
		distinct[i], taken[lower+suffix] = name+suffix, true
	}
	return distinct
}

// Order is the way one field sorts. The zero Order is ascending, with NULL first.
type Order struct {
	Descending bool
	NullsLast  bool
}

func (o Order) String() string {
	text := "ASC"
	if o.Descending {
		text = "DESC"
	}
	switch {
	case o.NullsLast == o.Descending: // NULL is smallest
		return text
	case o.NullsLast:
		return text + " NULLS LAST"
	}
	return text + " NULLS FIRST"
}

// BatchRows is the number of rows that sources aim at in a batch, so that it stays in cache.
const BatchRows = 1024

// Batch is some rows, column by column. Whoever is handed one may read it until the call returns,
// and may not change it.
type Batch struct {
	Columns []*vector.Vector
	Len     int
	// Position is the first row's place in its input. Row i is at Position+i, and positions grow
	// along the input, perhaps with gaps.
	Position uint64
	// Origin tells where a row was read. It is nil if that is not known.
	Origin func(row int) diag.Place
}

// NewBatch returns an empty batch with a vector for each field.
func NewBatch(schema Schema) *Batch {
	batch := &Batch{Columns: make([]*vector.Vector, len(schema))}
	for i, field := range schema {
		batch.Columns[i] = vector.New(field.Type.Class(), 0)
	}
	return batch
}

// Bytes returns about the size of the rows.
func (b *Batch) Bytes() (total int) {
	for _, column := range b.Columns {
		total += 8 * b.Len
		if column.Class() == vector.String {
			for _, text := range column.Strings {
				total += len(text)
			}
		}
	}
	return total
}

// Place returns where a row was read, or the zero place.
func (b *Batch) Place(row int) diag.Place {
	if b.Origin == nil {
		return diag.Place{}
	}
	return b.Origin(row)
}

// Take makes b the listed rows of src. The vectors of b must be its own.
func (b *Batch) Take(src *Batch, rows []int32) {
	for len(b.Columns) < len(src.Columns) {
		b.Columns = append(b.Columns, new(vector.Vector))
	}
	for i, column := range src.Columns {
		b.Columns[i].Take(column, rows)
	}
	b.Len, b.Position, b.Origin = len(rows), src.Position, nil
	if src.Origin != nil {
		b.Origin = func(row int) diag.Place { return src.Origin(int(rows[row])) }
	}
}
