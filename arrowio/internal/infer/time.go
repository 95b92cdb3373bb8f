package infer

import (
	"strings"
	"sync"

	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
)

// timeReading is one way to spell dates, and what the cells would be if it is the right one.
type timeReading struct {
	layout       *scalar.Layout // nil for ISO 8601
	given        bool
	clock        bool // a cell has a time of day
	nanos, far   bool // a cell has digits below a microsecond; a cell lies beyond the range of those
	zoned, local bool // a cell has a zone; a cell has none
}

var usualLayouts = sync.OnceValue(func() (layouts []*scalar.Layout) {
	for pattern := range strings.SplitSeq("%Y/%m/%d|%Y.%m.%d|%d.%m.%Y|%d/%m/%Y|%m/%d/%Y|%d-%m-%Y|%m-%d-%Y|"+
		"%d %b %Y|%d-%b-%Y|%d/%b/%Y|%b %d, %Y|%b %d %Y|%a, %d %b %Y|%a, %b %d, %Y|%d/%m/%y|%m/%d/%y|%d-%b-%y|%d.%m.%y", "|") {
		layout, _ := scalar.NewLayout(pattern) // these have no unknown code
		layouts = append(layouts, layout)
	}
	return layouts
})

func timeReadings(given Given) (readings []timeReading) {
	for _, layout := range []*scalar.Layout{given.Date, given.Timestamp} {
		if layout != nil {
			readings = append(readings, timeReading{layout: layout, given: true})
		}
	}
	readings = append(readings, timeReading{})
	for _, layout := range usualLayouts() {
		readings = append(readings, timeReading{layout: layout})
	}
	return readings
}

func (r timeReading) spelling() scalar.Spelling {
	return scalar.Spelling{Exact: true, Layout: r.layout}
}

// fits takes in a cell, and reports whether the reading is still possible.
func (r *timeReading) fits(text string) bool {
	if !r.given && r.layout != nil && r.layout.String() == "%d.%m.%y" && (len(text) < 8 || text[2] != '.' || text[5] != '.') {
		return false // 1.2.10 is a version
	}
	spelling := r.spelling()
	for kind := types.KindTimestamp; kind <= types.KindTimestampTZNS; kind++ {
		value, ok := spelling.ParseTime(text, kind)
		if !ok {
			continue
		}
		t := types.Type{Kind: kind}
		r.zoned = r.zoned || t.IsZoned()
		r.local = r.local || !t.IsZoned()
		r.nanos = r.nanos || t.HasNanos()
		r.far = r.far || !t.HasNanos() && !scalar.FitsNanos(value)
		if !r.clock {
			_, isDate := spelling.ParseTime(text, types.KindDate)
			r.clock = !isDate
		}
		return (!r.zoned || !r.local) && (!r.nanos || !r.far)
	}
	return false
}

func (r timeReading) typ() types.Type {
	if !r.clock {
		return types.Date
	}
	return types.TimestampOf(r.zoned, r.nanos)
}

// lacksCentury reports whether the reading would have to guess a century.
func (r timeReading) lacksCentury() bool {
	return !r.given && r.layout != nil && strings.Contains(r.layout.String(), "%y")
}

// ReadLayouts reads the options date_format and timestamp_format.
func ReadLayouts(r *option.Reader) Given {
	return Given{Date: readLayout(r, "date_format"), Timestamp: readLayout(r, "timestamp_format")}
}

func readLayout(r *option.Reader, name string) *scalar.Layout {
	if !r.Has(name) {
		return nil
	}
	layout, err := scalar.NewLayout(r.String(name, ""))
	if err != nil {
		r.Fail(name, "%v", err)
	} else if !strings.Contains(layout.String(), "%") {
		r.Fail(name, "%s has no %% codes", name).Hint = "write it as in '%d/%m/%Y %H:%M:%S'"
	}
	return layout
}
