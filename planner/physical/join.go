package physical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/planner/internal/logical"
)

// Join pairs the rows of its first input, the probe side, with those of its second, the build side.
//
// A hash join holds the build side in a hash table, and merges after all if that does not fit. A merge join sorts both sides.
// With no keys, all rows are one group: that is a nested loop, or with inequalities, a range join.
type Join struct {
	Header
	IsHashed bool
	// MostBytes is the size of the build side beyond which a hash join merges.
	MostBytes            int64
	ProbeKeys, BuildKeys []*expr.Expr
	NullsEqual           []bool // by key
	// Condition, if it is not nil, reads the probe side's columns and then the build side's. So do Outputs, which are only columns.
	Condition *expr.Expr
	Outputs   []*expr.Expr
	// Inequalities are parts of the condition.
	Inequalities []Inequality
	// Pairs says whether the pairs that match are yielded, and the others which rows of each side are yielded alone.
	Pairs                    bool
	ProbeYields, BuildYields Yield
	// Merge is the stream of a merge join. The build side is its first input, so that those rows come first in each group.
	Merge   *CoGroup
	Filters []*DynamicFilter

	kind, on string
	hasKeys  bool // as written
	// matchesOnce is set if no two rows of the build side have the same keys.
	matchesOnce bool
}

// Yield is which rows of one side a join yields alone.
type Yield uint8

// The choices.
const (
	NoRows Yield = iota
	Matched
	Unmatched
	// Marked is all rows, with a last column that says whether each has a match.
	Marked
)

// Inequality compares a value of each side. Each reads its side's own columns.
type Inequality struct {
	Probe, Build *expr.Expr
	// BuildBelow is set if Build is at most Probe, and else it is at least that.
	BuildBelow bool
}

// NeedsOnlyKeys reports whether all that counts of the build side is which keys it has.
func (j *Join) NeedsOnlyKeys() bool { return !j.Pairs && j.Condition == nil && j.BuildYields == NoRows }

// BuildColumnsRead lists those that the condition or an output reads.
func (j *Join) BuildColumnsRead() (read []int) {
	used := logical.SetOf(j.Outputs...).Add(j.Condition.Conjuncts()...)
	for i := range j.Inputs[1].Head().Fields {
		if used[len(j.Inputs[0].Head().Fields)+i] {
			read = append(read, i)
		}
	}
	return read
}

var (
	hashJoins    = fastpath.New("hash joins")
	rangeJoins   = fastpath.New("range joins")
	swapSides    = fastpath.New("build a join's smaller side")
	repartitions = fastpath.New("repartition a small probe side")
)

// mostHashedBytes is the size of build side beyond which a hash table misses the cache so often that sorting is faster.
const mostHashedBytes = 256 * mem.MiB

// leftYields has the rows of its left input that each kind of join yields alone.
var leftYields = map[logical.JoinKind]Yield{logical.Left: Unmatched, logical.Full: Unmatched, logical.Semi: Matched, logical.Anti: Unmatched, logical.Mark: Marked}

// joinSide is one input of a join.
type joinSide struct {
	rows
	logical  logical.Node
	estimate *logical.Estimate
	yields   Yield
}

func (s joinSide) bytes() float64 { return s.estimate.Rows * (8 + s.estimate.RowBytes(s.columns)) }

func (l *lowerer) join(node *logical.Join, need logical.ColumnSet) rows {
	reads := with(need, node.Conditions...)
	side := func(input logical.Node) joinSide {
		return joinSide{rows: l.lower(input, reads).keepOnly(reads), logical: input, estimate: l.estimator.Of(input)}
	}
	probe, build := side(node.Left), side(node.Right)
	probe.yields = leftYields[node.Kind]
	if node.Kind == logical.Full {
		build.yields = Unmatched
	}
	j := &Join{Pairs: node.Kind.YieldsPairs(), MostBytes: fastpath.Threshold[int64](mostHashedBytes, 8*mem.KiB), kind: string(node.Kind), on: logical.Conjunction(node.Conditions)}
	sides := node.Sides()
	keys, rest := sides.Keys(node.Conditions)
	pairs := logical.JoinRows(logical.Inner, probe.estimate.Rows, build.estimate.Rows, logical.EstimateKeys(keys, probe.estimate, build.estimate), 1)
	if l.buildsLeft(j, probe, build, len(rest) > 0, pairs) {
		probe, build = build, probe
		sides.Left, sides.Right = sides.Right, sides.Left
		keys, rest = sides.Keys(node.Conditions)
		j.kind = swappedKind(node.Kind)
	}
	j.ProbeYields, j.BuildYields = probe.yields, build.yields
	j.IsHashed = l.shouldHash(build, j.MostBytes)
	j.matchesOnce = logical.MatchesAtMostOnce(build.logical, keys)
	j.hasKeys = len(keys) > 0
	if !j.hasKeys {
		keys, rest = keyOfOneSide(sides, rest)
	}
	if j.IsHashed && (j.Pairs || len(rest) > 0) {
		probe.rows = l.repartition(probe, pairs)
	}
	j.setKeys(probe.rows, build.rows, sides, keys, rest)

	both := rows{columns: slices.Concat(probe.columns, build.columns)}
	columns := need.Among(both.columns)
	j.Outputs = both.positioned(columns)
	j.Condition = expr.All(both.positioned(rest))
	if node.Kind == logical.Mark {
		columns = append(columns, node.Mark)
	}
	r := newRows(j, columns, probe.rows, build.rows)
	if j.IsHashed {
		j.addDynamicFilters()
	} else {
		j.Merge.planShuffle([]rows{build.rows, probe.rows})
	}
	return r
}

