package join

import (
	"sync/atomic"

	"github.com/pql/pql/internal/vector"
)

// marks has a bit for each build row, which is set once that has matched. The workers of a hash join set them at once.
type marks []uint64

func (m *marks) reset(rows int) {
	*m = vector.Resized(*m, rows/64+1)
	clear(*m)
}

func (m *marks) grow(rows int) { *m = append(*m, make(marks, rows/64+1-len(*m))...) }

func (m marks) has(row int) bool { return atomic.LoadUint64(&m[uint(row)/64])>>(uint(row)%64)&1 != 0 }

func (m marks) set(row int) {
	if word, bit := &m[uint(row)/64], uint64(1)<<(uint(row)%64); atomic.LoadUint64(word)&bit == 0 {
		atomic.OrUint64(word, bit)
	}
}

// setAll sets the marks at first plus each row that is not negative.
func (m marks) setAll(rows []int32, first int) {
	for _, row := range rows {
		if row >= 0 {
			m.set(first + int(row))
		}
	}
}
