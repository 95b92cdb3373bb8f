package dsl

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"
)

// tokenOpenQuery is a parenthesis around a query.
const tokenOpenQuery = TokenInvalid + 1

// markQueries gives each such parenthesis that kind. ((SELECT 1) UNION …) and ((SELECT 1) + 2) start alike, and the parser never goes back.
func markQueries(tokens []lexer.Token) {
	word := func(i int) string { return strings.ToUpper(tokens[min(i, len(tokens)-1)].Value) }
	var closers []int
	closerOf := map[int]int{}
	for i := len(tokens) - 2; i >= 0; i-- {
		if tokens[i].Value == ")" {
			closers = append(closers, i)
		}
		if tokens[i].Value != "(" {
			continue
		}
		closerOf[i] = len(tokens)
		if len(closers) > 0 {
			closerOf[i] = closers[len(closers)-1]
			closers = closers[:len(closers)-1]
		}
		isQuery := false
		switch word(i + 1) {
		case "SELECT", "WITH", "FROM":
			isQuery = true
		case "VALUES":
			isQuery = word(i+2) == "("
		case "PIVOT", "UNPIVOT", "SUMMARIZE":
			isQuery = isOneOf(&tokens[i+2], "(", "SELECT", "WITH", "FROM") || slices.Contains([]TokenKind{TokenWord, TokenQuoted, TokenString, TokenParam}, tokens[i+2].Type)
		case "(":
			after := word(closerOf[i+1] + 1)
			isQuery = tokens[i+1].Type == tokenOpenQuery && slices.Contains([]string{"", ")", "UNION", "EXCEPT", "INTERSECT", "ORDER", "LIMIT", "OFFSET", "FETCH"}, after)
		}
		tokens[i].Type = TokenSymbol
		if isQuery {
			tokens[i].Type = tokenOpenQuery
		}
	}
}
