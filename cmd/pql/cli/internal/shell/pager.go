package shell

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"github.com/pql/pql/internal/diag"
)

// errPagerClosed ends a query whose rows nobody will see.
var errPagerClosed = errors.New("the pager was closed")

// pager holds a statement's text until that ends or outgrows the screen. Only then is a program started for it.
type pager struct {
	ctx  context.Context
	line string // the command
	// cancels is set if closing the program ends the query. Otherwise the rest of the text is dropped.
	cancels bool

	held    []byte
	lines   int // of the screen, that held would take
	program *exec.Cmd
	input   io.WriteCloser
}

// pagerLine returns the command that pages, or "" if there is none.
func pagerLine() (string, error) {
	line, isChosen := os.LookupEnv("PAGER")
	if !isChosen {
		line = "less"
	}
	name, _ := cutWord(line)
	if name == "" || isDumb() || !IsTerminal(os.Stdout) {
		return "", nil
	}
	if _, err := exec.LookPath(name); err == nil || strings.ContainsAny(name, `"'$=~`) { // only a shell can tell what those mean
		return line, nil
	}
	if isChosen {
		return "", diag.New(diag.ErrIO, "PAGER names %s, which is not a program here", diag.Quote(name))
	}
	return "", nil
}

// take returns the text that is now to be written to the program, if any. The lines of a table are known to fit the width.
func (p *pager) take(text []byte, fitsWidth bool) ([]byte, error) {
	if p.program != nil {
		return text, nil
	}
	width, height := sizeOf(os.Stdout)
	p.held = append(p.held, text...)
	for line := range strings.Lines(string(text)) {
		p.lines++
		if !fitsWidth {
			p.lines += max(0, runewidth.StringWidth(line)-1) / width
		}
		if p.lines >= height {
			return p.start()
		}
	}
	return nil, nil
}

func (p *pager) start() (held []byte, err error) {
	program := shellCommand(p.ctx, p.line)
	program.Env = append(os.Environ(), "LESS=-RK "+cmp.Or(os.Getenv("LESS"), "-FSX")) // R shows colours, and K lets Ctrl-C end it
	if p.input, err = program.StdinPipe(); err == nil {
		err = program.Start()
	}
	if err != nil {
		return nil, diag.IO(err, "cannot start the pager")
	}
	p.program = program
	held = p.held
	p.held = nil
	return held, nil
}

// end shows what is held, or waits until the reader has left the program.
func (p *pager) end() error {
	if p.program == nil {
		_, err := os.Stdout.Write(p.held)
		return diag.IO(err, "cannot write standard output")
	}
	_ = p.input.Close() // the program may have gone
	if err := p.program.Wait(); err != nil && p.ctx.Err() == nil {
		return diag.New(diag.ErrIO, "the pager %s failed: %v", diag.Quote(p.line), err).WithHint("do without it: .pager off")
	}
	return nil
}

func (c *console) startPaging(ctx context.Context, cancels bool) {
	if !c.pages {
		return
	}
	line, err := pagerLine()
	if err != nil {
		c.note(err.Error())
		c.pages = false
	}
	if line != "" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pager = &pager{ctx: ctx, line: line, cancels: cancels}
	}
}

// endPage ends one statement's text, and leaves the console ready to page the next one's.
func (c *console) endPage() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	last := c.pager
	if last == nil || last.program == nil && last.held == nil {
		return nil
	}
	c.hideBar()
	c.printed = time.Now()
	c.pager = &pager{ctx: last.ctx, line: last.line, cancels: last.cancels}
	err := last.end()
	for _, text := range c.pendingNotes {
		c.writeLine(text)
	}
	c.pendingNotes = nil
	return err
}

func (c *console) stopPaging() error {
	err := c.endPage()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pager = nil
	return err
}
