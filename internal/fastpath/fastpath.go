// Package fastpath names each rule and shortcut that only saves time, so that tests can turn it off and compare
// the results. The switches are the whole process's, and only tests change them.
package fastpath

import (
	"maps"
	"slices"
	"sync/atomic"
)

// Switch is on unless a test has turned it off.
type Switch struct {
	off  atomic.Bool
	used atomic.Bool
}

var (
	switches = map[string]*Switch{}
	shrunk   atomic.Bool
)

// New returns the switch of that name. It is for the initializer of a package's variable.
func New(name string) *Switch {
	if switches[name] != nil {
		panic("fastpath: two switches are named " + name)
	}
	switches[name] = new(Switch)
	return switches[name]
}

// On reports whether the path may be taken. Ask it last, once the path is known to apply, so that [Unused] lists those that no test reaches.
func (s *Switch) On() bool {
	if s.off.Load() {
		return false
	}
	if !s.used.Load() {
		s.used.Store(true)
	}
	return true
}

// Off reports whether the path is turned off, for code that learns only afterwards whether it applied.
func (s *Switch) Off() bool { return s.off.Load() }

// Names lists all switches.
func Names() []string { return slices.Sorted(maps.Keys(switches)) }

// TurnOff turns off the named switches, and all others on.
func TurnOff(names ...string) {
	for name, s := range switches {
		s.off.Store(slices.Contains(names, name))
	}
}

// Unused lists the switches whose paths have never been taken.
func Unused() []string {
	return slices.DeleteFunc(Names(), func(name string) bool { return switches[name].used.Load() })
}

// Shrink makes every [Threshold] small, or with false, real again.
func Shrink(on bool) { shrunk.Store(on) }

// Threshold returns a size at which the way of doing something changes, or in tests one that a few rows reach.
func Threshold[T ~int | ~int64](real, small T) T {
	if shrunk.Load() {
		return small
	}
	return real
}
