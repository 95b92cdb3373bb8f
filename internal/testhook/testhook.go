// Package testhook lets the module's tests reach inside an engine, which users cannot.
package testhook

import (
	"context"
	"io"

	"github.com/pql/pql/exec"
	"github.com/pql/pql/exec/spark"
	"github.com/pql/pql/internal/mem"
)

// Hooks are the parts of an engine that tests replace or look at.
type Hooks struct {
	MorselBytes int
	Tune        func(*exec.ShuffleConfig) // or nil
	Submit      func(ctx context.Context, master string, settings map[string]string) (spark.Scheduler, error)

	Budget *mem.Budget
	// ServeTask does the work of one of Spark's tasks in this process.
	ServeTask func(ctx context.Context, in io.Reader, out io.Writer) error
}

// Engine is a *pql.Engine, which cannot be named from here.
type Engine interface{ Memory() int64 }

// Of returns an engine's hooks. Package pql sets it.
var Of func(Engine) *Hooks
