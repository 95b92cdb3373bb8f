package hashing_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow/decimal128"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql/internal/hashing"
	"github.com/pql/pql/internal/vector"
)

// keyColumn returns random keys, and adds to each row's name what makes its key distinct.
func keyColumn(random *rand.Rand, class vector.Class, base, spread int64, names []string) *vector.Vector {
	v := vector.New(class, len(names))
	for i := range names {
		n := base + random.Int64N(spread)
		name := fmt.Sprint(n)
		switch class {
		case vector.Int:
			v.Ints[i] = n
		case vector.Float:
			v.Floats[i] = []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), float64(n)}[min(uint64(n%9), 4)]
			name = fmt.Sprint(v.Floats[i] + 0)
		case vector.Wide:
			v.Wides[i] = decimal128.New(n%3, uint64(n/3))
		case vector.String:
			v.Strings[i] = strings.Repeat("\x00", int(uint64(n)%40)) + strings.TrimPrefix(name, "0")
		}
		if random.IntN(50) == 0 {
			v.SetNull(i)
			name = "NULL"
		}
		names[i] += name + ","
	}
	return v
}

func TestSlotsMatchAMap(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		classes := rapid.SliceOfN(rapid.SampledFrom([]vector.Class{vector.Int, vector.Int, vector.Float, vector.Wide, vector.String}), 0, 2).Draw(t, "classes")
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
		table := hashing.New(classes)
		model := map[string]int32{}
		probe := new(hashing.Probe)
		for range 12 {
			base := rapid.SampledFrom([]int64{0, 0, 0, 900, -5000, math.MinInt64, math.MaxInt64 - 20}).Draw(t, "base")
			spread := rapid.SampledFrom([]int64{1, 20, 2000, 1 << 40}).Draw(t, "spread")
			names := make([]string, random.IntN(1500))
			var keys []*vector.Vector
			for _, class := range classes {
				keys = append(keys, keyColumn(random, class, base, spread, names))
			}
			for i, slot := range table.Find(probe, keys, len(names)) {
				if want, known := model[names[i]]; slot != want && known || !known && slot != -1 {
					t.Fatalf("found %s in slot %d", names[i], slot)
				}
			}
			for i, slot := range table.Add(probe, keys, len(names)) {
				if _, known := model[names[i]]; !known {
					model[names[i]] = int32(len(model))
				}
				if slot != model[names[i]] {
					t.Fatalf("added %s in slot %d", names[i], slot)
				}
			}
			require.Equal(t, len(model), table.Len())
			if random.IntN(8) == 0 {
				table.Reset()
				clear(model)
			}
		}
	})
}

func TestAMemoGivesTheSlotsOfItsTable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		classes := []vector.Class{vector.Int, vector.Int}
		table := hashing.New(classes)
		memo := new(hashing.Memo)
		probe := new(hashing.Probe)
		var dictionaries [2]*vector.Dictionary
		var entries [2][]int64
		for range rapid.IntRange(1, 12).Draw(t, "batches") {
			if rapid.IntRange(0, 5).Draw(t, "reset") == 0 {
				table.Reset()
				memo.Reset()
			}
			batch := &vector.Batch{Len: rapid.IntRange(1, 20).Draw(t, "rows")}
			for k := range dictionaries {
				if dictionaries[k] == nil || rapid.IntRange(0, 3).Draw(t, "new") == 0 {
					entries[k] = rapid.SliceOfN(rapid.Int64Range(0, 6), 1, 4).Draw(t, "entries")
					dictionaries[k] = vector.NewDictionary(vector.Of(entries[k]...))
				}
				codes := rapid.SliceOfN(rapid.Int32Range(0, int32(len(entries[k])-1)), batch.Len, batch.Len).Draw(t, "codes")
				column := new(vector.Vector)
				column.Take(vector.Of(entries[k]...), codes)
				batch.Columns = append(batch.Columns, column)
				if rapid.IntRange(0, 7).Draw(t, "plain") > 0 {
					column.SetCodes(dictionaries[k], codes)
				}
			}
			got := slices.Clone(memo.Add(table, probe, batch))
			require.NotContains(t, got, int32(-1))
			require.Equal(t, table.Find(probe, batch.Columns, batch.Len), got)
		}
	})
}
