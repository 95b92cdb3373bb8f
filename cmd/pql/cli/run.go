package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pql/pql"
)

func (r *repl) enter(text string) error {
	if isCommand(text) {
		return r.command(strings.TrimSpace(text))
	}
	script, err := pql.Parse("input", text)
	if err != nil || len(codeTokens(text)) == 0 {
		return err
	}
	return r.runTimed(script)
}

func (r *repl) runJob(job pql.Job) error {
	return untilSignal(func(ctx context.Context) error {
		return r.session.Run(ctx, job, r.params, r.results(r.options.Stdout))
	})
}

// runTimed also tells the time, unless a table has, or the job is too quick to have read anything.
func (r *repl) runTimed(job pql.Job) error {
	start := time.Now()
	err := r.runJob(job)
	r.mu.Lock()
	defer r.mu.Unlock()
	if took := time.Since(start); err == nil && r.timer && (r.format != "table" || r.printed.Before(start)) && took > time.Millisecond {
		fmt.Fprintf(os.Stderr, "Done in %.3f s\n", took.Seconds())
	}
	return err
}
