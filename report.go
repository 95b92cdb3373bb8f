package pql

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/session"
)

// Report is what one statement did. If it failed, that is what it had done by then, though no target has changed.
// Work that was done again, after a restart or in a task that Spark retried, is counted once.
type Report struct {
	// Job is the name of a script or of a registered job. Other jobs have none.
	Job string `json:"job,omitempty"`
	// Statement is its place in the job, from 1. It is 0 if the job failed before its first, as by a syntax error.
	Statement int `json:"statement"`
	// Kind is "query", "explain", "describe", "create", "drop", "source", "set", "assert" or "default".
	Kind    string         `json:"kind,omitempty"`
	Inputs  []InputReport  `json:"inputs"`
	Outputs []OutputReport `json:"outputs"`
	// Counters are the sums of what mappers, combiners and reducers gave to [tuple.Writer.Count].
	Counters map[string]int64 `json:"counters,omitempty"`
	// Spilled is the bytes that went to temporary files for want of memory.
	Spilled int64 `json:"spilled"`
	// PeakMemory is the most bytes of the budget that it held at once. On Spark it is that of the largest task.
	PeakMemory int64 `json:"peak_memory"`
	// Elapsed includes any wait for memory, or for the reader of the result. In JSON it is "seconds".
	Elapsed time.Duration `json:"-"`
	// Err is nil unless it failed. In JSON its text is "error".
	Err error `json:"-"`
}

// InputReport is what a statement read of one table.
type InputReport struct {
	// Name is that of its source or table, or else its paths.
	Name string `json:"name"`
	// Paths are as the job gives them, less any password or query.
	Paths []string `json:"paths,omitempty"`
	// Rows leaves out those that were rejected, or skipped unread. A table that is scanned twice counts once.
	Rows int64 `json:"rows"`
	// Bytes is how much of its files or stream was read, before decompression. It is never more than their size.
	Bytes    int64 `json:"bytes"`
	Rejected int64 `json:"rejected"`
}

// OutputReport is what a statement wrote to one target.
type OutputReport struct {
	// Name is its path, the name of a table that is created, or "-" for the result.
	Name string `json:"name"`
	Rows int64  `json:"rows"`
	// Bytes is what went to files or a stream, after compression.
	Bytes int64 `json:"bytes"`
}

func reportOf(r session.Report) Report {
	report := Report{
		Job: r.Job, Statement: r.Statement, Kind: r.Kind, Counters: r.Counters,
		Spilled: r.Spilled, PeakMemory: r.PeakMemory, Elapsed: r.Elapsed, Err: r.Err,
	}
	for _, in := range r.Inputs {
		report.Inputs = append(report.Inputs, InputReport(in))
	}
	for _, out := range r.Outputs {
		report.Outputs = append(report.Outputs, OutputReport(out))
	}
	return report
}

// errorText masks web addresses even in the cells that an error quotes, since a report goes to logs.
func (r Report) errorText() string {
	if r.Err == nil {
		return ""
	}
	return files.Masked(r.Err.Error())
}

// MarshalJSON adds the time and the error to the tagged fields.
func (r Report) MarshalJSON() ([]byte, error) {
	type Tagged Report
	return json.Marshal(struct {
		Tagged
		Seconds float64 `json:"seconds"`
		Error   string  `json:"error,omitempty"`
	}{Tagged(r), r.Elapsed.Seconds(), r.errorText()}, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// LogValue makes a report a group of attributes for log/slog. Inputs and outputs are keyed by their places.
func (r Report) LogValue() slog.Value {
	var inputs, outputs, counters []slog.Attr
	for i, in := range r.Inputs {
		inputs = append(inputs, slog.Group(strconv.Itoa(i), "name", in.Name, "rows", in.Rows, "bytes", in.Bytes, "rejected", in.Rejected))
	}
	for i, out := range r.Outputs {
		outputs = append(outputs, slog.Group(strconv.Itoa(i), "name", out.Name, "rows", out.Rows, "bytes", out.Bytes))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Counters)) {
		counters = append(counters, slog.Int64(name, r.Counters[name]))
	}
	attrs := []slog.Attr{
		slog.String("job", r.Job), slog.Int("statement", r.Statement), slog.String("kind", r.Kind),
		slog.GroupAttrs("inputs", inputs...), slog.GroupAttrs("outputs", outputs...), slog.GroupAttrs("counters", counters...),
		slog.Int64("spilled", r.Spilled), slog.Int64("peak_memory", r.PeakMemory), slog.Duration("elapsed", r.Elapsed),
	}
	if r.Err != nil {
		attrs = append(attrs, slog.String("error", r.errorText()))
	}
	return slog.GroupValue(attrs...)
}

// Progress is how far a statement has come.
type Progress struct {
	// Phase is "inferring types", "reading" or "sorting", which includes reducing and writing.
	// On Spark it names a stage, and rows and spills are not counted.
	Phase string
	// Done is the share of the phase that is done, from 0 to 1, or -1 if that is unknown.
	Done    float64
	Rows    int64 // read so far
	Spilled int64 // bytes
	Elapsed time.Duration
	// Finished is set in the last report, which follows any others however the statement ends.
	Finished bool
}
