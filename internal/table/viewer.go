package table

import (
	"context"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// Viewer is a standard output that wants a result's rows as well as its text.
type Viewer interface {
	// View is called before any text of a result is written. It returns nil if it has no use for the rows.
	View(Result) Observer
}

// Result describes rows that are about to be printed.
type Result struct {
	Schema types.Schema
	Zone   *zone.Zone
	// Format is the name of that of its text, or "" for the default.
	Format string
	// IsDescription is set if the rows are those of DESCRIBE.
	IsDescription bool
}

// Observer is shown a batch of some morsel. Workers call it side by side, and the batches of a morsel come in order.
type Observer func(morsel int, batch *vector.Batch)

// Observing returns a sink that shows each batch to observe on its way to next.
func Observing(observe Observer, next Sink) Sink {
	return flow.SinkFunc[*vector.Batch](func() Writer { return &observingWriter{Writer: next.NewWriter(), observe: observe} })
}

type observingWriter struct {
	Writer
	observe Observer
	morsel  int
}

func (w *observingWriter) Begin(morsel int) {
	w.morsel = morsel
	w.Writer.Begin(morsel)
}

func (w *observingWriter) Write(ctx context.Context, batch *vector.Batch) error {
	w.observe(w.morsel, batch)
	return w.Writer.Write(ctx, batch)
}
