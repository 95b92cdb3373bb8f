package expr

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func Example() {
	var b Builder
	name := Column(0, "name", types.String)
	isShort := b.Call("<", b.Call("length", name), Long(4))
	rows, err := NewEvaluator(isShort).Select(&Batch{Columns: []*vector.Vector{vector.Of("Ann", "Bertil", "Zoë")}, Len: 3})
	fmt.Println(isShort, rows, b.Err, err)
	// Output: length(name) < 4 [0 2] <nil> <nil>
}

// generator draws expressions over two columns.
type generator struct {
	*rand.Rand
	Builder
}

func (g *generator) pick(names ...string) string { return names[g.IntN(len(names))] }

func (g *generator) number(depth int) *Expr {
	switch {
	case depth == 0 && g.IntN(3) == 0:
		return Long(g.Int64N(5) - 2)
	case depth == 0:
		index := g.IntN(2)
		return Column(index, "ab"[index:index+1], types.Long)
	case g.IntN(4) == 0:
		return g.Call("if", g.condition(depth-1), g.number(depth-1), g.number(0))
	}
	return g.Call(g.pick("+", "-", "*", "//", "%", "coalesce", "nullif", "least"), g.number(depth-1), g.number(g.IntN(depth)))
}

func (g *generator) condition(depth int) *Expr {
	switch {
	case depth > 0 && g.IntN(2) == 0:
		return g.Call(g.pick("and", "or"), g.condition(depth-1), g.condition(depth-1))
	case g.IntN(4) == 0:
		return g.Call(g.pick("not", "is null"), g.condition(depth))
	}
	return g.Call(g.pick("=", "<>", "<", "<=", ">", ">=", "in", "is distinct from"), g.number(depth), g.number(0))
}

func TestAllWaysToComputeAConditionAgree(t *testing.T) {
	const rows = 20
	g := generator{Rand: rand.New(rand.NewPCG(1, 1))}
	batch := &Batch{Columns: []*vector.Vector{vector.New(vector.Int, rows), vector.New(vector.Int, rows)}, Len: rows}
	for _, column := range batch.Columns {
		for row := range rows {
			column.Ints[row] = g.Int64N(5) - 2
			column.SetNullIf(row, g.IntN(5) == 0)
		}
	}
	for range 300 {
		e := g.condition(3)
		require.NoError(t, g.Err)
		values, err := NewEvaluator(e).Eval(batch, nil)
		require.NoError(t, err)
		selection, err := NewEvaluator(e).Select(batch)
		require.NoError(t, err)

		var row int
		onRow := NewRowProgram(func(index int) *Operand { return &Operand{batch.Columns[index], &row} }).Value(e)
		wanted := []int32{}
		for row = range rows {
			folded := Fold(e.Replace(func(c *Expr) *Expr { return ConstantAt(c.Type, batch.Columns[c.Index], row) }))
			alone, at := onRow()
			require.Equal(t, folded.String(), scalar.Show(types.Bool, values, row), "%s on a batch", e)
			require.Equal(t, folded.String(), scalar.Show(types.Bool, alone, at), "%s on a row", e)
			if folded.IsTrue() {
				wanted = append(wanted, int32(row))
			}
		}
		require.Equal(t, wanted, selection, "%s", e)
	}
}

func TestBase64MustBePaddedAndOnOneLine(t *testing.T) {
	for text, valid := range map[string]bool{"": true, "SGk=": true, "SA==": true, "SGk": false, "S===": false, "SG=k": false, "SGk=\n": false, "SG\r\n\r\nk=": false} {
		_, err := decodeBase64(vector.New(vector.String, 1), text)
		require.Equal(t, valid, err == nil, text)
	}
}
