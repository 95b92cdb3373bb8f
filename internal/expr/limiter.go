package expr

import (
	"cmp"
	"errors"
	"regexp/syntax"
	"strings"

	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
)

const (
	// freeText is what the evaluators of one program may hold as part of a worker's working memory.
	freeText = mem.MiB
	// mostSteps bounds one call of a [Quadratic] kernel to a few seconds.
	mostSteps = 1 << 27
)

// limiter holds one evaluator of a call to its [Limits]. A nil limiter allows everything.
type limiter struct {
	*Limits
	call     *Expr
	program  *program
	held     int            // the most text that it has given at once
	patterns map[string]int // the sizes of those that repeat a part
}

func (p *program) newLimiter(e *Expr) *limiter {
	if e.limits == nil {
		return nil
	}
	return &limiter{Limits: e.limits, call: e, program: p}
}

func (p *program) beyondFree() int { return max(0, p.held-freeText) }

// kernelOf returns that of a call, or nil.
func (l *limiter) kernelOf(e *Expr) Kernel {
	if e.newKernel == nil {
		return nil
	}
	kernel := e.newKernel()
	if kernel == nil || l == nil {
		return kernel
	}
	if e.Func.Has(Quadratic) {
		kernel = l.stoppable(kernel)
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		return l.run(out, func() error { return kernel(out, args) })
	}
}

func (l *limiter) readerOf(e *Expr) partReader {
	reader := e.newReader()
	if l == nil {
		return reader
	}
	return func(parts *vector.Parts, out *vector.Vector, args []*vector.Vector) (part *vector.Vector, err error) {
		err = l.run(out, func() (err error) {
			part, err = reader(parts, out, args)
			return err
		})
		return part, err
	}
}

// run has compute fill out.
func (l *limiter) run(out *vector.Vector, compute func() error) error {
	if err := l.Err(); err != nil {
		return err
	}
	out.Quota = max(1, l.held+max(0, freeText-l.program.held)+int(l.mostText-l.text.Load()))
	switch err := compute(); {
	case errors.Is(err, errOverQuota):
		return l.tooMuchText()
	case err != nil:
		return err
	}
	_, err := l.noted(out, nil)
	return err
}

// noted passes on a result once its text is counted. That includes what it shares with an argument, since whatever holds rows will copy it.
func (l *limiter) noted(out *vector.Vector, err error) (*vector.Vector, error) {
	if l == nil || err != nil {
		return out, err
	}
	return out, l.note(max(out.Kept(), out.TextBound()))
}

func (l *limiter) note(text int) error {
	if l == nil || text <= l.held {
		return nil
	}
	before := l.program.beyondFree()
	l.program.held += text - l.held
	l.held = text
	return l.hold(l.program.beyondFree() - before)
}

// stoppable gives a [Quadratic] kernel one row at a time if a whole batch could be slow, and refuses a row that is.
func (l *limiter) stoppable(kernel Kernel) Kernel {
	var one vector.Vector
	var views []*vector.Vector
	for range l.call.Args {
		views = append(views, new(vector.Vector))
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		steps, err := l.stepsOf(out, args)
		if err != nil {
			return err
		}
		if steps <= mostSteps {
			return kernel(out, args)
		}
		for row := range out.Len() {
			for i, arg := range args {
				views[i].View(arg, row, row+1)
			}
			one.Reset(out.Class(), 1)
			one.Quota = max(1, out.Quota-out.Kept())
			if out.IsNull(row) {
				one.SetNull(0)
			}
			if err := cmp.Or(kernel(&one, views), l.Err()); err != nil {
				return err
			}
			out.Set(row, &one, 0)
			if out.Class() == vector.String {
				out.Strings[row] = out.Copy(one.Strings[0])
			}
		}
		return nil
	}
}

// stepsOf returns the most that a [Quadratic] kernel may take on all rows.
func (l *limiter) stepsOf(out *vector.Vector, args []*vector.Vector) (total int64, err error) {
	for row := 0; row < out.Len() && len(args) > 1; row++ {
		if out.IsNull(row) {
			continue
		}
		size, err := l.sizeOf(args[1].Strings[row])
		if err != nil {
			return 0, err
		}
		steps := int64(len(args[0].Strings[row])) * int64(size)
		if steps > mostSteps {
			return 0, l.fail("the texts given to %s are too long for it to keep to the time limit", l.call.title())
		}
		total += steps
	}
	return total, nil
}

// sizeOf returns that of a second argument. A pattern that is larger than its text is counted, since the kernel keeps it compiled.
func (l *limiter) sizeOf(second string) (int, error) {
	const bytesPerStep = 64
	if !l.call.Func.Has(TakesRegexp) {
		return len(second), nil
	}
	if !strings.Contains(second, "{") {
		return len(second), l.checkPatternSize(len(second))
	}
	if size, known := l.patterns[second]; known {
		return size, nil
	}
	if l.patterns == nil {
		l.patterns = map[string]int{}
	}
	size := patternSize(second)
	l.patterns[strings.Clone(second)] = size
	return size, cmp.Or(l.checkPatternSize(size), l.hold(size*bytesPerStep))
}

const mostPatternSize = 1 << 14

func (l *Limits) checkPatternSize(size int) error {
	if size > mostPatternSize {
		return l.fail("a pattern, with its repeats written out, is longer than the limit of %d", mostPatternSize)
	}
	return nil
}

// CheckCall comes before a call is bound, which compiles a pattern that is constant. l may be nil.
func (l *Limits) CheckCall(f *Function, args []*Expr) error {
	if l == nil || !f.Has(TakesRegexp) || len(args) < 2 {
		return nil
	}
	pattern := Fold(args[1])
	if !pattern.IsConstant() || pattern.IsNull() || pattern.Type.Class() != vector.String {
		return nil
	}
	return l.checkPatternSize(patternSize(pattern.Value.Strings[0]))
}

// patternSize returns about the length of a regular expression with its repeats written out.
func patternSize(pattern string) int {
	if len(pattern) > mostPatternSize {
		return len(pattern)
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil { // which compiling it reports
		return len(pattern)
	}
	return max(len(pattern), sizeOfSyntax(parsed))
}

func sizeOfSyntax(re *syntax.Regexp) int {
	if re.Op == syntax.OpLiteral {
		return len(re.Rune)
	}
	size := 0
	for _, sub := range re.Sub {
		size += sizeOfSyntax(sub)
	}
	if re.Op == syntax.OpRepeat {
		size *= max(re.Min, re.Max)
	}
	return max(1, size)
}
