package expr

import (
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/vector"
)

// program is what the evaluators of some expressions have in common: their common subexpressions.
type program struct {
	byValue   Map[*subexpr]
	byAddress map[*Expr]*subexpr
	// run counts the evaluations. A shared part's results are good for one.
	run uint64
	// results has the vector of each call that makes text.
	results []*vector.Vector
	// held is the text that calls with [Limits] have made room for.
	held int
}

// kept returns the bytes of text that the latest evaluation made.
func (p *program) kept() (size int) {
	for _, result := range p.results {
		size += result.Kept()
	}
	return size
}

// subexpr is a common subexpression, with the results that it has had in this run. A branch may need it on other rows
// than the one before, and is then given another evaluator, since the strings of the first are still in use.
type subexpr struct {
	expr    *Expr
	uses    int
	run     uint64
	results []*sharedResult
	known   int // of results
}

type sharedResult struct {
	evaluator *Evaluator
	values    *vector.Vector
	selection []int32
	all       bool
}

var shareEqualParts = fastpath.New("share common subexpressions")

func newProgram(exprs []*Expr) *program {
	p := &program{byAddress: map[*Expr]*subexpr{}}
	for _, e := range exprs {
		p.count(e)
	}
	return p
}

func (p *program) count(e *Expr) {
	if len(e.Args) == 0 {
		return
	}
	part := p.byAddress[e]
	if equal, ok := p.byValue.Get(e); part == nil && ok && !e.IsVolatile() && shareEqualParts.On() {
		part = equal
	}
	if part == nil {
		part = &subexpr{expr: e}
		p.byValue.Add(e, part)
		for _, arg := range e.Args {
			p.count(arg)
		}
	}
	p.byAddress[e] = part
	part.uses++
}

// evaluatorOf returns one that computes e, or that takes its values from a shared part.
func (p *program) evaluatorOf(e *Expr) *Evaluator {
	part := p.byAddress[e]
	if part == nil || part.uses == 1 || e.isPath() {
		return p.newEvaluator(e)
	}
	first := part.result(p, 0).evaluator
	return &Evaluator{program: p, expr: e, shared: part, cheap: first.cheap, column: first.column}
}

func (s *subexpr) result(p *program, i int) *sharedResult {
	if i == len(s.results) {
		s.results = append(s.results, &sharedResult{evaluator: p.newEvaluator(s.expr)})
	}
	return s.results[i]
}

func (v *Evaluator) evalShared(rows Rows, selection []int32) (_ *vector.Vector, err error) {
	s := v.shared
	if s.run != v.program.run {
		s.run = v.program.run
		s.known = 0
	}
	for _, r := range s.results[:s.known] {
		switch {
		case r.all && selection == nil:
			return r.values, nil
		case r.all:
			v.out.Take(r.values, selection)
			return &v.out, nil
		case selection != nil && v.findAmong(r.selection, selection):
			v.out.Take(r.values, v.taken.places)
			return &v.out, nil
		}
	}
	r := s.result(v.program, s.known)
	if r.values, err = r.evaluator.eval(rows, selection); err == nil {
		r.all = selection == nil
		r.selection = append(r.selection[:0], selection...)
		s.known++
	}
	return r.values, err
}

// findAmong lists in v.taken.places where each of some rising rows is among others, and reports whether all are.
func (v *Evaluator) findAmong(known, wanted []int32) bool {
	v.taken.places = vector.Resized(v.taken.places, len(wanted))
	at := 0
	for i, row := range wanted {
		for at < len(known) && known[at] < row {
			at++
		}
		if at == len(known) || known[at] != row {
			return false
		}
		v.taken.places[i] = int32(at)
	}
	return true
}

// CountParts returns about how many vectors it takes to compute some expressions.
func CountParts(exprs []*Expr) (count int) {
	for e := range newProgram(exprs).byAddress {
		count += len(e.Args)
		if e.body != nil {
			count += CountParts([]*Expr{e.body})
		}
	}
	return count
}
