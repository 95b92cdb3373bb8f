package enginetest

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple"
)

// event is a row of the input a or b. A nil value is NULL.
type event struct {
	isB   bool
	k, t  int
	value *int
}

func shown(value *int) string {
	if value == nil {
		return ""
	}
	return strconv.Itoa(*value)
}

func totalOf(events []event, isB bool) (sum *int, rows int, distinct map[int]bool) {
	distinct = map[int]bool{}
	for _, e := range events {
		if e.isB != isB {
			continue
		}
		rows++
		if e.value != nil {
			sum, distinct[*e.value] = new(*cmp.Or(sum, new(0))+*e.value), true
		}
	}
	return sum, rows, distinct
}

// firstOf returns the value at the first of some rows that is from one input.
func firstOf(events iter.Seq2[int, event], isB bool) *int {
	for _, e := range events {
		if e.isB == isB {
			return e.value
		}
	}
	return nil
}

// splitModels says whether a row of b starts a part, given the rows of the part before it and the variable v.
var splitModels = map[string]func(part []event, row event, v int) bool{
	"": func([]event, event, int) bool { return false },
	"SPLIT WHEN y - prev(y) > 1": func(part []event, row event, _ int) bool {
		before := firstOf(slices.Backward(part), true)
		return row.value != nil && before != nil && *row.value-*before > 1
	},
	"SPLIT WHEN sum(y) > 9": func(part []event, row event, _ int) bool {
		sum, _, _ := totalOf(append(slices.Clip(part), row), true)
		return sum != nil && *sum > 9
	},
	"SPLIT WHEN count(b.*) > 3 OR v % 5 = 0": func(part []event, _ event, v int) bool {
		_, rows, _ := totalOf(part, true)
		return rows+1 > 3 || v%5 == 0
	},
}

// modelOfKey reduces one key's rows, in order, as the script of the test below does.
func modelOfKey(out *strings.Builder, rows []event, split string, interleaved bool) {
	v := 0
	word := ""
	start := 0
	total := (*int)(nil)
	emit := func(tag string, end int, looksAhead bool) {
		part, counted := rows[start:end], rows[:end]
		if interleaved {
			counted = part
		}
		sum, _, distinct := totalOf(part, true)
		_, as, _ := totalOf(counted, false)
		var nextA, nextB *int
		if looksAhead {
			nextA, nextB = firstOf(slices.All(rows[end:]), false), firstOf(slices.All(rows[end:]), true)
		}
		latest := firstOf(slices.Backward(rows[:end]), false)
		fmt.Fprintf(out, "%s,%d,%d,%s,%s,%s,%d,%d,%s,%s,%s\n", tag, rows[0].k, v, word, shown(total), shown(sum), len(distinct), as, shown(latest), shown(nextB), shown(nextA))
	}
	for i, row := range rows {
		if !row.isB {
			if row.value != nil {
				v, word = v+*row.value, fmt.Sprint("w", *row.value)
			}
			continue
		}
		if _, earlier, _ := totalOf(rows[start:i], true); earlier > 0 && splitModels[split](rows[start:i], row, v) {
			emit("part", i, true)
			start, total = i, nil
		}
		_, count, _ := totalOf(rows[start:i+1], true)
		v = max(0, v-*cmp.Or(row.value, new(1))) + count
		total = new(*cmp.Or(total, new(0)) + v)
		emit("row", i+1, true)
	}
	emit("part", len(rows), false)
	sum, _, _ := totalOf(rows, true)
	fmt.Fprintf(out, "key,%d,,,,%s,,,,,\n", rows[0].k, shown(sum))
}

func TestStateSplitsAndLookAheadMatchAModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		size, keys := rapid.SampledFrom([]int{0, 3, 40, 1500}).Draw(t, "rows"), rapid.SampledFrom([]int{1, 3, 200}).Draw(t, "keys")
		perCentA := rapid.SampledFrom([]int{1, 40, 98}).Draw(t, "share of a")
		texts, events := map[bool]string{false: "k,t,x\n", true: "k,t,y\n"}, make([]event, size)
		for i := range events {
			e := event{isB: random.IntN(100) >= perCentA, k: random.IntN(keys), t: random.IntN(size)}
			if random.IntN(5) > 0 {
				e.value = new(random.IntN(7))
			}
			events[i] = e
			texts[e.isB] = texts[e.isB] + fmt.Sprintf("%d,%d,%s\n", e.k, e.t, shown(e.value))
		}
		split, interleaved := rapid.SampledFrom(slices.Sorted(maps.Keys(splitModels))).Draw(t, "split"), rapid.Bool().Draw(t, "interleaved")
		slices.SortStableFunc(events, func(a, b event) int {
			byInput, byTime := strings.Compare(fmt.Sprint(a.isB), fmt.Sprint(b.isB)), a.t-b.t
			if interleaved {
				return cmp.Or(a.k-b.k, byTime, byInput)
			}
			return cmp.Or(a.k-b.k, byInput, byTime)
		})
		var want strings.Builder
		want.WriteString("tag,k,v,word,total,ys,kinds,n,latest,ahead,other\n")
		for len(events) > 0 {
			end := sort.Search(len(events), func(i int) bool { return events[i].k > events[0].k })
			modelOfKey(&want, events[:end], split, interleaved)
			events = events[end:]
		}

		order, ahead := "SCHEMA, t", "next(y) AS ahead, NULL AS other"
		if interleaved {
			order, ahead = "t, SCHEMA", "next(y) AS ahead, next(x) AS other"
		}
		const columns = "k, v, word, sum(v) AS total, sum(y) AS ys, count(DISTINCT y) AS kinds, count(a.*) AS n, last(x) AS latest, "
		aheadOfPart := ahead
		if split == "" {
			aheadOfPart = "NULL AS ahead, NULL AS other"
		}
		script := `SOURCE a (k long, t long, x long) FROM 'a.csv'; SOURCE b (k long, t long, y int) FROM 'b.csv';
			FROM a JOIN b GROUP BY k ORDER BY ` + order + " " + split + ` STATE (v long DEFAULT 0, word string)
			SET v = v + x, word = 'w' || x::string FOR EACH a WHEN x IS NOT NULL
			SET v = v - coalesce(y, 1), v = greatest(0, v) + count(b.*) FOR EACH b
			EMIT 'row' AS tag, ` + columns + ahead + ` FOR EACH b
			EMIT 'part' AS tag, ` + columns + aheadOfPart + ` FOR EACH GROUP
			EMIT 'key' AS tag, k, NULL AS v, NULL AS word, NULL AS total, sum(y) AS ys, NULL AS kinds, NULL AS n, NULL AS latest, NULL AS ahead, NULL AS other FOR EACH GROUP (k)`
		way := rapid.SampledFrom([]setup{{threads: 1}, {threads: 3, morselBytes: 512, rangeBytes: 200}, {threads: 2, morselBytes: 4096, rangeBytes: 2000, spills: true}, {threads: 2, sliceBytes: 2000}}).Draw(t, "setup")
		got, err := way.run(t, map[string]string{"a.csv": texts[false], "b.csv": texts[true]}, script)
		require.NoError(t, err)
		require.Equal(t, want.String(), got)
	})
}

func TestTheBuilderSplitsAndKeepsState(t *testing.T) {
	type parcel struct{ Van, Kg int64 }
	var parcels []parcel
	for i := range 3000 {
		parcels = append(parcels, parcel{int64(i / 1500), int64(1 + i%4)})
	}
	loads := pql.Join(pql.FromSlice(parcels).As("p")).GroupBy("van").SplitWhen("sum(kg) > 10")
	for _, way := range []setup{{threads: 1}, {threads: 3, morselBytes: 512, rangeBytes: 200}} {
		engine := way.open(t, pql.Options{})
		numbered := loads.State("load long DEFAULT 0", pql.Set("load", "load + 1").ForEach("p").When("count(*) = 1")).
			Emit(pql.Emit("van, load, sum(kg) AS kg").ForEachGroup().Having("load > 374").Limit(3))
		require.Equal(t, "Van,load,kg\n0,375,10\n1,375,10\n", printed(t, engine, numbered))

		sizes := map[int]int{}
		counted := loads.Reduce(tuple.SchemaOf[parcel](), func(group *tuple.Group, _ *tuple.Writer) error {
			rows := 0
			for range group.All() {
				rows++
			}
			sizes[rows]++
			return nil
		})
		printed(t, engine, counted)
		require.Equal(t, map[int]int{4: 750}, sizes)
	}
}
