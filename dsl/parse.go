package dsl

import (
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/internal/diag"
)

// Parse reads a whole script. name stands for it in errors.
func Parse(name, text string) ([]Statement, error) {
	script := &diag.Script{Name: name, Text: text}
	lists, err := statementTokens(script)
	if err != nil {
		return nil, err
	}
	statements := make([]Statement, len(lists))
	for i, tokens := range lists {
		if err := refuseOtherDialects(script, allOf(tokens)); err != nil {
			return nil, err
		}
		if statements[i], err = parse(script, tokens, (*converter).statement); err != nil {
			return nil, err
		}
	}
	return statements, nil
}

func parse[Rule, Tree any](script *diag.Script, tokens *lexer.PeekingLexer, convert func(*converter, *Rule) Tree) (tree Tree, err error) {
	rule, stop := match[Rule](tokens)
	if rule == nil {
		return tree, syntaxError(script, allOf(tokens), stop, func(tokens []lexer.Token) int {
			tried, _ := lexer.Upgrade(new(tokenList(tokens))) // a token list never fails
			_, stop := match[Rule](tried)
			return stop
		})
	}
	c := &converter{script: script}
	return convert(c, rule), c.err
}

// match returns the rule that tokens spell, or else nil and the index of the first that does not fit.
func match[Rule any](tokens *lexer.PeekingLexer) (*Rule, int) {
	markQueries(allOf(tokens))
	rule := new(Rule)
	rest := *tokens
	if err := parseRule(&rest, rule); err != nil || !rest.Peek().EOF() {
		return nil, rest.Cursor()
	}
	return rule, rest.Cursor() + 1
}

// Keywords are the words of the grammar.
var Keywords = strings.Fields(`SOURCE FROM SELECT WITH DESCRIBE EXPLAIN ANALYZE SET AS ALIAS WHERE JOIN ON USING GROUP BY ORDER ASC DESC
	NULLS FIRST LAST EMIT FOR EACH HAVING REDUCE INTO EXCLUDE NOT NULL DEFAULT DISTINCT FILTER CASE WHEN THEN ELSE END AND OR IS IN
	BETWEEN LIKE ILIKE INNER LEFT RIGHT FULL CROSS SEMI ANTI ASOF QUALIFY UNION EXCEPT INTERSECT LIMIT OFFSET OVER PARTITION ROWS RANGE
	PRECEDING FOLLOWING CREATE DROP VIEW TABLE NATURAL WINDOW SPLIT STATE ASSERT EMPTY`)
