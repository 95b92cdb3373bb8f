package aggregate

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Custom describes an aggregate that a user wrote. Like avg, it is a function of a primitive whose result is its partial state.
func Custom(name string, code govalue.Aggregate) (*Function, error) {
	toState, fromState, err := code.Parts()
	if err != nil {
		return nil, diag.New(diag.ErrQuery, "the aggregate %s: %v", name, err)
	}
	takes, gives := expr.Custom(name, toState), expr.Custom(name, fromState)
	return &Function{Name: name, Least: takes.Least, Most: takes.Most, bind: func(b *binder) *expr.Expr {
		typed := b.Keep(takes.Call(b.call.Args...))
		result := b.Keep(gives.Call(expr.Column(0, "", typed.Type)))
		if b.Err != nil {
			return result
		}
		c := &custom{Aggregate: code, name: name, state: types.Field{Name: "the state of " + name, Type: typed.Type}, result: types.Field{Name: name, Type: result.Type}}
		var args []*expr.Expr
		for _, arg := range typed.Args {
			args = append(args, b.filtered(arg))
			c.args = append(c.args, types.Field{Name: "an argument of " + name, Type: arg.Type})
		}
		// One more tells a NULL, which the code may want, from a row that is left out.
		args = append(args, b.filtered(expr.Bool(true)))
		if b.call.Running || b.call.Order != nil { // its rows come in order, and its state need not be stored
			return b.use("Go "+name, result.Type, c.primitive(addsToResult), args...)
		}
		adding := c.primitive(addsToState)
		mergeWith("merge Go "+name, c.primitive(mergesStates), adding)
		return b.Keep(gives.Call(b.use("state of Go "+name, typed.Type, adding, args...)))
	}}, nil
}

// custom is a user's aggregate with the types of one call.
type custom struct {
	govalue.Aggregate
	name          string
	args          types.Schema
	state, result types.Field
}

// customRole is what a state takes and gives.
type customRole uint8

const (
	addsToResult customRole = iota
	addsToState
	mergesStates
)

func (c *custom) primitive(role customRole) *primitive {
	newHolding := func(_ *Aggregate, memory Memory) State {
		return &customState{custom: c, role: role, slots: c.NewSlots(c.args, c.state, c.result), memory: memory}
	}
	return &primitive{
		growing: true, keepsNulls: true, ordered: role == addsToResult, newHolding: newHolding,
		newState: func(a *Aggregate) State { return newHolding(a, unlimitedMemory{}) },
	}
}

type customState struct {
	*custom
	role   customRole
	slots  govalue.Slots
	count  int
	memory Memory

	// A Go value does not tell its size, so now and then one state is stored and measured.
	measured     vector.Vector
	stateBytes   int
	sinceMeasure int // bytes of rows
}

func (s *customState) Reset(n int) {
	s.slots.Resize(0)
	s.Grow(n)
}

func (s *customState) Grow(n int) {
	s.count = n
	s.slots.Resize(n)
}

func (s *customState) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	return s.update(slots, args, running, s.role == mergesStates)
}

func (s *customState) update(slots []int32, args []*vector.Vector, running *vector.Vector, merges bool) error {
	if running != nil {
		running.Reset(s.class(), len(slots))
	}
	err := s.guard(func() (err error) {
		for row := 0; row < len(slots) && err == nil; row++ {
			if merges {
				err = s.slots.Merge(slots[row], args[0], row)
			} else if !args[len(s.args)].IsNull(row) {
				err = s.slots.Add(slots[row], args, row)
			}
			if running != nil && err == nil {
				err = s.read(running, row, slots[row])
			}
		}
		return err
	})
	if err != nil || len(slots) == 0 {
		return err
	}
	s.sinceMeasure += (&vector.Batch{Columns: args, Len: len(slots)}).Bytes()
	return s.measure(slots[len(slots)-1])
}

// goOverhead is about how many times its stored size a Go value takes, as a map or a slice that has room to grow.
const goOverhead = 4

// measure stores a state once the rows could have added a quarter to it, so the time that this takes stays linear.
func (s *customState) measure(slot int32) error {
	if s.state.Type.Class() != vector.String || s.sinceMeasure < s.stateBytes/goOverhead/4 {
		return nil
	}
	s.measured.Reset(vector.String, 1)
	if err := s.guard(func() error { return s.slots.State(&s.measured, 0, slot) }); err != nil {
		return err
	}
	s.stateBytes = goOverhead * len(s.measured.Strings[0])
	s.sinceMeasure = 0
	if s.stateBytes < mem.MiB {
		return nil
	}
	s.measured = vector.Vector{}
	if !s.memory.TryHold(int64(s.stateBytes)) {
		return diag.New(diag.ErrBudget, "the state of %s for one group is larger than the memory budget holds", s.name).WithHint("give the query more memory")
	}
	s.memory.Release(int64(s.stateBytes))
	return nil
}

func (s *customState) guard(code func() error) error {
	return diag.CallUser("the aggregate "+s.name, code)
}

func (s *customState) class() vector.Class {
	if s.role == addsToResult {
		return s.result.Type.Class()
	}
	return s.state.Type.Class()
}

func (s *customState) read(out *vector.Vector, row int, slot int32) error {
	if s.role == addsToResult {
		return s.slots.Result(out, row, slot)
	}
	return s.slots.State(out, row, slot)
}

func (s *customState) Read(slots []int32, out *vector.Vector) error {
	out.Reset(s.class(), len(slots))
	return s.guard(func() (err error) {
		for row := 0; row < len(slots) && err == nil; row++ {
			err = s.read(out, row, slots[row])
		}
		return err
	})
}

// Keep has nothing to do, since the code is given copies.
func (*customState) Keep([]int32, []*vector.Vector) {}

func (s *customState) Move(slot int, from State, fromSlot int) {
	source := from.(*customState)
	s.slots.Move(slot, source.slots, fromSlot)
	s.stateBytes = source.stateBytes
	s.sinceMeasure = source.sinceMeasure
}

func (s *customState) Bytes() int {
	const leastBytes = 32
	return s.count * (leastBytes + s.stateBytes)
}

func (s *customState) merger() Updater { return customMerger{s} }

// customMerger gives states stored ones, whatever they take themselves.
type customMerger struct{ *customState }

func (s customMerger) Update(slots []int32, args []*vector.Vector, running *vector.Vector) error {
	return s.update(slots, args, running, true)
}
