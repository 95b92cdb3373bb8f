package scalar

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/zone"
)

// AppendTime spells a date or any timestamp.
func (s *Spelling) AppendTime(dst []byte, kind types.Kind, value int64) []byte {
	t := types.Type{Kind: kind}
	local := localTime{micros: value}
	switch {
	case kind == types.KindDate && s.Layout == nil:
		return appendDate(dst, value)
	case kind == types.KindDate:
		local.micros *= Day
	case t.HasNanos():
		local.micros, local.nanos = FloorDiv(value, 1000)
	}
	if t.IsZoned() {
		z := cmp.Or(s.Zone, zone.UTC)
		local.offset, local.zoneName = z.Offset(local.micros), z.String()
		local.micros += local.offset
	}
	if s.Layout != nil {
		return s.Layout.append(dst, &local)
	}
	dst = appendNanos(AppendTimestamp(dst, local.micros), local.micros, local.nanos)
	switch {
	case !t.IsZoned():
		return dst
	case s.Zone.IsUTC():
		return append(dst, 'Z')
	}
	return appendOffset(dst, local.offset)
}

// appendDate spells a date as year-month-day.
func appendDate(dst []byte, days int64) []byte {
	year, month, day := Civil(days)
	if year < 0 {
		dst = append(dst, '-')
		year = -year
	}
	if year > 9999 {
		dst = AppendLong(dst, int64(year/10000))
		year %= 10000
	}
	digits := eightDigits(uint32(year*10000+month*100+day)) | zeros
	dst = binary.LittleEndian.AppendUint64(dst, digits&0xFFFFFFFF|'-'<<32|digits>>32&0xFFFF<<40|'-'<<56)
	return binary.LittleEndian.AppendUint16(dst, uint16(digits>>48))
}

// AppendTimestamp spells a date and a time of day, with a fraction if it has one.
func AppendTimestamp(dst []byte, micros int64) []byte {
	days, clock := FloorDiv(micros, Day)
	return appendClock(append(appendDate(dst, days), ' '), clock)
}

func appendClock(dst []byte, clock int64) []byte {
	digits := eightDigits(uint32(clock/Hour*10000+clock/Minute%60*100+clock/Second%60))>>16 | zeros
	dst = binary.LittleEndian.AppendUint64(dst, digits&0xFFFF|':'<<16|digits>>16&0xFFFF<<24|':'<<40|digits>>32&0xFFFF<<48)
	if clock%Second == 0 {
		return dst
	}
	dst = binary.LittleEndian.AppendUint64(append(dst, '.'), eightDigits(uint32(clock%Second*100))|zeros)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// appendNanos adds the last three digits to a timestamp that has been spelt.
func appendNanos(dst []byte, micros, nanos int64) []byte {
	if nanos == 0 {
		return dst
	}
	if micros%Second == 0 {
		dst = append(dst, '.')
	}
	dst = append(dst, "000000"[len(dst)-1-bytes.LastIndexByte(dst, '.'):]...)
	return bytes.TrimRight(appendPadded(dst, int(nanos), 3), "0")
}
