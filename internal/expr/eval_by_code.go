package expr

import (
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/tuple"
	"github.com/pql/pql/tuple/vector"
)

const noColumn, manyColumns = -1, -2

// A memo stays in cache.
const mostCodes, mostMemoText = 1 << 14, 256 << 10

// codeMemo holds an expression's value for each dictionary code of the one column that it reads. A value
// is computed on the first row that has its code, so only rows that are there can fail.
type codeMemo struct {
	dictionary *tuple.Dictionary
	known      []bool
	values     vector.Vector

	// coding is that of the latest result, if it was for all rows.
	coding        tuple.Coding
	out           vector.Vector
	codes         []int32
	missed, fresh []int32 // rows, and their codes
}

// codedRows is rows that may know the codes of a column.
type codedRows interface {
	codingOf(column *vector.Vector) *tuple.Coding
}

func (b *Batch) codingOf(column *vector.Vector) *tuple.Coding {
	return (*tuple.Batch)(b).CodingOf(column)
}

// planMemo gives a memo to the largest parts that read one column, if they cost more than a lookup.
func (v *Evaluator) planMemo() {
	e, costly := v.expr, v.expr.Type.Class() == vector.String || v.expr.choices != nil
	if v.column = noColumn; e.Op == OpColumn {
		v.column = e.Index
	}
	for _, arg := range v.args.evaluators {
		if v.column == noColumn {
			v.column = arg.column
		} else if arg.column != noColumn && arg.column != v.column {
			v.column = manyColumns
		}
		costly = costly || arg.memo != nil || arg.expr.Type.Class() == vector.String || arg.expr.Type.Kind == tuple.KindDate && !e.isOperator()
	}
	if e.IsVolatile() { // a Go function sees every row
		v.column = manyColumns
	}
	if v.column >= 0 && len(e.Args) > 0 && costly && e.Op != OpAnd { // a filter takes an AND apart
		for _, arg := range v.args.evaluators {
			arg.memo = nil
		}
		v.memo = new(codeMemo)
	}
}

// usableCoding returns the coding of the column that is read, or nil.
func (v *Evaluator) usableCoding(rows Rows) (*tuple.Coding, error) {
	coded, ok := rows.(codedRows)
	if !ok {
		return nil, nil
	}
	column, err := rows.Column(v.column, nil, nil)
	coding, m := coded.codingOf(column), v.memo
	if err != nil || coding == nil || coding.Dictionary.Size > mostCodes || !evalByCode.On() {
		return nil, err
	}
	if size := coding.Dictionary.Size; coding.Dictionary != m.dictionary {
		m.dictionary, m.known = coding.Dictionary, append(m.known[:0], make([]bool, size)...)
		m.values.Reset(v.expr.Type.Class(), size)
	}
	if m.values.Kept() > mostMemoText {
		return nil, nil
	}
	return coding, nil
}

func (v *Evaluator) evalByCode(rows Rows, picks []int32) (*vector.Vector, error) {
	m := v.memo
	m.coding = tuple.Coding{}
	coding, err := v.usableCoding(rows)
	if err != nil {
		return nil, err
	} else if coding == nil {
		return v.compute(rows, picks)
	}
	codes := coding.Codes
	if picks != nil {
		m.codes = vector.Picked(m.codes, codes, picks)
		codes = m.codes
	}
	m.missed, m.fresh = m.missed[:0], m.fresh[:0]
	for i, known := 0, m.known; i < len(codes); i++ {
		if code := codes[i]; !known[code] {
			known[code], m.missed, m.fresh = true, append(m.missed, int32(i)), append(m.fresh, code)
		}
	}
	if len(m.missed) > 0 {
		if err := v.learn(rows, picks); err != nil {
			m.dictionary = nil
			return nil, err
		}
	}
	if m.out.Take(&m.values, codes); picks == nil {
		m.coding = tuple.Coding{Column: &m.out, Dictionary: m.dictionary, Codes: codes}
	}
	return &m.out, nil
}

// learn computes the values of the codes that were missed.
func (v *Evaluator) learn(rows Rows, picks []int32) error {
	m := v.memo
	if picks != nil {
		m.missed = vector.Picked(m.missed, picks, m.missed)
	}
	values, err := v.compute(rows, m.missed)
	if err != nil {
		return err
	}
	m.values.Put(values, m.fresh)
	for i := 0; i < len(m.fresh) && values.Class() == vector.String; i++ {
		m.values.Strings[m.fresh[i]] = m.values.Copy(values.Strings[i])
	}
	return nil
}

var evalByCode = fastpath.New("compute once for each dictionary code")
