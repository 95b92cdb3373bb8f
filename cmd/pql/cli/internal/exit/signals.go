package exit

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// SignalError is the cause of a context that a signal ended.
type SignalError struct{ os.Signal }

func (s SignalError) Error() string { return "stopped by a signal: " + s.String() }
func (SignalError) Unwrap() error   { return context.Canceled }

// A process may be started to ignore a signal. nohup means it. A shell does that to SIGINT for every job in the
// background, which its script may still want to interrupt.
var startedIgnoring = map[os.Signal]bool{syscall.SIGHUP: signal.Ignored(syscall.SIGHUP), os.Interrupt: signal.Ignored(os.Interrupt)}

// UntilSignal calls work with a context that a signal ends. A signal that came too late to stop the work is still its error.
//
// A second Ctrl-C ends the process at once. Other signals do not, since a closing terminal or timeout(1) sends two.
func UntilSignal(work func(context.Context) error) error {
	signal.Ignore(syscall.SIGPIPE) // so that a write fails, and targets are cleaned up
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !startedIgnoring[syscall.SIGHUP] {
		signal.Notify(signals, syscall.SIGHUP)
	}
	first := make(chan error, 1)
	go func() {
		defer close(first)
		for received := range signals {
			if ctx.Err() == nil {
				cancel(SignalError{received})
				first <- SignalError{received}
			} else if received == os.Interrupt {
				SignalError{received}.Die()
			}
		}
	}()
	err := work(ctx)
	signal.Stop(signals)
	close(signals)
	return cmp.Or(<-first, err)
}

// Die ends the process by the signal, since only that stops the loop of a shell that is running it.
// Where that cannot be done, it exits with the status that a shell would show.
func (s SignalError) Die() {
	signal.Reset(s.Signal)
	if self, err := os.FindProcess(os.Getpid()); err == nil && !startedIgnoring[s.Signal] && self.Signal(s.Signal) == nil {
		time.Sleep(time.Second) // another thread may get it
	}
	os.Exit(s.status())
}

func (s SignalError) status() int {
	number, _ := s.Signal.(syscall.Signal)
	return 128 + int(number)
}
