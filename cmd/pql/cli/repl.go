package cli

import (
	"cmp"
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
	"github.com/pql/pql/tuple/diag"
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
		IsComplete: isComplete,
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

func codeTokens(text string) []dsl.Token {
	return slices.DeleteFunc(dsl.Tokens(text), func(t dsl.Token) bool { return t.Kind == dsl.TokenComment })
}

// lastEntry returns the end of a text from where its last dot command or unfinished statement starts.
// If it has neither, that is the white space and comments at its end.
func lastEntry(text string) string {
	for {
		size := entrySize(text)
		if size == 0 {
			return text
		}
		text = text[size:]
	}
}

// entrySize returns where a text's first statement or line of a dot command ends, or 0 if it does not.
func entrySize(text string) int {
	isFirst := true
	for token := range dsl.TokensSeq(text) {
		if token.Kind == dsl.TokenComment {
			continue
		}
		if isFirst && token.Text == "." {
			if end := strings.IndexByte(text[token.Offset:], '\n'); end >= 0 {
				return token.Offset + end + 1
			}
			return 0
		}
		if token.Text == ";" {
			return token.Offset + 1
		}
		isFirst = false
	}
	return 0
}

// isComplete reports whether Enter runs the text, or else starts another line.
func isComplete(text string) bool {
	last := lastEntry(text)
	tokens := codeTokens(last)
	return len(tokens) == 0 || isCommand(last[tokens[0].Offset:])
}

var tokenColors = map[dsl.TokenKind]string{
	dsl.TokenReserved: "1;34", dsl.TokenSoft: "1;34", dsl.TokenString: "32", dsl.TokenUnclosed: "32",
	dsl.TokenNumber: "35", dsl.TokenParam: "36", dsl.TokenComment: "2", dsl.TokenInvalid: "31",
}

func highlight(text string) string {
	var out strings.Builder
	for text != "" {
		size := cmp.Or(entrySize(text), len(text))
		out.WriteString(highlightEntry(text[:size]))
		text = text[size:]
	}
	return out.String()
}

func highlightEntry(text string) string {
	if isCommand(text) {
		return text
	}
	var out strings.Builder
	end := 0
	for _, token := range dsl.Tokens(text) {
		if token.Kind == dsl.TokenWord && slices.Contains(keywords, strings.ToUpper(token.Text)) {
			token.Kind = dsl.TokenSoft
		}
		if color := tokenColors[token.Kind]; color != "" {
			out.WriteString(text[end:token.Offset] + "\x1b[" + color + "m" + token.Text + "\x1b[0m")
			end = token.Offset + len(token.Text)
		}
	}
	return out.String() + text[end:]
}
