package records

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/govalue"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/tuple"
)

// BenchmarkRecordRoundTrip is what a batch of the main job would cost at each operator, if operators
// exchanged Arrow records, whose strings lie end to end.
func BenchmarkRecordRoundTrip(b *testing.B) {
	type visit struct {
		URL, IP   string
		Timestamp int64
	}
	visits, schema := make([]visit, vector.BatchRows), tuple.SchemaOf[visit]()
	for i := range visits {
		visits[i] = visit{fmt.Sprintf("http://www.example%d.com/some/page/%d", i%50, i*7919), fmt.Sprintf("192.0.%d.%d", i%256, i*31%256), int64(i)}
	}
	batch := vector.NewBatch(schema)
	back := vector.NewBatch(schema)
	arrowSchema := schema.Arrow()
	require.NoError(b, govalue.FillFromStructs(batch, schema, visits))
	for b.Loop() {
		record, err := batch.Record(arrowSchema)
		require.NoError(b, err)
		for i, column := range record.Columns() {
			require.NoError(b, fromArrow(back.Columns[i], column))
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*vector.BatchRows), "ns/row")
}
