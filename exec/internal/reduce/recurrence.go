package reduce

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pql/pql/internal/aggregate"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/planner/physical"
)

// recurrence computes what must be done row after row: the split, the variables, and those aggregates which they read and
// which depend on the split. All else that they read has been computed on whole columns before.
//
// With SPLIT WHEN sum(kg) > 10 over 4, 5, 3, the row 3 is first added to the sum, which gives 12. So the sum is reset, and
// the row is added again.
type recurrence struct {
	*Program
	rows   *expr.RowProgram
	inputs []inputSteps
	// at is the input whose expressions are being compiled.
	at int

	state    *recurrenceState
	operands []expr.Operand  // by read, of those that are stepped
	traces   []vector.Vector // by variable: its value before the batch, and after each row
	traced   []int
	inputOf  []uint16
	// splits has the places of the rows that start a part, and not a key.
	splits []int32
	// splitOnColumns is the split's condition, if there is nothing else to step and it reads nothing that depends on it.
	splitOnColumns *expr.Evaluator
}

// inputSteps is what happens at a row of one input.
type inputSteps struct {
	row        int
	columns    map[int]*expr.Operand // by read
	scratch    map[int]*vector.Vector
	aggregates []steppedAggregate
	split      func() bool // or nil
	updates    []func()
}

type steppedAggregate struct {
	read   int
	args   []func() (*vector.Vector, int)
	values []*vector.Vector
}

// recurrenceState is all that a key's later rows need of its recurrence.
type recurrenceState struct {
	variables []vector.Vector
	states    []aggregate.State // by read
	results   []vector.Vector   // by read
	// begun is set once the part has a row of the splitting input.
	begun bool
}

var firstRow int

func newRecurrence(p *Program) *recurrence {
	plan := p.Plan
	r := &recurrence{Program: p, inputs: make([]inputSteps, len(plan.Sources)), operands: make([]expr.Operand, len(plan.Reads)), traces: make([]vector.Vector, len(plan.Variables))}
	r.rows = expr.NewRowProgram(r.operand)
	for i, read := range plan.Reads {
		if read.IsVariable && p.running[i] {
			r.traced = append(r.traced, read.Key)
		}
		if !p.stepped[i] {
			continue
		}
		r.at = read.Input
		a := steppedAggregate{read: i}
		for _, arg := range read.Aggregate.Args {
			a.args, a.values = append(a.args, r.rows.Value(arg)), append(a.values, vector.New(arg.Type.Class(), 1))
		}
		r.inputs[r.at].aggregates = append(r.inputs[r.at].aggregates, a)
	}
	r.at = plan.SplitInput
	if plan.SplitWhen != nil {
		r.inputs[r.at].split = r.rows.Condition(plan.SplitWhen)
		if plan.Variables == nil && !slices.Contains(p.stepped, true) && !plan.SplitWhen.IsVolatile() {
			r.splitOnColumns = expr.NewEvaluator(plan.SplitWhen)
		}
	}
	for _, update := range plan.Updates {
		r.at = update.Input
		r.inputs[r.at].updates = append(r.inputs[r.at].updates, r.compile(update))
	}
	return r
}

func (r *recurrence) operand(index int) *expr.Operand {
	if r.stepped[index] || r.Plan.Reads[index].IsVariable {
		r.operands[index].Row = &firstRow
		return &r.operands[index]
	}
	in := &r.inputs[r.at]
	if in.columns == nil {
		in.columns, in.scratch = map[int]*expr.Operand{}, map[int]*vector.Vector{}
	}
	if in.columns[index] == nil {
		in.columns[index], in.scratch[index] = &expr.Operand{Row: &in.row}, new(vector.Vector)
	}
	return in.columns[index]
}

func (r *recurrence) compile(update physical.Update) func() {
	var when func() bool
	if update.When != nil {
		when = r.rows.Condition(update.When)
	}
	var assignments []func(*vector.Vector)
	for _, assignment := range update.Assignments {
		assignments = append(assignments, r.rows.Assignment(assignment.Value))
	}
	return func() {
		if when != nil && !when() {
			return
		}
		for i, assign := range assignments {
			variable := &r.state.variables[update.Assignments[i].Variable]
			assign(variable)
			if variable.Class() == vector.String && len(variable.Strings[0]) > mem.MaxRowBytes && r.rows.Err == nil {
				r.rows.Err = diag.New(diag.ErrData, "a variable has grown past the limit of %s", mem.FormatSize(mem.MaxRowBytes))
			}
		}
	}
}

// adopt goes on from an open key, or if that is nil, from a state of its own.
func (r *recurrence) adopt(open *recurrenceState, newState func(*aggregate.Aggregate) aggregate.State) {
	reads := r.Plan.Reads
	r.state = cmp.Or(open, r.state)
	if r.state == nil {
		r.state = &recurrenceState{variables: make([]vector.Vector, len(r.Plan.Variables)), states: make([]aggregate.State, len(reads)), results: make([]vector.Vector, len(reads))}
		for i, read := range reads {
			if r.stepped[i] {
				r.state.states[i] = newState(read.Aggregate)
			}
		}
		for i, initial := range r.initial {
			r.state.variables[i].Save(initial, 0)
		}
	}
	for i, read := range reads {
		r.operands[i].Values = &r.state.results[i]
		if read.IsVariable {
			r.operands[i].Values = &r.state.variables[read.Key]
		}
	}
}

