package arrowio

import "context"

type rejectsLogKey struct{}

// WithRejectsLog makes the jobs that run under a context count as one script, so that none replaces another's bad rows.
// The caller closes the log.
func WithRejectsLog(ctx context.Context, log *RejectsLog) context.Context {
	return context.WithValue(ctx, rejectsLogKey{}, log)
}

// SharedRejectsLog returns that of [WithRejectsLog], or nil.
func SharedRejectsLog(ctx context.Context) *RejectsLog {
	log, _ := ctx.Value(rejectsLogKey{}).(*RejectsLog)
	return log
}
