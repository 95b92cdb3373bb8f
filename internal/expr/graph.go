package expr

import (
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
)

// smallTree is the size up to which walking a part again is cheaper than remembering that it was walked.
const smallTree = 64

// Rewrite returns e with parts replaced by expressions of the same type. replace is given the largest
// parts first, and returns nil for one that is to be looked into. Shared parts stay shared.
func (e *Expr) Rewrite(replace func(*Expr) *Expr) *Expr { return e.Transform(replace, nil) }

// Transform is [Expr.Rewrite] that also passes each call through after, once its arguments are done. Either may be nil.
func (e *Expr) Transform(before, after func(*Expr) *Expr) *Expr {
	t := transformer{before: before, after: after}
	return t.apply(e)
}

type transformer struct {
	before, after func(*Expr) *Expr
	done          map[*Expr]*Expr
}

func (t *transformer) apply(e *Expr) *Expr {
	if known := t.done[e]; known != nil {
		return known
	}
	if t.before != nil {
		if replaced := t.before(e); replaced != nil {
			return replaced
		}
	}
	if len(e.Args) == 0 {
		return e
	}
	args := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = t.apply(arg)
	}
	result := e.WithArgs(args)
	if t.after != nil {
		result = t.after(result)
	}
	if t.done == nil {
		t.done = map[*Expr]*Expr{}
	}
	t.done[e] = result
	return result
}

// WithArgs returns e over other arguments of the same types.
func (e *Expr) WithArgs(args []*Expr) *Expr {
	if slices.Equal(args, e.Args) {
		return e
	}
	changed := *e
	changed.Args = args
	return changed.sealed()
}

// Replace is [Expr.Rewrite] for the columns alone.
func (e *Expr) Replace(column func(*Expr) *Expr) *Expr {
	return e.Rewrite(func(part *Expr) *Expr {
		if part.Op != OpColumn {
			return nil
		}
		return column(part)
	})
}

// At returns e, blaming span for its failures and for those of the parts that have no span yet.
func (e *Expr) At(span diag.Span) *Expr {
	if span.Script == nil {
		return e
	}
	return e.Transform(func(part *Expr) *Expr {
		if part.Span.Script != nil {
			return part
		}
		return nil
	}, func(part *Expr) *Expr {
		placed := *part
		placed.Span = span
		return &placed
	})
}

// Walk calls visit with each part of e, once or more.
func (e *Expr) Walk(visit func(*Expr)) {
	var seen map[*Expr]bool
	if e.size > smallTree {
		seen = map[*Expr]bool{}
	}
	e.walk(visit, seen)
}

func (e *Expr) walk(visit func(*Expr), seen map[*Expr]bool) {
	if e.size > smallTree {
		if seen[e] {
			return
		}
		seen[e] = true
	}
	visit(e)
	for _, arg := range e.Args {
		arg.walk(visit, seen)
	}
}

// Columns calls visit with the index of each column that e reads, once or more.
func (e *Expr) Columns(visit func(index int)) {
	e.Walk(func(part *Expr) {
		if part.Op == OpColumn {
			visit(part.Index)
		}
	})
}

// Equal reports whether two expressions are the same computation.
func (e *Expr) Equal(other *Expr) bool {
	if e.hash != other.hash || e.size <= smallTree {
		return e.equal(other, nil)
	}
	return e.equal(other, map[[2]*Expr]bool{})
}

func (e *Expr) equal(other *Expr, known map[[2]*Expr]bool) bool {
	switch {
	case e == other:
		return true
	case e.hash != other.hash || e.Op != other.Op || e.size != other.size || e.Func != other.Func || e.Cell != other.Cell || !e.Type.Equal(other.Type):
		return false
	case (e.body == nil) != (other.body == nil), e.body != nil && !e.body.Equal(other.body):
		return false
	case e.Op == OpColumn:
		return e.Index == other.Index
	case e.Op == OpConstant:
		return string(vector.Pack(nil, e.Value, 0)) == string(vector.Pack(nil, other.Value, 0))
	case e.size > smallTree:
		if known[[2]*Expr{e, other}] {
			return true
		}
		known[[2]*Expr{e, other}] = true // if not, the whole comparison ends here
	}
	return slices.EqualFunc(e.Args, other.Args, func(a, b *Expr) bool { return a.equal(b, known) })
}

// Map holds a value for each of some expressions, which it tells apart by [Expr.Equal]. The zero Map is ready for use.
type Map[V any] struct{ entries map[uint64][]entry[V] }

type entry[V any] struct {
	key   *Expr
	value V
}

// Get returns the value of an expression, if it has one.
func (m *Map[V]) Get(key *Expr) (value V, ok bool) {
	for _, each := range m.entries[key.hash] {
		if each.key.Equal(key) {
			return each.value, true
		}
	}
	return value, false
}

// Add gives a value to an expression that has none, and reports whether it had none.
func (m *Map[V]) Add(key *Expr, value V) bool {
	if _, ok := m.Get(key); ok {
		return false
	}
	if m.entries == nil {
		m.entries = map[uint64][]entry[V]{}
	}
	m.entries[key.hash] = append(m.entries[key.hash], entry[V]{key, value})
	return true
}
