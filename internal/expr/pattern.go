package expr

import (
	"strings"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// mostPatterns is how many compiled patterns a worker keeps, for a join that meets each again and again.
const mostPatterns = 4096

// patternKernel computes a range of rows that have the same pattern.
type patternKernel[P any] func(pattern P, out *vector.Vector, args []*vector.Vector, from, to int) error

// withPattern gives e a kernel that has the argument at some place compiled: once if it is a constant, and else
// whenever it differs from the row before.
func withPattern[P any](e *Expr, place int, result types.Type, compile func(string) (P, error), apply patternKernel[P]) error {
	constant := Fold(e.Args[place])
	isConstant := constant.Op == OpConstant && !constant.IsNull()
	if isConstant {
		if _, err := compile(constant.Value.Strings[0]); err != nil {
			return typeError("%v", err)
		}
		e.safeIf(result.Kind == types.KindBool)
	}
	e.returnsStateful(result, func() Kernel {
		patterns := patternCache[P]{compile: compile, known: map[string]P{}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			sources := args[place].Strings[:out.Len()]
			out.Zero(0)
			for from, to := 0, 0; from < len(sources); from = to {
				to++
				if out.IsNull(from) {
					continue
				}
				if isConstant {
					to = len(sources)
				}
				for to < len(sources) && sources[to] == sources[from] {
					to++
				}
				pattern, err := patterns.get(sources[from])
				if err != nil {
					return dataError("%v", err)
				}
				if err := apply(pattern, out, args, from, to); err != nil {
					return err
				}
			}
			return nil
		}
	})
	return nil
}

// patternCache is one worker's, since a pattern learns from the texts that it sees.
type patternCache[P any] struct {
	compile func(string) (P, error)
	known   map[string]P

	// The latest is kept whatever its size.
	latest   P
	source   string
	compiled bool
}

func (c *patternCache[P]) get(source string) (_ P, err error) {
	if c.compiled && source == c.source {
		return c.latest, nil
	}
	c.source = strings.Clone(source)
	if c.latest, c.compiled = c.known[source]; !c.compiled {
		c.latest, err = c.compile(c.source)
		c.compiled = err == nil
		if c.compiled && len(c.known) < mostPatterns && len(source) < 256 {
			c.known[c.source] = c.latest
		}
	}
	return c.latest, err
}

// eachText makes a kernel of a function that is called on every row that is not NULL.
//
//go:noinline
func eachText[P any](f func(pattern P, out *vector.Vector, args []*vector.Vector, i int) (string, error)) patternKernel[P] {
	return func(pattern P, out *vector.Vector, args []*vector.Vector, from, to int) (err error) {
		for i := from; i < to && err == nil; i++ {
			if !out.IsNull(i) {
				out.Strings[i], err = f(pattern, out, args, i)
			}
		}
		return err
	}
}
