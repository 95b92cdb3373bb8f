package format_test

import (
	"compress/gzip"
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/internal/types"
)

func TestCompressionIsFoundFromTheFirstBytes(t *testing.T) {
	var packed strings.Builder
	compressor := gzip.NewWriter(&packed)
	_, err := compressor.Write([]byte("rows"))
	require.NoError(t, errors.Join(err, compressor.Close()))
	in := formattest.Inputs(t, packed.String(), 64)
	in.SniffsCompression = true
	file, err := in.Open(t.Context(), 0)
	require.NoError(t, err)
	require.NoError(t, errors.Join(file.Peek(t.Context(), 100), file.Close()))
	require.Equal(t, "rows", string(file.Head))
}

func TestTheSurveyedFilesAreSpreadOverAll(t *testing.T) {
	in := formattest.Inputs(t, "", 64)
	in.Entries = slices.Repeat(in.Entries, 1000)
	require.Len(t, in.Surveyed(), 1000)
	in.InferWhole = false
	some := in.Surveyed()
	require.Len(t, some, 32)
	require.Equal(t, []int{0, 999}, []int{some[0], some[31]})
}

func TestAnOverrideNeedsItsFieldOrADefault(t *testing.T) {
	found := types.Schema{{Name: "a", Type: types.Long}, {Name: "b", Type: types.Long}}
	in := &format.Inputs{Overrides: types.Schema{{Name: "c", Type: types.Date, Default: &types.Default{Null: true}}, {Name: "a", Type: types.String}}}
	fields, err := in.Override(found, false)
	require.NoError(t, err)
	require.Equal(t, types.Schema{in.Overrides[1], found[1], in.Overrides[0]}, fields)
	_, err = in.Override(found[1:], false)
	require.ErrorContains(t, err, "there is no field a")
}

type closeCounter struct{ closes *int }

func (c closeCounter) Close() error {
	*c.closes++
	return nil
}

func TestATablesOnlyFileStaysOpenUntilItsLastUse(t *testing.T) {
	closes := 0
	only := &format.Unsplittable[closeCounter]{Inputs: formattest.Inputs(t, "", 64)}
	only.OpenOne = func(context.Context, *format.Inputs, int) (closeCounter, error) { return closeCounter{&closes}, nil }
	first, err := only.Take(t.Context(), 0)
	require.NoError(t, err)
	require.NoError(t, first.Release())
	second, err := only.Take(t.Context(), 0)
	require.NoError(t, err)
	require.NoError(t, only.Close())
	require.Zero(t, closes)
	require.NoError(t, second.Release())
	require.Equal(t, 1, closes)
}
