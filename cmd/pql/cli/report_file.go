package cli

import (
	"cmp"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli/internal/exit"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// runReport is what --report writes.
type runReport struct {
	OK         bool         `json:"ok"`
	Status     int          `json:"status"`
	Error      string       `json:"error,omitempty"`
	Started    time.Time    `json:"started"`
	Seconds    float64      `json:"seconds"`
	Statements []pql.Report `json:"statements"`
}

// reportStart is how every report starts.
const reportStart = "{\n  \"ok\": "

var errNotEnded = errors.New("the run has not ended, or was killed")

// withReport calls run, and writes the report of its statements to a file, whether they fail or not.
func withReport(name string, options pql.Options, run func(pql.Options) error) error {
	r := &reportFile{system: options.FS, name: name}
	r.Started = time.Now()
	if err := r.start(); err != nil {
		return err
	}
	hook := options.OnReport
	options.OnReport = func(ctx context.Context, statement pql.Report) {
		r.Statements = append(r.Statements, statement)
		if hook != nil {
			hook(ctx, statement)
		}
	}
	err := run(options)
	reportErr := r.checkUnused()
	if reportErr == nil {
		reportErr = r.write(err)
	}
	if err != nil && reportErr != nil {
		exit.Report(reportErr)
	}
	return cmp.Or(err, reportErr)
}

type reportFile struct {
	runReport
	system files.System
	name   string
}

// start fails before the script runs if the report cannot be written. It replaces an earlier run's report at once,
// so that a run which is killed does not leave that to be believed.
func (r *reportFile) start() error {
	info, err := r.system.Stat(r.name)
	switch {
	case r.name == files.Standard || err == nil && !info.Mode().IsRegular() && !info.IsDir():
		return nil
	case err != nil || info.IsDir() || info.Size() == 0 || r.holdsReport():
		return r.write(errNotEnded)
	}
	return diag.New(diag.ErrQuery, "--report would replace %s, which is not a report", r.name).WithHint("name a file of its own, as in --report report.json")
}

func (r *reportFile) holdsReport() bool {
	file, err := r.system.Open(r.name)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // it is only read
	start, _ := io.ReadAll(io.LimitReader(file, int64(len(reportStart))))
	return string(start) == reportStart
}

// checkUnused keeps the report from replacing the script's data.
func (r *reportFile) checkUnused() error {
	own := files.Canonical(r.system, r.name)
	for _, statement := range r.Statements {
		var paths []string
		for _, input := range statement.Inputs {
			paths = append(paths, input.Paths...)
		}
		for _, output := range statement.Outputs {
			paths = append(paths, output.Name)
		}
		if r.name != files.Standard && slices.ContainsFunc(paths, func(path string) bool { return files.Canonical(r.system, path) == own }) {
			return diag.New(diag.ErrQuery, "the report was not written, since the script uses %s too", r.name)
		}
	}
	return nil
}

func (r *reportFile) write(outcome error) (err error) {
	r.OK = outcome == nil
	r.Status = exit.Status(outcome)
	r.Seconds = time.Since(r.Started).Seconds()
	r.Error = ""
	if outcome != nil {
		r.Error = files.Masked(outcome.Error())
	}
	text, err := json.Marshal(r.runReport, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	ctx := context.Background() // a signal must not stop it
	out := files.Stream("standard output", os.Stdout)
	if r.name != files.Standard {
		if out, err = files.Create(ctx, r.system, r.name); err != nil {
			return err
		}
	}
	defer func() { err = cmp.Or(err, out.Release()) }()
	if err := out.Write(ctx, append(text, '\n')); err != nil {
		return err
	}
	return files.Commit(ctx, []*files.Output{out})
}
