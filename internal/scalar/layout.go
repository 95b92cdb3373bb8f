package scalar

import (
	"strings"

	"github.com/pql/pql/internal/diag"
)

// Layout is a strftime pattern, such as "%d.%m.%Y", that reads and spells dates and times.
type Layout struct {
	pattern string
	steps   []layoutStep
}

type layoutStep struct {
	verb     byte // 0 for a literal
	literal  byte
	unpadded bool
}

const layoutVerbs = "YymdeHIMSfgnjpbBaAzZwuUWVG"

var (
	shorthands = strings.NewReplacer("%%", "%%", "%F", "%Y-%m-%d", "%T", "%H:%M:%S", "%X", "%H:%M:%S", "%x", "%Y-%m-%d",
		"%c", "%Y-%m-%d %H:%M:%S", "%h", "%b")
	isoDate = &Layout{steps: []layoutStep{{verb: 'Y'}, {literal: '-'}, {verb: 'm'}, {literal: '-'}, {verb: 'd'}}}
)

// NewLayout compiles a pattern.
func NewLayout(pattern string) (*Layout, error) {
	layout := &Layout{pattern: pattern}
	for rest := shorthands.Replace(pattern); rest != ""; rest = rest[1:] {
		step := layoutStep{literal: rest[0]}
		if rest[0] == '%' {
			rest, step.unpadded = strings.CutPrefix(rest[1:], "-")
			if rest == "" || !strings.Contains(layoutVerbs+"%", rest[:1]) {
				return nil, diag.New(diag.ErrQuery, "the format %s has an unknown %% code", diag.Quote(pattern)).
					WithHint("the codes are %%%s", strings.Join(strings.Split(layoutVerbs, ""), " %"))
			}
			if rest[0] != '%' {
				step.verb = rest[0]
			}
		}
		layout.steps = append(layout.steps, step)
	}
	return layout, nil
}

func (l *Layout) String() string { return l.pattern }

// MarshalBinary returns the pattern, so that gob can send a layout to a cluster's tasks.
func (l *Layout) MarshalBinary() ([]byte, error) { return []byte(l.pattern), nil }

// UnmarshalBinary compiles a pattern.
func (l *Layout) UnmarshalBinary(pattern []byte) error {
	compiled, err := NewLayout(string(pattern))
	if err == nil {
		*l = *compiled
	}
	return err
}

func (l *Layout) has(verbs string) bool {
	for _, step := range l.steps {
		if step.verb != 0 && strings.IndexByte(verbs, step.verb) >= 0 {
			return true
		}
	}
	return false
}

// HasZone reports whether the layout spells a time zone.
func (l *Layout) HasZone() bool { return l.has("zZ") }

// HasNanos reports whether the layout spells nanoseconds.
func (l *Layout) HasNanos() bool { return l.has("n") }
