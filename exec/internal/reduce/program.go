// Package reduce computes a co-group's emits from its sorted stream, a batch at a time.
//
// EMIT is defined row by row: it sees what the group has delivered so far. Here that becomes work on
// whole columns. An aggregate is one more column of the input that feeds it, made by a segmented scan, which
// restarts at each group. Reading an input at another's row, or at a group's end, is a gather through
// the index of its latest row. All that a group carries from batch to batch is one row of each such
// column, so state is constant however large the group is. For an EMIT at each row of b, of sum(a.x):
//
//	stream            a:3 b a:4 b | b a:5 b
//	scan of a         3     7     |   5
//	a's latest row        0     1 | -     2
//	emitted               3     7 | NULL  5
//
// When a group or a rollup spans morsels, that state passes from each morsel to the next. Only the scans
// wait for it: sorting and unpacking before them, and computing and writing rows after, run side by side.
package reduce

import (
	"slices"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/sortkey"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// Program is a co-group, laid out for the shuffle.
type Program struct {
	Plan   *physical.Stream
	Layout shuffle.Layout
	// Columns holds, for each input, the expressions of the columns that the shuffle takes.
	Columns [][]*expr.Expr

	places    []int   // by read of a value: its column among its input's members
	keyCopy   [][]int // by input: the keys that are read as its own fields, which follow its other columns
	running   []bool  // by read of an aggregate: whether it is read at rows
	whole     []bool  // by read of an aggregate: whether its result for each group is read
	whileOpen []bool  // by read of an aggregate: whether that is so for a group that has not ended
	carried   []bool  // by read: whether it is read at a place other than its input's own rows
	// late is set, by read, for those that depend on the recurrence, and stepped for the aggregates among them that it reads.
	late, stepped []bool
	initial       []*vector.Vector // by variable
	lookedAt      []int            // the inputs whose next rows are read
	levels        []physical.Level
	hasLimits     bool
	stateful      bool
	looksUp       bool
}

// NewProgram decides how each value that is read travels through the shuffle.
func NewProgram(plan *physical.Stream) *Program {
	p := &Program{Plan: plan, places: make([]int, len(plan.Reads)), keyCopy: make([][]int, len(plan.Sources))}
	p.Layout.NullsJoin = plan.NullsJoin
	p.Layout.Keys, p.Layout.Common = sortFields(plan.Keys), sortFields(plan.Common)
	for rank := range plan.Sources {
		p.layOutInput(rank)
	}
	p.running = make([]bool, len(plan.Reads))
	p.whole = make([]bool, len(plan.Reads))
	p.carried = make([]bool, len(plan.Reads))
	p.whileOpen = make([]bool, len(plan.Reads))
	p.planRecurrence()
	for _, read := range plan.Reads {
		if read.IsNext && !slices.Contains(p.lookedAt, read.Input) {
			p.lookedAt = append(p.lookedAt, read.Input)
			p.stateful = true
		}
		p.looksUp = p.looksUp || read.Check != nil
		if read.Aggregate != nil {
			p.noteReads(read.Input, read.Aggregate.Args...)
			p.noteLevel(read.Level)
		}
	}
	for _, emit := range plan.Emits {
		at := emit.Input
		if emit.Level == physical.Part {
			at = atPartEnd
		}
		p.noteReads(at, slices.Concat(emit.Exprs, emit.Having)...)
		if emit.Input == physical.AtEnd {
			p.noteLevel(emit.Level)
		}
	}
	return p
}

// atPartEnd stands for an input where expressions are computed at the ends of parts.
const atPartEnd = -2

func (p *Program) planRecurrence() {
	plan := p.Plan
	p.late = make([]bool, len(plan.Reads))
	p.stepped = make([]bool, len(plan.Reads))
	p.hasLimits = plan.HasLimits()
	for i, read := range plan.Reads {
		p.late[i] = read.IsVariable
		if read.Aggregate == nil {
			continue
		}
		p.late[i] = read.Level == physical.Part
		for _, arg := range read.Aggregate.Args {
			arg.Columns(func(index int) { p.late[i] = p.late[i] || p.late[index] })
		}
	}
	var step func(at int, e *expr.Expr)
	step = func(at int, e *expr.Expr) {
		e.Columns(func(index int) {
			read := &plan.Reads[index]
			if !p.late[index] {
				p.noteReads(at, expr.Column(index, "", types.Null))
			} else if read.Aggregate != nil && !p.stepped[index] {
				p.stepped[index] = true
				for _, arg := range read.Aggregate.Args {
					step(read.Input, arg)
				}
			}
		})
	}
	if plan.SplitWhen != nil {
		step(plan.SplitInput, plan.SplitWhen)
	}
	for _, update := range plan.Updates {
		if update.When != nil {
			step(update.Input, update.When)
		}
		for _, assignment := range update.Assignments {
			step(update.Input, assignment.Value)
		}
	}
	for _, variable := range plan.Variables {
		initial, _ := scalar.Default(variable) // the planner has checked it
		p.initial = append(p.initial, initial)
	}
	p.stateful = plan.Recurs()
}

func sortFields(fields []physical.SortField) []sortkey.Field {
	laid := make([]sortkey.Field, len(fields))
	for i, field := range fields {
		laid[i] = sortkey.Field{Class: field.Type.Class(), Order: field.Order}
	}
	return laid
}

func (p *Program) layOutInput(rank int) {
	var layout shuffle.InputLayout
	var columns []*expr.Expr
	for _, sorted := range p.Plan.SortOrder(rank) {
		columns = append(columns, sorted.Expr)
	}
	for _, field := range p.Plan.Sources[rank].Order {
		layout.Order = append(layout.Order, sortkey.Field{Class: field.Expr.Type.Class(), Order: field.Order})
	}
	keys, sorted := len(p.Plan.Keys), len(columns)
	var copies []int
	for i, read := range p.Plan.Reads {
		if read.Value == nil || read.Input != rank {
			continue
		}
		// A value in the sort key is read back from there, unless it is a double, whose -0.0 the key drops.
		place := slices.IndexFunc(columns[:sorted], read.Value.Equal)
		if place < 0 || read.Value.Type.IsFloating() {
			place = len(columns) - 1
			if read.IsNext {
				place = sorted + slices.IndexFunc(columns[sorted:], read.Value.Equal)
			}
			if read.Check == nil && !read.IsNext || place < sorted || !columns[place].Equal(read.Value) {
				place = len(columns)
				columns = append(columns, read.Value)
				layout.Payload = append(layout.Payload, read.Value.Type.Class())
			}
		}
		p.places[i] = place - keys
		if place < keys {
			copies = append(copies, i)
			p.keyCopy[rank] = append(p.keyCopy[rank], place)
		}
	}
	for i, read := range copies {
		p.places[read] = len(columns) - keys + i
	}
	p.Columns = append(p.Columns, columns)
	p.Layout.Inputs = append(p.Layout.Inputs, layout)
}

// noteReads notes what expressions need that are computed at the rows of an input, or at AtEnd.
func (p *Program) noteReads(at int, exprs ...*expr.Expr) {
	var note func(index int)
	note = func(index int) {
		read := p.Plan.Reads[index]
		if read.Check != nil {
			note(read.Check.Index)
			p.whole[read.Check.Index] = true
		}
		switch {
		case read.IsVariable, read.Aggregate != nil && runsAt(&read, at):
			p.running[index] = true
		case read.Aggregate != nil:
			p.whole[index] = true
			p.whileOpen[index] = p.whileOpen[index] || at == atPartEnd && read.Level != physical.Part
		}
		if !read.IsKey() && !read.IsVariable && !read.IsNext && read.Input != at {
			p.carried[index] = true
			p.stateful = true
		}
	}
	for _, e := range exprs {
		e.Columns(note)
	}
}

// runsAt reports whether an aggregate is read as it was after its input's latest row. One that carries on past the end of a
// part and grows is of an input that has no rows left, so its result serves.
func runsAt(read *physical.Read, at int) bool {
	return at >= 0 || at == atPartEnd && read.Level != physical.Part && read.Aggregate.IsFixedSize()
}

func (p *Program) noteLevel(level physical.Level) {
	p.stateful = true
	if level > physical.OwnGroup && !slices.Contains(p.levels, level) {
		p.levels = append(p.levels, level)
	}
}

// hasRollup reports whether state passes through every morsel, not just those that cut a group.
func (p *Program) hasRollup() bool { return len(p.levels) > 0 }

// WidestGroupKeys returns how many keys the widest group or rollup has.
func (p *Program) WidestGroupKeys() int {
	if p.hasLimits {
		return 0
	}
	return int(slices.Min(append([]physical.Level{physical.Level(len(p.Plan.Keys))}, p.levels...)))
}

// batchRows returns how many rows of a morsel are taken at a time, given its widest and the bytes that a batch may take.
func (p *Program) batchRows(widest int, isAwaited bool, bytes int) int {
	// Wide rows are taken fewer at a time, so that all their columns stay in cache.
	const cachedValues, fewRows = 12 << 10, 64
	rows := min(vector.BatchRows, max(cachedValues/max(len(p.Plan.Reads), 1), fewRows))
	if !p.stateful {
		return min(rows, vector.RowsPerBatch(2*len(p.Plan.Reads)))
	}
	if isAwaited {
		rows = bytes / 128 // the next morsel waits for this one's last scan, so there should be just one
	}
	// A value that is looked up is repeated on every row, and an expression over it makes that many copies.
	return max(1, min(rows, bytes/max(widest, 1)))
}
