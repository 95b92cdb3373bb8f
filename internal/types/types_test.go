package types

import (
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
