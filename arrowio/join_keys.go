package arrowio

import (
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Key is a field of a table that is joined on as text.
type Key struct {
	Table *Table
	Field string
}

type keySpelling struct {
	text  string
	place diag.Place
}

// CheckKeys fails if two files spell one number or date differently, as 1.0 and 1, so that their rows would not meet.
// It collects the keys that are not in their plain spelling, which in most files are none, and seeks those in the other file.
func CheckKeys(ctx context.Context, workers int, a, b Key) error {
	const most = 1 << 16
	for _, sides := range [][2]Key{{a, b}, {b, a}} {
		var mu sync.Mutex
		odd := map[string]keySpelling{}
		// Any other fault of a file is left to the query's own scan.
		_ = sides[0].each(ctx, workers, func(text, canonical string, place func() diag.Place) error {
			if text == canonical {
				return nil
			}
			mu.Lock()
			defer mu.Unlock()
			if _, known := odd[canonical]; !known && len(odd) < most {
				odd[strings.Clone(canonical)] = keySpelling{strings.Clone(text), place()}
			}
			return nil
		})
		if len(odd) == 0 {
			continue
		}
		err := sides[1].each(ctx, workers, func(text, canonical string, place func() diag.Place) error {
			other, found := odd[canonical]
			if !found || other.text == text {
				return nil
			}
			err := diag.Data(place(), "the key %s is %s here, but %s in %s, and as text they would not meet", sides[1].Field, diag.Quote(text), diag.Quote(other.text), other.place)
			for _, key := range sides {
				columns := key.Table.Info().Columns
				if why := columns[table.Schema(columns).Index(key.Field)].Placeholder; why != nil {
					err.Message += "; " + why.Message
					break
				}
			}
			err.Err = errSpeltApart
			return err.WithHint("to join them by value, try_cast both keys to a type that does not round them, which leaves other text unmatched; to keep them apart, declare both as string")
		})
		if errors.Is(err, errSpeltApart) {
			return err
		}
	}
	return ctx.Err()
}

var errSpeltApart = errors.New("keys are spelt in two ways")

// each visits the keys that are numbers or dates. Of a huge file, it takes a sample.
func (k Key) each(ctx context.Context, workers int, visit func(text, canonical string, place func() diag.Place) error) error {
	const mostBytes = 256 * mem.MiB
	info := k.Table.Info()
	request := table.Request{Fields: types.Schema{{Name: k.Field, Type: types.String}}, AnyOrder: true}
	if info.CanSample && (info.Bytes > mostBytes || info.HasRejects) {
		request.Fraction = min(1, float64(mostBytes)/float64(info.Bytes))
	} else if info.HasRejects { // which only the query's own scan may write
		return nil
	}
	source, err := k.Table.Scan(ctx, request)
	if err != nil {
		return err
	}
	return flow.Run(ctx, workers, source, flow.Each[*vector.Batch](func(_ context.Context, batch *vector.Batch) error {
		keys := batch.Columns[0]
		for row, text := range keys.Strings {
			if canonical, ok := infer.Canonical(text); ok && !keys.IsNull(row) {
				if err := visit(text, canonical, func() diag.Place { return batch.Place(row) }); err != nil {
					return err
				}
			}
		}
		return nil
	}))
}
