package delimited

import (
	"context"
	"sync"

	"github.com/pql/pql/arrowio/infer"
	"github.com/pql/pql/arrowio/pieces"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/tuple"
)

// survey reads columns as text to infer their types, or the spelling of declared numbers and dates.
type survey struct {
	scan    *scan
	columns []*infer.Column // as scan.columns
	locks   []sync.Mutex
}

func (t *textTable) newSurvey() *survey {
	s := &survey{scan: &scan{textTable: t, reject: skipBadRow}}
	for i, field := range t.fields {
		if t.Declared == nil && t.style != Lines || field.Type.IsNumber() || field.Type.IsTime() {
			text := infer.Reading{Column: table.Column{Field: tuple.Field{Type: tuple.String}}}
			s.scan.columns, s.columns = append(s.scan.columns, wanted{text, i}), append(s.columns, infer.NewColumn(t.given))
		}
	}
	s.locks = make([]sync.Mutex, len(s.columns))
	return s
}

func (s *survey) addHead(ctx context.Context, f *file, position uint64) error {
	if len(s.columns) == 0 {
		return nil
	}
	parser := s.scan.newParser()
	parser.Split(f, f.Head[f.Start:], f.Ended)
	return parser.Parse(pieces.Rows{Line: f.Line, Position: position}, func(batch *tuple.Batch) error { return s.add(ctx, batch) })
}

// add may be called by several workers at once.
func (s *survey) add(_ context.Context, batch *tuple.Batch) error {
	for i, column := range s.columns {
		s.locks[i].Lock()
		column.Observe(batch, batch.Columns[i])
		s.locks[i].Unlock()
	}
	return nil
}

func (s *survey) decide() []infer.Reading {
	t := s.scan.textTable
	evidence := &infer.Evidence{Sampled: t.sampled, CommaIsLikely: t.comma}
	evidence.Gather(s.columns)
	readings := make([]infer.Reading, len(t.fields))
	for i, field := range t.fields {
		if readings[i].Field = field; t.Declared == nil {
			readings[i].Type = tuple.String
		}
	}
	for i, column := range s.columns {
		at := s.scan.columns[i].column
		if t.Declared == nil {
			readings[at] = column.Decide(t.fields[at].Name, evidence)
		} else {
			readings[at] = column.Declared(t.fields[at], evidence)
		}
	}
	return readings
}
