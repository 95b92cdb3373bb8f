package formattest

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// Parcel is a row with a column of each common layout. Its tags give parquet-go's writer several encodings.
type Parcel struct {
	ID     int64    `parquet:"ID,delta"`
	Count  *int32   `parquet:"Count,optional"`
	Weight *float64 `parquet:"Weight,optional"`
	Town   *string  `parquet:"Town,optional,dict"`
	Note   *string  `parquet:"Note,optional,plain"`
	Paid   *bool    `parquet:"Paid,optional"`
	Stops  []Stop   `parquet:"Stops,list"`
}

// Stop is an element of a list, and has a list of its own.
type Stop struct {
	Depot *string `parquet:"Depot,optional"`
	Hours []int64 `parquet:"Hours,list"`
}

// Parcels returns the same random rows each time. Their IDs count from 0.
func Parcels(count int) []Parcel {
	random := rand.New(rand.NewPCG(1, 2))
	parcels := make([]Parcel, count)
	for i := range parcels {
		n := random.Int32N(5000)
		p := Parcel{
			ID: int64(i), Count: orNil(random, n-2500), Weight: orNil(random, float64(n)/8), Town: orNil(random, fmt.Sprint("town ", n%7)),
			Note: orNil(random, fmt.Sprint(n, strings.Repeat("é", int(n%9)))), Paid: orNil(random, n%2 == 0), Stops: make([]Stop, random.IntN(3)),
		}
		for j := range p.Stops {
			p.Stops[j] = Stop{orNil(random, fmt.Sprint("depot ", n%40)), []int64{int64(n), int64(j)}[:random.IntN(3)]}
		}
		parcels[i] = p
	}
	return parcels
}

func orNil[T any](random *rand.Rand, value T) *T {
	if random.IntN(20) == 0 {
		return nil
	}
	return &value
}

// BatchOf returns structs as one batch, of any length.
func BatchOf[T any](t testing.TB, rows []T) (types.Schema, *vector.Batch) {
	fields := tuple.SchemaOf[T]()
	batch := vector.NewBatch(fields)
	require.NoError(t, govalue.FillFromStructs(batch, fields, rows))
	return fields, batch
}

// CellsOf returns what [Select] is to give for a table of structs.
func CellsOf[T any](t testing.TB, rows []T, step int) [][]string {
	fields, batch := BatchOf(t, rows)
	cells, err := Cells(fields, batch, step)
	require.NoError(t, err)
	return cells
}

// Decode is a visitor for [Scan] that brings every value to hand, and drops it. It is one worker's.
func Decode() func(types.Schema, *vector.Batch) error {
	scratch := new(vector.Vector)
	return func(_ types.Schema, batch *vector.Batch) error {
		for _, column := range batch.Columns {
			if _, err := column.Select(nil, scratch); err != nil {
				return err
			}
		}
		return nil
	}
}
