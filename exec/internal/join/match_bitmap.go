package join

import (
	"sync/atomic"

	"github.com/pql/pql/internal/vector"
)

// matchBitmap has a bit for each build row, which is set once that has matched. The workers of a hash join set them at once.
type matchBitmap []uint64

func (m *matchBitmap) reset(rows int) {
	*m = vector.Resized(*m, rows/64+1)
	clear(*m)
}

func (m *matchBitmap) grow(rows int) { *m = append(*m, make(matchBitmap, rows/64+1-len(*m))...) }

func (m matchBitmap) has(row int) bool {
	return atomic.LoadUint64(&m[uint(row)/64])>>(uint(row)%64)&1 != 0
}

func (m matchBitmap) set(row int) {
	if word, bit := &m[uint(row)/64], uint64(1)<<(uint(row)%64); atomic.LoadUint64(word)&bit == 0 {
		atomic.OrUint64(word, bit)
	}
}

// setAll sets the marks at first plus each row that is not negative.
func (m matchBitmap) setAll(rows []int32, first int) {
	for _, row := range rows {
		if row >= 0 {
			m.set(first + int(row))
		}
	}
}
