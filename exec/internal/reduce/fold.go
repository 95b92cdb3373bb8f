package reduce

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// carry is an open group: all that later rows need to know of earlier ones.
type carry struct {
	packedKey string
	keys      []vector.Vector
	values    []vector.Vector   // by read
	states    []aggregate.State // by read
	live      *live
}

// fold is one batch of the stream, with its aggregates.
type fold struct {
	*Program
	groups *shuffle.Groups
	// The groups from first to last exist, and those before closed have ended. open holds the carry, or is -1.
	first, last, closed, open int

	columns [][]*vector.Vector // by input; those that are carried have the carry as an extra last row
	folds   []*aggregateFold   // by read
	rollups []rollup           // as Program.levels
	rows    []site             // by input
	ends    site
	stepper *stepper // or nil
	parts   parts
	ahead   []vector.Vector // by read: what follows the last row
	emitted []int64         // by emit, if any has a limit
	seen    [][]int32       // by input: how many of its rows come before each place; empty until needed
	slots   []int32

	newState func(*aggregate.Aggregate) aggregate.State
}

type aggregateFold struct {
	state   aggregate.State
	args    expr.List
	running vector.Vector // with the carried result as an extra last row
	carried vector.Vector
	results vector.Vector // by slot
}

// rollup is the wider groups of one level.
type rollup struct {
	slotOf []int32 // by group
	count  int
	ends   site
}

func newFold(p *Program) *fold {
	inputs := len(p.Plan.Sources)
	f := &fold{
		Program: p, columns: make([][]*vector.Vector, inputs), folds: make([]*aggregateFold, len(p.Plan.Reads)),
		rollups: make([]rollup, len(p.levels)), rows: make([]site, inputs), seen: make([][]int32, inputs),
	}
	if p.lookedAt != nil {
		f.ahead = make([]vector.Vector, len(p.Plan.Reads))
	}
	if p.Plan.Recurs() {
		f.stepper = newStepper(p)
	}
	return f
}

// start gives each aggregate its state.
func (f *fold) start(ctx context.Context, memory aggregate.Memory) {
	f.newState = func(a *aggregate.Aggregate) aggregate.State { return a.NewState(ctx, memory) }
	for i, read := range f.Plan.Reads {
		if a := read.Aggregate; a != nil {
			f.folds[i] = &aggregateFold{state: f.newState(a), args: expr.NewList(a.Args)}
		}
	}
}

// advance takes the next batch. before is the group that is open, or nil. If stayOpen is set the last
// group does not end here, and advance returns it, reusing before.
func (f *fold) advance(groups *shuffle.Groups, before *carry, stayOpen, atEnd bool) (*carry, error) {
	f.groups = groups
	f.first = 1
	f.last = groups.Count() - 1
	f.open = -1
	if before != nil {
		if groups.Rows == 0 || groups.First != before.packedKey {
			f.first = 0
			for i, key := range groups.Keys {
				key.Set(0, &before.keys[i], 0)
			}
		}
		f.open = f.first
	}
	f.closed = f.last + 1
	if stayOpen {
		f.closed = max(f.last, f.first)
	}
	f.placeInputs(before)
	if !f.stateful {
		return nil, nil
	}
	f.placeEnds(stayOpen, atEnd)
	if err := f.scanAll(before, false); err != nil {
		return nil, err
	}
	if f.stepper != nil {
		if err := f.step(before); err != nil {
			return nil, err
		}
	}
	if !stayOpen || f.last < f.first {
		return nil, nil
	}
	return f.save(before), nil
}

func (f *fold) scanAll(before *carry, late bool) (err error) {
	for i := 0; i < len(f.folds) && err == nil; i++ {
		if f.late[i] == late {
			err = f.scan(i, before)
		}
	}
	return err
}

// step computes the recurrence, and then the aggregates that depend on it.
func (f *fold) step(before *carry) error {
	var open *live
	if before != nil {
		open = before.live
	}
	f.stepper.adopt(open, f.newState)
	if err := f.stepper.run(f); err != nil {
		return err
	}
	if f.Plan.SplitWhen != nil {
		f.parts.cut(f, f.stepper.splits)
	}
	return f.scanAll(before, true)
}

func (f *fold) placeInputs(before *carry) {
	for rank := range f.columns {
		members := &f.groups.Inputs[rank]
		if f.columns[rank] == nil {
			f.columns[rank] = slices.Clone(members.Columns)
			for range f.keyCopy[rank] {
				f.columns[rank] = append(f.columns[rank], new(vector.Vector))
			}
		}
		for i, key := range f.keyCopy[rank] {
			f.columns[rank][len(members.Columns)+i].Take(f.groups.Keys[key], members.Groups)
		}
		f.rows[rank].reset(f, rank, members.Places, members.Groups)
		f.seen[rank] = f.seen[rank][:0]
	}
	for i := 0; i < len(f.carried) && before != nil; i++ {
		if read := &f.Plan.Reads[i]; f.carried[i] && read.Value != nil {
			appendRow(f.columns[read.Input][f.places[i]], f.rows[read.Input].Count(), &before.values[i])
		}
	}
}

