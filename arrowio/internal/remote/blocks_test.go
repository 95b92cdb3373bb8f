package remote

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/pql/pql/internal/files"
)

func TestReadersShareACacheThatKeepsToItsSize(t *testing.T) {
	const cacheBytes, longestReply = 512 << 10, 50_000
	ctx := WithCache(files.WithBuffers(t.Context(), files.Buffers{Read: cacheBytes}))
	shared := ctx.Value(cacheKey{}).(*cache)
	heldBytes := func() (bytes int) {
		shared.mu.Lock()
		defer shared.mu.Unlock()
		for _, b := range shared.blocks {
			bytes += cap(b.data)
		}
		return bytes
	}
	var readers sync.WaitGroup
	for seed := range 3 {
		data := make([]byte, 1_000_003)
		_, _ = rand.NewChaCha8([32]byte{byte(seed)}).Read(data)
		opened := Open(ctx, files.Info{Bytes: int64(len(data))}, func(_ context.Context, wanted string) (Reply, error) {
			var first, last int
			_, err := fmt.Sscanf(wanted, "bytes=%d-%d", &first, &last)
			last = min(last, first+longestReply)
			return Reply{Body: io.NopCloser(bytes.NewReader(data[first : last+1])), Range: fmt.Sprintf("bytes %d-%d/%d", first, last, len(data))}, err
		})
		t.Cleanup(func() { assert.NoError(t, opened.Close()) })
		for reader := range uint64(4) {
			readers.Go(func() {
				random := rand.New(rand.NewPCG(reader, 0))
				for range 50 {
					from := random.IntN(len(data))
					got := make([]byte, min(1+random.IntN(300_000), len(data)-from))
					_, err := opened.(io.ReaderAt).ReadAt(got, int64(from))
					assert.NoError(t, err)
					assert.True(t, bytes.Equal(data[from:from+len(got)], got))
					assert.LessOrEqual(t, heldBytes(), cacheBytes)
				}
			})
		}
	}
	readers.Wait()
}
