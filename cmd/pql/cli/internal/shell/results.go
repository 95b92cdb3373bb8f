package shell

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli/internal/plot"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/table"
)

// FormatNames are those that --format and .format take.
var FormatNames = []string{"table", "vertical", "csv", "tsv", "jsonl", "json", "markdown", "arrow"}

// rowLimit is the most rows that a table shows.
type rowLimit int

const (
	rowsThatFit rowLimit = 0
	allRows     rowLimit = -1
)

func (l rowLimit) String() string {
	return cmp.Or(map[rowLimit]string{rowsThatFit: "auto", allRows: "all"}[l], strconv.Itoa(int(l)))
}

func checkFormat(name string) error {
	if !slices.Contains(FormatNames, name) {
		return diag.New(diag.ErrQuery, "there is no format %s", diag.Quote(name)).Suggest(name, FormatNames)
	}
	if name == "arrow" && IsTerminal(os.Stdout) {
		return diag.New(diag.ErrQuery, "the arrow format is binary, and standard output is a terminal").WithHint("send it to a file or a pipe")
	}
	return nil
}

func (c *console) setFormat(name string) error {
	switch {
	case name == "" && IsTerminal(os.Stdout):
		name = "table"
	case name == "":
		name = "csv"
	}
	if err := checkFormat(name); err != nil {
		return err
	}
	c.format = name
	return nil
}

func (c *console) drawsTables() bool { return c.format == "table" || c.format == "vertical" }

func formatOptions(name string) []pql.FileOption {
	if name == "vertical" {
		return []pql.FileOption{pql.With("format", "table"), pql.With("vertical", true)}
	}
	return []pql.FileOption{pql.With("format", name)}
}

// results returns the option that sends results to out, which is standard output unless the program or .output gave another.
func (c *console) results(out io.Writer) pql.RunOption {
	if c.output != nil {
		return pql.To(viewer{c.output, c}, formatOptions(cmp.Or(c.output.format, c.format))...)
	}
	options := formatOptions(c.format)
	limit := c.maxRows
	if out == nil && IsTerminal(os.Stdout) {
		if c.drawsTables() {
			const frameLines, leastRows, mostRows = 10, 10, 40
			width, height := sizeOf(os.Stdout)
			limit = cmp.Or(limit, rowLimit(min(max(height-frameLines, leastRows), mostRows)))
			options = append(options, pql.With("width", width), pql.With("color", hasColor()), pql.With("timer", c.timer))
		}
		out = viewer{c, c}
	} else {
		out = cmp.Or[io.Writer](out, os.Stdout)
		if c.keepsResults {
			out = viewer{out, c}
		}
	}
	if c.drawsTables() && limit > 0 {
		options = append(options, pql.With("rows", int(limit)))
	}
	return pql.To(out, options...)
}

// viewer is a standard output whose results a console is told of.
type viewer struct {
	io.Writer
	console *console
}

// View is that of a [table.Viewer].
func (v viewer) View(result table.Result) table.Observer {
	c := v.console
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isDrawn = result.Format == "table"
	if !c.keepsResults || result.IsDescription {
		return nil
	}
	c.last = plot.NewResult(result.Schema, result.Zone)
	c.filling = c.last
	return c.last.Add
}

func (c *console) endResult(isWhole bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.filling != nil && isWhole {
		c.filling.Finish()
	}
	c.filling = nil
	c.isDrawn = false
}

// needsReports spares an unattended job the counting of its rows.
func (c *console) needsReports() bool {
	return c.tellsWrites || c.timesJobs || c.keepsResults || c.output != nil || IsTerminal(os.Stdout)
}

// endStatement finishes a statement's result, and says how many rows went where.
func (c *console) endStatement(report pql.Report) error {
	c.endResult(report.Err == nil)
	if err := c.endPage(); err != nil {
		return err
	}
	if c.output != nil {
		if err := c.output.endStatement(report); err != nil {
			return err
		}
	}
	if report.Err != nil || !c.tellsWrites {
		return nil //nolint:nilerr // the job returns that error itself
	}
	for _, written := range report.Outputs {
		switch rows := diag.Count(int(written.Rows), "row"); {
		case report.Kind == "create":
			c.tell("Wrote " + rows + " to the table " + written.Name)
		case written.Name != files.Standard:
			c.tell("Wrote " + rows + " to " + written.Name)
		case c.output != nil:
			c.tell("Wrote " + rows + " to " + c.output.path)
		}
	}
	return nil
}

// tellTime says how long a job took, unless a table has, or the job is too quick to have read anything.
func (c *console) tellTime(start time.Time, took time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.timesJobs && (!c.drawsTables() || c.printed.Before(start)) && took > time.Millisecond {
		fmt.Fprintf(os.Stderr, "Done in %.3f s\n", took.Seconds())
	}
}
