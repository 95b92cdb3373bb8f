package records

import (
	"iter"
	"sync"

	"github.com/pql/pql/internal/diag"
)

// Sequence is an iterator that is run for each scan of its table. It is safe for concurrent use.
//
// An iterator over a channel or a cursor goes on where its last run stopped, so a second scan would miss rows. Nothing
// says which kind one is, but such an iterator is empty once it has ended. So a scan that was not the only one
// fails if it finds no rows, or if after its end, one more run finds none.
type Sequence[T any] struct {
	rows iter.Seq[T]

	mu      sync.Mutex
	runs    int
	hadRows bool
	ended   bool // some run came to the end
	repeats bool // one that began after that had rows
}

// NewSequence returns that of an iterator.
func NewSequence[T any](rows iter.Seq[T]) *Sequence[T] { return &Sequence[T]{rows: rows} }

// Chunks runs the iterator. It stops between rows when the scan does.
func (s *Sequence[T]) Chunks(stopped func() error, yield func([]T) bool) error {
	isAfterEnd := s.begin()
	var chunk []T
	isEmpty := true
	for row := range s.rows {
		if isEmpty {
			isEmpty = false
			s.noteRow(isAfterEnd)
		}
		if err := stopped(); err != nil {
			return err
		}
		chunk = append(chunk, row)
		if len(chunk) == chunkRows {
			if !yield(chunk) {
				return nil
			}
			chunk = make([]T, 0, chunkRows)
		}
	}
	if err := stopped(); err != nil { // which may be why the iterator has ended
		return err
	}
	if s.end() && (isEmpty || !s.startsAgain()) {
		return diag.New(diag.ErrQuery, "the iterator of a FromSeq gave its rows to another use of the table, and does not start again").
			WithHint("gather them first, with FromSlice(slices.Collect(rows)) or CREATE TABLE; for new rows, call FromSeq again")
	}
	yield(chunk)
	return nil
}

func (s *Sequence[T]) begin() (isAfterEnd bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs++
	return s.ended
}

func (s *Sequence[T]) noteRow(isAfterEnd bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hadRows = true
	s.repeats = s.repeats || isAfterEnd
}

// end reports whether another run may have taken rows from the one that ends.
func (s *Sequence[T]) end() (isInDoubt bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ended = true
	return s.runs > 1 && s.hadRows && !s.repeats
}

func (s *Sequence[T]) startsAgain() bool {
	for range s.rows {
		s.noteRow(true)
		return true
	}
	return false
}
