package session

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/wire"
)

// counts is where an attempt's report comes from. Each attempt has its own, so a restart counts nothing twice.
type counts struct {
	inputs  []countedInput
	outputs []*countedOutput
	queries []*exec.Query // those that find a pivot's values, and then the statement's own
	tasks   []exec.Tally  // of the last query
}

type countedInput struct {
	name        string
	paths       []string
	table       table.Table
	readByTasks int64
}

type countedOutput struct {
	name  string
	rows  atomic.Int64
	bytes *atomic.Int64
}

func (a *attempt) countInput(syntax *dsl.Files, spec table.Spec, t table.Table) {
	if !a.isReported() || slices.ContainsFunc(a.counts.inputs, func(in countedInput) bool { return in.table == t }) {
		return
	}
	var paths []string
	for _, path := range spec.Paths {
		paths = append(paths, files.Shown(path))
	}
	a.counts.inputs = append(a.counts.inputs, countedInput{name: a.nameOfInput(syntax, paths), paths: paths, table: t})
}

func (a *attempt) nameOfInput(syntax *dsl.Files, paths []string) string {
	if name, isCreated := syntax.Origin.(createdTable); isCreated {
		return string(name)
	}
	for _, source := range a.scope.Sources() {
		if source.Table.Files == syntax {
			return source.Name.Text
		}
	}
	if paths == nil {
		return syntax.Origin.String()
	}
	return strings.Join(paths, ", ")
}

// countOutput returns a target whose rows are counted. Its spec is nil if it is the result.
func (a *attempt) countOutput(spec *table.Spec, added arrowio.Added) arrowio.Added {
	if !a.isReported() {
		return added
	}
	out := &countedOutput{name: files.Standard, bytes: cmp.Or(added.Written, new(atomic.Int64))}
	if spec != nil {
		out.name = files.Shown(spec.Paths[0])
	}
	a.counts.outputs = append(a.counts.outputs, out)
	if added.Sink != nil { // else tasks write the rows
		added.Sink = table.Counting(&out.rows, added.Sink)
	}
	return added
}

func (o *countedOutput) report() OutputReport {
	return OutputReport{Name: o.name, Rows: o.rows.Load(), Bytes: o.bytes.Load()}
}

// report has all but the rows. Inference, samples and second scans read some bytes again, so the size is the most.
func (in countedInput) report() InputReport {
	r := InputReport{Name: in.name, Paths: in.paths}
	opened, ok := in.table.(*arrowio.Table)
	if !ok {
		return r
	}
	var size int64
	for _, entry := range opened.Entries {
		if entry.IsRegular() {
			size += entry.Info.Size()
		}
	}
	fromFiles, fromStreams := opened.BytesRead()
	r.Bytes = min(fromFiles+in.readByTasks, size) + fromStreams
	if opened.Rejects != nil {
		r.Rejected = opened.Rejects.Count()
	}
	return r
}

// fill follows the end of the attempt.
func (c *counts) fill(r *Report) {
	for _, in := range c.inputs {
		r.Inputs = append(r.Inputs, in.report())
	}
	for _, out := range c.outputs {
		r.Outputs = append(r.Outputs, out.report())
	}
	for _, query := range c.queries {
		tally := query.Tally(c.tasks...) // on Spark there is only one query
		r.Spilled += tally.Spilled
		r.PeakMemory = max(r.PeakMemory, tally.Peak)
		if len(tally.Counters) > 0 { // a pivot's query runs no Go code
			r.Counters = tally.Counters
		}
		for i, in := range c.inputs {
			r.Inputs[i].Rows = max(r.Inputs[i].Rows, query.RowsOf(in.table, tally))
		}
	}
}

// taskTally is what a task tells of its work. Rows that it sends to the submitting process are counted there.
type taskTally struct {
	Query   exec.Tally
	Read    []int64 // by input
	Folders []OutputReport
}

func (a *attempt) sendTally() error {
	tally := taskTally{Query: a.counts.queries[0].Tally()}
	for _, in := range a.counts.inputs {
		tally.Read = append(tally.Read, in.report().Bytes)
	}
	for _, out := range a.counts.outputs {
		tally.Folders = append(tally.Folders, out.report())
	}
	encoded, err := wire.Encode(tally)
	a.task.SetTally(encoded)
	return err
}

func (a *attempt) addTasks(tallies [][]byte) error {
	if !a.isReported() {
		return nil
	}
	for _, encoded := range tallies {
		tally, err := wire.Decode[taskTally](encoded)
		if err != nil {
			return err
		}
		a.counts.addTask(tally)
	}
	return nil
}

func (c *counts) addTask(tally taskTally) {
	c.tasks = append(c.tasks, tally.Query)
	for i, bytes := range tally.Read {
		c.inputs[i].readByTasks += bytes
	}
	for _, folder := range tally.Folders {
		out := c.outputs[slices.IndexFunc(c.outputs, func(out *countedOutput) bool { return out.name == folder.Name })]
		out.rows.Add(folder.Rows)
		out.bytes.Add(folder.Bytes)
	}
}
