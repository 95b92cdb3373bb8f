package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/mem"
	"github.com/pql/pql/tuple/diag"
)

var formatNames = []string{"table", "csv", "tsv", "jsonl", "json", "markdown", "arrow"}

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func isDumb() bool { return os.Getenv("TERM") == "dumb" }

func hasColor() bool { return isTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && !isDumb() }

func sizeOf(file *os.File) (width, height int) {
	if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width, height
	}
	return 80, 24
}

// console is where results, notes and progress go. It takes the progress bar away before any of the others appears.
type console struct {
	format string
	timer  bool

	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	printed time.Time // when a result last went to the terminal
}

func (c *console) setFormat(name string) error {
	switch {
	case name == "" && isTerminal(os.Stdout):
		name = "table"
	case name == "":
		name = "csv"
	case !slices.Contains(formatNames, name):
		return diag.New(diag.ErrQuery, "there is no format %s", diag.Quote(name)).Suggest(name, formatNames)
	case name == "arrow" && isTerminal(os.Stdout):
		return diag.New(diag.ErrQuery, "the arrow format is binary, and standard output is a terminal").WithHint("send it to a file or a pipe")
	}
	c.format = name
	return nil
}

// results returns the option that sends results to out, which is standard output unless the program gave another.
func (c *console) results(out io.Writer) pql.RunOption {
	options := []pql.FileOption{pql.With("format", c.format)}
	if out == nil && !isTerminal(os.Stdout) {
		out = os.Stdout
	}
	if out != nil {
		return pql.To(out, options...)
	}
	if c.format == "table" {
		const frameLines, leastRows, mostRows = 10, 10, 40
		width, height := sizeOf(os.Stdout)
		rows := min(max(height-frameLines, leastRows), mostRows)
		options = append(options, pql.With("width", width), pql.With("rows", rows), pql.With("color", hasColor()), pql.With("timer", c.timer))
	}
	return pql.To(c, options...)
}

// Write sends a result to the terminal.
func (c *console) Write(text []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	c.printed = time.Now()
	return os.Stdout.Write(text)
}

func (c *console) note(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.hideBar()
	fmt.Fprintln(os.Stderr, "note:", diag.Printable(text))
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
