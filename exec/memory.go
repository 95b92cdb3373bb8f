package exec

import (
	"cmp"
	"slices"

	"github.com/pql/pql/exec/internal/shuffle"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner/physical"
)

const (
	// mostWork is the working memory beyond which one thread of one pipeline gains nothing.
	mostWork = 32 * mem.MiB
	// rangeBytes is the size at which a range, its sort entries and its output fit a core's cache.
	rangeBytes = 384 * mem.KiB
)

// workNeeds is the working memory in which one thread runs a plan.
type workNeeds struct {
	pipelines int64 // that run at once, each in a share of its own
	least     int64 // bytes
}

// forPlan returns what the plan takes beyond the least shares of its pipelines.
func (n workNeeds) forPlan() int64 { return n.least - n.pipelines*mem.LeastWork }

// LeastWork returns the memory that a query waits for, given how many outputs it has and how many of those are sorted once more.
func LeastWork(plan *physical.Plan, outputs, sorted int) int64 {
	return needsOf(plan, outputs, sorted).least
}

// needsOf gives each pipeline a share, unless the plan has so many columns and expressions that their evaluators and vectors
// take more. Sketches come on top, and twice, since they are packed too.
func needsOf(plan *physical.Plan, outputs, sorted int) workNeeds {
	const outputsPerPipeline, partBytes = 4, 2500
	var parts, sketchBytes int
	var exprs []*expr.Expr
	plan.Walk(func(node physical.Node) {
		parts += len(node.Head().Fields)
		switch node := node.(type) {
		case *physical.Scan:
			parts += len(node.Read)
			exprs = append(exprs, node.Condition)
		case *physical.Filter:
			exprs = append(exprs, node.Condition)
		case *physical.Project:
			exprs = append(exprs, node.Exprs...)
		case *physical.PartialAggregate:
			exprs = append(exprs, node.Exprs()...)
			sketchBytes += node.SketchBytes()
		case *physical.CoGroup:
			parts += len(node.Reads)
		}
	})
	parts += expr.CountParts(slices.DeleteFunc(exprs, func(e *expr.Expr) bool { return e == nil }))
	pipelines := int64(plan.Pipelines() + outputs/outputsPerPipeline + sorted)
	return workNeeds{pipelines, max(pipelines*mem.LeastWork, int64(parts)*partBytes) + 2*int64(sketchBytes)}
}

func (q *Query) request(needs workNeeds) mem.Request {
	return mem.Request{
		Least: needs.least, Want: int64(q.config.Threads) * (needs.pipelines*mostWork + needs.forPlan()), Most: q.config.MostMemory,
		IsSmall: !q.config.Cluster && isSmall(q.plan), // a task has its budget to itself
	}
}

// divide shares out the working memory that the query was given.
func (q *Query) divide(account *mem.Account, needs workNeeds) shuffle.Config {
	workers := min(int64(q.config.Threads), account.Work()/needs.least)
	// A share holds one range with its entries and columns, a morsel of input, output that waits its
	// turn, and a quota of blocks. All but the blocks is on Go's heap, which may grow to twice its use.
	share := int((account.Work()/workers - needs.forPlan()) / needs.pipelines)
	return shuffle.Config{
		Spilled: &q.status.spilled, Account: account, Scratch: q.config.Scratch, Workers: int(workers),
		MaxRow:     mem.MaxRowOf(cmp.Or(q.config.MostMemory, q.config.Budget.Limit())),
		RangeBytes: rangeBytes, MaxRangeBytes: share / 8, QuotaBlocks: share / 6 / mem.BlockBytes,
	}
}

// isSmall reports whether a plan should take only milliseconds: its tables are known to be small, and neither a join nor a
// generated list multiplies their rows.
func isSmall(plan *physical.Plan) bool {
	const few = 4 << 20 // bytes that are read, and pairs that are tried
	var work float64
	var joins []*physical.Join
	plan.Walk(func(node physical.Node) {
		switch node := node.(type) {
		case *physical.Scan:
			if bytes := node.Table.Info().Bytes; bytes >= 0 {
				work += float64(bytes)
			} else {
				work += few
			}
		case *physical.Unnest:
			if grows(node.List) {
				work += few
			}
		case *physical.Join:
			joins = append(joins, node)
		}
	})
	for i := 0; i < len(joins) && work < few; i++ {
		work += pairsOf(joins[i])
	}
	return work < few
}

// pairsOf estimates how many pairs a join tries. Without a key that tells its build rows apart, those are all.
func pairsOf(join *physical.Join) float64 {
	if slices.ContainsFunc(join.BuildKeys, func(key *expr.Expr) bool { return !key.IsConstant() }) {
		return join.EstimatedRows()
	}
	return join.Inputs[0].Head().EstimatedRows() * join.Inputs[1].Head().EstimatedRows()
}
