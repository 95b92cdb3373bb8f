package avro_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
)

func TestTheFieldsBesideOneThatCannotBeReadCanBeSelected(t *testing.T) {
	file := fileOf(`{"type": "record", "name": "r", "fields": [
		{"name": "wide", "type": {"type": "bytes", "logicalType": "decimal", "precision": 50}}, {"name": "n", "type": "int"}]}`, "null", 1, varints(1, 0, 7))
	_, err := query(t, file, "SELECT * FROM 'a.avro'")
	casefile.RequireHint(t, err, "select only the other fields")
	got, err := query(t, file, "SELECT n FROM 'a.avro'")
	require.NoError(t, err)
	require.Equal(t, "n\n7\n", got)
}
