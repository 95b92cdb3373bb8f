//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	vt "charm.land/cvt"
	"github.com/creack/pty"
	"github.com/stretchr/testify/require"
)

// terminal is a program on a pseudo-terminal that answers no query, as if its link were endlessly slow.
type terminal struct {
	testing.TB
	file    *os.File
	command *exec.Cmd
	changed chan struct{}

	mu     sync.Mutex
	screen *vt.Emulator
	output []byte
	seen   int
}

const (
	ctrlC, ctrlD, ctrlR, ctrlU, ctrlZ = "\x03", "\x04", "\x12", "\x15", "\x1a"
	up, left                          = "\x1b[A", "\x1b[D"
	editing, notEditing               = "\x1b[?2004h", "\x1b[?2004l"
)

func pasted(text string) string { return "\x1b[200~" + text + "\x1b[201~" }

func startTerminal(t testing.TB, folder string, args ...string) *terminal {
	return startProgram(t, folder, filepath.Join(binDir, "pql"), args...)
}

func startREPL(t testing.TB, folder string) *terminal {
	term := startTerminal(t, folder)
	term.expect(editing)
	return term
}

func startProgram(t testing.TB, folder, program string, args ...string) *terminal {
	const width, height = 60, 24
	term := &terminal{TB: t, command: exec.CommandContext(t.Context(), program, args...), changed: make(chan struct{}, 1), screen: vt.NewEmulator(width, height)}
	term.command.Dir = folder
	term.command.Env = []string{"HOME=" + folder, "INPUTRC=" + filepath.Join(folder, ".inputrc"), "TERM=xterm", "NO_COLOR=" + os.Getenv("NO_COLOR")}
	var err error
	term.file, err = pty.StartWithSize(term.command, &pty.Winsize{Rows: height, Cols: width})
	require.NoError(t, err)
	t.Cleanup(func() {
		_ = term.command.Wait()
		_ = term.file.Close()
	})
	go term.watch()
	return term
}

func (t *terminal) watch() {
	replies, _ := t.screen.InputPipe().(io.Closer)
	_ = replies.Close() // or a query would block the emulator
	buffer := make([]byte, 1<<16)
	for {
		n, err := t.file.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.output = append(t.output, buffer[:n]...)
		_, _ = t.screen.Write(buffer[:n])
		t.mu.Unlock()
		select {
		case t.changed <- struct{}{}:
		default:
		}
	}
}

// await waits until the output or the screen is as wanted.
func (t *terminal) await(wanted string, holds func() bool) {
	t.Helper()
	deadline := time.After(time.Minute)
	t.mu.Lock()
	defer t.mu.Unlock()
	for expired := false; !holds(); {
		if expired {
			t.Fatalf("no %q on the screen:\n%s\nafter %q", wanted, t.screen, t.output[max(t.seen, len(t.output)-2000):])
		}
		t.mu.Unlock()
		select {
		case <-t.changed:
		case <-deadline:
			expired = true
		}
		t.mu.Lock()
	}
}

// expect waits for text, and returns all that came up to its end.
func (t *terminal) expect(text string) (came string) {
	t.Helper()
	t.await(text, func() bool {
		before, _, found := strings.Cut(string(t.output[t.seen:]), text)
		if found {
			came = before + text
			t.seen += len(came)
		}
		return found
	})
	return came
}

var lineEnds = regexp.MustCompile(" +\n")

// shows waits until the screen ends in some whole rows.
func (t *terminal) shows(rows ...string) {
	t.Helper()
	wanted := "\n" + strings.Join(rows, "\n")
	t.await(wanted, func() bool {
		screen := lineEnds.ReplaceAllString("\n"+t.screen.String(), "\n")
		return strings.HasSuffix(strings.TrimRight(screen, " \n"), wanted)
	})
}

func (t *terminal) send(keys string) {
	_, err := t.file.WriteString(keys)
	require.NoError(t, err)
}

func (t *terminal) resize(width, height uint16) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.screen.Resize(int(width), int(height))
	require.NoError(t, pty.Setsize(t.file, &pty.Winsize{Rows: height, Cols: width}))
}

var attributes = regexp.MustCompile("\x1b\\[[0-9;]*m|\r")

// enter types keys and Enter, and returns what is printed up to the next prompt, without colours.
func (t *terminal) enter(keys ...string) string {
	t.Helper()
	for _, each := range append(keys, "\r") {
		t.send(each)
	}
	t.expect(notEditing)
	return attributes.ReplaceAllString(t.expect(editing), "")
}
