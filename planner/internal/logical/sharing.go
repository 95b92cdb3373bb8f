package logical

import (
	"slices"

	"github.com/pql/pql/internal/expr"
)

// Shared is a subplan that is computed once for all that read it. It reads no column from outside.
type Shared struct {
	Name string
	Root Node
}

// SharedScan reads a shared subplan, under columns of its own.
type SharedScan struct {
	leaf
	Shared       *Shared
	Own, Sources []Column
}

func (n *SharedScan) Columns() []Column  { return n.Own }
func (*SharedScan) Exprs() []**expr.Expr { return nil }
func (n *SharedScan) Defines() []*Column { return places(n.Own) }

func (n *SharedScan) clone() Node {
	return &SharedScan{Shared: n.Shared, Own: slices.Clone(n.Own), Sources: slices.Clone(n.Sources)}
}

// Clone returns a copy of a tree that defines columns of its own, and what those stand for.
func (p *Plan) Clone(root Node) (Node, Substitution) {
	renamed := Substitution{}
	mappers := map[*Mapper]*Mapper{}
	Walk(&root, func(place *Node) {
		*place = (*place).clone()
		for _, column := range (*place).Defines() {
			fresh := p.NewColumn((*column).Name, (*column).Type)
			renamed[(*column).Index] = fresh
			*column = fresh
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
	columns = ColumnsOf(columns...)
	shared := &Shared{name, root}
	p.mayShare = true
	return func() (Node, Substitution) {
		scan := &SharedScan{Shared: shared, Own: p.NewColumns(columns), Sources: slices.Clone(columns)}
		return scan, Substituting(columns, scan.Own)
	}
}

// Shared returns the shared subplans. Each comes before those that it reads.
func (p *Plan) Shared() []*Shared {
	if !p.mayShare {
		return nil
	}
	return sharedUnder(p.Roots()[:1+len(p.Scalars)])
}

func sharedUnder(roots []*Node) (all []*Shared) {
	seen := map[*Shared]bool{}
	var visit func(place *Node)
	visit = func(place *Node) {
		if scan, ok := (*place).(*SharedScan); ok && !seen[scan.Shared] {
			seen[scan.Shared] = true
			Walk(&scan.Shared.Root, visit)
			all = append(all, scan.Shared)
		}
	}
	for _, root := range roots {
		Walk(root, visit)
	}
	slices.Reverse(all)
	return all
}
