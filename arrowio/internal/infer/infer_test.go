package infer

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/fastpath"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func observe(c *Column, position int, cells []string) {
	origin := func(row int) diag.Place { return diag.Place{File: "f", Line: int64(position + row)} }
	c.Observe(&vector.Batch{Len: len(cells), Position: uint64(position), Origin: origin}, vector.Of(cells...))
}

func TestAColumnGetsTheTypeThatHoldsEveryCell(t *testing.T) {
	for cells, want := range map[string]types.Type{
		"1|-20|":                    types.Long,
		"1.50|22.25":                types.Decimal(18, 2),
		"1.5|22.25|nan":             types.Double,
		"1,250|3,5":                 types.Double,
		"$1,250.00|($3.10)":         types.Decimal(18, 2),
		"true|FALSE":                types.Bool,
		"2024-02-29|2024-03-01":     types.Date,
		"01/02/2024|13/02/2024":     types.Date,
		"007|12":                    types.String,
		"1|n/a":                     types.String,
		"2024-02-29|2023-02-29":     types.String,
		"1|12345678901234567890123": types.String,
		"1,250|3,500":               {}, // which is the decimal mark?
		"01/02/2024|03/04/2024":     {}, // is the day first?
	} {
		c := NewColumn(Given{Nulls: []string{""}})
		texts := vector.Of(strings.Split(cells, "|")...)
		c.Observe(&vector.Batch{Len: texts.Len()}, texts)
		reading := c.Decide("x", new(Evidence))
		if want.Equal(types.Type{}) {
			require.NotNil(t, reading.Unreadable, cells)
		} else {
			require.Equal(t, want.String(), reading.Type.String(), cells)
		}
	}
}

func TestMemoizingByPatternChangesNothing(t *testing.T) {
	defer fastpath.TurnOff()
	fastpath.Shrink(true)
	defer fastpath.Shrink(false)
	templates := strings.Split("#|##|####|-###|+##|#.#|#.###|###.###|#,###|#,##|#,###.##|#.###,##|# ###|#'###|$#.##|$#,###|(#.##)|# €|#e#|#e###|0x#p#|"+
		"###############|#.##############|#.################|9##################|20##-0#-1#|1#/0#/20##|#.#.##|1#:##|##%|ab#|n/a|nan|true|", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		var some [3]string
		for i := range some {
			some[i] = templates[random.IntN(len(templates))]
		}
		choices := some[:1+random.IntN(len(some))]
		cells := make([]string, 24)
		for i := range cells {
			cells[i] = strings.Map(func(r rune) rune {
				if r == '#' {
					return rune('0' + random.IntN(10))
				}
				return r
			}, choices[random.IntN(len(choices))])
		}
		given := Given{Decimal: []string{"", "", ".", ","}[random.IntN(4)], Nulls: []string{"", "7"}}
		columnWith := func(off ...string) *Column {
			fastpath.TurnOff(off...)
			c := NewColumn(given)
			observe(c, 12, cells[12:]) // batches come in any order
			observe(c, 0, cells[:12])
			c.patterns = nil
			return c
		}
		require.Equal(t, columnWith(fastpath.Names()...), columnWith(), "%q", cells)
	}
	require.NotContains(t, fastpath.Unused(), "infer: memoize cells by pattern")
}

func TestAHeaderIsTextAboveValues(t *testing.T) {
	for table, want := range map[string][2]bool{
		"name,age|Ann,41|Bo,":  {true, false},
		"name,town|Ann,Oslo":   {false, false},
		"Ann,41|Bo,7":          {false, true},
		"name,2024|Ann,7|Bo,x": {false, true},
	} {
		rows := strings.Split(table, "|")
		contrasts, resembles := CompareHeader(2, func(row, column int) (types.Kind, bool) {
			if row == len(rows) {
				return types.KindNull, false
			}
			return Kind(strings.Split(rows[row], ",")[column]), true
		})
		require.Equal(t, want, [2]bool{contrasts, resembles}, table)
	}
}

func TestEveryLabelOfTotalsPassesTheQuickTests(t *testing.T) {
	for _, label := range totalsLabels {
		require.True(t, IsTotalsLabel(strings.ToUpper(label)+":"), label)
		require.True(t, MayHaveTotalsLabel(","+label+",3"), label)
	}
	require.False(t, IsTotalsLabel("summer"))
}

func BenchmarkObserve(b *testing.B) {
	for _, cell := range []string{"123456", "1234.56", "0.12345678901234567", "2024-03-01"} {
		texts := vector.New(vector.String, vector.BatchRows)
		for i := range texts.Strings {
			texts.Strings[i] = cell
		}
		b.Run(cell, func(b *testing.B) {
			c := NewColumn(Given{})
			for b.Loop() {
				c.Observe(&vector.Batch{Len: texts.Len()}, texts)
			}
		})
	}
}
