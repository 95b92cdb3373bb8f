package tuple

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseSchema(t *testing.T) {
	schema, err := ParseSchema(`url string, "a, b" DECIMAL(9, 2) not null DEFAULT -1.5, note varchar(9) default 'it''s, so', x double precision DEFAULT NULL`)
	require.NoError(t, err)
	require.Equal(t, Schema{
		{Name: "url", Type: String},
		{Name: "a, b", Type: Decimal(9, 2), NotNull: true, Default: &Default{Text: "-1.5"}},
		{Name: "note", Type: String, Default: &Default{Text: "it's, so"}},
		{Name: "x", Type: Double, Default: &Default{Text: "NULL", Null: true}},
	}, schema)
	for text, want := range map[string]string{"": "does not start", "a": "does not start", "a lnog": "did you mean long", "a int, A int": "twice"} {
		_, err := ParseSchema(text)
		require.ErrorContains(t, err, want)
	}
}

func TestDistinctNames(t *testing.T) {
	require.Equal(t, []string{"a", "A_3", "a_2", "a_4"}, DistinctNames([]string{"a", "A", "a_2", "a"}))
}

// BenchmarkRecordRoundTrip is what a batch of the main job would cost at each operator, if operators
// exchanged Arrow records, whose strings lie end to end.
func BenchmarkRecordRoundTrip(b *testing.B) {
	type visit struct {
		URL, IP   string
		Timestamp int64
	}
	visits, schema := make([]visit, BatchRows), SchemaOf[visit]()
	for i := range visits {
		visits[i] = visit{fmt.Sprintf("http://www.example%d.com/some/page/%d", i%50, i*7919), fmt.Sprintf("192.0.%d.%d", i%256, i*31%256), int64(i)}
	}
	batch, back, arrowSchema := NewBatch(schema), NewBatch(schema), schema.Arrow()
	require.NoError(b, FillFromStructs(batch, schema, visits))
	for b.Loop() {
		for i, column := range batch.Record(arrowSchema).Columns() {
			require.NoError(b, FromArrow(back.Columns[i], column))
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*BatchRows), "ns/row")
}
