package spark

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func ExampleWriteFrame() {
	var pipe bytes.Buffer
	if err := WriteFrame(&pipe, 3, []byte("some "), []byte("rows")); err != nil {
		panic(err)
	}
	partition, data, err := ReadFrame(&pipe, nil)
	fmt.Println(partition, string(data), err)
	// Output: 3 some rows <nil>
}

// blocksOf returns two blocks and the seal of a new attempt at task 0.
func blocksOf(t *testing.T) (blocks [][]byte) {
	var pipe bytes.Buffer
	out := newOutbox(&pipe, 0)
	require.NoError(t, errors.Join(out.send(1, []byte("a")), out.send(1, []byte("b")), out.seal(1, 7)))
	for pipe.Len() > 0 {
		_, block, err := ReadFrame(&pipe, nil)
		require.NoError(t, err)
		blocks = append(blocks, block)
	}
	return blocks
}

func TestOnlyAllBlocksOfOneAttemptAreAccepted(t *testing.T) {
	read := func(blocks ...[]byte) error {
		ledger := newLedger(1)
		for _, block := range blocks {
			if _, _, err := ledger.open(block); err != nil {
				return err
			}
		}
		return ledger.close()
	}
	one, other := blocksOf(t), blocksOf(t)
	require.NoError(t, read(one...))
	for name, blocks := range map[string][][]byte{
		"no seal":      one[:2],
		"a gap":        {one[0], one[2]},
		"a repeat":     {one[0], one[0], one[1], one[2]},
		"two attempts": {one[0], other[1], other[2]},
		"damaged":      {one[0], append(slices.Clone(one[1]), 'c'), one[2]},
	} {
		require.ErrorIs(t, read(blocks...), errIncomplete, name)
	}
}
