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
	"unicode"

	"github.com/reeflective/readline"

	"github.com/pql/pql"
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
	shell := r.newShell()
	fmt.Printf("PQL %s. End a statement with ; or type .help\n", versionText())
	for {
		text, err := shell.Readline()
		switch {
		case errors.Is(err, readline.ErrInterrupt):
			continue
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return diag.IO(err, "cannot read the terminal")
		}
		var stopped signalled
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

func (r *repl) newShell() *readline.Shell {
	shell := readline.NewShell()
	for name, value := range map[string]bool{
		"enable-bracketed-paste": true, "completion-ignore-case": true, "multiline-column": false,
		"convert-meta": false, "input-meta": true, "output-meta": true, // so that any letter can be typed
	} {
		_ = shell.Config.Set(name, value) // it cannot fail
	}
	shell.Prompt.Primary(func() string { return "pql> " })
	shell.AcceptMultiline, shell.PasteTransformer, shell.Completer = isComplete, withoutControls, r.complete
	if hasColor() {
		shell.SyntaxHighlighter = highlight
	}
	path := os.Getenv("PQL_HISTORY")
	if home, err := os.UserHomeDir(); path == "" && err == nil {
		path = filepath.Join(home, ".pql_history")
	}
	// The library makes the file readable by its owner alone. That there is none yet is no fault.
	history, _ := readline.NewHistoryFromFile(path)
	shell.History.Add("history", history)
	return shell
}

func withoutControls(pasted string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, pasted)
}

func codeTokens(text string) []dsl.Token {
	return slices.DeleteFunc(dsl.Tokens(text), func(t dsl.Token) bool { return t.Kind == dsl.TokenComment })
}

// isComplete reports whether Enter runs the text, or else starts another line.
func isComplete(line []rune) bool {
	tokens := codeTokens(string(line))
	return len(tokens) == 0 || tokens[len(tokens)-1].Text == ";" || isCommand(string(line))
}

var tokenColors = map[dsl.TokenKind]string{
	dsl.TokenReserved: "1;34", dsl.TokenSoft: "1;34", dsl.TokenString: "32", dsl.TokenUnclosed: "32",
	dsl.TokenNumber: "35", dsl.TokenParam: "36", dsl.TokenComment: "2", dsl.TokenInvalid: "31",
}

func highlight(line []rune) string {
	var out strings.Builder
	text, end := string(line), 0
	for _, token := range dsl.Tokens(text) {
		if token.Kind == dsl.TokenWord && slices.Contains(keywords, strings.ToUpper(token.Text)) {
			token.Kind = dsl.TokenSoft
		}
		if color := tokenColors[token.Kind]; color != "" && !isCommand(text) {
			out.WriteString(text[end:token.Offset] + "\x1b[" + color + "m" + token.Text + "\x1b[0m")
			end = token.Offset + len(token.Text)
		}
	}
	return out.String() + text[end:]
}
