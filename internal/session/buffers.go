package session

import (
	"slices"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/planner"
)

// reserveBuffers takes the buffers of remote files from the budget, until the attempt ends. It comes
// before the query runs, since the operators take all that they find.
func (a *attempt) reserveBuffers(plan *planner.Plan) error {
	bytes := a.remoteTargets(plan) * a.buffers.Parts * a.buffers.PartBytes
	if slices.ContainsFunc(a.opened, isRemote) {
		bytes += a.buffers.Read
	}
	if bytes == 0 {
		return nil
	}
	// It waits until the query would fit too. Else statements could hold buffers and wait for each other.
	both, err := a.engine.budget.Open(a.ctx, mem.Request{Least: bytes + leastWorkBound(plan)})
	if err != nil {
		return err
	}
	a.reserved = both.Split(bytes)
	return both.Close()
}

func (a *attempt) releaseBuffers() error {
	if a.reserved == nil {
		return nil
	}
	return a.reserved.Close()
}

// leastWorkBound is no less than the working memory that the query waits for.
func leastWorkBound(plan *planner.Plan) int64 {
	sorted := 0
	for _, output := range plan.Outputs {
		if output.Target != nil && mayBePartitioned(output.Target.Options) { // whose rows are sorted once more
			sorted++
		}
	}
	return exec.LeastWork(plan.Plan, len(plan.Outputs), sorted)
}

// mayBePartitioned allows for a mode under which a folder's own partition_by applies.
func mayBePartitioned(options []option.Option) bool {
	return slices.ContainsFunc([]string{"partition_by", "mode"}, option.NewReader(options).Has)
}

func isRemote(t *arrowio.Table) bool {
	return slices.ContainsFunc(t.Entries, func(entry files.Entry) bool { return entry.IsRegular() && files.IsRemote(entry.Name) })
}

// remoteTargets counts the remote files that are written at once. A folder has one open at a time.
func (a *attempt) remoteTargets(plan *planner.Plan) (count int64) {
	for _, output := range plan.Outputs {
		if output.Target != nil && files.IsRemote(output.Target.Paths[0]) {
			count++
		}
	}
	for syntax := range a.tables {
		if spec, err := a.scope.Spec(syntax); err == nil && files.IsRemote(option.NewReader(spec.Options).String("rejects", "")) {
			count++
		}
	}
	return count
}
