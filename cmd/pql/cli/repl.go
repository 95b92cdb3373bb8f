package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli/internal/editor"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

// repl reads statements from a terminal and runs them in one session.
type repl struct {
	*console
	session *pql.Session
	params  pql.Params
	options pql.Options
}

var errQuit = errors.New("quit")

func (r *repl) run() error {
	lines := r.newEditor()
	fmt.Printf("PQL %s. End a statement with ; or type .help\n", versionText())
	for {
		var text string
		err := untilSignal(func(ctx context.Context) (err error) {
			text, err = lines.Read(ctx)
			return err
		})
		var stopped signalled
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
		switch err := r.enter(text); {
		case errors.Is(err, errQuit):
			return nil
		case errors.As(err, &stopped) && stopped.Signal != os.Interrupt:
			return err
		case errors.Is(err, context.Canceled):
			fmt.Fprintln(os.Stderr, "\rCancelled.")
		default:
			report(err)
		}
	}
}

func (r *repl) newEditor() *editor.Editor {
	config := editor.Config{
		Prompt:     "pql> ",
		History:    os.Getenv("PQL_HISTORY"),
		IsComplete: isFinished,
		Highlight:  func(text string) string { return text },
		Complete:   r.complete,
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
	for part := range pieces(text) {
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