func appendRow(v *vector.Vector, rows int, row *vector.Vector) {
	v.Resize(rows + 1)
	v.Set(rows, row, 0)
}

// placeEnds finds the groups that end in this batch, at every level.
func (f *fold) placeEnds(stayOpen, atEnd bool) {
	f.ends.reset(f, physical.AtEnd, f.ends.places[:0], f.ends.groups[:0])
	for group := f.first; group < f.closed; group++ {
		f.ends.add(group, group)
	}
	for i, level := range f.levels {
		r := &f.rollups[i]
		r.ends.reset(f, physical.AtEnd, r.ends.places[:0], r.ends.groups[:0])
		r.slotOf = vector.Resized(r.slotOf, f.last+1)
		r.count = 1
		for group := f.first; group <= f.last; group++ {
			differs := func(key *vector.Vector) bool { return key.Compare(group-1, key, group) != 0 }
			if group > f.first && slices.ContainsFunc(f.groups.Keys[:level], differs) {
				r.ends.add(group-1, r.count-1)
				r.count++
			}
			r.slotOf[group] = int32(r.count - 1)
		}
		if !stayOpen && atEnd && (f.last >= f.first || level == 0) {
			r.ends.add(f.last, r.count-1)
		}
	}
}

func (f *fold) rollupAt(level physical.Level) *rollup {
	return &f.rollups[slices.Index(f.levels, level)]
}

// scan advances an aggregate over the rows of its input.
func (f *fold) scan(index int, before *carry) (err error) {
	read, a := &f.Plan.Reads[index], f.folds[index]
	if read.Aggregate == nil {
		return nil
	}
	at := &f.rows[read.Input]
	slots := at.groups
	count := f.groups.Count()
	open := f.open
	closed := f.closed
	if read.Level == physical.Part {
		f.slots = vector.Gather(f.slots, f.parts.of, at.places)
		slots = f.slots
		count = len(f.parts.starts)
		open = 0
		closed = f.parts.ends.Count()
	} else if read.Level != physical.OwnGroup {
		r := f.rollupAt(read.Level)
		f.slots = vector.Gather(f.slots, r.slotOf, at.groups)
		slots = f.slots
		count = r.count
		open = 0
		closed = r.ends.Count()
	}
	var running *vector.Vector
	if f.running[index] {
		running = &a.running
	}
	carries := running != nil && f.carried[index] && before != nil
	if carries {
		err = before.states[index].Read(vector.Ascending(1), &a.carried)
	}
	a.state.Reset(count)
	if before != nil {
		a.state.Move(open, before.states[index], 0)
	}
	if err := cmp.Or(err, a.args.Eval(at, nil)); err != nil {
		return err
	}
	if err := a.state.Update(slots, a.args.Values, running); err != nil {
		return err
	}
	if carries {
		appendRow(running, len(slots), &a.carried)
	}
	if !f.whole[index] {
		return nil
	}
	if !read.Aggregate.IsFixedSize() && !f.whileOpen[index] { // reading a large group after each of its batches would take quadratic time
		count = min(count, closed)
	}
	return a.state.Read(vector.Ascending(count), &a.results)
}

// save copies out the last group.
func (f *fold) save(c *carry) *carry {
	reads := f.Plan.Reads
	if c == nil {
		c = &carry{keys: make([]vector.Vector, len(f.groups.Keys)), values: make([]vector.Vector, len(reads)), states: make([]aggregate.State, len(reads))}
	}
	if f.stepper != nil {
		c.live = f.stepper.handOver()
	}
	if f.last != f.open {
		c.packedKey = strings.Clone(f.groups.Last)
		for i, key := range f.groups.Keys {
			c.keys[i].Save(key, f.last)
		}
	}
	for i, read := range reads {
		switch {
		case read.Aggregate != nil:
			slot := f.last
			if read.Level == physical.Part {
				slot = len(f.parts.starts) - 1
			} else if read.Level != physical.OwnGroup {
				slot = f.rollupAt(read.Level).count - 1
			}
			if c.states[i] == nil {
				c.states[i] = f.newState(read.Aggregate)
			}
			c.states[i].Reset(1)
			c.states[i].Move(0, f.folds[i].state, slot)
		case read.Value != nil && f.carried[i]:
			column, groups := f.columns[read.Input][f.places[i]], f.rows[read.Input].groups
			if row := len(groups) - 1; row >= 0 && int(groups[row]) == f.last {
				c.values[i].Save(column, row)
			} else if f.last != f.open {
				c.values[i].Take(column, []int32{-1})
			}
		}
	}
	return c
}
