package physical

// Stages returns how many stages may hold working memory at once. A shuffle takes all its input before it yields
// any, so a chain of them, however long, runs two at a time.
func (p *Plan) Stages() int {
	counter := stageCounter{}
	_, most := counter.count(p.Root)
	for _, scalar := range p.Scalars {
		_, peak := counter.count(scalar.Root)
		most = max(most, peak)
	}
	return max(most, 1)
}

// stageCounter has the peak of each shared subplan.
type stageCounter map[*Shared]int

// count returns the stages that are at work while a node yields its rows, and the most at any time.
func (s stageCounter) count(node Node) (yielding, peak int) {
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
	const mergedPerStage = 3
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
	own := 1 + merged/mergedPerStage
	return yielding + own, max(peak, mergedPeak+own)
}

// HasStages reports whether a node holds or sorts rows on its way.
func HasStages(root Node) (has bool) {
	walk(root, func(node Node) {
		switch node.(type) {
		case *CoGroup, *Window, *Join, *SharedScan:
			has = true
		}
	})
	return has
}
