package records_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
)

func TestGuardBlamesTheFileForAnIndexOutOfRange(t *testing.T) {
	page := []error{nil}
	err := records.Guard("in.parquet", func() error { return page[len(page)] })
	require.ErrorIs(t, err, diag.ErrData)
	require.ErrorContains(t, err, "in.parquet")
	require.ErrorContains(t, err, "it is damaged: its sizes do not agree with its contents")
}
