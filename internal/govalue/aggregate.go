package govalue

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Aggregate is the engine's side of a tuple.Aggregate.
type Aggregate struct {
	// toState is never called. It has the types of the arguments and of the state.
	toState   Function
	fromState Function
	newSlots  func(args types.Schema, state, result types.Field) Slots
}

// Aggregate1 makes an aggregate of one argument.
func Aggregate1[S, A, R any](add func(S, A) (S, error), merge func(S, S) (S, error), result func(S) (R, error)) Aggregate {
	return newAggregate(func(args types.Schema) adder[S] {
		a := argument[A](args, 0)
		return func(state S, columns []*vector.Vector, row int) (S, error) { return add(state, a(columns, row)) }
	}, merge, result, mappingOf(reflect.TypeFor[A]()))
}

// Aggregate2 makes an aggregate of two arguments.
func Aggregate2[S, A, B, R any](add func(S, A, B) (S, error), merge func(S, S) (S, error), result func(S) (R, error)) Aggregate {
	return newAggregate(func(args types.Schema) adder[S] {
		a, b := argument[A](args, 0), argument[B](args, 1)
		return func(state S, columns []*vector.Vector, row int) (S, error) {
			return add(state, a(columns, row), b(columns, row))
		}
	}, merge, result, mappingOf(reflect.TypeFor[A]()), mappingOf(reflect.TypeFor[B]()))
}

type adder[S any] func(state S, columns []*vector.Vector, row int) (S, error)

func newAggregate[S, R any](bind func(types.Schema) adder[S], merge func(S, S) (S, error), result func(S) (R, error), params ...*mapping) Aggregate {
	return Aggregate{
		toState:   Function{params: params, result: mappingOf(reflect.TypeFor[S]())},
		fromState: Func1(result),
		newSlots: func(args types.Schema, stateField, resultField types.Field) Slots {
			return &slots[S, R]{
				params: params, add: bind(args), merge: merge, result: result,
				stateCodec: newCodec[S](stateField), resultCodec: newCodec[R](resultField),
			}
		},
	}
}

// Parts returns functions with the types from the arguments to the state, and from that to the result.
func (a Aggregate) Parts() (toState, fromState Function, err error) {
	if a.newSlots == nil {
		return toState, fromState, diag.New(diag.ErrQuery, "it is empty")
	}
	return a.toState, a.fromState, lostField(a.toState.result.goType, map[reflect.Type]bool{})
}

// lostField refuses a state with a field that would vanish when it is stored.
func lostField(t reflect.Type, seen map[reflect.Type]bool) error {
	_, storesItself := mappingOf(t).form.(methodForm)
	if seen[t] || storesItself || t == timeType || t == exactType {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return lostField(t.Elem(), seen)
	case reflect.Map:
		return cmp.Or(lostField(t.Key(), seen), lostField(t.Elem(), seen))
	case reflect.Interface:
		return diag.New(diag.ErrQuery, "its state has a Go %s, which tells no type", t)
	case reflect.Struct:
		for field := range t.Fields() {
			if field.Tag.Get("pql") == "-" {
				continue
			}
			if !field.IsExported() {
				return diag.New(diag.ErrQuery, "the field %s of its state would be lost when that is stored, as it is not exported", field.Name)
			}
			if err := lostField(field.Type, seen); err != nil {
				return err
			}
		}
	}
	return nil
}

// NewSlots returns the states of no groups, for the types that [Aggregate.Parts] gave.
func (a Aggregate) NewSlots(args types.Schema, state, result types.Field) Slots {
	return a.newSlots(args, state, result)
}

// Slots has an [Aggregate]'s state for each of some groups, and is for one goroutine. Its methods
// that call the user's code may panic.
type Slots interface {
	// Resize drops the states from n on, or adds some that have seen no rows.
	Resize(n int)
	Add(slot int32, args []*vector.Vector, row int) error
	// Merge takes a row that State wrote.
	Merge(slot int32, states *vector.Vector, row int) error
	// State and Result set a row, which is not NULL, from a slot.
	State(out *vector.Vector, row int, slot int32) error
	Result(out *vector.Vector, row int, slot int32) error
	Move(slot int, from Slots, fromSlot int)
}

type slots[S, R any] struct {
	params      []*mapping
	add         adder[S]
	merge       func(S, S) (S, error)
	result      func(S) (R, error)
	stateCodec  *columnCodec[S]
	resultCodec *columnCodec[R]

	states  []S
	hasRows []bool
	// These spare an allocation for each value.
	decoded  [1]S
	computed [1]R
}

func (s *slots[S, R]) Resize(n int) {
	kept := min(n, len(s.states))
	clear(s.states[kept:])
	clear(s.hasRows[kept:])
	s.states = slices.Grow(s.states[:kept], n-kept)[:n]
	s.hasRows = slices.Grow(s.hasRows[:kept], n-kept)[:n]
}

func (s *slots[S, R]) Add(slot int32, args []*vector.Vector, row int) (err error) {
	for i, param := range s.params {
		if args[i].IsNull(row) && param.null != nullIsOptional {
			return nil
		}
	}
	s.hasRows[slot] = true
	s.states[slot], err = s.add(s.states[slot], args, row)
	return err
}

func (s *slots[S, R]) Merge(slot int32, states *vector.Vector, row int) (err error) {
	if states.IsNull(row) {
		return nil
	}
	if err := s.stateCodec.Decode(s.decoded[:], states, row); err != nil {
		return err
	}
	if !s.hasRows[slot] {
		s.hasRows[slot] = true
		s.states[slot] = s.decoded[0]
		return nil
	}
	s.states[slot], err = s.merge(s.states[slot], s.decoded[0])
	return err
}

func (s *slots[S, R]) State(out *vector.Vector, row int, slot int32) error {
	if !s.hasRows[slot] {
		setNull(out, row)
		return nil
	}
	return s.stateCodec.Encode(out, row, s.states[slot:slot+1])
}

func (s *slots[S, R]) Result(out *vector.Vector, row int, slot int32) (err error) {
	if !s.hasRows[slot] {
		setNull(out, row)
		return nil
	}
	if s.computed[0], err = s.result(s.states[slot]); err != nil {
		return err
	}
	return s.resultCodec.Encode(out, row, s.computed[:])
}

func (s *slots[S, R]) Move(slot int, from Slots, fromSlot int) {
	source := from.(*slots[S, R])
	s.states[slot] = source.states[fromSlot]
	s.hasRows[slot] = source.hasRows[fromSlot]
}
