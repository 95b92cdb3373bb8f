package rowio

import (
	"context"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Writers is all the writers of one mapper or reducer.
type Writers struct {
	// Flush empties the batches. It is called when one has about FlushBytes.
	Flush      func() error
	FlushBytes int
	// Err is the first write that failed.
	Err error
	// Context is that of the worker which runs the code. Its end stops the code between rows.
	Context context.Context

	// Counters are those of [Writer.Count].
	Counters map[string]*int64

	outputs []types.NamedSchema
	writers []Writer
}

// NewWriters returns writers of the outputs, of which the first is the main one.
func NewWriters(outputs []types.NamedSchema) *Writers {
	all := &Writers{outputs: outputs, Context: context.Background()}
	for _, output := range outputs {
		all.writers = append(all.writers, Writer{all: all, schema: output.Schema, structs: govalue.RowEncoder{Fields: output.Schema}})
	}
	return all
}

// Use says which batch takes the rows of each output while user code runs, or with nil, that it has
// stopped. Their vectors are longer than their rows.
func (w *Writers) Use(batches []*vector.Batch) {
	for i := range w.writers {
		w.writers[i].batch, w.writers[i].room = nil, 0
		if batches != nil {
			w.writers[i].batch = batches[i]
		}
	}
}

// Main returns the writer that user code is given.
func (w *Writers) Main() *Writer { return &w.writers[0] }

// Fail records an error unless there is one already, and returns the first.
func (w *Writers) Fail(err error) error {
	if w.Err == nil {
		w.Err = err
	}
	return w.Err
}

// Call runs user code, and returns its error, a failed write or a panic as an error.
func (w *Writers) Call(what string, code func() error) (err error) {
	defer diag.Recover(diag.ErrUser, &err)
	err = code()
	if w.Err != nil {
		return w.Err
	}
	return diag.FromUser(err, what)
}

// mostCounters keeps a program that counts by a value of its rows from taking memory outside the budget.
const mostCounters = 10_000

func (w *Writers) startCounter(name string, n int64) {
	switch len(w.Counters) {
	case 0:
		w.Counters = map[string]*int64{}
	case mostCounters:
		_ = w.Fail(diag.User("Count was given more than %d names; to count by a value, group by it", mostCounters))
		return
	}
	w.Counters[strings.Clone(name)] = &n // the name may be borrowed
}
