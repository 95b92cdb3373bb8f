package dsl

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// A path or an option's value may be computed. Most are one token, and a name or a parenthesis in their places means
// something else, so the rules here look ahead, and leave all that is not computed to the plain rules.

// computedRule is a call, a CASE, or operands with operators that bind at least as tightly as ||.
type computedRule struct{ exprRule }

func (r *computedRule) Parse(tokens *lexer.PeekingLexer) error {
	if start := startOf(*tokens); !start.isExpression && !start.isCall {
		return participle.NextMatch
	}
	return r.parseOperands(tokens)
}

func (r *computedRule) parseOperands(tokens *lexer.PeekingLexer) error {
	if err := r.First.Parse(tokens); err != nil {
		return err
	}
	for isTightOperator(tokens.Peek()) {
		var tail tailRule
		if err := tail.parse(tokens); err != nil {
			return err
		}
		r.Rest = append(r.Rest, tail)
	}
	return nil
}

// locationRule is a path where nothing else could stand.
type locationRule struct{ computedRule }

func (r *locationRule) Parse(tokens *lexer.PeekingLexer) error {
	first := tokens.Peek()
	if first.Type == TokenString || first.Type == TokenParam || first.Value == "(" {
		return r.parseOperands(tokens)
	}
	return r.computedRule.Parse(tokens)
}

// computedFilesRule is a table that only what follows its first operand shows to be files.
type computedFilesRule filesRule

func (r *computedFilesRule) Parse(tokens *lexer.PeekingLexer) error {
	start := startOf(*tokens)
	if start.isExpression || start.hasOptions && (start.isCall || start.isEnclosed) {
		return parseRule(tokens, (*filesRule)(r))
	}
	return participle.NextMatch
}

// continuedRule is a value that starts as a list of values does: ('a' || $b) || '.csv'.
type continuedRule struct{ computedRule }

func (r *continuedRule) Parse(tokens *lexer.PeekingLexer) error {
	if start := startOf(*tokens); !start.isEnclosed || !start.isExpression {
		return participle.NextMatch
	}
	return r.parseOperands(tokens)
}

// operandStart is what the first operand among some tokens is, and what follows it.
type operandStart struct {
	isCall, isEnclosed bool
	isExpression       bool // it is a CASE or a typed literal, or an operator follows
	hasOptions         bool // WITH follows
}

func startOf(ahead lexer.PeekingLexer) (start operandStart) {
	switch first := ahead.Next(); {
	case first.Type == tokenOpenQuery:
		return start
	case isOneOf(first, "CASE"), isOneOf(first, "DATE", "TIMESTAMP") && ahead.Peek().Type == TokenString:
		return operandStart{isExpression: true}
	case first.Value == "(":
		start.isEnclosed = true
		passParentheses(&ahead)
	case (first.Type == TokenWord || isOneOf(first, "LEFT", "RIGHT")) && ahead.Peek().Value == "(":
		start.isCall = true
		ahead.Next()
		passParentheses(&ahead)
	case first.Type != TokenString && first.Type != TokenParam && first.Type != TokenNumber && !isOneOf(first, "CURRENT_DATE", "CURRENT_TIMESTAMP"):
		return start
	}
	start.isExpression = isTightOperator(ahead.Peek()) || isOneOf(ahead.Peek(), "::", "[")
	start.hasOptions = isOneOf(ahead.Peek(), "WITH")
	return start
}

// passParentheses takes the tokens up to the end of a parenthesis that has been opened.
func passParentheses(tokens *lexer.PeekingLexer) {
	for depth := 1; depth > 0 && !tokens.Peek().EOF(); {
		switch tokens.Next().Value {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
}

func isTightOperator(token *lexer.Token) bool { return symbolBinding[token.Value] >= bindsOther }