func swappedKind(kind logical.JoinKind) string {
	switch kind {
	case logical.Inner, logical.Full:
		return string(kind)
	case logical.Left:
		return "right"
	}
	return "right " + string(kind)
}

// buildsLeft reports whether the left side is the better build side. If the right is small, the rows keep the left's order.
func (l *lowerer) buildsLeft(j *Join, left, right joinSide, hasCondition bool, pairs float64) bool {
	const fewRows, fewPairsEach = 2048, 16
	switch {
	case right.estimate.Rows <= float64(fastpath.Threshold(fewRows, 4)):
		return false
	case l.OnCluster && left.yields != NoRows:
		return false
	case !j.Pairs && hasCondition && pairs > fewPairsEach*(left.estimate.Rows+right.estimate.Rows):
		return false // a probe row can stop at its first match, and a build row cannot
	}
	return left.bytes() < right.bytes() && swapSides.On()
}

// shouldHash reports whether to try a hash join, which finds out at run time if the build side fits.
func (l *lowerer) shouldHash(build joinSide, mostBytes int64) bool {
	_, isScan := build.logical.(*logical.Scan)
	switch {
	case l.OnCluster: // a broadcast join: each task computes the build side for itself, and none knows which of its rows matched
		bytes := int64(0)
		walk(build.node, func(node Node) {
			if len(node.Head().Inputs) == 0 {
				bytes += inputBytes(node)
			}
		})
		canRepeat := !logical.HasEffects(build.logical) && !logical.RunsGoCode(build.logical)
		if build.yields != NoRows || !canRepeat || bytes > min(mostBytes/2, l.Memory/16) || build.bytes() > float64(mostHashedBytes) {
			return false
		}
	case isScan && inputBytes(build.node) >= 0 && build.bytes() > 2*float64(min(mostBytes, l.Memory/8)): // of other nodes, too little is known
		return false
	}
	return hashJoins.On()
}

// keyOfOneSide makes a key of the conditions that read only the probe side, so that a row which fails them meets no other.
func keyOfOneSide(sides logical.Sides, conditions []*expr.Expr) (keys []logical.JoinPredicate, rest []*expr.Expr) {
	var own []*expr.Expr
	for _, condition := range conditions {
		if sides.Left.Covers(condition) && !condition.CanFail() {
			own = append(own, condition)
		} else {
			rest = append(rest, condition)
		}
	}
	if own == nil {
		return nil, rest
	}
	return []logical.JoinPredicate{{Left: expr.All(own), Right: expr.Bool(true)}}, rest
}

// repartition cuts up a probe side of few rows, if each of them meets many.
func (l *lowerer) repartition(probe joinSide, pairs float64) rows {
	const fewRows, manyEach, manyPairs = 1 << 19, 16, 1 << 20
	rows := probe.estimate.Rows
	if l.OnCluster || rows > fewRows || pairs/rows < float64(fastpath.Threshold(manyEach, 2)) || pairs < float64(fastpath.Threshold(manyPairs, 20)) || !repartitions.On() {
		return probe.rows
	}
	return probe.then(new(Repartition), probe.columns)
}

// setKeys sets the keys, the inequalities and the stream of a merge join.
func (j *Join) setKeys(probe, build rows, sides logical.Sides, keys []logical.JoinPredicate, rest []*expr.Expr) {
	inProbe, inBuild := positionsOf(probe.columns), positionsOf(build.columns)
	for _, key := range keys {
		j.ProbeKeys = append(j.ProbeKeys, inProbe.In(expr.Canonical(key.Left)))
		j.BuildKeys = append(j.BuildKeys, inBuild.In(expr.Canonical(key.Right)))
		j.NullsEqual = append(j.NullsEqual, key.NullsEqual)
	}
	for _, condition := range rest {
		if predicate, ok := sides.Predicate(condition); ok && predicate.IsInequality() && !condition.IsVolatile() && rangeJoins.On() {
			j.Inequalities = append(j.Inequalities, Inequality{inProbe.In(predicate.Left), inBuild.In(predicate.Right), predicate.Above})
		}
	}
	j.Merge = &CoGroup{NullsJoin: slices.Contains(j.NullsEqual, true), Presorted: make([]bool, 2)}
	var first Inequality
	if j.Inequalities != nil {
		first = j.Inequalities[0]
	}
	j.addMergeInput("build", build, j.BuildKeys, first.Build)
	j.addMergeInput("probe", probe, j.ProbeKeys, first.Probe)
}

func (j *Join) addMergeInput(name string, side rows, keys []*expr.Expr, compared *expr.Expr) {
	input := len(j.Merge.Sources)
	var nulls []*expr.Expr
	for i, key := range keys {
		if j.Merge.NullsJoin && !j.NullsEqual[i] {
			nulls = append(nulls, expr.IsNull(key))
		}
	}
	if nulls != nil { // one more key keeps apart the rows whose NULLs match nothing
		keys = append(slices.Clip(keys), expr.When(expr.Any(nulls), expr.Long(int64(input))))
	}
	// The rows that meet an inequality lie together if they are sorted by a column of it. What is computed from that may fail.
	var order []SortKey
	if compared != nil {
		for _, column := range logical.ColumnsOf(compared) {
			if order == nil && expr.CheckOrdered(column.Type) == nil {
				order = []SortKey{{Expr: column}}
			}
		}
	}
	j.Merge.AddSource(name, logical.Ascending(keys), order...)
	for _, column := range side.positioned(side.columns) {
		j.Merge.ReadValue(input, column)
	}
}
