package files

import (
	"errors"
	"sync"
)

// RefCounts closes each input after the last of the workers that share it. The zero RefCounts is ready for use.
type RefCounts struct {
	mu     sync.Mutex
	counts map[*Input]int
}

// Add counts one more user of an input.
func (u *RefCounts) Add(in *Input) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.counts == nil {
		u.counts = map[*Input]int{}
	}
	u.counts[in]++
}

// Done counts one fewer.
func (u *RefCounts) Done(in *Input) error {
	u.mu.Lock()
	u.counts[in]--
	if u.counts[in] > 0 {
		u.mu.Unlock()
		return nil
	}
	delete(u.counts, in)
	u.mu.Unlock()
	return in.Close()
}

// Close closes the inputs that a failure left open.
func (u *RefCounts) Close() (err error) {
	for in := range u.counts {
		err = errors.Join(err, in.Close())
	}
	return err
}
