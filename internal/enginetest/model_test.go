package enginetest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A naive co-group: sort everything, then follow the language's rules row by row.
// A value is nil, an int64, a float64 or a string.

type modelRow struct {
	input  int // in SCHEMA order
	fields map[string]any
}

type modelOrder struct {
	field                 string
	descending, nullsLast bool
}

func compareValues(a, b any) int {
	switch a := a.(type) {
	case nil:
		return -bit(b != nil)
	case int64:
		if b != nil {
			return cmp.Compare(a, b.(int64))
		}
	case float64:
		if b != nil {
			return cmp.Compare(-b.(float64), -a) // NaN is the largest
		}
	case string:
		if b != nil {
			return strings.Compare(a, b.(string))
		}
	}
	return 1
}

// compareSigned puts -0.0 before 0.0, as their text does.
func compareSigned(a, b any) int {
	return cmp.Or(compareValues(a, b), strings.Compare(spell(a), spell(b)))
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

func compareBy(orders []modelOrder, a, b modelRow) int {
	for _, order := range orders {
		x, y := a.fields[order.field], b.fields[order.field]
		result := compareValues(x, y)
		if anyNull := x == nil || y == nil; anyNull && order.nullsLast || !anyNull && order.descending {
			result = -result
		}
		if result != 0 {
			return result
		}
	}
	return 0
}

func spell(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		if value != value || math.IsInf(value, 0) {
			return strings.ToLower(strings.TrimPrefix(fmt.Sprint(value), "+"))
		}
		return strconv.FormatFloat(value, 'f', 1, 64)
	}
	return fmt.Sprint(value)
}

func csvLine(values ...any) string {
	cells := make([]string, len(values))
	for i, value := range values {
		if cells[i] = spell(value); value != nil && (strings.TrimSpace(cells[i]) == "" || strings.ContainsAny(cells[i], ",\"\r\n")) {
			cells[i] = `"` + strings.ReplaceAll(cells[i], `"`, `""`) + `"`
		}
	}
	return strings.Join(cells, ",") + "\n"
}

const (
	atEnd    = -1
	ownGroup = -1
)

type modelAggregate struct {
	feeder, level int
	feed          func()
	reset         func()
}

type modelEmit struct {
	input, level int
	columns      []func() any
	having       func() bool
}

type model struct {
	keys, common []modelOrder
	own          [][]modelOrder
	aggregates   []modelAggregate // inner ones first
	emits        []modelEmit

	current   modelRow
	delivered [][]modelRow // by input, in this group
	ambiguous bool
	out       strings.Builder
}

func (m *model) compareGroups(a, b modelRow) int {
	order := compareBy(m.keys, a, b)
	if order == 0 && slices.ContainsFunc(m.keys, func(key modelOrder) bool { return a.fields[key.field] == nil }) {
		return cmp.Compare(a.input, b.input)
	}
	return order
}

func (m *model) run(rows []modelRow) {
	slices.SortStableFunc(rows, func(a, b modelRow) int {
		if order := cmp.Or(m.compareGroups(a, b), compareBy(m.common, a, b), cmp.Compare(a.input, b.input)); order != 0 {
			return order
		}
		return compareBy(m.own[a.input], a, b)
	})
	m.delivered = make([][]modelRow, len(m.own))
	for i, row := range rows {
		m.current, m.delivered[row.input] = row, append(m.delivered[row.input], row)
		for _, aggregate := range m.aggregates {
			if aggregate.feeder == row.input {
				aggregate.feed()
			}
		}
		m.fire(row.input, ownGroup)
		last := i == len(rows)-1
		if last || m.compareGroups(row, rows[i+1]) != 0 {
			m.fire(atEnd, ownGroup)
			clear(m.delivered)
		}
		for level := len(m.keys); level > 0; level-- {
			if last || compareBy(m.keys[:level], row, rows[i+1]) != 0 {
				m.fire(atEnd, level)
			}
		}
	}
	m.fire(atEnd, 0)
}

func (m *model) fire(input, level int) {
	for _, emit := range m.emits {
		if emit.input == input && emit.level == level && emit.having() {
			var values []any
			for _, column := range emit.columns {
				values = append(values, column())
			}
			m.out.WriteString(csvLine(values...))
		}
	}
	for _, aggregate := range m.aggregates {
		if input == atEnd && aggregate.level == level {
			aggregate.reset()
		}
	}
}

// read returns an input's latest value, and notes a lookup whose rows disagree.
func (m *model) read(input int, field string, lookup bool) (value any) {
	rows := m.delivered[input]
	if len(rows) > 0 {
		value = rows[len(rows)-1].fields[field]
	}
	m.ambiguous = m.ambiguous || lookup && slices.ContainsFunc(rows, func(row modelRow) bool { return compareValues(row.fields[field], value) != 0 })
	return value
}

// aggregate registers a function of all the values that an input has fed it, and returns its reader.
func (m *model) aggregate(name string, feeder, level int, arg func() any, filter func() bool) func() any {
	var all, present []any
	m.aggregates = append(m.aggregates, modelAggregate{feeder, level, func() {
		if filter() {
			if all = append(all, arg()); all[len(all)-1] != nil {
				present = append(present, all[len(all)-1])
			}
		}
	}, func() { all, present = nil, nil }})
	return func() any {
		switch {
		case name == "count":
			return int64(len(present))
		case name == "first" && len(all) > 0:
			return all[0]
		case name == "last" && len(all) > 0:
			return all[len(all)-1]
		case name == "prev" && len(all) > 1:
			return all[len(all)-2]
		case name == "min" && len(present) > 0:
			return slices.MinFunc(present, compareSigned)
		case name == "max" && len(present) > 0:
			return slices.MaxFunc(present, compareSigned)
		case name == "sum" && len(present) > 0:
			var sum int64
			for _, value := range present {
				sum += value.(int64)
			}
			return sum
		}
		return nil
	}
}
