package arrowio

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
	"unique"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/option"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// Rejects takes a table's bad rows, and counts them against its limit.
type Rejects struct {
	spec    table.Spec
	label   string
	entries []files.Entry
	limit   rejectsLimit

	mu sync.Mutex
	// The rows go to one of these, or if both are nil, nowhere.
	file   *rejectsFile
	remote table.Writer
	seen   rowSet
	bad    int64
	good   map[string]int64 // by the parts that were scanned
}

// rejectsSchema is that of a file of bad rows.
var rejectsSchema = types.Schema{
	{Name: "file", Type: types.String}, {Name: "line", Type: types.Long}, {Name: "reason", Type: types.String}, {Name: "row", Type: types.String},
}

// RejectsReport is the schema in which a scan reports. It has the ordinal of each bad row on its line. A row
// whose ordinal is NULL is instead the count of good rows, in its line, for the parts that its file names.
var RejectsReport = append(slices.Clip(rejectsSchema), types.Field{Name: "ordinal", Type: types.Long})

// rejectsLimit allows so many rows, or such a share of all, whichever is more.
type rejectsLimit struct {
	rows    int64
	percent float64
	stated  string
}

// readRejects returns nil if the options do not ask for any.
func readRejects(options *option.Reader, spec table.Spec, in *format.Inputs) *Rejects {
	limit := rejectsLimit{rows: 100, percent: 50}
	if options.Has("max_rejects") {
		limit = rejectsLimit{stated: options.String("max_rejects", "")}
		var err error
		if share, ok := strings.CutSuffix(limit.stated, "%"); ok {
			limit.percent, err = strconv.ParseFloat(strings.TrimSpace(share), 64)
		} else {
			limit.rows, err = strconv.ParseInt(limit.stated, 10, 64)
		}
		if err != nil || limit.rows < 0 || !(limit.percent >= 0 && limit.percent <= 100) {
			options.Fail("max_rejects", "max_rejects is a number of rows, or a share such as '1%%', not %s", diag.Quote(limit.stated))
		}
	}
	if !options.Has("rejects") {
		if limit.stated != "" {
			options.Fail("max_rejects", "max_rejects needs a file for the rows").Hint = "add rejects = 'bad.csv'"
		}
		return nil
	}
	target := table.Spec{Paths: []string{options.String("rejects", "")}, Span: spec.Span}
	return &Rejects{spec: target, label: in.Label, entries: in.Entries, limit: limit, seen: rowSet{}, good: map[string]int64{}}
}

func (r *Rejects) add(ctx context.Context, rows []format.Reject) error {
	if len(rows) == 0 {
		return nil
	}
	var names, reasons, texts []string
	var lines, ordinals []int64
	for _, row := range rows {
		text := row.Text
		if !utf8.ValidString(text) {
			text = diag.Printable(text)
		}
		names = append(names, strings.ToValidUTF8(row.Cause.Place.File, "?"))
		lines = append(lines, row.Cause.Place.Line)
		reasons = append(reasons, row.Cause.Message)
		texts = append(texts, text)
		ordinals = append(ordinals, row.Ordinal)
	}
	columns := []*vector.Vector{vector.Of(names...), vector.Of(lines...), vector.Of(reasons...), vector.Of(texts...), vector.Of(ordinals...)}
	return r.Write(ctx, &vector.Batch{Len: len(rows), Columns: columns})
}

// tally notes the good rows of one scan.
func (r *Rejects) tally(ctx context.Context, parts []table.Part, good int64) error {
	columns := []*vector.Vector{vector.Of(fmt.Sprint(parts)), vector.Of(good), vector.Of(""), vector.Of(""), vector.NullOf(types.Long)}
	return r.Write(context.WithoutCancel(ctx), &vector.Batch{Len: 1, Columns: columns})
}

// Write takes rows of [RejectsReport].
func (r *Rejects) Write(ctx context.Context, report *vector.Batch) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.remote != nil {
		return r.remote.Write(ctx, report)
	}
	names := report.Columns[0].Strings
	lines := report.Columns[1].Ints
	ordinals := report.Columns[4]
	var fresh []int32
	for i := range report.Len {
		if ordinals.IsNull(i) {
			r.good[strings.Clone(names[i])] = max(r.good[names[i]], lines[i])
		} else if r.seen.add(names[i], lines[i], ordinals.Ints[i]) {
			fresh = append(fresh, int32(i))
		}
	}
	r.bad += int64(len(fresh))
	if r.file == nil || fresh == nil {
		return nil
	}
	return r.file.write(ctx, report, fresh)
}

// Count returns the number of bad rows so far.
func (r *Rejects) Count() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bad
}

// SendTo makes the report the first morsel of a sink.
func (r *Rejects) SendTo(sink table.Sink) {
	r.remote = sink.NewWriter()
	r.remote.Begin(0)
}

// check returns the error for too many bad rows, if they are.
func (r *Rejects) check() error {
	whole := r.good[fmt.Sprint([]table.Part(nil))]
	var inParts int64
	for _, rows := range r.good {
		inParts += rows
	}
	good := max(whole, inParts-whole)
	allowed := r.bad <= r.limit.rows || float64(r.bad)*100 <= r.limit.percent*float64(r.bad+good)
	if r.bad == 0 || allowed && (good > 0 || r.limit.percent == 100) {
		return nil
	}
	err := diag.Data(diag.Place{File: r.label}, "%d of the %s that were read are bad, which is more than max_rejects allows (%s)",
		r.bad, diag.Count(int(r.bad+good), "row"), cmp.Or(r.limit.stated, "by default 100 rows or half of all"))
	if good == 0 {
		err.Message = fmt.Sprintf("it has %s and no good one, which max_rejects does not allow", diag.Count(int(r.bad), "bad row"))
	}
	return diag.At(r.spec.Span, err.WithHint("no target was changed; %s has the rows and the reasons, so check the declared fields and the options against those", r.spec.Paths[0]))
}

// rowSet is a set of rows of files, with a bit for each line.
type rowSet map[rowRun]uint64

type rowRun struct {
	file           unique.Handle[string]
	lines, ordinal int64
}

func rowBit(file string, line, ordinal int64) (rowRun, uint64) {
	return rowRun{unique.Make(file), line / 64, ordinal}, 1 << (line % 64)
}

// add reports whether the row is new.
func (s rowSet) add(file string, line, ordinal int64) bool {
	run, bit := rowBit(file, line, ordinal)
	old := s[run]
	s[run] = old | bit
	return old&bit == 0
}

func (s rowSet) has(file string, line, ordinal int64) bool {
	run, bit := rowBit(file, line, ordinal)
	return s[run]&bit != 0
}
