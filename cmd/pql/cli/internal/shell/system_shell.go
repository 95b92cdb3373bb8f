package shell

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"

	"github.com/pql/pql/cmd/pql/cli/internal/exit"
	"github.com/pql/pql/internal/diag"
)

func runShell(line string) error {
	return exit.UntilSignal(func(ctx context.Context) error {
		command := shellCommand(ctx, line)
		command.Stdin = os.Stdin
		return diag.IO(command.Run(), "the command failed")
	})
}

// shellCommand returns a line for the system's shell, which writes where this process does.
func shellCommand(ctx context.Context, line string) *exec.Cmd {
	var command *exec.Cmd
	if runtime.GOOS == "windows" {
		command = exec.CommandContext(ctx, "cmd", "/c", line)
	} else {
		command = exec.CommandContext(ctx, "/bin/sh", "-c", withoutOrphans(line))
		command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) } // so that it can restore the terminal
	}
	command.Stdout = os.Stdout
	command.Stderr = os.Stderr
	return command
}

// withoutOrphans keeps a signal from ending the shell before its program, which would then vie with the prompt for the
// keys. A lone program takes the shell's place, and the shell waits for any other.
func withoutOrphans(line string) string {
	name, _ := cutWord(line)
	if _, err := exec.LookPath(name); err == nil && !strings.ContainsAny(line, ";&|\n") {
		return "exec " + line
	}
	return "trap 'exit 130' INT TERM HUP; " + line
}
