package textscan

import (
	"bytes"
	"context"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
)

// probesPerMorsel is how many places of a file one worker samples at a time.
const probesPerMorsel = 64

// sample returns about the given fraction of the rows, from evenly spaced places in regular files.
// It skips bad rows, since a place may be within quotes.
func (f *Files[L]) sample(newParser func() Parser[L], fraction float64) table.Source {
	probe := min(max(2*mem.KiB, 8*f.rowBytes), f.MorselBytes)
	// The rows that a probe cuts at its two ends are lost, which makes one row on average.
	stride := max(int64(float64(max(probe-f.rowBytes, probe/2))/fraction), int64(probe))
	return &sampleSource[L]{Files: f, newParser: newParser, probeBytes: probe, stride: stride, offset: stride / 2}
}

type sampleSource[L any] struct {
	*Files[L]
	newParser  func() Parser[L]
	users      files.RefCounts
	probeBytes int
	stride     int64

	index   int
	current *File[L]
	base    int64 // the size of the files before this one
	offset  int64 // of the next probe in this one
}

func (s *sampleSource[L]) NewReader() flow.Reader[*vector.Batch] { return &sampleReader[L]{source: s} }

func (s *sampleSource[L]) Close() error { return s.users.Close() }

type sampleReader[L any] struct {
	source       *sampleSource[L]
	parser       Parser[L]
	buffer       []byte
	file         *File[L]
	base, offset int64
}

func (r *sampleReader[L]) Claim(ctx context.Context, _ int) (claimed bool, err error) {
	s := r.source
	for s.index < len(s.Entries) && s.offset >= s.Entries[s.index].Info.Size() {
		if s.current != nil {
			if err := s.users.Done(s.current.Input); err != nil {
				return false, err
			}
		}
		size := s.Entries[s.index].Info.Size()
		s.current = nil
		s.index++
		s.base += size
		s.offset -= size
	}
	if s.index == len(s.Entries) {
		return false, nil
	}
	if s.current == nil {
		if s.current, err = s.open(ctx, s.index); err != nil {
			return false, err
		}
		s.users.Add(s.current.Input)
	}
	s.users.Add(s.current.Input)
	r.file, r.base, r.offset = s.current, s.base, s.offset
	for i := 0; i < probesPerMorsel && s.offset < s.Entries[s.index].Info.Size(); i++ {
		s.offset += s.stride
	}
	return true, nil
}

func (r *sampleReader[L]) Read(_ context.Context, emit func(*vector.Batch) error) error {
	s := r.source
	if r.parser == nil {
		r.parser = s.newParser()
	}
	for i := 0; i < probesPerMorsel && r.file.At != nil && r.offset < r.file.Size; i, r.offset = i+1, r.offset+s.stride {
		r.buffer = vector.Resized(r.buffer, int(min(int64(s.probeBytes), r.file.Size-r.offset)))
		if err := r.file.ReadAt(r.buffer, r.offset); err != nil {
			return err
		}
		if start := bytes.IndexByte(r.buffer, '\n') + 1; start > 0 {
			r.parser.Split(r.file, r.buffer[start:], false)
			if err := r.parser.Parse(Rows{Position: uint64(r.base + r.offset), Reject: skipBadRow}, emit); err != nil {
				return err
			}
		}
	}
	return s.users.Done(r.file.Input)
}
