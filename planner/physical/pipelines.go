package physical

// Pipelines returns how many pipelines may hold working memory at once. A shuffle takes all its input before it yields
// any, so a chain of them, however long, runs two at a time.
func (p *Plan) Pipelines() int {
	counter := pipelineCounter{}
	_, most := counter.count(p.Root)
	for _, scalar := range p.Scalars {
		_, peak := counter.count(scalar.Root)
		most = max(most, peak)
	}
	return max(most, 1)
}

// pipelineCounter has the peak of each shared subplan.
type pipelineCounter map[*Shared]int

// count returns the pipelines that are at work while a node yields its rows, and the most at any time.
func (s pipelineCounter) count(node Node) (yielding, peak int) {
	var presorted []bool
	switch node := node.(type) {
	case *SharedScan:
		if _, known := s[node.Shared]; !known {
			_, s[node.Shared] = s.count(node.Shared.Root)
		}
		return 0, s[node.Shared]
	case *CoGroup:
		presorted = node.Presorted
	case *Window:
		presorted = node.Presorted
	case *Join:
		presorted = node.Merge.Presorted
	default:
		for _, input := range node.Head().Inputs {
			inputYielding, inputPeak := s.count(input)
			yielding, peak = max(yielding, inputYielding), max(peak, inputPeak)
		}
		return yielding, peak
	}
	const mergedPerPipeline = 3
	var merged, mergedPeak int
	for i, input := range node.Head().Inputs {
		inputYielding, inputPeak := s.count(input)
		if !presorted[i] {
			peak = max(peak, inputPeak, inputYielding+1)
			continue
		}
		merged++
		yielding += inputYielding
		mergedPeak += inputPeak
	}
	own := 1 + merged/mergedPerPipeline
	return yielding + own, max(peak, mergedPeak+own)
}

// HasPipelines reports whether a node holds or sorts rows on its way.
func HasPipelines(root Node) (has bool) {
	walk(root, func(node Node) {
		switch node.(type) {
		case *CoGroup, *Window, *Join, *SharedScan:
			has = true
		}
	})
	return has
}
