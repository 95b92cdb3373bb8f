package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// signalled is the cause of a context that a signal ended.
type signalled struct{ os.Signal }

func (s signalled) Error() string { return s.String() }
func (signalled) Unwrap() error   { return context.Canceled }

// untilSignal returns a context that Ctrl-C ends. A second one ends the process.
func untilSignal() (context.Context, func()) {
	signal.Ignore(syscall.SIGPIPE) // so that a write fails, and targets are cleaned up
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		select {
		case received := <-signals:
			signal.Stop(signals)
			cancel(signalled{received})
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
