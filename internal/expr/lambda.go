package expr

import (
	"strings"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// A lambda is closure-converted. What its body reads from outside becomes further arguments of the call, and the body
// reads columns of its own:
//
//	list_transform(xs, lambda x: x * rate)   →   list_transform(xs, rate), with the body #0 * #2
//
// So every walk over expressions sees what a lambda captures, and none can move a part of the body out of its scope.
const (
	elementColumn = iota
	placeColumn
	firstCapture
)

var lambdaFunc = &Function{Name: "lambda"}

func init() {
	const traits = TakesLambda | SeesNulls | Grows
	register("Lists",
		&Function{Name: "list_transform", Aliases: []string{"array_transform", "list_apply", "array_apply", "apply"}, Least: 2, Most: 2,
			Traits: traits, Risk: Overflows, Bind: bindTransform, Spell: spellLambdaCall,
			Signature: "(list, lambda) → list", Help: "the lambda's value for each element. A second parameter is the element's place, from 1",
			Example: "list_transform([5, 6], lambda x, i: x * i) → [5,12]"},
		&Function{Name: "list_filter", Aliases: []string{"array_filter", "filter"}, Least: 2, Most: 2,
			Traits: traits, Bind: bindFilter, Spell: spellLambdaCall,
			Signature: "(list, lambda) → list", Help: "the elements for which the lambda is true", Example: "list_filter([1, NULL, 3], lambda x: x > 1) → [3]"},
	)
}

// Parameters returns what stands for an element of a list, and for its place, in the body of a lambda that so many others are around.
// Until [Lambda] replaces them they are columns that no plan has.
func Parameters(function string, list *Expr, names []string, depth int) ([]*Expr, error) {
	element, err := elementType(function, list)
	if err != nil {
		return nil, err
	}
	if len(names) > firstCapture {
		return nil, typeError("the lambda of %s takes an element and perhaps its place, not %d parameters", function, len(names))
	}
	argTypes := [...]types.Type{element, types.Long}
	parameters := make([]*Expr, len(names))
	for i, name := range names {
		parameters[i] = Column(-1-depth*firstCapture-i, name, argTypes[i])
	}
	return parameters, nil
}

// Lambda returns the argument of a function that [TakesLambda].
func Lambda(parameters []*Expr, body *Expr) *Expr {
	lambda := &Expr{Op: OpLambda, Func: lambdaFunc, Type: body.Type}
	own := map[int]*Expr{}
	for i, parameter := range parameters {
		own[parameter.Index] = Column(i, parameter.Name, parameter.Type)
		lambda.parameters = append(lambda.parameters, parameter.Name)
	}
	var captured Map[*Expr]
	lambda.body = Fold(Settled(body)).Rewrite(func(part *Expr) *Expr {
		if part.IsColumn() && own[part.Index] != nil {
			return own[part.Index]
		}
		// What can fail stays in the body, so that it is computed only for the elements that reach it.
		if part.IsConstant() || part.CanFail() || part.readsAny(own) {
			return nil
		}
		if captured.Add(part, Column(firstCapture+len(lambda.Args), "", part.Type)) {
			lambda.Args = append(lambda.Args, part)
		}
		column, _ := captured.Get(part)
		return column
	})
	return lambda
}

func (e *Expr) readsAny(columns map[int]*Expr) (found bool) {
	e.Columns(func(index int) { found = found || columns[index] != nil })
	return found
}

// absorbLambda puts what the second argument captures in its place.
func (e *Expr) absorbLambda() error {
	lambda := e.Args[1]
	if lambda.Op != OpLambda {
		return typeError("%s takes a list and a lambda", e.title())
	}
	e.Args = append(e.Args[:1], lambda.Args...)
	e.body, e.parameters = lambda.body, lambda.parameters
	_, err := e.element(0)
	return err
}

func spellLambdaCall(e *Expr, args []string) string {
	body := "…"
	if e.body.size <= longestShown {
		body = e.body.Replace(func(column *Expr) *Expr {
			if column.Index < firstCapture {
				return column
			}
			capture := 1 + column.Index - firstCapture
			if e.Args[capture].isOperator() {
				return Column(column.Index, "("+args[capture]+")", column.Type)
			}
			return Column(column.Index, args[capture], column.Type)
		}).String()
	}
	return e.Func.Name + "(" + args[0] + ", lambda " + strings.Join(e.parameters, ", ") + ": " + body + ")"
}

func bindTransform(e *Expr) error {
	if err := e.absorbLambda(); err != nil {
		return err
	}
	e.readsElements(types.ListOf(e.body.Type), func() listKernel { return newLambdaKernel(e, false) })
	return nil
}

func bindFilter(e *Expr) (err error) {
	if err := e.absorbLambda(); err != nil {
		return err
	}
	if e.body, err = Condition(e.body); err != nil {
		return typeError("the lambda of %s must give true or false", e.title())
	}
	e.readsElements(e.Args[0].Type, func() listKernel { return newLambdaKernel(e, true) })
	return nil
}

// chunkText is about the most text that a body reads or makes at a time.
const chunkText = 1 << 20

// lambdaKernel computes a body on the elements of many lists at once, a chunk at a time.
type lambdaKernel struct {
	body      *Evaluator
	filters   bool
	hasPlaces bool
	// step is the most elements in a chunk. It grows only while the body makes little text.
	step int

	chunk   Batch
	columns []vector.Vector // of chunk
	rows    []int32         // by element of chunk
	// selection has the elements of chunk that pass a filter, and selectedRows their rows.
	selection, selectedRows []int32
	all, elements           vector.Vector
	packed                  []byte // all the results, one after another
	sizes                   []int  // of each
	expectedPacked          int
}

func newLambdaKernel(call *Expr, filters bool) listKernel {
	k := &lambdaKernel{body: NewEvaluator(call.body), filters: filters, hasPlaces: len(call.parameters) > placeColumn, step: 1}
	k.columns = make([]vector.Vector, firstCapture+len(call.Args)-1)
	for i := range k.columns {
		k.chunk.Columns = append(k.chunk.Columns, &k.columns[i])
	}
	return k.apply
}

func (k *lambdaKernel) apply(out *vector.Vector, in lists, args []*vector.Vector) (err error) {
	if !in.elements.HasChildren() {
		if in.elements, err = in.elements.Select(nil, &k.all); err != nil {
			return err
		}
	}
	k.packed = out.Room(k.expectedPacked)
	k.sizes = vector.Resized(k.sizes, out.Len())
	clear(k.sizes)
	for from, row := 0, 0; from < in.elements.Len(); from += k.chunk.Len {
		k.loadChunk(in, args[1:], row, from)
		if err := k.packChunk(out); err != nil {
			return err
		}
		row = int(k.rows[len(k.rows)-1])
	}
	k.expectedPacked = min(len(k.packed), chunkText)
	rest := out.Keep(k.packed)
	for row, size := range k.sizes {
		out.Strings[row], rest = rest[:size], rest[size:]
	}
	return nil
}

// loadChunk takes the elements from the given one on, which is in the given row or a later one.
func (k *lambdaKernel) loadChunk(in lists, captures []*vector.Vector, row, from int) {
	k.rows = vector.Resized(k.rows, min(k.step, in.elements.Len()-from))
	vector.RowsOfElements(k.rows, in.offsets, row, from)
	for _, capture := range captures {
		k.rows = withinChunkText(k.rows, capture)
	}
	k.chunk.Len = len(k.rows)
	k.columns[elementColumn].View(in.elements, from, from+len(k.rows))
	for i, capture := range captures {
		k.columns[firstCapture+i].Take(capture, k.rows)
	}
	if k.hasPlaces {
		places := &k.columns[placeColumn]
		places.Reset(vector.Int, len(k.rows))
		for i, row := range k.rows {
			places.Ints[i] = int64(from+i+1) - int64(in.offsets[row])
		}
	}
}

// withinChunkText cuts some rows where a captured text, which each element has whole, adds up to too much.
func withinChunkText(rows []int32, capture *vector.Vector) []int32 {
	size := 0
	for i := 0; i < len(rows) && capture.Class() == vector.String; i++ {
		size += len(capture.Strings[rows[i]])
		if size > chunkText {
			return rows[:i+1]
		}
	}
	return rows
}

// packChunk computes the body, and adds to the result of each row.
func (k *lambdaKernel) packChunk(out *vector.Vector) error {
	results, err := k.body.Eval(&k.chunk, nil)
	if err != nil {
		return err
	}
	if k.body.program.kept()+results.TextBound() < chunkText {
		k.step = min(2*k.step, vector.BatchRows)
	} else {
		k.step = max(k.step/2, 1)
	}
	rows := k.rows
	if k.filters {
		k.selection = trueRows(k.selection, results)
		k.selectedRows = vector.Gather(k.selectedRows, rows, k.selection)
		rows = k.selectedRows
		if results, err = k.columns[elementColumn].Select(k.selection, &k.elements); err != nil {
			return err
		}
	}
	if out.Quota > 0 && isOverQuota(out, len(k.packed)+results.TextBound()) {
		return errOverQuota
	}
	packed := k.packed
	for i, row := range rows {
		before := len(packed)
		packed = vector.Pack(packed, results, i)
		k.sizes[row] += len(packed) - before
		if k.sizes[row] > mem.MaxRowBytes {
			return textTooLarge()
		}
	}
	k.packed = packed
	return nil
}

// trueRows lists them with no branch on a value, reusing dst.
func trueRows(dst []int32, conditions *vector.Vector) []int32 {
	dst = vector.Resized(dst, conditions.Len())
	count := 0
	for i, value := range conditions.Ints {
		dst[count] = int32(i)
		count += int(value & simd.Bit(!conditions.IsNull(i)))
	}
	return dst[:count]
}
