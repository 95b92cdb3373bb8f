package flow

import (
	"sync"
)

// Pool keeps values for reuse. Unlike a sync.Pool it drops none, so it leaves no garbage.
// The zero Pool is ready for use.
type Pool[T any] struct {
	mu   sync.Mutex
	idle []T
}

// Get returns the value that was put last, if there is one.
func (p *Pool[T]) Get() (value T, ok bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		value, p.idle[last] = p.idle[last], value
		p.idle = p.idle[:last]
		ok = true
	}
	return value, ok
}

// Put leaves a value for a later Get.
func (p *Pool[T]) Put(value T) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, value)
}
