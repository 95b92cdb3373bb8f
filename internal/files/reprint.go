package files

import (
	"context"
	"errors"
	"hash/crc32"
	"io"
)

// A statement that starts again after it has printed goes on where it stopped, if it would have printed the same
// values. So that printing need keep nothing, it is run twice more: with the old types into a [Replay], which
// learns what was printed, and with the new ones into a [Resumption], which passes over that.

// The errors with which these printers stop a statement.
var (
	ErrReplayed         = errors.New("all that was printed has been seen")
	ErrPrintedOtherwise = errors.New("other rows were printed")
)

// digest is the length and checksum of some text, in which 1.0 counts as 1.
type digest struct {
	size int64
	sum  uint32
}

// add takes text until the size reaches limit, and returns the rest.
func (d *digest) add(text []byte, limit int64) (rest []byte) {
	from, i := 0, 0
	for i < len(text) && d.size < limit {
		if !startsWithZeroFraction(text[i:]) {
			i++
			d.size++
			continue
		}
		d.sum = crc32.Update(d.sum, crc32.IEEETable, text[from:i])
		i += len(".0")
		from = i
	}
	d.sum = crc32.Update(d.sum, crc32.IEEETable, text[from:i])
	return text[i:]
}

func startsWithZeroFraction(text []byte) bool {
	return text[0] == '.' && len(text) > 2 && text[1] == '0' && (text[2] < '0' || text[2] > '9')
}

// Replay is the printer that prints nothing, and stops the statement after so many bytes.
type Replay struct {
	printed, seen int64
	digest        digest
}

// NewReplay returns the replay of so many bytes.
func NewReplay(printed int64) *Replay { return &Replay{printed: printed} }

// Print returns [ErrReplayed] once it has had enough.
func (r *Replay) Print(_ context.Context, data []byte) error {
	data = data[:min(int64(len(data)), r.printed-r.seen)]
	r.digest.add(data, r.printed)
	r.seen += int64(len(data))
	if r.seen == r.printed {
		return ErrReplayed
	}
	return nil
}

// EndRows fails, since there were fewer rows than before.
func (*Replay) EndRows(context.Context) error { return ErrPrintedOtherwise }

// Resume returns the printer for what follows the bytes that were replayed.
func (r *Replay) Resume(stdout io.Writer) *Resumption {
	return &Resumption{replay: r, out: Printing(stdout, nil)}
}

// Resumption is the printer that passes over what has been printed, and fails with [ErrPrintedOtherwise] if that differs.
type Resumption struct {
	replay *Replay
	out    *Output
	passed int64
	digest digest
}

// Print prints the part of data that is new.
func (r *Resumption) Print(ctx context.Context, data []byte) error {
	wanted := r.replay.digest
	rest := r.digest.add(data, wanted.size)
	r.passed += int64(len(data) - len(rest))
	if r.digest.size == wanted.size && r.digest != wanted {
		return ErrPrintedOtherwise
	}
	return r.out.Write(ctx, rest)
}

// EndRows fails unless all that was printed has been passed over.
func (r *Resumption) EndRows(context.Context) error {
	if r.digest != r.replay.digest {
		return ErrPrintedOtherwise
	}
	return nil
}

// IsRespelt reports whether the rows that were passed over differ as 1 does from 1.0.
func (r *Resumption) IsRespelt() bool { return r.passed != r.replay.printed }
