package aggregate

// reservation is the memory of something that grows and cannot spill.
type reservation struct {
	memory      Memory
	bytes, held int
}

// fits reports whether there is room for the bytes in use, of which some are free.
func (g *reservation) fits(free int) bool {
	missing := g.bytes - g.held - free
	if missing <= 0 {
		return true
	}
	more := missing + g.bytes/8
	if !g.memory.TryHold(int64(more)) {
		return false
	}
	g.held += more
	return true
}

// takeOver moves some bytes from another reservation, with what it holds for them.
func (g *reservation) takeOver(from *reservation, bytes int) {
	held := min(from.held, bytes+bytes/8)
	from.held -= held
	g.held += held
	g.bytes += bytes
}

func (g *reservation) release() {
	if g.held > 0 {
		g.memory.Release(int64(g.held))
	}
	g.bytes, g.held = 0, 0
}
