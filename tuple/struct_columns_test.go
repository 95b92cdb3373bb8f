package tuple

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/tuple/vector"
)

func TestColumnsOfStructsMoveAsSingleValuesDo(t *testing.T) {
	type stamps struct{ At time.Time }
	type item struct {
		stamps
		Small int8
		Count int64 `pql:"count int"`
		Price float64
		Name  string
	}
	random, schema := rand.New(rand.NewPCG(1, 1)), SchemaOf[item]()
	for range 300 {
		items, batch := make([]item, random.IntN(5)), new(Batch)
		for i := range items {
			items[i] = item{
				stamps{time.UnixMicro(random.Int64N(1e15)).UTC()}, int8(random.Int()), random.Int64N(1<<31 + 1<<27), random.NormFloat64(),
				"a name that is long: é"[:random.IntN(24)],
			}
		}
		var refusal error
		for i := range schema {
			batch.Columns = append(batch.Columns, new(vector.Vector))
			for row := 0; row < len(items) && refusal == nil; row++ {
				field := reflect.ValueOf(items[row]).FieldByIndex(structOf(reflect.TypeFor[item]()).paths[i])
				refusal = setReflected(&schema[i], vector.New(schema[i].Type.Class(), 1), 0, field)
			}
		}
		require.Equal(t, refusal, FillFromStructs(batch, schema, items))
		if refusal != nil || len(items) == 0 {
			continue
		}
		back, err := Structs[item](schema, batch)
		require.NoError(t, err)
		require.Equal(t, items, back)

		batch.Columns[1].Ints[0] = 128
		_, err = Structs[item](schema, batch)
		require.ErrorContains(t, err, "does not fit a Go int8")
	}
}
