package xlsx_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/mem"
)

func TestALargerBudgetReadsALargerRow(t *testing.T) {
	book := bookOf(t, grid("n")+"<row>"+strings.Repeat(" ", 9*mem.MiB)+"<c><v>7</v></c></row>", nil)
	_, err := query(t, book, all)
	casefile.RequireHint(t, err, "raise the memory budget")
	got, err := query(t, book, "SET memory = '1GiB';"+all)
	require.NoError(t, err)
	require.Equal(t, "n\n7\n", got)
}
