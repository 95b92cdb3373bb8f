// Package cli is the pql command.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/alecthomas/kong"
	"github.com/posener/complete"
	"github.com/willabides/kongplete"

	"github.com/pql/pql"
	_ "github.com/pql/pql/arrowio/avro" // links the format
	"github.com/pql/pql/arrowio/https"
	"github.com/pql/pql/arrowio/s3"
	_ "github.com/pql/pql/arrowio/xlsx" // links the format
	"github.com/pql/pql/cmd/pql/cli/internal/startup"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// Exit statuses.
const (
	statusOK          = 0
	statusFailed      = 1
	statusUsage       = 2
	statusInterrupted = 130
	statusClosedPipe  = 141
)

// Main runs the command on the process's arguments, and returns its exit status. A program makes a pql
// of its own by giving it functions, reducers and formats. Flags override the other options.
// After a signal it does not return: it cleans up, and the process dies of that signal.
func Main(options pql.Options) int {
	if options.FS == nil {
		options.FS = https.Over(s3.Over(files.Local{}))
	}
	if pql.IsTask() {
		engine, err := open(new(flags), options)
		if err == nil {
			err = engine.RunTask(context.Background())
		}
		return report(err)
	}
	var f flags
	exited := -1
	parser := kong.Must(&f, kong.Name("pql"), kong.Description(description), kong.Vars{"version": "pql " + versionText()},
		kong.WithHyphenPrefixedParameters(true), kong.Exit(func(status int) { exited = status }))
	kongplete.Complete(parser, kongplete.WithPredictors(map[string]complete.Predictor{
		"file": complete.PredictFiles("*"), "folder": complete.PredictDirs("*"), "format": complete.PredictSet(formatNames...),
		"shell": complete.PredictSet(slices.Collect(maps.Keys(completionScripts))...),
	}))
	parsed, err := parser.Parse(os.Args[1:])
	if exited >= 0 {
		return exited
	}
	if err != nil {
		return report(diag.New(diag.ErrQuery, "%v", err).WithHint("pql --help lists the flags"))
	}
	if err := f.note(parsed); err != nil {
		return report(err)
	}
	if f.Report == "" {
		err = run(&f, options)
	} else {
		err = withReport(f.Report, options, func(options pql.Options) error { return run(&f, options) })
	}
	if stopped, ok := errors.AsType[signalled](err); ok {
		stopped.die()
	}
	return report(err)
}

func run(f *flags, options pql.Options) error {
	if f.Completions != "" {
		return f.printCompletions()
	}
	params, err := f.params()
	spark, sparkErr := f.spark()
	interactive := f.Command == nil && f.File == nil && isTerminal(os.Stdin) && isTerminal(os.Stdout)
	screen := newConsole(interactive)
	defer screen.setOutput(nil) //nolint:errcheck // only a draft that no result went to is left
	options.OnReport = screen.unlessChecking(options.OnReport)
	options.Spark = cmp.Or(spark, options.Spark)
	if err := cmp.Or(err, sparkErr, screen.setFormat(f.Format)); err != nil {
		return err
	}
	options.Notice = screen.note
	if isTerminal(os.Stderr) && !isDumb() {
		options.Progress = screen.showProgress
	}
	if interactive && (f.Check || f.Report != "") {
		return diag.New(diag.ErrQuery, "--check and --report are for a script, and none is given")
	}
	if interactive {
		options.Stdin = taken("the REPL reads it")
	} else if f.readsStdin() && options.Stdin == nil {
		options.Stdin = taken("the script is read from it; give that with -f or -c")
	}
	engine, err := open(f, options)
	if err != nil {
		return err
	}
	r := &repl{console: screen, session: engine.NewSession(), params: params, options: options}
	if interactive {
		return r.run()
	}
	return r.runScripts(f)
}

// taken stands for standard input while something else has it, and says what.
type taken string

func (t taken) Read([]byte) (int, error) { return 0, errors.New(string(t)) }

func open(f *flags, options pql.Options) (*pql.Engine, error) {
	memory, err := f.memory()
	if err != nil {
		return nil, err
	}
	options.Memory, options.Threads, options.TempDir = cmp.Or(memory, options.Memory), cmp.Or(f.threads(), options.Threads), cmp.Or(f.TempDir, options.TempDir)
	options.Threads, options.TuneCollector = cmp.Or(options.Threads, startup.Cores), true
	if options.Memory > 0 && options.Memory < 256*mem.MiB {
		startup.ReleaseCode()
	}
	engine, err := pql.Open(options)
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		failure.Cause = diag.ErrQuery // whatever is wrong, a flag said it
	}
	return engine, err
}

// report shows an error, and returns the exit status for it.
func report(err error) int {
	status := statusOf(err)
	if status == statusFailed || status == statusUsage {
		fmt.Fprint(os.Stderr, "error: ", diag.Render(err))
	}
	return status
}

func statusOf(err error) int {
	if stopped, ok := errors.AsType[signalled](err); ok {
		return stopped.status()
	}
	switch {
	case err == nil:
		return statusOK
	case errors.Is(err, context.Canceled):
		return statusInterrupted
	case errors.Is(err, files.ErrReaderGone):
		return statusClosedPipe
	case errors.Is(err, diag.ErrQuery):
		return statusUsage
	}
	return statusFailed
}
