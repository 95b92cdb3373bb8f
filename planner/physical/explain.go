package physical

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/explain"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/planner/internal/logical"
)

// Explain returns the plan as a tree. note, if it is not nil, may add to the tree of each node.
func (p *Plan) Explain(note func(Node, *explain.Tree)) *explain.Tree {
	var treeOf func(node Node) *explain.Tree
	treeOf = func(node Node) *explain.Tree {
		tree := node.explain()
		for i, input := range node.Head().Inputs {
			tree.Add(roleOf(node, i), treeOf(input))
		}
		if note != nil {
			note(node, tree)
		}
		return tree
	}
	tree := explain.New("Physical plan", "")
	for _, output := range p.Outputs {
		if output.Target != nil {
			tree.Details = append(tree.Details, "writes "+strings.Join(output.Fields.Names(), ", ")+" into "+diag.Quote(output.Target.Paths[0]))
		}
	}
	for _, scalar := range p.Scalars {
		tree.Add("scalar subquery "+scalar.Cell.Expr().String(), treeOf(scalar.Root))
	}
	tree.Add("", treeOf(p.Root))
	for _, shared := range p.Shared {
		tree.Add("shared "+shared.Name, treeOf(shared.Root))
	}
	return tree
}

// Estimate adds a node's estimated rows to its tree.
func Estimate(node Node, tree *explain.Tree) {
	if estimate := node.Head().estimate; estimate != nil {
		tree.EstimatedRows = new(math.Round(estimate()))
	}
}

// Digest is a hash of the plan, by which a cluster's task checks that it has made the driver's.
func (p *Plan) Digest() [sha256.Size]byte { return sha256.Sum256([]byte(p.Explain(nil).String())) }

func roleOf(node Node, input int) string {
	switch node := node.(type) {
	case *Join:
		return [...]string{"probe", "build"}[input]
	case *CoGroup:
		return node.Sources[input].Name
	}
	return ""
}

func (s *Selection) details(fields types.Schema) (details []string) {
	if s.Condition != nil {
		details = append(details, "filter: "+s.Condition.String())
	}
	for _, filter := range s.Dynamic {
		details = append(details, "dynamic filter: "+diag.Name(fields[filter.Column].Name)+" among the build side's "+filter.label)
	}
	return details
}

func (n *Scan) explain() *explain.Tree {
	tree := explain.New("Scan", n.Table.Info().Label, "columns: "+cmp.Or(n.Read.String(), "none"))
	tree.Details = append(tree.Details, n.details(n.Read)...)
	if n.TopNFilter != nil {
		tree.Details = append(tree.Details, "top-N filter: "+diag.Name(n.TopNFilter.Field.Name))
	}
	return tree
}

func (n *SharedScan) explain() *explain.Tree {
	return explain.New("SharedScan", n.Shared.Name, n.details(n.Shared.Root.Head().Fields)...)
}

func (n *Filter) explain() *explain.Tree  { return explain.New("Filter", n.Condition.String()) }
func (n *Project) explain() *explain.Tree { return explain.New("Project", explain.List(n.Exprs)) }
func (n *Unnest) explain() *explain.Tree  { return explain.New("Unnest", n.List.String()) }
func (*Union) explain() *explain.Tree     { return explain.New("Union", "") }
func (n *Map) explain() *explain.Tree     { return n.Explain(n.Output) }

func (n *Values) explain() *explain.Tree {
	return explain.New("Values", fmt.Sprintf("%d × %d", len(n.Rows), len(n.Fields)))
}

func (n *Limit) explain() *explain.Tree {
	return explain.New("Limit", logical.LimitText(n.Skip, n.Count))
}

func (*Repartition) explain() *explain.Tree { return explain.New("Repartition", "among all threads") }

func (n *TopN) explain() *explain.Tree {
	tree := explain.New("TopN", fmt.Sprintf("%d by %s", n.Count, explain.List(n.Order)))
	if len(n.Partition) > 0 {
		tree.Details = []string{"partition: " + explain.List(n.Partition)}
	}
	return tree
}

func (n *PartialAggregate) explain() *explain.Tree {
	return explain.New("PartialAggregate", "by "+cmp.Or(explain.List(n.Keys), "no key"))
}

func (c *CoGroup) explain() *explain.Tree {
	var tree *explain.Tree
	if c.title != nil {
		tree = explain.New(c.title.Operator, c.title.Summary, slices.Clone(c.title.Details)...)
	} else {
		shown := c.Stream
		if c.HasGroupStats {
			shown.Emits = shown.Emits[:len(shown.Emits)-1]
		}
		tree = shown.Explain()
	}
	var merged []string
	for i, source := range c.Sources {
		if c.Presorted[i] {
			merged = append(merged, cmp.Or(source.Name, "the input"))
		}
	}
	if merged != nil {
		tree.Details = append(tree.Details, "presorted: "+strings.Join(merged, ", "))
	}
	return tree
}

func (j *Join) explain() *explain.Tree {
	operator := "NestedLoopJoin"
	switch {
	case j.hasKeys && j.IsHashed:
		operator = "HashJoin"
	case j.hasKeys:
		operator = "MergeJoin"
	case j.Inequalities != nil:
		operator = "RangeJoin"
	}
	tree := explain.New(operator, fmt.Sprintf("(%s) on %s", j.kind, j.on))
	if !j.hasKeys && !j.IsHashed {
		tree.Details = []string{"the build side is read again for each batch of the probe side"}
	}
	return tree
}