// handOver gives up the state of the open key.
func (r *recurrence) handOver() (open *recurrenceState) {
	open, r.state = r.state, nil
	return open
}

func (r *recurrence) restart(wholeKey bool) {
	for i := 0; i < len(r.initial) && wholeKey; i++ {
		r.state.variables[i].Set(0, r.initial[i], 0)
	}
	r.state.begun = false
	for i := range r.inputs {
		for _, a := range r.inputs[i].aggregates {
			if read := &r.Plan.Reads[a.read]; wholeKey || read.Level == physical.Part {
				r.state.states[a.read].Reset(1)
				r.state.results[a.read].Reset(read.Aggregate.Type.Class(), 1)
				r.state.results[a.read].Clear(0)
			}
		}
	}
}

// run steps through the rows of a batch.
func (r *recurrence) run(b *groupBatch) error {
	if r.splitOnColumns != nil && r.selectSplits(b) {
		return nil
	}
	if err := r.load(b); err != nil {
		return err
	}
	ends, variables := b.groups.Ends, r.state.variables
	for _, i := range r.traced {
		r.traces[i].Reset(variables[i].Class(), b.groups.Rows+1)
		r.traces[i].Set(0, &variables[i], 0)
	}
	for group := 1; group < len(ends); group++ {
		if group != b.open {
			r.restart(true)
		}
		for place := ends[group-1]; place < ends[group]; place++ {
			in := &r.inputs[r.inputOf[place]]
			if len(in.aggregates) > 0 || in.split != nil {
				r.joinPart(in, place)
			}
			for _, update := range in.updates {
				update()
			}
			if r.rows.Err != nil {
				return r.failure(b, group)
			}
			for _, i := range r.traced {
				r.traces[i].Set(int(place)+1, &variables[i], 0)
			}
			in.row++
		}
	}
	return nil
}

var splitsByColumn = fastpath.New("test a split on whole columns")

// selectSplits finds the splits of a batch at once. It gives up on an error, which may be of a row that is never tested.
func (r *recurrence) selectSplits(b *groupBatch) bool {
	at := &b.rows[r.Plan.SplitInput]
	rows, err := r.splitOnColumns.Select(at)
	if err != nil || !splitsByColumn.On() {
		return false
	}
	goesOn := func(group int32) bool { return int(group) == b.open && r.state.begun }
	r.splits = r.splits[:0]
	for _, row := range rows {
		if group := at.groups[row]; row > 0 && at.groups[row-1] == group || goesOn(group) {
			r.splits = append(r.splits, at.places[row])
		}
	}
	last := int32(len(b.groups.Ends) - 1)
	r.state.begun = goesOn(last) || at.Count() > 0 && at.groups[at.Count()-1] == last
	return true
}

// load finds the columns that are read, and the input of each row.
func (r *recurrence) load(b *groupBatch) (err error) {
	r.splits = r.splits[:0]
	r.inputOf = vector.Resized(r.inputOf, b.groups.Rows)
	for rank := range r.inputs {
		in, at := &r.inputs[rank], &b.rows[rank]
		in.row = 0
		for _, index := range slices.Sorted(maps.Keys(in.columns)) {
			if in.columns[index].Values, err = at.Column(index, nil, in.scratch[index]); err != nil {
				return err
			}
		}
		for i := 0; i < len(at.places) && len(r.inputs) > 1; i++ {
			r.inputOf[at.places[i]] = uint16(rank)
		}
	}
	return nil
}

// joinPart adds a row to its part, or starts another with it.
func (r *recurrence) joinPart(in *inputSteps, place int32) {
	r.feed(in)
	if in.split == nil {
		return
	}
	if r.state.begun && in.split() {
		r.splits = append(r.splits, place)
		r.restart(false)
		r.feed(in)
	}
	r.state.begun = true
}

func (r *recurrence) feed(in *inputSteps) {
	for _, a := range in.aggregates {
		for i, arg := range a.args {
			values, row := arg()
			a.values[i].DropNulls()
			a.values[i].Set(0, values, row)
		}
		if r.rows.Err != nil {
			return
		}
		state := r.state.states[a.read]
		result := &r.state.results[a.read]
		slot := vector.Ascending(1)
		r.rows.Err = state.Update(slot, a.values, result)
		state.Keep(slot, a.values)
		if result.Class() == vector.String {
			result.Strings[0] = strings.Clone(result.Strings[0])
		}
	}
}

func (r *recurrence) failure(b *groupBatch, group int) error {
	known, ok := errors.AsType[*diag.Error](r.rows.Err)
	if !ok || len(r.Plan.Keys) == 0 {
		return r.rows.Err
	}
	keyed := *known
	keyed.Message = "for " + ShowKey(r.Plan.Keys, b.groups.Keys, group) + ", " + known.Message
	return &keyed
}
