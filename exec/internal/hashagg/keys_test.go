package hashagg

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/vector"
)

func rowNames(columns []*vector.Vector) []string {
	names := make([]string, columns[0].Len())
	for _, column := range columns {
		for i := range names {
			switch {
			case column.IsNull(i):
				names[i] += "NULL,"
			case column.Class() == vector.Int:
				names[i] += fmt.Sprint(column.Ints[i], ",")
			default:
				names[i] += column.Strings[i] + ","
			}
		}
	}
	return names
}

// addKey gives rows a column of keys. Texts have a dictionary if they are few.
func addKey(t *rapid.T, random *rand.Rand, rows *vector.Batch, class vector.Class, tame bool) {
	bases, spreads := []int64{0, 40, -300, 1 << 33, math.MinInt64, math.MaxInt64 - 1}, []int64{1, 3, 500, 1 << 40}
	if tame {
		bases, spreads = bases[:3], spreads[:3]
	}
	base, spread := rapid.SampledFrom(bases).Draw(t, "base"), rapid.SampledFrom(spreads).Draw(t, "spread")
	key := vector.New(class, rows.Len)
	codes := make([]int32, rows.Len)
	nullsPerCent := rapid.SampledFrom([]int{0, 0, 5, 100}).Draw(t, "nulls")
	for i := range rows.Len {
		n := random.Int64N(spread)
		codes[i] = int32(n + 1)
		if class == vector.Int {
			key.Ints[i] = base + n
		} else {
			key.Strings[i] = strings.Repeat(fmt.Sprint(base+n), 20)
		}
		if random.IntN(100) < nullsPerCent {
			key.SetNull(i)
			codes[i] = 0
		}
	}
	rows.Columns = append(rows.Columns, key)
	if class == vector.String && spread <= 500 {
		entries := vector.New(class, int(spread+1))
		entries.Put(key, codes)
		key.SetCodes(vector.NewDictionary(entries), codes)
	}
}

func TestPackedKeysKeepTheirSlots(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	var packed, unpacked int
	rapid.Check(t, func(t *rapid.T) {
		classes := rapid.SliceOfN(rapid.SampledFrom([]vector.Class{vector.Int, vector.Int, vector.String}), 2, 4).Draw(t, "classes")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
		tameBatches := rapid.IntRange(0, 6).Draw(t, "tame")
		table := newKeyTable(classes, true)
		slots := map[string]int32{}
		names := []string{}
		for batch := range 6 {
			rows, held := &vector.Batch{Len: random.IntN(200)}, []*vector.Vector{}
			for _, class := range classes {
				addKey(t, random, rows, class, batch < tameBatches)
				held = append(held, new(vector.Vector))
			}
			wasPacked, want := table.packer != nil, []int32{}
			for _, name := range rowNames(rows.Columns) {
				if _, known := slots[name]; !known {
					slots[name], names = int32(len(names)), append(names, name)
				}
				want = append(want, slots[name])
			}
			require.Equal(t, want, append([]int32{}, table.add(rows)...))
			table.keys(0, table.Len(), held)
			require.Equal(t, names, rowNames(held))
			if table.packer != nil {
				packed++
			} else if wasPacked {
				unpacked++
			}
			if random.IntN(8) == 0 {
				table.reset()
				slots, names = map[string]int32{}, []string{}
			}
		}
	})
	require.Positive(t, min(packed, unpacked))
}
