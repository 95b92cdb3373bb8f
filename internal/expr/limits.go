package expr

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Limits bound the time and memory that the expressions of an untrusted statement take, when they are folded and when
// they run. Kernels reserve nothing and cannot be stopped, so each call is checked before it starts.
type Limits struct {
	ctx context.Context
	// stop ends the statement. An error alone would not do, since [Try] and folding drop errors.
	stop     context.CancelCauseFunc
	mostText int64
	text     atomic.Int64 // in folded constants, and in programs beyond freeText
}

// NewLimits returns those of a statement that stop cancels. Its expressions may hold so many bytes of text and lists.
func NewLimits(ctx context.Context, stop context.CancelCauseFunc, mostText int64) *Limits {
	return &Limits{ctx: ctx, stop: stop, mostText: mostText}
}

// Err returns why the statement has been stopped, if it has. l may be nil.
func (l *Limits) Err() error {
	if l == nil || l.ctx.Err() == nil {
		return nil
	}
	return context.Cause(l.ctx)
}

// Apply returns e with all its calls held to the limits. Either may be nil. If a call is beyond them already, [Limits.Err] says so.
func (l *Limits) Apply(e *Expr) *Expr {
	if l == nil || e == nil {
		return e
	}
	return e.Transform(func(part *Expr) *Expr {
		if part.limits != nil {
			return part
		}
		return nil
	}, func(part *Expr) *Expr {
		if partsOf(part.Type, mostTypeParts) > mostTypeParts {
			_ = l.fail("a value would have more nested fields than the limit of %d", mostTypeParts)
		}
		limited := *part
		limited.limits = l
		return &limited
	})
}

// mostTypeParts keeps a struct of two copies of a struct, and so on, from doubling a type with each few words.
const mostTypeParts = types.MaxFields

// partsOf counts the members and elements in a type, but not far beyond most.
func partsOf(t types.Type, most int) int {
	if !t.IsNested() {
		return 1
	}
	if element, ok := t.Element(); ok {
		return 1 + partsOf(element, most-1)
	}
	parts := 1
	members, _ := t.Members()
	for i := 0; i < len(members) && parts <= most; i++ {
		parts += partsOf(members[i].Type, most-parts)
	}
	return parts
}

// errOverQuota is what a kernel returns to its limiter.
var errOverQuota = errors.New("over the quota")

func isOverQuota(out *vector.Vector, more int) bool {
	return out.Quota > 0 && out.Kept()+more > out.Quota
}

// hold counts more text, or with a negative size less, and stops the statement if that is too much.
func (l *Limits) hold(bytes int) error {
	if l.text.Add(int64(bytes)) > l.mostText {
		return l.tooMuchText()
	}
	return nil
}

func (l *Limits) tooMuchText() error {
	return l.fail("the strings and lists that this query computes would take more than its limit of %s", mem.FormatSize(l.mostText))
}

func (l *Limits) fail(format string, args ...any) error {
	l.stop(diag.New(diag.ErrBudget, format, args...))
	return context.Cause(l.ctx)
}

// holdFolded counts a constant in place of the program that computed it. l may be nil.
func (l *Limits) holdFolded(value *vector.Vector, p *program) error {
	if l == nil || value.Class() != vector.String || value.IsNull(0) {
		return nil
	}
	return l.hold(len(value.Strings[0]) - p.beyondFree())
}
