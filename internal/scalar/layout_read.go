package scalar

import (
	"strings"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/zone"
)

// Parse reads a timestamp that has just what the layout has. One that needs a zone and names none is in z.
func (l *Layout) Parse(text string, kind types.Kind, z *zone.Zone) (int64, bool) {
	var m moment
	if rest, ok := l.read(&m, text); !ok || rest != "" {
		return 0, false
	}
	return m.value(kind, &Spelling{Zone: z})
}

// readAll reads the whole text. A time of day may follow a layout that has none.
func (l *Layout) readAll(m *moment, text string) bool {
	rest, ok := l.read(m, text)
	return ok && (rest == "" || !m.hasClock && m.readClock(rest))
}

func (l *Layout) read(m *moment, text string) (rest string, ok bool) {
	m.year, m.month, m.day = 1900, 1, 1
	var hour, minute, second, afternoon, yearDay int
	var week weekDate
	var twelveHour, hasMeridiem, hasClock, hasDay bool
	for i, step := range l.steps {
		switch step.verb {
		case 0:
			if ok = text != "" && text[0] == step.literal; ok {
				text = text[1:]
			}
			if step.literal == ' ' && (i+1 == len(l.steps) || l.steps[i+1].literal != ' ') {
				text = strings.TrimLeft(text, " ")
			}
		case 'Y', 'G':
			most := 4
			if i+1 == len(l.steps) || l.steps[i+1].verb == 0 {
				most = 6
			}
			m.year, text, ok = cutNumber(text, 4, most)
			if step.verb == 'G' && week.verb == 0 {
				week.verb, week.number = 'V', 1
			}
		case 'y':
			m.year, text, ok = cutNumber(text, 2, 2)
			m.year += 1900 + 100*((168-m.year)/100) // 69 is 1969 and 68 is 2068, as in POSIX
		case 'm':
			m.month, text, ok = cutNumber(text, 1, 2)
		case 'd', 'e':
			m.day, text, ok = cutNumber(strings.TrimPrefix(text, " "), 1, 2)
			hasDay = true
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
		case 'f', 'g', 'n':
			text, ok = m.readFraction(text)
		case 'p':
			text, afternoon, ok = cutMeridiem(text)
			hasMeridiem = true
		case 'b', 'B':
			m.month, text, ok = cutName(text, MonthNames)
			m.month++
		case 'z', 'Z':
			isOffset := strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-")
			text, ok = m.readZone(text)
			ok = ok && (step.verb == 'z' && m.zoneName == "" || step.verb == 'Z' && !isOffset)
		default:
			text, ok = week.read(step.verb, text)
		}
		if !ok {
			return text, false
		}
	}
	year := m.year
	if yearDay > 0 {
		m.year, m.month, m.day = Civil(DayNumber(year, 1, yearDay))
		ok = m.year == year
	} else if week.verb != 0 && !hasDay {
		m.year, m.month, m.day = Civil(week.dayIn(year))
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

// weekDate is a day that is given by its week.
type weekDate struct {
	verb       byte // the code that numbers the week, or 0
	number     int
	weekday    int // as Weekday has it
	hasWeekday bool
}

func (w *weekDate) read(verb byte, text string) (rest string, ok bool) {
	switch verb {
	case 'U', 'W', 'V':
		w.verb = verb
		w.number, rest, ok = cutNumber(text, 1, 2)
		return rest, ok && w.number <= 53 && (w.number > 0 || verb != 'V')
	case 'a', 'A':
		w.weekday, rest, ok = cutName(text, WeekdayNames)
	default: // %w counts from Sunday as 0, and %u up to Sunday as 7
		var number int
		number, rest, ok = cutNumber(text, 1, 1)
		ok = ok && (verb == 'w' && number <= 6 || verb == 'u' && number >= 1 && number <= 7)
		w.weekday = (number + 6) % 7
	}
	w.hasWeekday = true
	return rest, ok
}

// dayIn returns the day number. With no weekday, it is the week's first.
func (w *weekDate) dayIn(year int) int64 {
	firstDay := int64(monday)
	if w.verb == 'U' {
		firstDay = sunday
	}
	seventh := DayNumber(year, 1, 7)
	start := seventh - daysSince(firstDay, seventh)
	if w.verb == 'V' {
		start = isoYearStart(year)
	}
	if w.hasWeekday {
		start += (int64(w.weekday) - firstDay + 7) % 7
	}
	return start + 7*int64(w.number-1)
}

// cutName reads one of some names, whole or as its first three letters.
func cutName(text string, names []string) (index int, rest string, ok bool) {
	for i, name := range names {
		for _, word := range [...]string{name, name[:3]} {
			if len(text) >= len(word) && strings.EqualFold(text[:len(word)], word) {
				return i, text[len(word):], true
			}
		}
	}
	return 0, text, false
}
