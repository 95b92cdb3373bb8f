package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql/cmd/pql/cli/internal/editor"
	"github.com/pql/pql/cmd/pql/cli/internal/exit"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

// Prompt reads statements from the terminal and runs them, until the user leaves.
func (sh *Shell) Prompt(version string) error {
	lines := sh.newEditor()
	fmt.Printf("PQL %s. End a statement with ; or type .help\n", version)
	for {
		var text string
		err := exit.UntilSignal(func(ctx context.Context) (err error) {
			text, err = lines.Read(ctx)
			return err
		})
		var stopped exit.SignalError
		switch {
		case errors.As(err, &stopped):
			return err
		case errors.Is(err, editor.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return diag.IO(err, "cannot read the terminal")
		}
		switch err := sh.enter(text); {
		case errors.Is(err, errQuit):
			return nil
		case errors.As(err, &stopped) && stopped.Signal != os.Interrupt:
			return err
		case errors.Is(err, context.Canceled):
			fmt.Fprintln(os.Stderr, "\rCancelled.")
		default:
			exit.Report(err)
		}
	}
}

// enter runs the text that was typed or pasted at the prompt.
func (sh *Shell) enter(text string) error {
	p := new(Program)
	if err := p.Parse("input", expandBareWord(text)); err != nil {
		return err
	}
	return forPrompt(sh.runProgram(p))
}

// forPrompt turns a hint to use -p, which comes too late at the prompt, into one to use .param.
func forPrompt(err error) error {
	failure, ok := errors.AsType[*diag.Error](err)
	if !ok {
		return err
	}
	if advice, example, found := strings.Cut(failure.Hint, "as in -p "); found {
		failure.Hint = advice + "as in .param " + strings.Replace(example, "=", " ", 1)
	}
	return err
}

// isFinished reports whether entered text lacks nothing, so that Enter runs it.
func isFinished(text string) bool {
	finished := true
	for p := range segments(expandBareWord(text)) {
		finished = !p.isOpen
	}
	return finished
}

// bareWords are what people type at the prompt who have not read the help.
var bareWords = map[string]string{"help": ".help", "?": ".help", `\?`: ".help", "quit": ".quit", "exit": ".quit", `\q`: ".quit"}

// expandBareWord returns the dot command that entered text stands for, or else the text.
func expandBareWord(text string) string {
	if command, ok := bareWords[strings.ToLower(strings.Trim(text, "; \t\r\n"))]; ok {
		return command
	}
	return text
}

func (sh *Shell) newEditor() *editor.Editor {
	config := editor.Config{
		Prompt:     "pql> ",
		History:    os.Getenv("PQL_HISTORY"),
		IsComplete: isFinished,
		Highlight:  func(text string) string { return text },
		Complete:   sh.complete,
		Size:       func() (int, int) { return sizeOf(os.Stdout) },
	}
	if home, err := os.UserHomeDir(); config.History == "" && err == nil {
		config.History = filepath.Join(home, ".pql_history")
	}
	if hasColor() {
		config.Highlight = highlight
	}
	return editor.New(config)
}

var tokenColors = map[dsl.TokenKind]string{
	dsl.TokenReserved: "1;34", dsl.TokenSoft: "1;34", dsl.TokenString: "32", dsl.TokenUnclosed: "32",
	dsl.TokenNumber: "35", dsl.TokenParam: "36", dsl.TokenComment: "2", dsl.TokenInvalid: "31",
}

// highlight colours the statements of a text, and not its dot commands.
func highlight(text string) string {
	var out strings.Builder
	end := 0
	for part := range segments(text) {
		if part.isCommand {
			continue
		}
		for token := range dsl.TokensSeq(text[part.start:part.end]) {
			if token.Kind == dsl.TokenWord && slices.Contains(keywords, strings.ToUpper(token.Text)) {
				token.Kind = dsl.TokenSoft
			}
			if color := tokenColors[token.Kind]; color != "" {
				start := part.start + token.Offset
				out.WriteString(text[end:start] + "\x1b[" + color + "m" + token.Text + "\x1b[0m")
				end = start + len(token.Text)
			}
		}
	}
	return out.String() + text[end:]
}
