package physical

import (
	"github.com/pql/pql/internal/fastpath"
)

// inputBytes returns about how many bytes some nodes read, or -1 if that is not known.
func inputBytes(nodes ...Node) (total int64) {
	for _, node := range nodes {
		var bytes int64
		switch node := node.(type) {
		case *Scan:
			bytes = node.Table.Info().Bytes
		case *SharedScan:
			bytes = node.Shared.bytes
		case *Join:
			bytes = inputBytes(node.Inputs[0])
			if !node.IsHashed {
				bytes = inputBytes(node.Inputs...)
			}
		default:
			bytes = inputBytes(node.Head().Inputs...)
		}
		total += bytes
		if bytes < 0 || total < 0 {
			return -1
		}
	}
	return total
}

// streamedInput returns the input whose morsels a node turns into its own, one by one, or nil.
func streamedInput(node Node) Node {
	switch node := node.(type) {
	case *Filter, *Project, *Unnest, *PartialAggregate, *TopN:
		return node.Head().Inputs[0]
	case *Join:
		if node.IsHashed && (node.Pairs || node.BuildYields == NoRows) {
			return node.Inputs[0]
		}
	}
	return nil
}

// canSample reports whether a node can run on a fraction of its input.
func canSample(node Node) bool {
	switch node := node.(type) {
	case nil, *TopN:
		return false
	case *Scan:
		return node.Table.Info().CanSample
	case *PartialAggregate:
		if node.SketchBytes() > 0 { // it yields only a few rows
			return false
		}
	}
	return canSample(streamedInput(node))
}

// readInAnyOrder notes that a node's morsels will not wait for each other.
func readInAnyOrder(node Node) {
	for ; node != nil; node = streamedInput(node) {
		switch node := node.(type) {
		case *Scan:
			node.AnyOrder = anyOrder.On()
		case *Union:
			for _, input := range node.Inputs {
				readInAnyOrder(input)
			}
		}
	}
}

var anyOrder = fastpath.New("read files in any order")
