package scalar

import (
	"encoding/binary"
	"strings"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// moment is a date and time as text gave it.
type moment struct {
	year, month, day int
	clock            int64  // microseconds into the day
	offset           int64  // microseconds ahead of UTC
	zoneName         string // which stands for the offset, if it is not empty
	hasClock, zoned  bool
	nanos            int64 // beyond the clock
	tooFine          bool  // it had digits that nanoseconds cannot hold
}

const dateBytes = len("yyyy-mm-dd")

// digitPairs turns eight characters into four numbers of two digits, each in 16 bits.
func digitPairs(characters uint64) (pairs uint64, ok bool) {
	digits := characters ^ zeros
	return (digits*10 + digits>>8) & 0x00FF00FF00FF00FF, (digits+0x7676767676767676|digits)&0x8080808080808080 == 0
}

func wordAt(text string, at int) uint64 {
	return binary.LittleEndian.Uint64(vector.BorrowBytes(text[at:]))
}

// cutNumber reads from least to most digits.
func cutNumber(text string, least, most int) (value int, rest string, ok bool) {
	i := 0
	for ; i < min(most, len(text)) && text[i]-'0' <= 9; i++ {
		value = value*10 + int(text[i]-'0')
	}
	return value, text[i:], i >= least
}

// usualDate reads the yyyy-mm-dd at the start of ten bytes or more.
func usualDate(text string) (year, month, day int, ok bool) {
	head := wordAt(text, 0)
	pairs, ok := digitPairs(head&0xFFFFFFFF | head>>40&0xFFFF<<32 | wordAt(text, 2)>>48<<48)
	return int(pairs&0xFF*100 + pairs>>16&0xFF), int(pairs >> 32 & 0xFF), int(pairs >> 48), ok && text[4] == '-' && text[7] == '-'
}

// readISO reads year-month-day, and any time of day after it.
func (m *moment) readISO(text string) (ok bool) {
	if len(text) >= dateBytes {
		if m.year, m.month, m.day, ok = usualDate(text); ok {
			return len(text) == dateBytes || m.readClock(text[dateBytes:])
		}
	}
	rest, negative := strings.CutPrefix(text, "-")
	rest, ok = isoDate.read(m, rest)
	if negative {
		m.year = -m.year
	}
	return ok && (rest == "" || m.readClock(rest))
}

// readClock reads what may follow a date: a time of day, AM or PM, and a zone.
func (m *moment) readClock(text string) bool {
	if len(text) == len(" hh:mm:ss") && (text[0] == ' ' || text[0] == 'T') && text[3] == ':' && text[6] == ':' {
		clock := wordAt(text, 1)
		if pairs, ok := digitPairs(clock&0xFFFF | clock>>24&0xFFFF<<16 | clock>>48<<32 | zeros>>48<<48); ok {
			return m.addClock(int(pairs&0xFF), int(pairs>>16&0xFF), int(pairs>>32))
		}
	}
	if text = strings.TrimPrefix(text, ","); text == "" || text[0] != ' ' && text[0] != 'T' {
		return false
	}
	hour, text, ok := cutNumber(strings.TrimLeft(text[1:], " "), 1, 2)
	if !ok || !strings.HasPrefix(text, ":") {
		return false
	}
	minute, text, ok := cutNumber(text[1:], 2, 2)
	second := 0
	if ok && strings.HasPrefix(text, ":") {
		if second, text, ok = cutNumber(text[1:], 2, 2); ok && strings.HasPrefix(text, ".") {
			text, ok = m.readFraction(text[1:])
		}
	}
	if text = strings.TrimLeft(text, " "); text != "" {
		word, _ := cutLetters(text) // which may be America
		if rest, afternoon, found := cutMeridiem(text); found && len(word) <= len("AMZ") {
			ok = ok && hour >= 1 && hour <= 12
			hour = hour%12 + afternoon
			text = strings.TrimLeft(rest, " ")
		}
	}
	if ok && text != "" {
		text, ok = m.readZone(text)
	}
	return ok && text == "" && m.addClock(hour, minute, second)
}

func (m *moment) addClock(hour, minute, second int) bool {
	m.hasClock = true
	m.clock += int64(hour)*Hour + int64(minute)*Minute + int64(second)*Second
	return hour < 24 && minute < 60 && second < 60
}

func cutMeridiem(text string) (rest string, hours int, ok bool) {
	if len(text) < 2 || text[1]|0x20 != 'm' || text[0]|0x20 != 'a' && text[0]|0x20 != 'p' {
		return text, 0, false
	}
	if text[0]|0x20 == 'p' {
		hours = 12
	}
	return text[2:], hours, true
}

func (m *moment) readFraction(text string) (rest string, ok bool) {
	digits, rest := cutDigits(text)
	var nanos int64
	for i, weight := 0, int64(1e8); i < len(digits); i, weight = i+1, weight/10 {
		nanos += int64(digits[i]-'0') * weight
		m.tooFine = m.tooFine || weight == 0 && digits[i] != '0'
	}
	m.clock, m.nanos = m.clock+nanos/1000, nanos%1000
	return rest, digits != ""
}

// readZone reads an offset, or what may be the name of a zone.
func (m *moment) readZone(text string) (rest string, ok bool) {
	m.zoned = true
	word, rest := cutLetters(text)
	switch word {
	case "Z", "z", "UTC", "GMT":
		return rest, true
	case "":
		return m.readOffset(text)
	}
	m.zoneName = text
	if end := strings.IndexAny(text, " ,;)]"); end >= 0 {
		m.zoneName = text[:end]
	}
	return text[len(m.zoneName):], true
}

func cutLetters(text string) (letters, rest string) {
	i := 0
	for i < len(text) && text[i]|0x20-'a' <= 'z'-'a' {
		i++
	}
	return text[:i], text[i:]
}

func (m *moment) readOffset(text string) (rest string, ok bool) {
	if text == "" || text[0] != '+' && text[0] != '-' {
		return text, false
	}
	hours, rest, ok := cutNumber(text[1:], 2, 2)
	m.offset = int64(hours) * Hour
	for _, unit := range [...]int64{Minute, Second} {
		count, after, found := cutNumber(strings.TrimPrefix(rest, ":"), 2, 2)
		if !found || unit == Second && rest[0] != ':' {
			break
		}
		m.offset += int64(count) * unit
		ok = ok && count < 60
		rest = after
	}
	if text[0] == '-' {
		m.offset = -m.offset
	}
	return rest, ok && hours < 24
}

// parseUsualDates converts the dates at the start of texts that need no closer look, and returns their number.
func parseUsualDates(days []int64, texts []string) int {
	for i, text := range texts {
		if len(text) != dateBytes {
			return i
		}
		year, month, day, ok := usualDate(text)
		if !ok || month > 12 || day < 1 || day > int(commonDays[month]) {
			return i
		}
		days[i] = DayNumber(year, month, day)
	}
	return len(texts)
}

// ParseTime reads a date or either timestamp.
func (s *Spelling) ParseTime(text string, kind types.Kind) (int64, bool) {
	var m moment
	if s.Layout == nil && !m.readISO(text) || s.Layout != nil && !s.Layout.readAll(&m, text) {
		return 0, false
	}
	return m.value(kind, s)
}

// value checks what was read, and returns it as a date or either timestamp.
func (m *moment) value(kind types.Kind, s *Spelling) (int64, bool) {
	if m.month < 1 || m.month > 12 || m.day < 1 || m.day > int(commonDays[m.month]) && m.day > DaysIn(m.year, m.month) || m.tooFine && !s.Round {
		return 0, false
	}
	days := DayNumber(m.year, m.month, m.day)
	if days > vector.MaxDays || days < -vector.MaxDays {
		return 0, false
	}
	t := types.Type{Kind: kind}
	micros := days*Day + m.clock
	ok := s.Round || !m.zoned // with no zone, the wall clock counts
	switch {
	case m.zoneName != "": // inference takes no name, since one such as EST is often meant loosely
		named := zone.Find(m.zoneName)
		if named == nil || s.Exact || !t.IsZoned() {
			return 0, false
		}
		micros, ok = named.Instant(micros), true
	case t.IsZoned() && !m.zoned && s.Zone != nil:
		micros, ok = s.Zone.Instant(micros), !s.Exact
	case kind == types.KindDate:
		return days, s.Round || !m.hasClock || !s.Exact && m.clock+m.nanos == 0 && !m.zoned
	case t.IsZoned():
		micros, ok = micros-m.offset, m.zoned || !s.Exact
	}
	if t.HasNanos() {
		return micros*1000 + m.nanos, ok && FitsNanos(micros)
	}
	return micros, ok && (m.nanos == 0 || s.Round)
}

// ParseClock reads a time of day.
func (s *Spelling) ParseClock(text string) (int64, bool) {
	if text == "24:00:00" {
		return Day, !s.Exact
	}
	var m moment
	ok := len(text) < 64 && m.readClock(" "+text) && !m.zoned && (s.Round || m.nanos == 0 && !m.tooFine)
	// Two numbers alone may be minutes and seconds, or a score.
	return m.clock, ok && (!s.Exact || strings.Count(text, ":") == 2 || text[len(text)-1]|0x20 == 'm')
}
