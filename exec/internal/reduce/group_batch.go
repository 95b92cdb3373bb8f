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
	state     *recurrenceState
}

// groupBatch is one batch of the stream, with its aggregates.
type groupBatch struct {
	*Program
	groups *shuffle.Groups
	// The groups from first to last exist, and those before closed have ended. open holds the carry, or is -1.
	first, last, closed, open int

	columns    [][]*vector.Vector // by input; those that are carried have the carry as an extra last row
	aggregates []*aggregateColumn // by read
	rollups    []rollup           // as Program.levels
	rows       []evalPoints       // by input
	ends       evalPoints
	recurrence *recurrence // or nil
	parts      parts
	ahead      []vector.Vector // by read: what follows the last row
	emitted    []int64         // by emit, if any has a limit
	seen       [][]int32       // by input: how many of its rows come before each place; empty until needed
	slots      []int32

	newState func(*aggregate.Aggregate) aggregate.State
}

type aggregateColumn struct {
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
	ends   evalPoints
}

func newGroupBatch(p *Program) *groupBatch {
	inputs := len(p.Plan.Sources)
	b := &groupBatch{
		Program: p, columns: make([][]*vector.Vector, inputs), aggregates: make([]*aggregateColumn, len(p.Plan.Reads)),
		rollups: make([]rollup, len(p.levels)), rows: make([]evalPoints, inputs), seen: make([][]int32, inputs),
	}
	if p.lookedAt != nil {
		b.ahead = make([]vector.Vector, len(p.Plan.Reads))
	}
	if p.Plan.Recurs() {
		b.recurrence = newRecurrence(p)
	}
	return b
}

// start gives each aggregate its state.
func (b *groupBatch) start(ctx context.Context, memory aggregate.Memory) {
	b.newState = func(a *aggregate.Aggregate) aggregate.State { return a.NewState(ctx, memory) }
	for i, read := range b.Plan.Reads {
		if a := read.Aggregate; a != nil {
			b.aggregates[i] = &aggregateColumn{state: b.newState(a), args: expr.NewList(a.Args)}
		}
	}
}

// advance takes the next batch. before is the group that is open, or nil. If stayOpen is set the last
// group does not end here, and advance returns it, reusing before.
func (b *groupBatch) advance(groups *shuffle.Groups, before *carry, stayOpen, atEnd bool) (*carry, error) {
	b.groups = groups
	b.first = 1
	b.last = groups.Count() - 1
	b.open = -1
	if before != nil {
		if groups.Rows == 0 || groups.First != before.packedKey {
			b.first = 0
			for i, key := range groups.Keys {
				key.Set(0, &before.keys[i], 0)
			}
		}
		b.open = b.first
	}
	b.closed = b.last + 1
	if stayOpen {
		b.closed = max(b.last, b.first)
	}
	b.placeInputs(before)
	if !b.stateful {
		return nil, nil
	}
	b.placeEnds(stayOpen, atEnd)
	if err := b.scanAll(before, false); err != nil {
		return nil, err
	}
	if b.recurrence != nil {
		if err := b.step(before); err != nil {
			return nil, err
		}
	}
	if !stayOpen || b.last < b.first {
		return nil, nil
	}
	return b.save(before), nil
}

func (b *groupBatch) scanAll(before *carry, late bool) (err error) {
	for i := 0; i < len(b.aggregates) && err == nil; i++ {
		if b.late[i] == late {
			err = b.scan(i, before)
		}
	}
	return err
}

// step computes the recurrence, and then the aggregates that depend on it.
func (b *groupBatch) step(before *carry) error {
	var open *recurrenceState
	if before != nil {
		open = before.state
	}
	b.recurrence.adopt(open, b.newState)
	if err := b.recurrence.run(b); err != nil {
		return err
	}
	if b.Plan.SplitWhen != nil {
		b.parts.cut(b, b.recurrence.splits)
	}
	return b.scanAll(before, true)
}

func (b *groupBatch) placeInputs(before *carry) {
	for rank := range b.columns {
		members := &b.groups.Inputs[rank]
		if b.columns[rank] == nil {
			b.columns[rank] = slices.Clone(members.Columns)
			for range b.keyCopy[rank] {
				b.columns[rank] = append(b.columns[rank], new(vector.Vector))
			}
		}
		for i, key := range b.keyCopy[rank] {
			b.columns[rank][len(members.Columns)+i].Take(b.groups.Keys[key], members.Groups)
		}
		b.rows[rank].reset(b, rank, members.Places, members.Groups)
		b.seen[rank] = b.seen[rank][:0]
	}
	for i := 0; i < len(b.carried) && before != nil; i++ {
		if read := &b.Plan.Reads[i]; b.carried[i] && read.Value != nil {
			appendRow(b.columns[read.Input][b.places[i]], b.rows[read.Input].Count(), &before.values[i])
		}
	}
}

