package expr

import (
	"slices"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	registerText("Text",
		&Function{Name: "||", Least: 2, Most: Many, Traits: Operator, Risk: Overflows, Bind: bindConcat},
		&Function{Name: "concat", Least: 1, Most: Many, Traits: SeesNulls, Risk: Overflows, Bind: bindConcat,
			Signature: "(x, …) → string | (list, …) → list", Help: "joins values as text, or lists as a list, skipping NULLs", Example: "concat('a', NULL, 1) → a1"},
		&Function{Name: "concat_ws", Least: 2, Most: Many, Traits: SeesNulls, Risk: Overflows, Bind: bindConcatSeparated,
			Signature: "(separator, x, …) → string", Help: "joins values as text with a separator, skipping NULLs", Example: "concat_ws('-', 'a', NULL, 1) → a-1"},
	)
}

func isList(e *Expr) bool {
	_, hasElements := e.Type.Element()
	return hasElements && !e.Type.IsMap()
}

// bindConcat binds ||, which a NULL makes NULL, or concat, which skips NULLs.
func bindConcat(e *Expr) error {
	allAre := func(is func(*Expr) bool) bool {
		return slices.ContainsFunc(e.Args, is) &&
			!slices.ContainsFunc(e.Args, func(arg *Expr) bool { return !is(arg) && arg.Type.Kind != types.KindNull })
	}
	switch {
	case allAre(isList):
		return becomeListConcat(e)
	case e.isOperator() && allAre(func(arg *Expr) bool { return arg.Type.Kind == types.KindBytes }):
		return stateful(types.Bytes, newConcatenation, types.Bytes)(e)
	}
	e.returnsStateful(types.String, newConcatenation)
	return e.spellArguments()
}

func becomeListConcat(e *Expr) error {
	var b Builder
	joined := b.Call("list_concat", e.Args...)
	if e.isOperator() {
		nulls := make([]*Expr, len(e.Args))
		for i, arg := range e.Args {
			nulls[i] = b.Call("is null", arg)
		}
		joined = b.Call("case", b.Call("or", nulls...), Null(types.Null), joined)
	}
	return e.become(joined, b.Err)
}

// spellArguments casts values of any type to text.
func (e *Expr) spellArguments() (err error) {
	for i := 0; i < len(e.Args) && err == nil; i++ {
		e.Args[i], err = Cast(e.Args[i], types.String, false)
	}
	return err
}

func bindConcatSeparated(e *Expr) error {
	e.returnsStateful(types.String, func() Kernel {
		var j joiner
		return func(out *vector.Vector, args []*vector.Vector) error {
			out.AddNulls(args[0])
			return j.join(out, args[1:], args[0].Strings)
		}
	})
	return e.spellArguments()
}

func newConcatenation() Kernel {
	var j joiner
	return func(out *vector.Vector, args []*vector.Vector) error { return j.join(out, args, nil) }
}

// joiner is the working memory for joining the texts of each row.
type joiner struct {
	parts []simd.Part
	sizes []int
}

// join takes a separator for each row, or nil.
func (j *joiner) join(out *vector.Vector, texts []*vector.Vector, separators []string) (err error) {
	if !out.HasNulls() && !slices.ContainsFunc(texts, (*vector.Vector).HasNulls) && j.joinAtOnce(out, texts, separators) {
		return nil
	}
	for row := 0; row < out.Len() && err == nil; row++ {
		switch {
		case out.IsNull(row):
			out.Strings[row] = ""
		case separators == nil:
			out.Strings[row], err = joinRow(out, texts, row, "")
		default:
			out.Strings[row], err = joinRow(out, texts, row, separators[row])
		}
	}
	return err
}

// joinAtOnce makes one text of all the rows, with no call for each part, and cuts it up. It reports whether that was small enough.
func (j *joiner) joinAtOnce(out *vector.Vector, texts []*vector.Vector, separators []string) bool {
	j.parts = j.parts[:0]
	j.sizes = vector.Resized(j.sizes, out.Len())
	clear(j.sizes)
	total := 0
	for i, text := range texts {
		if i > 0 && separators != nil {
			total += j.add(separators)
		}
		total += j.add(text.Strings)
	}
	const most, slack = 1 << 20, 256
	if total > most {
		return false
	}
	joined, _ := simd.Join(out.Room(total+slack), j.parts, 0, len(j.sizes), total+1)
	rest := out.Keep(joined)
	for row, size := range j.sizes {
		out.Strings[row], rest = rest[:size], rest[size:]
	}
	return true
}

func (j *joiner) add(column []string) (total int) {
	part, _ := simd.NewPart(column, "")
	j.parts = append(j.parts, part)
	sizes := j.sizes
	for row, text := range column[:len(sizes)] {
		sizes[row] += len(text)
		total += len(text)
	}
	return total
}

// joinRow joins those of a row's texts that are not NULL.
func joinRow(out *vector.Vector, texts []*vector.Vector, row int, separator string) (string, error) {
	size := -len(separator)
	for _, text := range texts {
		if !text.IsNull(row) {
			size += len(separator) + len(text.Strings[row])
		}
	}
	if err := checkTextSize(out, size); err != nil {
		return "", err
	}
	joined := out.Room(size)
	separate := false
	for _, text := range texts {
		if text.IsNull(row) {
			continue
		}
		if separate {
			joined = append(joined, separator...)
		}
		joined = append(joined, text.Strings[row]...)
		separate = separator != ""
	}
	return out.Keep(joined), nil
}
