package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"syscall"
	"time"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
)

// pending is a call that runs beside its caller, since it may block for good.
type pending[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func startCall[T any](call func() (T, error)) *pending[T] {
	p := &pending[T]{done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer diag.Recover(diag.ErrUser, &p.err)
		p.value, p.err = call()
	}()
	return p
}

// endsWithin reports whether done is closed before the time is up or stop is.
func endsWithin(done <-chan struct{}, limit time.Duration, stop <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(limit):
	case <-stop:
	}
	return false
}

// await returns the call's result. If ctx ends first, it calls giveUp.
func (p *pending[T]) await(ctx context.Context, giveUp func()) (none T, _ error) {
	select {
	case <-p.done:
		return p.value, p.err
	case <-ctx.Done():
		giveUp()
		return none, ctx.Err()
	}
}

// interruptibly runs a call that may block for good, such as the opening of a named pipe, and gives up on it
// when ctx ends. The call may then go on until its peer acts or its file is closed.
func interruptibly[T any](ctx context.Context, call func() (T, error)) (T, error) {
	return startCall(call).await(ctx, func() {})
}

// awaitRead waits until a read of source has ended.
func awaitRead(source io.Reader, done <-chan struct{}) {
	var setDeadline func(time.Time) error
	if timed, ok := source.(interface{ SetReadDeadline(time.Time) error }); ok {
		setDeadline = timed.SetReadDeadline
	}
	interrupt(source, setDeadline, done)
}

var errEnded = errors.New("the query has ended")

// writeStream runs a write to sink, and sees it to its end. The query parks while a slow reader keeps it waiting.
func writeStream(ctx context.Context, sink io.Writer, write func() (int, error)) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var setDeadline func(time.Time) error
	if timed, ok := sink.(interface{ SetWriteDeadline(time.Time) error }); ok {
		setDeadline = timed.SetWriteDeadline
	}
	call := startCall(write)
	var parking mem.Parking
	if !endsWithin(call.done, mem.Patience, ctx.Done()) {
		parking = mem.AccountOf(ctx).Park(false)
	}
	_, err := call.await(ctx, func() { interrupt(sink, setDeadline, call.done) })
	if err != nil {
		return err
	}
	return parking.Resume(ctx)
}

// systemFile is an [os.File], or embeds one.
type systemFile interface {
	syscall.Conn
	Stat() (fs.FileInfo, error)
}

// interrupt waits for a call on a stream whose owner may reuse it as soon as the query returns. It cuts the call short if the stream
// has a way to. It leaves behind only one that is blocked in the system, on a terminal or an inherited pipe.
func interrupt(stream any, setDeadline func(time.Time) error, done <-chan struct{}) {
	const grace = 50 * time.Millisecond // since a stream may be of no use after a call that was cut short
	if endsWithin(done, grace, nil) {
		return
	}
	if setDeadline != nil && setDeadline(time.Now()) == nil {
		<-done
		_ = setDeadline(time.Time{}) // the query has failed already
		return
	}
	switch stream := stream.(type) {
	case interface{ CloseWithError(error) error }: // an io.Pipe
		_ = stream.CloseWithError(errEnded)
	case systemFile:
		if info, err := stream.Stat(); err != nil || !info.Mode().IsRegular() {
			return
		}
	}
	<-done
}
