package shell

import (
	"os"
	"slices"
	"strings"

	"github.com/pql/pql/cmd/pql/cli/internal/plot"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

var plotKinds = map[string]plot.Kind{"bar": plot.Bars, "bars": plot.Bars, "line": plot.Line, "hist": plot.Histogram, "histogram": plot.Histogram}

func parsePlot(rest string) (action, error) {
	var request plot.Request
	tokens := slices.DeleteFunc(codeTokens(rest), func(t dsl.Token) bool { return t.Text == ";" || t.Text == "," })
	for i, token := range tokens {
		switch kind, isKind := plotKinds[strings.ToLower(token.Text)]; {
		case i == 0 && isKind:
			request.Kind = kind
		case slices.Contains([]dsl.TokenKind{dsl.TokenQuoted, dsl.TokenString, dsl.TokenWord, dsl.TokenSoft, dsl.TokenReserved}, token.Kind):
			request.Columns = append(request.Columns, unquoted(token))
		default:
			return nil, diag.New(diag.ErrQuery, ".plot takes bar, line or hist, and the names of columns").WithHint(`write an unusual name in "double quotes"`)
		}
	}
	return func(sh *Shell) error { return sh.plot(request) }, nil
}

func (c *console) plot(request plot.Request) error {
	if c.last == nil {
		return diag.New(diag.ErrQuery, "there is no result to draw").WithHint("run a query first")
	}
	request.Width, request.Height = sizeOf(os.Stdout)
	text, err := c.last.Draw(request)
	if err != nil {
		return err
	}
	return c.print(text)
}
