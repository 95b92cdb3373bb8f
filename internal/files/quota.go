package files

import (
	"sync"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
)

// Quota counts scratch files and their sizes until they are closed. The zero Quota is ready for concurrent use.
type Quota struct {
	mu    sync.Mutex
	files int
	bytes int64
}

// mostQuotaFiles keeps many small tables from taking all of the process's descriptors.
const mostQuotaFiles = 128

// Scratch returns the file that create makes. It refuses a write after which the quota's files would have over most bytes.
func (q *Quota) Scratch(most int64, create func() (Scratch, error)) (Scratch, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.files == mostQuotaFiles {
		return nil, diag.New(diag.ErrBudget, "there would be more temporary files than the limit of %d", mostQuotaFiles).WithHint("drop some tables")
	}
	file, err := create()
	if err != nil {
		return nil, err
	}
	q.files++
	return &quotaScratch{Scratch: file, quota: q, most: most}, nil
}

type quotaScratch struct {
	Scratch
	quota *Quota
	most  int64
	// The quota's lock guards these.
	size   int64
	closed bool
}

func (s *quotaScratch) WriteAt(data []byte, offset int64) (int, error) {
	if !s.grow(offset + int64(len(data))) {
		return 0, diag.New(diag.ErrBudget, "temporary files would take more than their limit of %s", mem.FormatSize(s.most)).
			WithHint("sort, join or keep fewer rows")
	}
	return s.Scratch.WriteAt(data, offset)
}

func (s *quotaScratch) grow(size int64) bool {
	s.quota.mu.Lock()
	defer s.quota.mu.Unlock()
	more := max(0, size-s.size)
	if s.quota.bytes+more > s.most {
		return false
	}
	s.quota.bytes += more
	s.size += more
	return true
}

func (s *quotaScratch) Close() error {
	s.quota.mu.Lock()
	if !s.closed {
		s.closed = true
		s.quota.files--
		s.quota.bytes -= s.size
	}
	s.quota.mu.Unlock()
	return s.Scratch.Close()
}
