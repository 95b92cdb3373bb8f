package shell

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli/internal/exit"
	"github.com/pql/pql/cmd/pql/cli/internal/plot"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// IsTerminal reports whether a file is one.
func IsTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

func isDumb() bool { return os.Getenv("TERM") == "dumb" }

func hasColor() bool { return IsTerminal(os.Stdout) && os.Getenv("NO_COLOR") == "" && !isDumb() }

func sizeOf(file *os.File) (width, height int) {
	if width, height, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width, height
	}
	return 80, 24
}

// console is where results, notes and progress go. It takes the progress bar away before any of the others appears.
type console struct {
	format       string
	maxRows      rowLimit
	timer        bool // in a table's footer
	timesJobs    bool
	tellsWrites  bool
	pages        bool
	keepsResults bool        // for .plot
	output       *outputFile // or nil
	isChecking   atomic.Bool // ahead, so the notes will come again

	mu           sync.Mutex
	bar          *progressbar.ProgressBar
	printed      time.Time // when a result last went to the terminal
	pager        *pager    // or nil
	pendingNotes []string  // lines for standard error, once the pager has left the screen
	// isDrawn is set while the text is that of a table, whose only control characters are its own colours.
	isDrawn bool
	last    *plot.Result // or nil
	filling *plot.Result // the same, until its statement ends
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
	if !IsTerminal(os.Stdout) {
		return files.Stream("standard output", os.Stdout).Write(context.Background(), []byte(text))
	}
	return exit.UntilSignal(func(ctx context.Context) error {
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
		c.pendingNotes = append(c.pendingNotes, text)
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

// unlessChecking keeps from a hook the reports of statements that were only checked ahead, and passed.
func (c *console) unlessChecking(hook func(context.Context, pql.Report)) func(context.Context, pql.Report) {
	if hook == nil {
		return nil
	}
	return func(ctx context.Context, report pql.Report) {
		if report.Err != nil || !c.isChecking.Load() {
			hook(ctx, report)
		}
	}
}
