package rowstore

// Room is the memory of one worker's growing table. It starts as that worker's part of what its space has free.
type Room struct {
	space       *Space
	limit, held int
}

// NewRoom returns a room that holds memory until its space is closed.
func (s *Space) NewRoom() *Room { return &Room{space: s, limit: int(s.free)/s.config.Workers + 1} }

// Fits reports whether a table of so many bytes fits as the room is.
func (r *Room) Fits(bytes int) bool {
	if bytes > r.held {
		r.space.note(int64(bytes - r.held))
		r.held = bytes
	}
	return bytes <= r.limit
}

// TryDouble doubles the room until a table fits, and reports whether it does.
func (r *Room) TryDouble(bytes int) bool {
	// Growing leaves garbage, and the heap may be twice its use, so four times the growth is reserved.
	for bytes > r.limit && r.space.tryReserve(4*int64(r.limit)) {
		r.limit *= 2
	}
	return bytes <= r.limit
}
