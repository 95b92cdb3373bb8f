package tuple

import (
	"sync/atomic"

	"github.com/pql/pql/internal/vector"
)

// Handle reads one field faster than its name does: it looks the name up once for each input.
// It is safe for concurrent use.
type Handle[T Scalar] struct {
	name  string
	bound atomic.Pointer[binding]
}

// binding is a field's place in one input, and a list of those in others.
type binding struct {
	shape *shape
	index int
	older *binding
	depth int
}

// NewHandle returns a handle of the named field.
func NewHandle[T Scalar](name string) *Handle[T] { return &Handle[T]{name: name} }

func (b *binding) find(s *shape) *binding {
	for b != nil && b.shape != s {
		b = b.older
	}
	return b
}

func (h *Handle[T]) index(s *shape) int {
	newest := h.bound.Load()
	b := newest.find(s)
	if b == nil {
		const remembered = 16 // so that a handle that outlives its queries does not grow
		b = (&binding{shape: s, index: checked[T](s, h.name)})
		if newest != nil && newest.depth < remembered {
			b.older, b.depth = newest, newest.depth+1
		}
		h.bound.Store(b)
	}
	return b.index
}

// plainColumn returns the field's column if it is bound and has no NULLs, or else nil. It is inlined.
func (b *binding) plainColumn(v *view) *vector.Vector {
	if b = b.find(v.shape); b == nil || v.columns[b.index].HasNulls() {
		return nil
	}
	return v.columns[b.index]
}

// Get returns the field, which may not be NULL.
func (h *Handle[T]) Get(r Row) (value T) {
	v := r.current()
	if out, ok := any(&value).(*int64); ok {
		if column := h.bound.Load().plainColumn(v); column != nil {
			*out = column.Ints[v.row]
			return value
		}
	}
	return get[T](v, h.index(v.shape))
}

// Lookup returns the field and true, or if it is NULL, false.
func (h *Handle[T]) Lookup(r Row) (value T, ok bool) {
	v := r.current()
	if i := h.index(v.shape); !v.columns[i].IsNull(v.row) {
		return get[T](v, i), true
	}
	return value, false
}

// Borrow returns a string field without a copy, valid only as long as the row. It may not be NULL.
func Borrow(h *Handle[string], r Row) string {
	v := r.current()
	if column := h.bound.Load().plainColumn(v); column != nil {
		return column.Strings[v.row]
	}
	return v.present(h.index(v.shape)).Strings[v.row]
}
