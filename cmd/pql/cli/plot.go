package cli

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
	tokens := slices.DeleteFunc(dsl.Tokens(rest), func(t dsl.Token) bool { return t.Kind == dsl.TokenComment || t.Text == ";" || t.Text == "," })
	for i, token := range tokens {
		switch kind, isKind := plotKinds[strings.ToLower(token.Text)]; {
		case i == 0 && isKind:
			request.Kind = kind
		case token.Kind == dsl.TokenQuoted || token.Kind == dsl.TokenString:
			request.Columns = append(request.Columns, withoutQuotes(token.Text))
		case token.Kind == dsl.TokenWord || token.Kind == dsl.TokenSoft || token.Kind == dsl.TokenReserved:
			request.Columns = append(request.Columns, token.Text)
		default:
			return nil, diag.New(diag.ErrQuery, ".plot takes bar, line or hist, and the names of columns").WithHint(`write an unusual name in "double quotes"`)
		}
	}
	return func(r *repl) error { return r.plot(request) }, nil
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
