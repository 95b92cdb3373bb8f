// Package cli is the pql command, for a program that wants it with functions, reducers or formats of its own.
package cli

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/pql/pql"
	_ "github.com/pql/pql/arrowio/avro" // links the format
	"github.com/pql/pql/arrowio/https"
	"github.com/pql/pql/arrowio/s3"
	_ "github.com/pql/pql/arrowio/xlsx" // links the format
	"github.com/pql/pql/cmd/pql/cli/internal/exit"
	"github.com/pql/pql/cmd/pql/cli/internal/shell"
	"github.com/pql/pql/cmd/pql/cli/internal/startup"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// Main runs the command on the process's arguments, and returns its exit status. A program makes a pql
// of its own by giving it functions, reducers and formats. Flags override the other options.
// After a signal it does not return: it cleans up, and the process dies of that signal.
func Main(options pql.Options) int {
	if options.FS == nil {
		options.FS = https.Over(s3.Over(files.Local{}))
	}
	if pql.IsTask() {
		return exit.Report(runTask(options))
	}
	f, err := parseFlags(os.Args[1:])
	switch {
	case f == nil:
	case f.Report == "":
		err = run(f, options)
	default:
		err = withReport(f.Report, options, func(options pql.Options) error { return run(f, options) })
	}
	if stopped, ok := errors.AsType[exit.SignalError](err); ok {
		stopped.Die()
	}
	return exit.Report(err)
}

func runTask(options pql.Options) error {
	engine, err := pql.Open(ownProcess(options))
	if err != nil {
		return asUsageError(err)
	}
	return engine.RunTask(context.Background())
}

func run(f *flags, options pql.Options) error {
	if f.Completions != "" {
		return f.printCompletions()
	}
	params, err := f.params()
	if err != nil {
		return err
	}
	if err := f.override(&options); err != nil {
		return err
	}
	interactive := !f.hasScript() && shell.IsTerminal(os.Stdin) && shell.IsTerminal(os.Stdout)
	switch {
	case interactive && (f.Check || f.Report != ""):
		return diag.New(diag.ErrQuery, "--check and --report are for a script, and none is given")
	case interactive:
		options.Stdin = busyStdin("the REPL reads it")
	case f.readsStdin() && options.Stdin == nil:
		options.Stdin = busyStdin("the script is read from it; give that with -f or -c")
	}
	sh, err := shell.New(shell.Config{Options: ownProcess(options), Params: params, Format: f.Format, Interactive: interactive})
	if err != nil {
		return asUsageError(err)
	}
	defer sh.Close()
	if interactive {
		return sh.Prompt(versionText())
	}
	program, err := f.program()
	if err != nil {
		return err
	}
	if f.Check {
		return sh.Check(program)
	}
	return sh.Run(program)
}

// busyStdin stands for standard input while something else has it, and says what.
type busyStdin string

func (reason busyStdin) Read([]byte) (int, error) { return 0, errors.New(string(reason)) }

// ownProcess returns the options for an engine that has the process to itself, and readies that for a small budget.
func ownProcess(options pql.Options) pql.Options {
	options.Threads = cmp.Or(options.Threads, startup.Cores)
	options.TuneCollector = true
	if options.Memory > 0 && options.Memory < 256*mem.MiB {
		startup.ReleaseCode()
	}
	return options
}

// asUsageError blames the flags for an engine that cannot be opened, whatever is wrong.
func asUsageError(err error) error {
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		failure.Cause = diag.ErrQuery
	}
	return err
}
