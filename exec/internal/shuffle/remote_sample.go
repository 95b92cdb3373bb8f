package shuffle

import (
	"context"
	"errors"
	"slices"

	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// ErrSampled stops an input of which a [Sampler] has seen enough.
var ErrSampled = errors.New("the sample is complete")

// Sampler draws keys from the first rows of one slice of a shuffle's inputs. It is for one goroutine.
type Sampler struct {
	Layout *Layout
	MaxRow int
	// Keys is how many of the leading keys a border may have.
	Keys int
	seen []string
}

// Input returns the sink for the input with the given rank.
func (s *Sampler) Input(rank int) table.Sink {
	const enoughRows, longestKey = 16 * vector.BatchRows, 256
	encoder := newEncoder(s.Layout, rank, s.MaxRow)
	return flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
		return encoder.encode(batch, func(rows *Rows) error {
			for _, key := range rows.keys {
				text, size := rows.padded()[key:], 0
				for _, field := range s.Layout.Keys[:s.Keys] {
					size += field.Size(text[size:])
				}
				s.seen = append(s.seen, string(text[:min(size, longestKey)]))
			}
			if len(s.seen) >= enoughRows {
				return ErrSampled
			}
			return nil
		})
	})
}

// Sample returns a few of the keys that were seen.
func (s *Sampler) Sample() []string { return quantiles(s.seen, 64) }

// Borders returns the keys that cut the samples of all slices into n ranges, or fewer. None is longer
// than the leading keys, so rows that agree on those are in one range.
func Borders(sample []string, n int) []string {
	return slices.Compact(quantiles(sample, min(n, maxRanges)))
}

func quantiles(keys []string, n int) (picked []string) {
	slices.Sort(keys)
	for i := 1; i < n && len(keys) > 0; i++ {
		picked = append(picked, keys[i*len(keys)/n])
	}
	return picked
}
