// Package editor is the shell's line editor: reeflective/readline, made never to wait for the terminal,
// to take pasted text as text, and to suspend.
package editor

import (
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
	"github.com/reeflective/readline"
	"github.com/reeflective/readline/inputrc"
	"golang.org/x/term"
)

// ErrInterrupt is the error of a text that Ctrl-C discarded.
var ErrInterrupt = readline.ErrInterrupt

const (
	pasteOn  = "\x1b[?2004h"
	pasteOff = "\x1b[?2004l"
	// makeRoom goes down two rows, scrolling if it must, and comes back.
	makeRoom = "\x1bD\x1bD\x1b[2A"
	// drawnTab is how the library draws a tab.
	drawnTab = "     "
)

// Config is what an editor is told of its language and its screen.
type Config struct {
	Prompt string
	// History is the path of the file of entered texts.
	History string
	// IsComplete reports whether Enter ends the text, or else starts another line.
	IsComplete func(text string) bool
	// Highlight adds colours to the text, and nothing else.
	Highlight func(text string) string
	// Complete is given the text on either side of the cursor.
	Complete func(before, after string) Completion
	// Size returns that of the screen.
	Size func() (width, height int)
}

// Editor reads texts from standard input, which is a terminal. A process may have only one.
type Editor struct {
	config   Config
	shell    *readline.Shell
	keyboard *keyboard
	cooked   *term.State // the terminal's modes outside the editor
	listed   listing
}

// New returns an editor that follows ~/.inputrc.
func New(config Config) *Editor {
	shell := readline.NewShell()
	e := &Editor{config: config, shell: shell, keyboard: takeKeyboard()}
	for name, value := range map[string]bool{
		"cursor-position-probe":  false, // it costs a round trip for each key
		"enable-bracketed-paste": true, "multiline-column": false,
		"convert-meta": false, "input-meta": true, "output-meta": true, // so that any letter can be typed
	} {
		_ = shell.Config.Set(name, value) // it cannot fail
	}
	shell.Prompt.Primary(func() string { return config.Prompt })
	shell.AcceptMultiline = func(line []rune) bool { return config.IsComplete(string(line)) }
	shell.PasteTransformer = withoutControls
	shell.SyntaxHighlighter = e.draw
	shell.History.Add("history", openHistory(config.History))
	e.bindKeys()
	return e
}

func (e *Editor) bindKeys() {
	commands := e.shell.Keymap.Commands()
	selfInsert := commands["self-insert"]
	menuComplete := commands["menu-complete"]
	e.shell.Keymap.Register(map[string]func(){
		"self-insert":          func() { e.insertKey(selfInsert) },
		"complete":             e.tab,
		"possible-completions": func() { e.list(e.config.Complete(e.aroundCursor()).Matches) },
		"suspend":              e.suspend,
		"menu-complete": func() {
			if e.isSearching() {
				menuComplete()
			} else {
				e.tab()
			}
		},
	})
	for _, keymap := range []string{"emacs", "emacs-standard", "vi-insert", "vi-command", "isearch"} {
		_ = e.shell.Config.Bind(keymap, string(inputrc.Encontrol('z')), "suspend", false) // it cannot fail
	}
	const altBackspace = "\x1b\x7f" // the library's own binding for it does not take
	if emacs := e.shell.Config.Binds["emacs"]; emacs[altBackspace].Action == "" {
		emacs[altBackspace] = inputrc.Bind{Action: "backward-kill-word"}
	}
}

// Read returns the next text, or io.EOF after Ctrl-D. If ctx ends first, it restores the terminal,
// and the editor may not be used again.
func (e *Editor) Read(ctx context.Context) (string, error) {
	cooked, err := term.GetState(stdin())
	if err != nil {
		return "", err
	}
	e.cooked = cooked
	e.listed = listing{}
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = e.shell.Readline()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		e.releaseTerminal()
		fmt.Println()
		return "", context.Cause(ctx)
	}
}

func stdin() int { return int(os.Stdin.Fd()) }

func (e *Editor) releaseTerminal() {
	fmt.Print(pasteOff)
	_ = term.Restore(stdin(), e.cooked) // it fails if the terminal has gone
}

// suspend gives the terminal back until the job is continued, and then draws the text anew.
func (e *Editor) suspend() {
	raw, err := term.GetState(stdin())
	if err != nil || !hasJobControl {
		return
	}
	e.shell.History.SkipSave()
	e.shell.Display.AcceptLine()
	e.releaseTerminal()
	stopJob()
	_ = term.Restore(stdin(), raw) // if the terminal has gone, the next read says so
	fmt.Print(pasteOn)
	e.shell.Display.PrintPrimaryPrompt()
}

// draw returns the text as the library must print it for its count of rows to be right. It expects
// rows below the text, and a row after a line that ends at the screen's edge.
func (e *Editor) draw(line []rune) string {
	width, _ := e.config.Size()
	plain := strings.Split(strings.ReplaceAll(string(line), "\t", drawnTab), "\n")
	drawn := strings.Split(e.config.Highlight(string(line)), "\n")
	for i := range len(drawn) - 1 {
		if runewidth.StringWidth(e.config.Prompt+plain[i])%width == 0 {
			drawn[i] += " "
		}
	}
	return strings.Join(drawn, "\n") + makeRoom
}

func (e *Editor) isSearching() bool { return e.shell.Keymap.Local() != "" }

func (e *Editor) aroundCursor() (before, after string) {
	line := *e.shell.Line()
	cursor := e.shell.Cursor().Pos()
	return string(line[:cursor]), string(line[cursor:])
}

func (e *Editor) insert(text string) { e.shell.Cursor().InsertAt([]rune(text)...) }

// insertKey inserts the key that was pressed. The library's own command, which also pairs brackets,
// is right only for ASCII: it moves the cursor by a character's width.
func (e *Editor) insertKey(selfInsert func()) {
	key := withoutControls(string(e.shell.Keys.Caller()))
	if before, _ := e.aroundCursor(); e.listed.endsWord(before, key) {
		e.insert("\t")
	}
	e.listed = listing{}
	if len(key) == 1 && key != "\t" && !e.keyboard.hasMore() {
		selfInsert()
		return
	}
	e.shell.History.SkipSave()
	e.insert(key)
	e.insertWaitingText()
}

// insertWaitingText inserts the text that has already arrived, so that a paste is drawn once and not for each key.
func (e *Editor) insertWaitingText() {
	for e.shell.Keys.Empty() { // or else the rest of a macro comes first
		e.insert(e.keyboard.takeText())
		if e.isSearching() || !e.keyboard.atLineBreak() || e.config.IsComplete(string(*e.shell.Line())) {
			return
		}
		e.keyboard.takeKey()
		e.insert("\n")
	}
}

func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
