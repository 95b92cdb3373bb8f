package expr

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// partReader is the kernel of a function that reads a part of a nested value. Its first argument and its result may be
// deferred, so a chain such as orders[1].buyer.town decodes one child, and packs nothing.
type partReader func(parts *vector.Parts, out *vector.Vector, args []*vector.Vector) (*vector.Vector, error)

// readsParts sets e's type and kernel.
func (e *Expr) readsParts(t types.Type, newReader func() partReader) {
	e.Type = t
	e.newReader = newReader
	e.newKernel = func() Kernel {
		read := newReader()
		parts := new(vector.Parts)
		scratch := new(vector.Vector)
		return func(out *vector.Vector, args []*vector.Vector) error {
			scratch.Quota = out.Quota
			values, err := read(parts, scratch, args)
			if err == nil {
				out.Take(values, vector.Ascending(values.Len()))
			}
			return err
		}
	}
}

// extractsPart is readsParts for a function that gives a part as it is.
func (e *Expr) extractsPart(t types.Type, newReader func() partReader) {
	e.readsParts(t, newReader)
	e.extracts = true
}

// lists is a column of lists, taken apart.
type lists struct {
	elements *vector.Vector // perhaps deferred
	// offsets has where each list starts among the elements, and where the last ends. A list that is NULL has none.
	offsets []int32
}

// listKernel is a [Kernel] whose first argument is taken apart. out is NULL where that is.
type listKernel func(out *vector.Vector, in lists, args []*vector.Vector) error

// readsElements sets the type and kernel of a function of a list or a map. One that has a child column is never packed.
func (e *Expr) readsElements(t types.Type, newKernel func() listKernel) {
	element, _ := e.Args[0].Type.Element()
	e.readsParts(t, func() partReader {
		kernel := newKernel()
		return func(parts *vector.Parts, out *vector.Vector, args []*vector.Vector) (*vector.Vector, error) {
			nulls, err := parts.Nulls(args[0])
			if err != nil {
				return nil, err
			}
			out.Reset(t.Class(), args[0].Len())
			out.AddNulls(nulls)
			elements, offsets, err := parts.Elements(args[0], element.Class())
			if err != nil {
				return nil, err
			}
			return out, kernel(out, lists{elements, offsets}, args)
		}
	})
}

// elementReader computes an expression of [elementOf] on all the elements of some lists.
type elementReader struct {
	evaluator *Evaluator
	batch     Batch
}

// elementOf returns what stands for each element of a list.
func elementOf(list *Expr) *Expr {
	element, _ := list.Type.Element()
	return Column(elementColumn, "an element", element)
}

// castsWholeList moves a conversion of elements out of the body, if it is one that the binder has yet to finish, as those
// that depend on the time zone are.
func (e *Expr) castsWholeList() (err error) {
	if !e.body.IsVolatile() {
		return nil
	}
	if e.Args[0], err = Cast(e.Args[0], types.ListOf(e.body.Type), false); err == nil {
		e.body = Canonical(elementOf(e.Args[0]))
	}
	return err
}

func newElementReader(e *Expr) *elementReader {
	return &elementReader{evaluator: NewEvaluator(e), batch: Batch{Columns: make([]*vector.Vector, 1)}}
}

func (r *elementReader) read(in lists) (*vector.Vector, error) {
	r.batch.Columns[elementColumn] = in.elements
	r.batch.Len = in.elements.Len()
	return r.evaluator.Eval(&r.batch, nil)
}

// ProjectDeferred is [List.Project], but columns that are only passed on or taken apart stay deferred.
func (l List) ProjectDeferred(out, batch *vector.Batch) (err error) {
	l.program.run++
	for i := 0; i < len(l.evaluators) && err == nil; i++ {
		l.Values[i], err = l.evaluators[i].evalDeferred((*Batch)(batch), nil)
	}
	*out = *batch
	out.Columns = l.Values
	if err != nil {
		return blame(err, (*Batch)(batch), nil, l.evaluators...)
	}
	return nil
}

// evalDeferred is eval, but its result may be deferred.
func (v *Evaluator) evalDeferred(rows Rows, selection []int32) (*vector.Vector, error) {
	batch, isBatch := rows.(*Batch)
	switch {
	case !isBatch || selection != nil && len(selection) == 0 || batch.Len == 0:
	case v.expr.Op == OpColumn:
		return batch.Columns[v.expr.Index].SelectLazily(selection, &v.out), nil
	case v.reader != nil:
		return v.readPart(rows, selection)
	}
	return v.eval(rows, selection)
}

func (v *Evaluator) readPart(rows Rows, selection []int32) (_ *vector.Vector, err error) {
	args := v.args.Values
	args[0], err = v.args.evaluators[0].evalDeferred(rows, selection)
	for i := 1; i < len(args) && err == nil; i++ {
		args[i], err = v.args.evaluators[i].eval(rows, selection)
	}
	if err != nil {
		return nil, err
	}
	part, err := v.reader(v.parts, &v.out, args)
	return part, diag.At(v.expr.Span, err)
}

// isPath reports whether e only names a nested part of a column. That is quicker done twice than packed once.
func (e *Expr) isPath() bool {
	return e.extracts && e.Type.IsNested() && (e.Args[0].IsColumn() || e.Args[0].isPath()) &&
		!slices.ContainsFunc(e.Args[1:], func(arg *Expr) bool { return len(arg.Args) > 0 })
}

var readChildren = fastpath.New("read a nested column's children")
