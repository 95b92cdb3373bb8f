package hashing

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/vector"
)

func TestATableThatThreadsBuildFindsEachKeyAtItsFirstRow(t *testing.T) {
	const rows, part = 6000, 250
	for _, spread := range []int64{1, 40, 1 << 30} {
		random := rand.New(rand.NewPCG(1, uint64(spread)))
		numbers, texts := vector.New(vector.Int, rows), vector.New(vector.String, rows)
		firstRows, want := map[string]int32{}, make([]int32, rows)
		for row := range rows {
			numbers.Ints[row] = random.Int64N(spread)
			texts.Strings[row] = fmt.Sprint(random.Int64N(spread))
			name := [2]string{fmt.Sprint(numbers.Ints[row]), texts.Strings[row]}
			for i, key := range []*vector.Vector{numbers, texts} {
				if random.IntN(10) == 0 {
					key.SetNull(row)
					name[i] = "NULL"
				}
			}
			if _, known := firstRows[fmt.Sprint(name)]; !known {
				firstRows[fmt.Sprint(name)] = int32(row)
			}
			want[row] = firstRows[fmt.Sprint(name)]
		}
		table, distinct, err := Build([]vector.Class{vector.Int, vector.String}, rows, func(visit func(*Probe, []*vector.Vector, int)) error {
			var group sync.WaitGroup
			for first := rows - part; first >= 0; first -= part {
				keys := []*vector.Vector{new(vector.Vector), new(vector.Vector)}
				keys[0].View(numbers, first, first+part)
				keys[1].View(texts, first, first+part)
				group.Go(func() { visit(new(Probe), keys, first) })
			}
			group.Wait()
			return nil
		})
		require.NoError(t, err)
		require.Equal(t, len(firstRows), distinct)
		require.Equal(t, want, table.Find(new(Probe), []*vector.Vector{numbers, texts}, rows))
	}
}
