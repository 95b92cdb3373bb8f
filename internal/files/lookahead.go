package files

import (
	"os"
	"sync"
)

// lookahead asks the system for a large file's bytes long before they are read. The system's own
// read-ahead is a few hundred KiB, which is used up while a read waits behind a spill's writes.
type lookahead struct {
	file    *os.File // or nil
	asked   int64
	fetches sync.WaitGroup
}

// Reached is told, by one goroutine at a time, how far a regular file has been read in order.
func (in *Input) Reached(offset int64) {
	// The lead grows with what has been read, so that a small file or a LIMIT costs nothing.
	const step, longestLead, readPerLead = 4 << 20, 128 << 20, 32
	a := &in.ahead
	if from := max(a.asked, offset); a.file != nil && from < in.Size && from+step <= offset+min(offset/readPerLead, longestLead) {
		a.asked = from + step
		a.fetches.Go(func() { readAhead(a.file, from, step) })
	}
}
