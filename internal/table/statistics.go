package table

import (
	"context"
	"math"
	"strings"
	"sync"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Statistics are guesses at a table's rows. They choose among plans, and never decide a result.
type Statistics struct {
	Rows float64
	// Columns are by name in lower case. Some may be missing.
	Columns map[string]ColumnStatistics
}

// ColumnStatistics are guesses at a field's values.
type ColumnStatistics struct {
	Distinct, NullShare float64
	// Least and Greatest are as [Number] gives them. They are equal if they are not known.
	Least, Greatest float64
	TextBytes       float64 // of a string, on average
}

// UnknownRows is the guess at a table of which nothing is known, such as a pipe. It is large, so that such a table is streamed.
const UnknownRows = 1e8

// Described is a table that has statistics at hand, as a Parquet footer does.
type Described interface {
	// Statistics returns false if it has none after all.
	Statistics(ctx context.Context, fields types.Schema) (Statistics, bool)
}

// Number returns a row's value on a line, if it is a number or a time. A time is in days.
func Number(t types.Type, values *vector.Vector, row int) (_ float64, ok bool) {
	const dayMicros = 24 * 60 * 60 * 1e6
	switch {
	case t.IsFloating():
		return values.Floats[row], true
	case t.Kind == types.KindDecimal:
		return types.Exact{Unscaled: values.Decimal(row), Scale: t.Scale}.Float64(), true
	case t.HasNanos():
		return float64(values.Ints[row]) / 1000 / dayMicros, true
	case t.IsTime() && t.Kind != types.KindDate:
		return float64(values.Ints[row]) / dayMicros, true
	case t.Class() == vector.Int:
		return float64(values.Ints[row]), true
	}
	return 0, false
}

// LimitToRange lowers the count of values to the whole numbers that lie within the range.
func (c *ColumnStatistics) LimitToRange(t types.Type) {
	if c.Least < c.Greatest && t.Class() != vector.Float && (!t.IsTime() || t.Kind == types.KindDate) {
		c.Distinct = min(c.Distinct, float64((c.Greatest-c.Least)*math.Pow10(t.Scale))+1)
	}
}

// sampleBytes is about how much of a table is read for its statistics.
const sampleBytes = 256 << 10

// StatisticsOf returns a table's own statistics, or else those of a sample, or else a guess from its size.
func StatisticsOf(ctx context.Context, t Table, fields types.Schema) Statistics {
	if described, ok := t.(Described); ok {
		if known, ok := described.Statistics(ctx, fields); ok {
			return known
		}
	}
	info := t.Info()
	if info.Bytes < 0 {
		return Statistics{Rows: UnknownRows}
	}
	guess := Statistics{Rows: float64(info.Bytes) / float64(8*max(1, len(info.Columns)))}
	if !info.CanSample {
		return guess
	}
	fraction := min(1, sampleBytes/float64(max(1, info.Bytes)))
	source, err := t.Scan(ctx, Request{Fields: fields, Fraction: fraction})
	s := newSample(fields)
	if err != nil || flow.Run(ctx, 1, source, flow.Each[*vector.Batch](s.add)) != nil || s.rows == 0 {
		return guess // what is wrong with the table is reported when it is read
	}
	return s.statistics(fraction)
}

// sample counts how often each value of each field comes in some rows.
type sample struct {
	mu      sync.Mutex
	fields  types.Schema
	rows    float64
	columns []sampledColumn
	probe   hashing.Probe
}

type sampledColumn struct {
	ColumnStatistics
	values *hashing.Table
	// runs counts, for each value, the stretches of equal neighbours that it has. Those tell no more than one row does.
	runs []int32
	last int32
}

func newSample(fields types.Schema) *sample {
	s := &sample{fields: fields}
	for _, field := range fields {
		s.columns = append(s.columns, sampledColumn{Least: math.Inf(1), Greatest: math.Inf(-1), values: hashing.New([]vector.Class{field.Type.Class()}), last: -1})
	}
	return s
}

func (s *sample) add(_ context.Context, batch *vector.Batch) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rows += float64(batch.Len)
	for i, values := range batch.Columns {
		c := &s.columns[i]
		for row, slot := range c.values.Add(&s.probe, batch.Columns[i:i+1], batch.Len) {
			c.runs = append(c.runs, make([]int32, max(0, int(slot)+1-len(c.runs)))...)
			if slot != c.last {
				c.runs[slot]++
			}
			c.last = slot
			number, isNumber := Number(s.fields[i].Type, values, row)
			switch {
			case values.IsNull(row):
				c.NullShare++
			case values.Class() == vector.String:
				c.TextBytes += float64(len(values.Strings[row]))
			case isNumber && number-number == 0: // it is finite
				c.Least, c.Greatest = min(c.Least, number), max(c.Greatest, number)
			}
		}
	}
	return nil
}

// statistics scales the sample up. Distinct counts are by Haas and Stokes's estimator, over runs in place of rows: n·d / (n − f + f·q),
// for n runs of d values, of which f come once, in a fraction q. If a tenth of the table has a, a, b, c, b, that is
// 4·3 / (4 − 2 + 0.2), or about 5 values.
func (s *sample) statistics(fraction float64) Statistics {
	all := Statistics{Rows: s.rows / fraction, Columns: map[string]ColumnStatistics{}}
	for i, c := range s.columns {
		var runs, single float64
		for _, count := range c.runs {
			runs += float64(count)
			if count == 1 {
				single++
			}
		}
		c.Distinct = runs * float64(len(c.runs)) / (runs - single + float64(single*fraction))
		c.NullShare, c.TextBytes = c.NullShare/s.rows, c.TextBytes/s.rows
		if c.Least > c.Greatest {
			c.Least, c.Greatest = 0, 0
		}
		c.LimitToRange(s.fields[i].Type)
		all.Columns[strings.ToLower(s.fields[i].Name)] = c.ColumnStatistics
	}
	return all
}