func appendRow(v *vector.Vector, rows int, row *vector.Vector) {
	v.Resize(rows + 1)
	v.Set(rows, row, 0)
}

// placeEnds finds the groups that end in this batch, at every level.
func (b *groupBatch) placeEnds(stayOpen, atEnd bool) {
	b.ends.reset(b, physical.AtEnd, b.ends.places[:0], b.ends.groups[:0])
	for group := b.first; group < b.closed; group++ {
		b.ends.add(group, group)
	}
	for i, level := range b.levels {
		r := &b.rollups[i]
		r.ends.reset(b, physical.AtEnd, r.ends.places[:0], r.ends.groups[:0])
		r.slotOf = vector.Resized(r.slotOf, b.last+1)
		r.count = 1
		for group := b.first; group <= b.last; group++ {
			differs := func(key *vector.Vector) bool { return key.Compare(group-1, key, group) != 0 }
			if group > b.first && slices.ContainsFunc(b.groups.Keys[:level], differs) {
				r.ends.add(group-1, r.count-1)
				r.count++
			}
			r.slotOf[group] = int32(r.count - 1)
		}
		if !stayOpen && atEnd && (b.last >= b.first || level == 0) {
			r.ends.add(b.last, r.count-1)
		}
	}
}

func (b *groupBatch) rollupAt(level physical.Level) *rollup {
	return &b.rollups[slices.Index(b.levels, level)]
}

// scan advances an aggregate over the rows of its input.
func (b *groupBatch) scan(index int, before *carry) (err error) {
	read, a := &b.Plan.Reads[index], b.aggregates[index]
	if read.Aggregate == nil {
		return nil
	}
	at := &b.rows[read.Input]
	slots := at.groups
	count := b.groups.Count()
	open := b.open
	closed := b.closed
	if read.Level == physical.Part {
		b.slots = vector.Gather(b.slots, b.parts.of, at.places)
		slots = b.slots
		count = len(b.parts.starts)
		open = 0
		closed = b.parts.ends.Count()
	} else if read.Level != physical.OwnGroup {
		r := b.rollupAt(read.Level)
		b.slots = vector.Gather(b.slots, r.slotOf, at.groups)
		slots = b.slots
		count = r.count
		open = 0
		closed = r.ends.Count()
	}
	var running *vector.Vector
	if b.running[index] {
		running = &a.running
	}
	carries := running != nil && b.carried[index] && before != nil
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
	if !b.whole[index] {
		return nil
	}
	if !read.Aggregate.IsFixedSize() && !b.whileOpen[index] { // reading a large group after each of its batches would take quadratic time
		count = min(count, closed)
	}
	return a.state.Read(vector.Ascending(count), &a.results)
}

// save copies out the last group.
func (b *groupBatch) save(c *carry) *carry {
	reads := b.Plan.Reads
	if c == nil {
		c = &carry{keys: make([]vector.Vector, len(b.groups.Keys)), values: make([]vector.Vector, len(reads)), states: make([]aggregate.State, len(reads))}
	}
	if b.recurrence != nil {
		c.state = b.recurrence.handOver()
	}
	if b.last != b.open {
		c.packedKey = strings.Clone(b.groups.Last)
		for i, key := range b.groups.Keys {
			c.keys[i].Save(key, b.last)
		}
	}
	for i, read := range reads {
		switch {
		case read.Aggregate != nil:
			slot := b.last
			if read.Level == physical.Part {
				slot = len(b.parts.starts) - 1
			} else if read.Level != physical.OwnGroup {
				slot = b.rollupAt(read.Level).count - 1
			}
			if c.states[i] == nil {
				c.states[i] = b.newState(read.Aggregate)
			}
			c.states[i].Reset(1)
			c.states[i].Move(0, b.aggregates[i].state, slot)
		case read.Value != nil && b.carried[i]:
			column, groups := b.columns[read.Input][b.places[i]], b.rows[read.Input].groups
			if row := len(groups) - 1; row >= 0 && int(groups[row]) == b.last {
				c.values[i].Save(column, row)
			} else if b.last != b.open {
				c.values[i].Take(column, []int32{-1})
			}
		}
	}
	return c
}
