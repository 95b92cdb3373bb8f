package scalar

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"time"

	"github.com/pql/pql/tuple/diag"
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

const (
	layoutVerbs    = "YymdeHIMSfgjpbBaAzZwuVG"
	writeOnlyVerbs = "wuVG"
)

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

// MarshalBinary returns the pattern.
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

// CanRead reports whether the layout has only codes that can be read.
func (l *Layout) CanRead() bool { return !l.has(writeOnlyVerbs) }

// readAll reads the whole text. A time of day may follow a layout that has none.
func (l *Layout) readAll(m *moment, text string) bool {
	rest, ok := l.read(m, text)
	return ok && (rest == "" || !m.hasClock && m.readClock(rest))
}

func (l *Layout) read(m *moment, text string) (rest string, ok bool) {
	m.year, m.month, m.day = 1900, 1, 1
	var hour, minute, second, afternoon, yearDay int
	twelveHour, hasMeridiem, hasClock := false, false, false
	for i, step := range l.steps {
		switch step.verb {
		case 0:
			if ok = text != "" && text[0] == step.literal; ok {
				text = text[1:]
			}
		case 'Y':
			most := 4
			if i+1 == len(l.steps) || l.steps[i+1].verb == 0 {
				most = 6
			}
			m.year, text, ok = cutNumber(text, 4, most)
		case 'y':
			m.year, text, ok = cutNumber(text, 2, 2)
			m.year += 1900 + 100*((168-m.year)/100) // 69 is 1969 and 68 is 2068, as in POSIX
		case 'm':
			m.month, text, ok = cutNumber(text, 1, 2)
		case 'd', 'e':
			m.day, text, ok = cutNumber(strings.TrimPrefix(text, " "), 1, 2)
		case 'j':
			yearDay, text, ok = cutNumber(text, 1, 3)
			ok = ok && yearDay > 0
		case 'H', 'I':
			hour, text, ok = cutNumber(text, 1, 2)
			twelveHour, hasClock = step.verb == 'I', true
		case 'M':
			minute, text, ok = cutNumber(text, 1, 2)
			hasClock = true
		case 'S':
			second, text, ok = cutNumber(text, 1, 2)
			hasClock = true
		case 'f', 'g':
			text, ok = m.readFraction(text)
		case 'p':
			text, afternoon, ok = cutMeridiem(text)
			hasMeridiem = true
		case 'b', 'B':
			m.month, text, ok = cutName(text, 1, 12, func(i int) string { return time.Month(i).String() })
		case 'a', 'A':
			_, text, ok = cutName(text, 0, 6, func(i int) string { return time.Weekday(i).String() })
		case 'z', 'Z':
			text, ok = m.readZone(text)
		default:
			ok = false
		}
		if !ok {
			return text, false
		}
	}
	if yearDay > 0 {
		year := m.year
		m.year, m.month, m.day = Civil(DayNumber(year, 1, yearDay))
		ok = m.year == year
	}
	if twelveHour {
		ok = ok && hour >= 1 && hour <= 12
	}
	if hasMeridiem {
		ok = ok && hour <= 12
		hour = hour%12 + afternoon
	}
	return text, ok && (!hasClock || m.addClock(hour, minute, second))
}

// cutName reads an English name, whole or as its first three letters.
func cutName(text string, first, last int, name func(int) string) (index int, rest string, ok bool) {
	for i := first; i <= last; i++ {
		for _, word := range [...]string{name(i), name(i)[:3]} {
			if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
				return i, text[len(word):], true
			}
		}
	}
	return 0, text, false
}

// Append spells a timestamp.
func (l *Layout) Append(dst []byte, micros int64) []byte {
	days, clock := FloorDiv(micros, Day)
	year, month, day := Civil(days)
	t, hour := time.UnixMicro(micros).UTC(), int(clock/Hour)
	for _, step := range l.steps {
		value, width := 0, 2
		switch step.verb {
		case 0:
			dst = append(dst, step.literal)
			continue
		case 'p', 'b', 'B', 'a', 'A', 'z', 'Z':
			dst = t.AppendFormat(dst, [...]string{"PM", "Jan", "January", "Mon", "Monday", "-07", "MST"}[strings.IndexByte("pbBaAzZ", step.verb)])
			continue
		case 'Y':
			value, width = year, 4
		case 'y':
			value = year % 100
		case 'm':
			value = month
		case 'd':
			value = day
		case 'e':
			value, width = day, 1
		case 'j':
			value, width = t.YearDay(), 3
		case 'H':
			value = hour
		case 'I':
			value = (hour+11)%12 + 1
		case 'M':
			value = int(clock / Minute % 60)
		case 'S':
			value = int(clock / Second % 60)
		case 'f':
			value, width = int(clock%Second), 6
		case 'g':
			value, width = int(clock%Second/Millisecond), 3
		case 'w':
			value, width = int(t.Weekday()), 1
		case 'u':
			value, width = (int(t.Weekday())+6)%7+1, 1
		case 'G':
			value, _ = t.ISOWeek()
			width = 4
		case 'V':
			_, value = t.ISOWeek()
		}
		if step.unpadded {
			width = 1
		}
		dst = appendPadded(dst, value, width)
	}
	return dst
}

// appendPadded spells a number of up to eight digits, with zeros after any sign to fill the width.
func appendPadded(dst []byte, value, width int) []byte {
	if value < 0 {
		dst, value, width = append(dst, '-'), -value, width-1
	}
	digits := eightDigits(uint32(value))
	dropped := min(bits.TrailingZeros64(digits|1<<56)/8, 8-width)
	dst = binary.LittleEndian.AppendUint64(dst, (digits|zeros)>>(8*dropped))
	return dst[:len(dst)-dropped]
}
