package spark

import (
	"context"

	"github.com/pql/pql/internal/table"
)

// mostSlices bounds the slices of one table. Each task is told of all of them, and sends to as many ranges.
const mostSlices = 10_000

// cutPart is a part of a large file, and what a survey has made of it.
type cutPart struct {
	table.Part
	surveyed *report
}

// cut returns the slices of a table, in order. Small files share one, and a large file has several.
func (r *run) cut(ctx context.Context, stage, feed int, t table.Divisible) ([][]table.Part, error) {
	if known, ok := r.cuts[t]; ok {
		return known, nil
	}
	sizes := t.FileSizes()
	large := make([][]cutPart, len(sizes))
	most := max(r.SliceBytes, t.Info().Bytes/mostSlices)
	for file, size := range sizes {
		for n, i := (size+most-1)/most, int64(0); n > 1 && i < n; i++ {
			step := (size + n - 1) / n
			large[file] = append(large[file], cutPart{File: file, From: min(i*step, size), To: min((i+1)*step, size)})
		}
	}
	if t.Surveyor() != nil {
		if err := r.survey(ctx, stage, feed, large); err != nil {
			return nil, err
		}
	}
	var all [][]table.Part
	var room int64 = -1 // in the last slice
	for file, size := range sizes {
		for _, p := range large[file] {
			room = -1
			if p.From < p.To {
				all = append(all, []table.Part{p.Part})
			}
		}
		if large[file] == nil {
			room -= size
			if room < 0 {
				all = append(all, nil)
				room = most - size
			}
			all[len(all)-1] = append(all[len(all)-1], table.Part{File: file, To: size})
		}
	}
	r.cuts[t] = all
	return all, nil
}

// survey moves the borders between the parts of text files to where rows end, and numbers their lines.
//
// Each part is first surveyed from a guess at its first row. Where that is not where the part before
// ends, as within a quoted line break, it is surveyed again from there, until all agree.
func (r *run) survey(ctx context.Context, stage, feed int, files [][]cutPart) error {
	for {
		var open []*cutPart
		var tasks []slice
		for _, parts := range files {
			follow(parts, func(p *cutPart, from, _, _ int64, settled bool) {
				if settled {
					return
				}
				task := slice{Feed: feed, Parts: []table.Part{p.Part}, StartsAtRow: p.surveyed != nil || p.From == 0}
				if p.surveyed != nil {
					task.Parts[0].From = from
				}
				open, tasks = append(open, p), append(tasks, task)
			})
		}
		if open == nil {
			break
		}
		_, reports, err := r.runStage(ctx, "finding where rows end", spec{Work: surveying, Stage: stage, Slices: tasks}, []Feed{{Tasks: len(tasks), From: -1}})
		if err != nil {
			return err
		}
		for i, p := range open {
			p.surveyed = &reports[i]
		}
	}
	for _, parts := range files {
		follow(parts, func(p *cutPart, from, to, line int64, _ bool) { p.From, p.To, p.Line = from, to, line })
	}
	return nil
}

// follow calls visit with each part of a file, and its place as far as the surveys tell. It is settled
// unless it needs a survey from there.
func follow(parts []cutPart, visit func(p *cutPart, from, to, line int64, settled bool)) {
	from, line := int64(0), int64(1)
	for i := range parts {
		p := &parts[i]
		to := p.To
		lines := int64(0)
		settled := i == len(parts)-1
		switch {
		case from >= p.To: // the parts before have taken all of it
			to, settled = from, true
		case !settled && p.surveyed != nil:
			to = max(from, p.surveyed.Part.To)
			lines = p.surveyed.Lines
			settled = p.surveyed.Part.From == from
		}
		visit(p, from, to, line, settled)
		from, line = to, line+lines
	}
}
