package expr

import (
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

const noColumn, manyColumns = -1, -2

// A mapped dictionary stays in cache.
const mostEntries, mostEntryText = 1 << 14, 256 << 10

// dictionaryMap computes an expression of one dictionary vector on the entries instead of the rows. Its result is
// a dictionary vector with the same codes. So upper(town), on a million rows with the entries Oslo and Rome, is computed twice.
type dictionaryMap struct {
	from   *vector.Dictionary
	to     *vector.Dictionary // nil until it is computed, or if that failed
	rows   int                // that have come with from, or -1 once to has been tried
	plain  *Evaluator
	values vector.Vector
	out    vector.Vector
	codes  []int32
}

// codedRows is rows whose columns may be dictionary vectors.
type codedRows interface {
	codes(index int, selection []int32, scratch *[]int32) (*vector.Dictionary, []int32)
}

func (b *Batch) codes(index int, selection []int32, scratch *[]int32) (*vector.Dictionary, []int32) {
	return b.Columns[index].Codes(selection, scratch)
}

// planDictionary marks the largest parts that read one column, if they cost more than a lookup.
func (v *Evaluator) planDictionary() {
	e := v.expr
	costly := e.Type.Class() == vector.String || e.choices != nil
	v.column = noColumn
	if e.Op == OpColumn {
		v.column = e.Index
	}
	for _, arg := range v.args.evaluators {
		if v.column == noColumn {
			v.column = arg.column
		} else if arg.column != noColumn && arg.column != v.column {
			v.column = manyColumns
		}
		costly = costly || arg.onDictionary != nil || arg.expr.Type.Class() == vector.String || arg.expr.Type.Kind == types.KindDate && !e.isOperator()
	}
	if e.IsVolatile() { // a Go function sees every row
		v.column = manyColumns
	}
	if v.column >= 0 && len(e.Args) > 0 && costly && e.Op != OpAnd { // a filter takes an AND apart
		for _, arg := range v.args.evaluators {
			arg.onDictionary = nil
		}
		v.onDictionary = new(dictionaryMap)
	}
}

func (v *Evaluator) evalDictionary(rows Rows, selection []int32) (*vector.Vector, error) {
	m := v.onDictionary
	coded, ok := rows.(codedRows)
	if !ok {
		return v.compute(rows, selection)
	}
	dictionary, codes := coded.codes(v.column, selection, &m.codes)
	if dictionary == nil || dictionary.Len() > mostEntries || !mapDictionaries.On() {
		return v.compute(rows, selection)
	}
	if dictionary != m.from {
		m.from, m.to = dictionary, nil
		m.rows = 0
	}
	if m.rows >= 0 {
		m.rows += len(codes)
	}
	if 4*m.rows >= dictionary.Len() { // so a few rows never pay for many entries
		m.to = m.mapEntries(v.expr)
		m.rows = -1
	}
	if m.to == nil {
		return v.compute(rows, selection)
	}
	m.out.Decode(m.to, codes)
	return &m.out, nil
}

// mapEntries returns nil if an entry fails, since no row may have it.
func (m *dictionaryMap) mapEntries(e *Expr) *vector.Dictionary {
	if m.plain == nil {
		m.plain = NewEvaluator(e)
	}
	m.values.Reset(e.Type.Class(), 0)
	var entries soleColumn
	for from := 0; from < m.from.Len(); from += vector.BatchRows {
		entries.View(&m.from.Entries, from, min(from+vector.BatchRows, m.from.Len()))
		values, err := m.plain.Eval(&entries, nil)
		if err != nil || m.values.Kept() > mostEntryText {
			return nil
		}
		m.values.Append(values)
	}
	return vector.NewDictionary(&m.values)
}

// soleColumn is rows of which only one column is read, whatever its index.
type soleColumn struct{ vector.Vector }

func (c *soleColumn) Count() int  { return c.Len() }
func (*soleColumn) CanFail() bool { return false }

func (c *soleColumn) Column(_ int, selection []int32, scratch *vector.Vector) (*vector.Vector, error) {
	return c.Select(selection, scratch)
}

var mapDictionaries = fastpath.New("compute once for each dictionary code")
