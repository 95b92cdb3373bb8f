package dsl

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/tuple/diag"
)

var statementParser = newParser[statementRule]()

func newParser[Rule any]() func() *participle.Parser[Rule] {
	return sync.OnceValue(func() *participle.Parser[Rule] {
		return participle.MustBuild[Rule](participle.Lexer(new(tokenList)), participle.UseLookahead(0),
			participle.CaseInsensitive("Word", "Soft", "Reserved"))
	})
}

// Parse reads a whole script. name stands for it in errors.
func Parse(name, text string) ([]Statement, error) {
	script := &diag.Script{Name: name, Text: text}
	lists, err := statementTokens(script)
	if err != nil {
		return nil, err
	}
	statements := make([]Statement, len(lists))
	for i, tokens := range lists {
		if err := refuseOtherDialects(script, tokens); err != nil {
			return nil, err
		}
		if statements[i], err = parse(statementParser(), script, tokens, (*converter).statement); err != nil {
			return nil, err
		}
	}
	return statements, nil
}

func parse[Rule, Tree any](parser *participle.Parser[Rule], script *diag.Script, tokens []lexer.Token, convert func(*converter, *Rule) Tree) (tree Tree, err error) {
	rule, stop := match(parser, tokens)
	if rule == nil {
		return tree, syntaxError(script, tokens, stop, func(tokens []lexer.Token) int {
			_, stop := match(parser, tokens)
			return stop
		})
	}
	c := &converter{script: script}
	return convert(c, rule), c.err
}

// match returns the rule that tokens spell, or else nil and the index of the first that does not fit.
func match[Rule any](parser *participle.Parser[Rule], tokens []lexer.Token) (*Rule, int) {
	markQueries(tokens)
	list := tokenList(tokens)
	peeker, _ := lexer.Upgrade(&list) // a token list never fails
	rule, err := parser.ParseFromLexer(peeker)
	if err == nil {
		return rule, len(tokens)
	}
	failure, ok := errors.AsType[participle.Error](err)
	if !ok {
		return nil, 0
	}
	return nil, max(0, slices.IndexFunc(tokens, func(token lexer.Token) bool { return token.Pos.Offset >= failure.Position().Offset }))
}

// Keywords are the words of the grammar.
var Keywords = strings.Fields(`SOURCE FROM SELECT WITH DESCRIBE EXPLAIN ANALYZE SET AS ALIAS WHERE JOIN ON USING GROUP BY ORDER ASC DESC
	NULLS FIRST LAST EMIT FOR EACH HAVING REDUCE INTO EXCLUDE NOT NULL DEFAULT DISTINCT FILTER CASE WHEN THEN ELSE END AND OR IS IN
	BETWEEN LIKE ILIKE INNER LEFT RIGHT FULL CROSS SEMI ANTI ASOF QUALIFY UNION EXCEPT INTERSECT LIMIT OFFSET OVER PARTITION ROWS RANGE
	PRECEDING FOLLOWING CREATE DROP VIEW TABLE NATURAL WINDOW SPLIT STATE`)
