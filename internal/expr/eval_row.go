package expr

import (
	"math"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/vector"
)

// Operand is where a column's value is while rows are computed one at a time.
type Operand struct {
	Values *vector.Vector
	Row    *int
}

// RowProgram computes expressions a row at a time, for a recurrence, in which each row depends on the one before. It turns
// each into a tree of closures. Those for arithmetic and comparisons keep 64-bit values in registers. All others, and any
// that meets a NULL or an overflow, call their batch kernel on one row.
type RowProgram struct {
	// Err is the first failure. Values are arbitrary from then on.
	Err error

	operand func(index int) *Operand
	uses    *program
	nodes   map[*subexpr]*rowValue
	run     uint64
}

// rowValue is an expression of a [RowProgram].
type rowValue struct {
	// word gives a whole number or a double's bits, and whether it is not NULL. It is nil for the other classes.
	word  func() (int64, bool)
	boxed func() (*vector.Vector, int)
}

// NewRowProgram returns a program whose columns are found by operand.
func NewRowProgram(operand func(index int) *Operand) *RowProgram {
	return &RowProgram{operand: operand}
}

// Value returns the function that computes e. Its result is a row of a vector, which is valid until it is called again.
func (p *RowProgram) Value(e *Expr) func() (*vector.Vector, int) {
	value := p.root(e)
	return func() (*vector.Vector, int) {
		p.run++
		return value.boxed()
	}
}

// Condition returns the function that reports whether e is true.
func (p *RowProgram) Condition(e *Expr) func() bool {
	word := p.root(e).word
	return func() bool {
		p.run++
		value, present := word()
		return present && value != 0
	}
}

// Assignment returns the function that computes e into the first row of a vector, with text of its own.
func (p *RowProgram) Assignment(e *Expr) func(to *vector.Vector) {
	value := p.root(e)
	if value.word == nil {
		return func(to *vector.Vector) {
			p.run++
			from, row := value.boxed()
			if p.Err == nil {
				to.Save(from, row)
			}
		}
	}
	return func(to *vector.Vector) {
		p.run++
		word, present := value.word()
		setWord(to, word, present)
	}
}

func (p *RowProgram) root(e *Expr) *rowValue {
	p.uses = newProgram([]*Expr{e})
	p.nodes = map[*subexpr]*rowValue{}
	return p.node(e)
}

func (p *RowProgram) node(e *Expr) *rowValue {
	part := p.uses.byAddress[e]
	if part == nil || part.uses == 1 {
		return p.compile(e)
	}
	if p.nodes[part] == nil {
		compute := p.compile(e).boxed
		var run uint64
		var values *vector.Vector
		var row int
		p.nodes[part] = fromBoxed(e, func() (*vector.Vector, int) {
			if run != p.run {
				values, row = compute()
				run = p.run
			}
			return values, row
		})
	}
	return p.nodes[part]
}

func hasWords(e *Expr) bool { return e.Type.Class() == vector.Int || e.Type.Class() == vector.Float }

func wordAt(v *vector.Vector, row int) (int64, bool) {
	if v.Class() == vector.Int {
		return v.Ints[row], !v.IsNull(row)
	}
	return int64(math.Float64bits(v.Floats[row])), !v.IsNull(row)
}

func setWord(v *vector.Vector, word int64, present bool) {
	if v.Class() == vector.Int {
		v.Ints[0] = word
	} else {
		v.Floats[0] = math.Float64frombits(uint64(word))
	}
	if present {
		v.DropNulls()
	} else {
		v.SetNull(0)
	}
}

func fromBoxed(e *Expr, boxed func() (*vector.Vector, int)) *rowValue {
	if !hasWords(e) {
		return &rowValue{boxed: boxed}
	}
	return &rowValue{func() (int64, bool) { return wordAt(boxed()) }, boxed}
}

func fromWord(e *Expr, word func() (int64, bool)) *rowValue {
	box := vector.New(e.Type.Class(), 1)
	return &rowValue{word, func() (*vector.Vector, int) {
		value, present := word()
		setWord(box, value, present)
		return box, 0
	}}
}

