package pql

import (
	"context"

	"github.com/pql/pql/internal/session"
)

// Spark says where queries run, if not in this process. Each task is then a process of this same
// binary, which must call [Engine.RunTask], and must reach the same files by the same paths.
type Spark struct {
	// Master is Spark's, such as "spark://host:7077", "yarn" or "local[4]".
	Master string
	// Settings are Spark's own, such as "spark.executor.cores".
	Settings map[string]string
	// SliceBytes is about how much of the files one task reads. The default is 128 MiB.
	SliceBytes int64
}

// IsTask reports whether Spark started this process. It must then call [Engine.RunTask], and exit.
func IsTask() bool { return session.IsTask() }

// RunTask does the work that Spark started this process for. The engine must have the same functions,
// reducers, formats, jobs and file system as the one that was given the query, and is used for nothing else.
// An error has been sent to that one too.
func (e *Engine) RunTask(ctx context.Context) error { return e.engine.RunTask(ctx) }
