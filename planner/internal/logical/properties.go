package logical

import (
	"maps"
	"slices"

	"github.com/pql/pql/internal/expr"
)

// FreeColumns returns the columns that a tree reads and does not define, in the order in which it first reads them.
// A subquery that has any is correlated.
func FreeColumns(root Node) (free []Column) {
	known := ColumnSet{}
	Walk(&root, func(place *Node) { known.Add(At((*place).Defines())...) })
	Walk(&root, func(place *Node) { free = known.appendNew(free, At((*place).Exprs())) })
	return free
}

// Any reports whether a node of a tree, or of a shared subplan that it reads, passes a test.
func Any(root Node, test func(Node) bool) (found bool) {
	visit := func(place *Node) { found = found || test(*place) }
	Walk(&root, visit)
	for _, shared := range sharedUnder([]*Node{&root}) {
		Walk(&shared.Root, visit)
	}
	return found
}

// HasEffects reports whether running a tree has side effects, such as a file of rejects, so that it must run just once.
func HasEffects(root Node) bool {
	return Any(root, func(node Node) bool {
		switch node := node.(type) {
		case *Map:
			return true
		case *CoGroup:
			return node.Reducer != nil
		case *Scan:
			return node.Table.Info().HasRejects
		}
		return false
	})
}

// RunsGoCode reports whether a tree has a mapper, a reducer or a Go function, and so may give other rows each time it runs.
func RunsGoCode(root Node) bool {
	return Any(root, func(node Node) bool {
		group, isGroup := node.(*CoGroup)
		_, isMap := node.(*Map)
		return isMap || isGroup && group.Reducer != nil || slices.ContainsFunc(At(node.Exprs()), (*expr.Expr).CallsGoCode)
	})
}

// CanFail reports whether any of a node's own expressions can. A position cannot, though it may not move.
func CanFail(node Node) bool {
	return slices.ContainsFunc(node.Exprs(), func(e **expr.Expr) bool { return (*e).CanFail() && (*e).Op != expr.OpPosition })
}

// IsUnique reports whether no two rows of a node agree on all of some columns. With none, it has at most one row.
func IsUnique(node Node, columns ColumnSet) bool {
	switch node := node.(type) {
	case *Values:
		return len(node.Rows) <= 1
	case *Aggregate:
		return node.Sets == nil && len(columns.Among(node.KeyColumns())) == len(node.Keys)
	case *Limit:
		return node.Count == 0 || node.Count == 1 || IsUnique(node.Input, columns)
	case *Filter, *Sort, *Window:
		return IsUnique(*node.Inputs()[0], columns)
	case *Project:
		sources := maps.Clone(columns)
		for _, d := range node.Definitions {
			if source := d.Expr.Unwidened(); source.IsColumn() && columns.Has(d.Column) {
				sources.Add(source)
			}
		}
		return IsUnique(node.Input, sources)
	case *Join:
		return !node.Kind.YieldsPairs() && IsUnique(node.Left, columns)
	case *SharedScan:
		sources := ColumnSet{}
		for i, column := range node.Own {
			sources[node.Sources[i].Index] = columns.Has(column)
		}
		return IsUnique(node.Shared.Root, sources)
	}
	return false
}

// MatchesAtMostOnce reports whether some keys of a join find at most one row of its right input.
func MatchesAtMostOnce(right Node, keys []JoinPredicate) bool {
	columns := ColumnSet{}
	for _, key := range keys {
		if value := key.Right.Unwidened(); value.IsColumn() {
			columns.Add(value)
		}
	}
	return IsUnique(right, columns)
}

// HasOneRow reports whether a node is sure to yield just one.
func HasOneRow(node Node) bool {
	switch node := node.(type) {
	case *Values:
		return len(node.Rows) == 1
	case *Aggregate:
		return node.Sets == nil && len(node.Keys) == 0
	case *Project, *Sort, *Window:
		return HasOneRow(*node.Inputs()[0])
	case *Join:
		return HasOneRow(node.Left) && (node.Kind == Mark || node.Kind == Inner && node.Conditions == nil && HasOneRow(node.Right))
	}
	return false
}

// isNullWhere reports whether e is sure to be NULL where all of some columns are.
func isNullWhere(e *expr.Expr, nulls ColumnSet) bool {
	return expr.Fold(e.Replace(func(column Column) *expr.Expr {
		if nulls.Has(column) {
			return expr.Null(column.Type)
		}
		return column
	})).IsNull()
}

// RejectsNulls reports whether a condition cannot be true where all of some columns are NULL.
func RejectsNulls(condition *expr.Expr, nulls ColumnSet) bool {
	rejects := func(part *expr.Expr) bool { return RejectsNulls(part, nulls) }
	switch negated := condition.Negates(); {
	case !nulls.Overlaps(condition):
		return false
	case condition.Op == expr.OpAnd:
		return slices.ContainsFunc(condition.Conjuncts(), rejects)
	case condition.Op == expr.OpOr && len(condition.Args) < 100:
		return !slices.ContainsFunc(condition.Disjuncts(), func(part *expr.Expr) bool {
			return !slices.ContainsFunc(part.Conjuncts(), func(leaf *expr.Expr) bool { return leaf.Op != expr.OpOr && rejects(leaf) })
		})
	case negated != nil && negated.TestsNull() != nil:
		return isNullWhere(negated.TestsNull(), nulls)
	}
	return isNullWhere(condition, nulls)
}
