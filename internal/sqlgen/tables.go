// Package sqlgen draws random tables, and queries over them, for tests. A query has one right answer: it limits or
// numbers rows only in an order that leaves no ties between different rows, and its doubles add up exactly.
package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// kind is a type. Its letter is also the name of each table's field of that type.
type kind byte

const (
	kindBool      kind = 'b'
	kindInt       kind = 'i'
	kindLong      kind = 'l'
	kindFloat     kind = 'f'
	kindDouble    kind = 'x'
	kindDecimal   kind = 'm'
	kindString    kind = 's'
	kindDate      kind = 'd'
	kindTimestamp kind = 't'

	allKinds = "bilfxmsdt"
	// numbers leaves out floats, which meet other numbers differently in DuckDB.
	numbers  = "ilxm"
	integers = "il"
)

// Fields declares those of every table. id ascends from 0, and k is a foreign key with about three rows for each value.
const Fields = "id bigint, k bigint, b boolean, i integer, l bigint, f real, x double, m decimal(9, 2), s varchar, d date, t timestamp"

// cells are the values of each kind, as CSV has them.
var cells = map[kind][]string{
	kindBool:      {"true", "false"},
	kindInt:       {"-3", "0", "1", "2", "3", "7"},
	kindLong:      {"-17179869184", "-1", "0", "1", "2", "3", "8589934592"},
	kindFloat:     {"-1.5", "0", "1", "2.25"},
	kindDouble:    {"-2.5", "0", "0.25", "1", "2", "1000000"},
	kindDecimal:   {"-1.25", "0.00", "1.00", "2.50", "3.75"},
	kindString:    {`""`, "a", "a b", "ab", "B", "é", "7", "a longer text than any short key", "a longer text than any other"},
	kindDate:      {"1969-12-31", "2024-01-31", "2024-02-28", "2024-02-29", "2024-03-01"},
	kindTimestamp: {"2024-02-29 00:00:00", "2024-02-29 00:30:00", "2024-03-01 01:00:00.000005", "2024-03-30 23:00:00"},
}

// Table is rows with [Fields].
type Table struct {
	Name string
	Rows int
}

// CSV returns the table's rows under a header. Some columns come in long runs, so that zone maps can skip them.
func (t Table) CSV(seed uint64) string {
	random := rand.New(rand.NewPCG(seed, uint64(t.Rows)))
	runs, nulls := map[kind]bool{}, map[kind]bool{}
	for _, k := range []kind(allKinds) {
		runs[k], nulls[k] = random.IntN(3) == 0, random.IntN(4) > 0
	}
	var text strings.Builder
	text.WriteString("id,k," + strings.Join(strings.Split(allKinds, ""), ",") + "\n")
	for id := range t.Rows {
		key := ""
		if random.IntN(20) > 0 {
			key = strconv.Itoa(random.IntN(t.keys()))
		}
		fmt.Fprint(&text, id, ",", key)
		for _, k := range []kind(allKinds) {
			values := cells[k]
			if nulls[k] {
				values = append([]string{""}, values...)
			}
			pick := random.IntN(len(values))
			if runs[k] {
				pick = id * len(values) / t.Rows
			}
			text.WriteString("," + values[pick])
		}
		text.WriteString("\n")
	}
	return text.String()
}

func (t Table) keys() int { return t.Rows/3 + 1 }

func (t Table) relation() relation {
	columns := []column{{sql: "id", kind: kindLong, distinct: t.Rows}, {sql: "k", kind: kindLong, distinct: t.keys()}}
	for _, k := range []kind(allKinds) {
		columns = append(columns, column{sql: string(k), kind: k, distinct: len(cells[k])})
	}
	return relation{t.Name, columns, t.Rows}
}
