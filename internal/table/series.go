package table

import (
	"context"
	"fmt"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Series is a table of so many whole numbers, in the field n.
type Series struct{ Start, Step, Count int64 }

// Info describes the table.
func (s *Series) Info() Info {
	return Info{Label: fmt.Sprint("a series of ", s.Count), Columns: []Column{{Name: "n", Type: types.Long}}, Bytes: 8 * min(s.Count, 1<<56), CanRepeat: true}
}

// Statistics are exact.
func (s *Series) Statistics(context.Context, types.Schema) (Statistics, bool) {
	count, first := float64(s.Count), float64(s.Start)
	last := first + float64((count-1)*float64(s.Step))
	return Statistics{count, map[string]ColumnStatistics{"n": {Distinct: count, Least: min(first, last), Greatest: max(first, last)}}}, true
}

// Scan yields the numbers in order.
func (s *Series) Scan(_ context.Context, request Request) (Source, error) {
	const morselRows = 32 * vector.BatchRows
	return flow.Counted(int((s.Count-1+morselRows)/morselRows), func() flow.ReadFunc[*vector.Batch] {
		numbers := new(vector.Vector)
		batch := &vector.Batch{Columns: []*vector.Vector{numbers}[:len(request.Fields)]}
		return func(_ context.Context, morsel int, emit func(*vector.Batch) error) (err error) {
			first := int64(morsel) * morselRows
			for end := first + min(morselRows, s.Count-first); first < end && err == nil; first += int64(batch.Len) {
				batch.Position = uint64(first)
				batch.Len = int(min(vector.BatchRows, end-first))
				numbers.Reset(vector.Int, batch.Len)
				for i := range numbers.Ints {
					numbers.Ints[i] = s.Start + (first+int64(i))*s.Step
				}
				err = emit(batch)
			}
			return err
		}
	}), nil
}
