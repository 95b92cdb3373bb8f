package files

import (
	"context"

	"github.com/pql/pql/internal/mem"
)

// Buffers is the memory that a statement's remote files may hold.
type Buffers struct {
	// Read is the bytes that all its reads share.
	Read int64
	// Each file that it writes holds up to Parts parts of PartBytes.
	PartBytes, Parts int64
}

// BuffersFor returns those that suit a memory budget. A store takes only so many parts, so they grow with it.
func BuffersFor(budget int64) Buffers {
	const leastPart = 5 * mem.MiB // that a store takes
	part := min(max(budget/128/mem.MiB*mem.MiB, leastPart), 512*mem.MiB)
	return Buffers{Read: min(budget/16, 32*mem.MiB), PartBytes: part, Parts: min(max(budget/16/part, 1), 3)}
}

type buffersKey struct{}

// WithBuffers returns a context that tells a system, through [WithContext], how much it may hold.
func WithBuffers(ctx context.Context, b Buffers) context.Context {
	return context.WithValue(ctx, buffersKey{}, b)
}

// BuffersOf returns what was given to [WithBuffers], or else those of a middling budget.
func BuffersOf(ctx context.Context) Buffers {
	if b, ok := ctx.Value(buffersKey{}).(Buffers); ok {
		return b
	}
	return BuffersFor(mem.GiB)
}
