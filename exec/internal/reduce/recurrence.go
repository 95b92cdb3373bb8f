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

// stepper computes a stream's recurrence, row after row: the split, the variables, and those aggregates which they read and
// which depend on the split. All else that they read has been computed on whole columns before.
//
// With SPLIT WHEN sum(kg) > 10 over 4, 5, 3, the row 3 is first added to the sum, which gives 12. So the sum is reset, and
// the row is added again.
type stepper struct {
	*Program
	rows   *expr.RowProgram
	inputs []inputSteps
	// at is the input whose expressions are being compiled.
	at int

	live     *live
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

// live is all that a key's later rows need of its recurrence.
type live struct {
	variables []vector.Vector
	states    []aggregate.State // by read
	results   []vector.Vector   // by read
	// begun is set once the part has a row of the splitting input.
	begun bool
}

var firstRow int

func newStepper(p *Program) *stepper {
	plan := p.Plan
	s := &stepper{Program: p, inputs: make([]inputSteps, len(plan.Sources)), operands: make([]expr.Operand, len(plan.Reads)), traces: make([]vector.Vector, len(plan.Variables))}
	s.rows = expr.NewRowProgram(s.operand)
	for i, read := range plan.Reads {
		if read.IsVariable && p.running[i] {
			s.traced = append(s.traced, read.Key)
		}
		if !p.stepped[i] {
			continue
		}
		s.at = read.Input
		a := steppedAggregate{read: i}
		for _, arg := range read.Aggregate.Args {
			a.args, a.values = append(a.args, s.rows.Value(arg)), append(a.values, vector.New(arg.Type.Class(), 1))
		}
		s.inputs[s.at].aggregates = append(s.inputs[s.at].aggregates, a)
	}
	s.at = plan.SplitInput
	if plan.SplitWhen != nil {
		s.inputs[s.at].split = s.rows.Condition(plan.SplitWhen)
		if plan.Variables == nil && !slices.Contains(p.stepped, true) && !plan.SplitWhen.IsVolatile() {
			s.splitOnColumns = expr.NewEvaluator(plan.SplitWhen)
		}
	}
	for _, update := range plan.Updates {
		s.at = update.Input
		s.inputs[s.at].updates = append(s.inputs[s.at].updates, s.compile(update))
	}
	return s
}

func (s *stepper) operand(index int) *expr.Operand {
	if s.stepped[index] || s.Plan.Reads[index].IsVariable {
		s.operands[index].Row = &firstRow
		return &s.operands[index]
	}
	in := &s.inputs[s.at]
	if in.columns == nil {
		in.columns, in.scratch = map[int]*expr.Operand{}, map[int]*vector.Vector{}
	}
	if in.columns[index] == nil {
		in.columns[index], in.scratch[index] = &expr.Operand{Row: &in.row}, new(vector.Vector)
	}
	return in.columns[index]
}

func (s *stepper) compile(update physical.Update) func() {
	var when func() bool
	if update.When != nil {
		when = s.rows.Condition(update.When)
	}
	var assignments []func(*vector.Vector)
	for _, assignment := range update.Assignments {
		assignments = append(assignments, s.rows.Assignment(assignment.Value))
	}
	return func() {
		if when != nil && !when() {
			return
		}
		for i, assign := range assignments {
			variable := &s.live.variables[update.Assignments[i].Variable]
			assign(variable)
			if variable.Class() == vector.String && len(variable.Strings[0]) > mem.MaxRowBytes && s.rows.Err == nil {
				s.rows.Err = diag.New(diag.ErrData, "a variable has grown past the limit of %s", mem.FormatSize(mem.MaxRowBytes))
			}
		}
	}
}

// adopt goes on from an open key, or if that is nil, from a state of its own.
func (s *stepper) adopt(open *live, newState func(*aggregate.Aggregate) aggregate.State) {
	reads := s.Plan.Reads
	if s.live = cmp.Or(open, s.live); s.live == nil {
		s.live = &live{variables: make([]vector.Vector, len(s.Plan.Variables)), states: make([]aggregate.State, len(reads)), results: make([]vector.Vector, len(reads))}
		for i, read := range reads {
			if s.stepped[i] {
				s.live.states[i] = newState(read.Aggregate)
			}
		}
		for i, initial := range s.initial {
			s.live.variables[i].Save(initial, 0)
		}
	}
	for i, read := range reads {
		s.operands[i].Values = &s.live.results[i]
		if read.IsVariable {
			s.operands[i].Values = &s.live.variables[read.Key]
		}
	}
}

// handOver gives up the state of the open key.
func (s *stepper) handOver() (open *live) {
	open, s.live = s.live, nil
	return open
}

func (s *stepper) restart(wholeKey bool) {
	for i := 0; i < len(s.initial) && wholeKey; i++ {
		s.live.variables[i].Set(0, s.initial[i], 0)
	}
	s.live.begun = false
	for i := range s.inputs {
		for _, a := range s.inputs[i].aggregates {
			if read := &s.Plan.Reads[a.read]; wholeKey || read.Level == physical.Part {
				s.live.states[a.read].Reset(1)
				s.live.results[a.read].Reset(read.Aggregate.Type.Class(), 1)
				s.live.results[a.read].Clear(0)
			}
		}
	}
}

// run steps through the rows of a batch.
func (s *stepper) run(f *fold) error {
	if s.splitOnColumns != nil && s.selectSplits(f) {
		return nil
	}
	if err := s.load(f); err != nil {
		return err
	}
	ends, variables := f.groups.Ends, s.live.variables
	for _, i := range s.traced {
		s.traces[i].Reset(variables[i].Class(), f.groups.Rows+1)
		s.traces[i].Set(0, &variables[i], 0)
	}
	for group := 1; group < len(ends); group++ {
		if group != f.open {
			s.restart(true)
		}
		for place := ends[group-1]; place < ends[group]; place++ {
			in := &s.inputs[s.inputOf[place]]
			if len(in.aggregates) > 0 || in.split != nil {
				s.joinPart(in, place)
			}
			for _, update := range in.updates {
				update()
			}
			if s.rows.Err != nil {
				return s.failure(f, group)
			}
			for _, i := range s.traced {
				s.traces[i].Set(int(place)+1, &variables[i], 0)
			}
			in.row++
		}
	}
	return nil
}

var splitsByColumn = fastpath.New("test a split on whole columns")

// selectSplits finds the splits of a batch at once. It gives up on an error, which may be of a row that is never tested.
func (s *stepper) selectSplits(f *fold) bool {
	at := &f.rows[s.Plan.SplitInput]
	rows, err := s.splitOnColumns.Select(at)
	if err != nil || !splitsByColumn.On() {
		return false
	}
	goesOn := func(group int32) bool { return int(group) == f.open && s.live.begun }
	s.splits = s.splits[:0]
	for _, row := range rows {
		if group := at.groups[row]; row > 0 && at.groups[row-1] == group || goesOn(group) {
			s.splits = append(s.splits, at.places[row])
		}
	}
	last := int32(len(f.groups.Ends) - 1)
	s.live.begun = goesOn(last) || at.Count() > 0 && at.groups[at.Count()-1] == last
	return true
}

// load finds the columns that are read, and the input of each row.
func (s *stepper) load(f *fold) (err error) {
	s.splits = s.splits[:0]
	s.inputOf = vector.Resized(s.inputOf, f.groups.Rows)
	for rank := range s.inputs {
		in, at := &s.inputs[rank], &f.rows[rank]
		in.row = 0
		for _, index := range slices.Sorted(maps.Keys(in.columns)) {
			if in.columns[index].Values, err = at.Column(index, nil, in.scratch[index]); err != nil {
				return err
			}
		}
		for i := 0; i < len(at.places) && len(s.inputs) > 1; i++ {
			s.inputOf[at.places[i]] = uint16(rank)
		}
	}
	return nil
}

// joinPart adds a row to its part, or starts another with it.
func (s *stepper) joinPart(in *inputSteps, place int32) {
	s.feed(in)
	if in.split == nil {
		return
	}
	if s.live.begun && in.split() {
		s.splits = append(s.splits, place)
		s.restart(false)
		s.feed(in)
	}
	s.live.begun = true
}

func (s *stepper) feed(in *inputSteps) {
	for _, a := range in.aggregates {
		for i, arg := range a.args {
			values, row := arg()
			a.values[i].DropNulls()
			a.values[i].Set(0, values, row)
		}
		if s.rows.Err != nil {
			return
		}
		state := s.live.states[a.read]
		result := &s.live.results[a.read]
		slot := vector.Ascending(1)
		s.rows.Err = state.Update(slot, a.values, result)
		state.Keep(slot, a.values)
		if result.Class() == vector.String {
			result.Strings[0] = strings.Clone(result.Strings[0])
		}
	}
}

func (s *stepper) failure(f *fold, group int) error {
	known, ok := errors.AsType[*diag.Error](s.rows.Err)
	if !ok || len(s.Plan.Keys) == 0 {
		return s.rows.Err
	}
	keyed := *known
	keyed.Message = "for " + ShowKey(s.Plan.Keys, f.groups.Keys, group) + ", " + known.Message
	return &keyed
}
