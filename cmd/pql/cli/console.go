package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/cmd/pql/cli/internal/plot"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/internal/table"
)

var formatNames = []string{"table", "vertical", "csv", "tsv", "jsonl", "json", "markdown", "arrow"}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func isDumb() bool { return os.Getenv("TERM") == "dumb" }

func hasColor() bool { return isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && !isDumb() }

func sizeOf(file *os.File) (width, height int) {
	if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width, height
	}
	return 80, 24
}

// rowLimit is the most rows that a table shows.
type rowLimit int

const (
	rowsThatFit rowLimit = 0
	allRows     rowLimit = -1
)

func (l rowLimit) String() string {
	return cmp.Or(map[rowLimit]string{rowsThatFit: "auto", allRows: "all"}[l], strconv.Itoa(int(l)))
}

// console is where results, notes and progress go. It takes the progress bar away before any of the others appears.
type console struct {
	format       string
	maxRows      rowLimit
	timer        bool // in a table's footer
	timesJobs    bool
	tellsWrites  bool
	pages        bool
	keepsResults bool                // for .plot
	output       *output             // or nil
	rejects      *arrowio.RejectsLog // that the jobs of one script share, or nil
	isChecking   atomic.Bool         // ahead, so the notes will come again

	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	printed time.Time // when a result last went to the terminal
	pager   *pager    // or nil
	untold  []string  // lines for standard error, once the pager has left the screen
	// isDrawn is set while the text is that of a table, whose only control characters are its own colours.
	isDrawn bool
	last    *plot.Result // or nil
	filling *plot.Result // the same, until its statement ends
}

// newConsole returns that of a prompt, or of a script.
func newConsole(interactive bool) *console {
	return &console{timer: true, timesJobs: interactive, tellsWrites: interactive || isTerminal(os.Stderr), pages: interactive, keepsResults: interactive}
}

func checkFormat(name string) error {
	if !slices.Contains(formatNames, name) {
		return diag.New(diag.ErrQuery, "there is no format %s", diag.Quote(name)).Suggest(name, formatNames)
	}
	if name == "arrow" && isTerminal(os.Stdout) {
		return diag.New(diag.ErrQuery, "the arrow format is binary, and standard output is a terminal").WithHint("send it to a file or a pipe")
	}
	return nil
}

func (c *console) setFormat(name string) error {
	switch {
	case name == "" && isTerminal(os.Stdout):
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
	if out == nil && isTerminal(os.Stdout) {
		if c.drawsTables() {
			const frameLines, leastRows, mostRows = 10, 10, 40
			width, height := sizeOf(os.Stdout)
			limit = cmp.Or(limit, rowLimit(min(max(height-frameLines, leastRows), mostRows)))
			options = append(options, pql.With("width", width), pql.With("color", hasColor()), pql.With("timer", c.timer))
		}
		out = viewer{c, c}
	} else if out = cmp.Or[io.Writer](out, os.Stdout); c.keepsResults {
		out = viewer{out, c}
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

// Write sends a result to the terminal, or to the pager.
func (c *console) Write(text []byte) (int, error) {
	to, forPager, err := c.show(text)
	if len(forPager) > 0 { // with no lock held, since it waits for the reader
		if _, gone := to.input.Write(forPager); gone != nil && to.cancels {
			err = errPagerClosed
		}
	}
	return len(text), err
}

// show writes text to the terminal, or returns what is to go to a pager's program.
func (c *console) show(text []byte) (to *pager, forPager []byte, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isDrawn {
		text = printableLines(text)
	}
	if c.pager != nil {
		forPager, err = c.pager.take(text, c.isDrawn)
		if c.pager.program == nil {
			return nil, nil, err
		}
	}
	c.hideBar()
	c.printed = time.Now()
	if c.pager == nil {
		_, err = os.Stdout.Write(text)
	}
	return c.pager, forPager, err
}

// printableLines spells out all that a terminal might act on, but for line ends and tabs.
func printableLines(text []byte) []byte {
	safe := make([]byte, 0, len(text))
	for {
		end := bytes.IndexAny(text, "\n\t")
		if end < 0 {
			return append(safe, diag.Printable(string(text))...)
		}
		safe = append(append(safe, diag.Printable(string(text[:end]))...), text[end])
		text = text[end+1:]
	}
}

// print shows a command's own text on standard output.
func (c *console) print(text string) error {
	if !isTerminal(os.Stdout) {
		return files.Stream("standard output", os.Stdout).Write(context.Background(), []byte(text))
	}
	return untilSignal(func(ctx context.Context) error {
		c.startPaging(ctx, false)
		_, err := io.WriteString(c, text)
		return cmp.Or(diag.IO(err, "cannot write standard output"), c.stopPaging())
	})
}

func (c *console) note(text string) {
	if !c.isChecking.Load() {
		c.tell("note: " + text)
	}
}

// tell writes a line to standard error.
func (c *console) tell(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pager != nil && c.pager.program != nil {
		c.untold = append(c.untold, text)
		return
	}
	c.writeLine(text)
}

func (c *console) writeLine(text string) {
	c.hideBar()
	fmt.Fprintln(os.Stderr, diag.Printable(text))
}

func (c *console) hideBar() {
	if c.bar != nil {
		_ = c.bar.Clear() // a bar that cannot be drawn is no reason to fail
		c.bar = nil
	}
}

func (c *console) showProgress(p pql.Progress) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.Finished || p.Elapsed < time.Second || time.Since(c.printed) < p.Elapsed {
		c.hideBar()
		return
	}
	const steps, barWidth = 1000, 16
	total := steps
	if p.Done < 0 {
		total = -1
	}
	if c.bar == nil || (c.bar.GetMax() == steps) != (total == steps) {
		c.hideBar()
		c.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(barWidth), progressbar.OptionUseANSICodes(true),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd(),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	text := p.Phase
	if p.Rows > 0 {
		text += fmt.Sprintf(", %.1fM rows/s", float64(p.Rows)/p.Elapsed.Seconds()/1e6)
	}
	if p.Spilled > 0 {
		text += ", " + mem.FormatSize(p.Spilled/mem.MiB*mem.MiB) + " spilled"
	}
	width, _ := sizeOf(os.Stderr)
	c.bar.Describe(diag.Clip(text, max(0, width-barWidth-len("100% || ..."))))
	_ = c.bar.Set(min(int(max(p.Done, 0)*steps), steps-1)) // a full bar would end itself
}
