package logical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// FreeColumns returns those that a tree reads and does not define, in the order in which it first reads them.
func FreeColumns(root Node) (free []Column) {
	known := ColumnSet{}
	Walk(&root, func(place *Node) { known.Add(At((*place).Defines())...) })
	Walk(&root, func(place *Node) {
		for _, e := range (*place).Exprs() {
			(*e).Walk(func(part *expr.Expr) {
				if part.IsColumn() && !known.Has(part) {
					free, known[part.Index] = append(free, part), true
				}
			})
		}
	})
	return free
}

// Clone returns a copy of a tree that defines columns of its own, and what those stand for.
func (p *Plan) Clone(root Node) (Node, Substitution) {
	renamed, mappers := Substitution{}, map[*Mapper]*Mapper{}
	Walk(&root, func(place *Node) {
		*place = (*place).clone()
		for _, column := range (*place).Defines() {
			fresh := p.NewColumn((*column).Name, (*column).Type)
			renamed[(*column).Index], *column = fresh, fresh
		}
		if m, ok := (*place).(*Map); ok {
			if mappers[m.Mapper] == nil {
				mappers[m.Mapper] = new(*m.Mapper)
			}
			m.Mapper = mappers[m.Mapper]
		}
	})
	renamed.InTree(root)
	return root, renamed
}

// Use returns a node that yields a subplan's rows, and what stands there for each of its columns.
type Use func() (Node, Substitution)

// Share returns the way to use some columns of a tree several times. One that reads columns from outside is copied for each use.
func (p *Plan) Share(name string, root Node, columns []Column) Use {
	if FreeColumns(root) != nil {
		return func() (Node, Substitution) { return p.Clone(root) }
	}
	seen := ColumnSet{}
	columns = slices.DeleteFunc(slices.Clone(columns), func(column Column) bool {
		defer seen.Add(column)
		return seen.Has(column)
	})
	shared := &Shared{name, root}
	p.mayShare = true
	return func() (Node, Substitution) {
		scan := &SharedScan{Shared: shared, Sources: slices.Clone(columns)}
		scan.Own = p.NewColumns(columns)
		return scan, Substituting(columns, scan.Own)
	}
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

// HasEffects reports whether running a tree leaves more to show for it than its rows, so that it must run just once.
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
	case *Filter, *Sort, *Window, *Project:
		return IsUnique(*node.Inputs()[0], columns)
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

// IsNullWhere reports whether e is sure to be NULL where all of some columns are.
func IsNullWhere(e *expr.Expr, nulls ColumnSet) bool {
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
	case !nulls.Meets(condition):
		return false
	case condition.Op == expr.OpAnd:
		return slices.ContainsFunc(condition.Conjuncts(), rejects)
	case condition.Op == expr.OpOr && len(condition.Args) < 100:
		return !slices.ContainsFunc(condition.Disjuncts(), func(part *expr.Expr) bool {
			return !slices.ContainsFunc(part.Conjuncts(), func(leaf *expr.Expr) bool { return leaf.Op != expr.OpOr && rejects(leaf) })
		})
	case negated != nil && negated.TestsNull() != nil:
		return IsNullWhere(negated.TestsNull(), nulls)
	}
	return IsNullWhere(condition, nulls)
}