func (p *RowProgram) compile(e *Expr) *rowValue {
	args := make([]*rowValue, len(e.Args))
	for i, arg := range e.Args {
		args[i] = p.node(arg)
	}
	switch e.Op {
	case OpColumn:
		at := p.operand(e.Index)
		value := fromBoxed(e, func() (*vector.Vector, int) { return at.Values, *at.Row })
		if hasWords(e) {
			value.word = func() (int64, bool) { return wordAt(at.Values, *at.Row) }
		}
		return value
	case OpConstant:
		value := fromBoxed(e, func() (*vector.Vector, int) { return e.Value, 0 })
		if hasWords(e) {
			word, present := wordAt(e.Value, 0)
			value.word = func() (int64, bool) { return word, present }
		}
		return value
	case OpCell:
		return fromBoxed(e, func() (*vector.Vector, int) { return e.Cell.Value, 0 })
	case OpCase:
		return fromBoxed(e, func() (*vector.Vector, int) {
			arms := args
			for ; len(arms) > 1; arms = arms[2:] {
				if holds, present := arms[0].word(); present && holds != 0 {
					return arms[1].boxed()
				}
			}
			return arms[0].boxed()
		})
	case OpCoalesce:
		return fromBoxed(e, func() (values *vector.Vector, row int) {
			for _, arg := range args {
				if values, row = arg.boxed(); !values.IsNull(row) {
					break
				}
			}
			return values, row
		})
	case OpAnd, OpOr:
		return fromWord(e, logicOnRow(args, simd.Bit(e.Op == OpOr)))
	case OpTry:
		return p.try(e, args[0])
	default:
		return p.call(e, args)
	}
}

func logicOnRow(args []*rowValue, decisive int64) func() (int64, bool) {
	return func() (int64, bool) {
		known := true
		for _, arg := range args {
			value, present := arg.word()
			if present && value == decisive {
				return decisive, true
			}
			known = known && present
		}
		return 1 - decisive, known
	}
}

func (p *RowProgram) try(e *Expr, arg *rowValue) *rowValue {
	null := vector.NullOf(e.Type)
	return fromBoxed(e, func() (*vector.Vector, int) {
		before := p.Err
		values, row := arg.boxed()
		if before == nil && p.Err != nil {
			p.Err = nil
			p.run++ // a shared part has failed, and must again if it is used elsewhere
			return null, 0
		}
		return values, row
	})
}

func (p *RowProgram) call(e *Expr, args []*rowValue) *rowValue {
	kernel := p.uses.newLimiter(e).kernelOf(e)
	if kernel == nil { // a cast that changes no bits
		return args[0]
	}
	out := vector.New(e.Type.Class(), 1)
	boxes := make([]*vector.Vector, len(args))
	for i, arg := range e.Args {
		boxes[i] = vector.New(arg.Type.Class(), 1)
	}
	apply := func() (*vector.Vector, int) {
		out.Reset(out.Class(), 1)
		for i := 0; i < len(boxes) && !e.Func.Has(SeesNulls); i++ {
			out.AddNulls(boxes[i])
		}
		if p.Err == nil {
			p.Err = diag.At(e.Span, kernel(out, boxes))
		}
		if p.Err != nil {
			out.Clear(0)
		}
		return out, 0
	}
	if operate := e.onWords; operate != nil && len(args) == 2 && rowWords.On() {
		first, second := args[0].word, args[1].word
		return fromWord(e, func() (int64, bool) {
			a, hasA := first()
			b, hasB := second()
			if result, ok := operate(a, b); ok && hasA && hasB {
				return result, true
			}
			setWord(boxes[0], a, hasA)
			setWord(boxes[1], b, hasB)
			return wordAt(apply())
		})
	}
	return fromBoxed(e, func() (*vector.Vector, int) {
		for i, arg := range args {
			values, row := arg.boxed()
			boxes[i].DropNulls()
			boxes[i].Set(0, values, row)
		}
		return apply()
	})
}

// onBits makes a function of doubles one of their bits.
func onBits(operate func(a, b float64) (float64, bool)) func(a, b int64) (int64, bool) {
	return func(a, b int64) (int64, bool) {
		result, ok := operate(math.Float64frombits(uint64(a)), math.Float64frombits(uint64(b)))
		return int64(math.Float64bits(result)), ok
	}
}

var rowWords = fastpath.New("step a recurrence in registers")
