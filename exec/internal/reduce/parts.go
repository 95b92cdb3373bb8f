package reduce

import (
	"github.com/pql/pql/internal/vector"
)

// parts is how a split cuts a batch. They are numbered from 0, which is the one that was open before, if there was one.
type parts struct {
	of     []int32 // by place
	starts []int32 // by part: its first place
	groups []int32 // by part
	ends   evalPoints
	// carries is set if part 0 began in an earlier batch.
	carries bool
}

// cut finds the parts from the groups and the places at which those are split.
func (p *parts) cut(b *groupBatch, splits []int32) {
	ends := b.groups.Ends
	p.of = vector.Resized(p.of, b.groups.Rows)
	p.starts = p.starts[:0]
	p.groups = p.groups[:0]
	p.carries = b.open >= 0
	p.ends.reset(b, atPartEnd, p.ends.places[:0], p.ends.groups[:0])
	for group := b.first; group <= b.last; group++ {
		for start, isLast := ends[max(group, 1)-1], false; !isLast; {
			end, part := ends[group], len(p.starts)
			isLast = len(splits) == 0 || splits[0] >= end
			if !isLast {
				end, splits = splits[0], splits[1:]
			}
			p.starts, p.groups = append(p.starts, start), append(p.groups, int32(group))
			vector.Fill(p.of[start:end], int32(part))
			if !isLast || group < b.closed {
				p.ends.addAt(end-1, group, part)
			}
			start = end
		}
	}
}
