package tuple

import (
	"sync/atomic"

	"github.com/pql/pql/internal/rowio"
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
	input *rowio.Input
	index int
	older *binding
	depth int
}

// NewHandle returns a handle of the named field.
func NewHandle[T Scalar](name string) *Handle[T] { return &Handle[T]{name: name} }

func (b *binding) find(input *rowio.Input) *binding {
	for b != nil && b.input != input {
		b = b.older
	}
	return b
}

func (h *Handle[T]) index(input *rowio.Input) int {
	newest := h.bound.Load()
	b := newest.find(input)
	if b == nil {
		const remembered = 16 // so that a handle that outlives its queries does not grow
		b = &binding{input: input, index: checkedFor[T](input, h.name)}
		if newest != nil && newest.depth < remembered {
			b.older = newest
			b.depth = newest.depth + 1
		}
		h.bound.Store(b)
	}
	return b.index
}

// plainColumn returns the field's column if it is bound and has no NULLs, or else nil. It is inlined.
func (b *binding) plainColumn(c *rowio.Cursor) *vector.Vector {
	if b = b.find(c.Input); b == nil || c.Columns[b.index].HasNulls() {
		return nil
	}
	return c.Columns[b.index]
}

// Get returns the field, which may not be NULL.
func (h *Handle[T]) Get(r Row) (value T) {
	c := r.cursor()
	if out, ok := any(&value).(*int64); ok {
		if column := h.bound.Load().plainColumn(c); column != nil {
			*out = column.Ints[c.Row]
			return value
		}
	}
	return get[T](c, h.index(c.Input))
}

// Lookup returns the field and true, or if it is NULL, false.
func (h *Handle[T]) Lookup(r Row) (value T, ok bool) {
	c := r.cursor()
	if i := h.index(c.Input); !c.Columns[i].IsNull(c.Row) {
		return get[T](c, i), true
	}
	return value, false
}

// Borrow returns a string field without a copy, valid only as long as the row. It may not be NULL.
func Borrow(h *Handle[string], r Row) string {
	c := r.cursor()
	if column := h.bound.Load().plainColumn(c); column != nil {
		return column.Strings[c.Row]
	}
	return present(c, h.index(c.Input)).Strings[c.Row]
}
