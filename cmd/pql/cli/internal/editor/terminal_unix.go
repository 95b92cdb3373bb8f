//go:build unix

package editor

import (
	"errors"
	"os"
	"os/signal"
	"time"

	"golang.org/x/sys/unix"
)

const hasJobControl = true

// stopJob does what the terminal does on Ctrl-Z, and returns once the job is continued.
func stopJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, unix.SIGCONT)
	defer signal.Stop(continued)
	if unix.Kill(0, unix.SIGTSTP) != nil {
		return
	}
	select {
	case <-continued:
	case <-time.After(time.Second / 4): // the signal is discarded if no shell could continue the job
	}
}

// inputArrives reports whether standard input can be read within a time.
func inputArrives(limit time.Duration) bool {
	for {
		var input unix.FdSet
		input.Set(stdin())
		timeout := unix.NsecToTimeval(limit.Nanoseconds())
		n, err := unix.Select(stdin()+1, &input, nil, nil, &timeout)
		if !errors.Is(err, unix.EINTR) {
			return n > 0
		}
	}
}
