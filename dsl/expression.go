package dsl

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/internal/fastpath"
)

// Most of a query is names, literals and infix operators. Those are taken here at a glance, where the grammar
// would try a dozen alternatives for each. Anything else is left to the grammar.
var plainTokens = fastpath.New("parse plain tokens")

// exprRule is a flat list of operands and operators. Precedence is applied afterwards.
type exprRule struct {
	First operandRule
	Rest  []tailRule
}

// operandRule is a compound, or else only the tokens of a literal or a dotted name.
type operandRule struct {
	node
	Compound *compoundRule
}

func (r *exprRule) Parse(tokens *lexer.PeekingLexer) error {
	if err := r.First.Parse(tokens); err != nil {
		return err
	}
	for !endsExpression(tokens.Peek()) || !plainTokens.On() {
		var tail tailRule
		if err := tail.parse(tokens); isNoMatch(err) {
			break
		} else if err != nil {
			return err
		}
		r.Rest = append(r.Rest, tail)
	}
	return nil
}

// argumentRule is an expression, which with parameters is a lambda's body.
type argumentRule struct {
	Start      lexer.Token
	Parameters []lexer.Token
	Value      exprRule
}

func (r *argumentRule) Parse(tokens *lexer.PeekingLexer) error {
	ahead := *tokens
	r.Start = *ahead.Next()
	for more := isOneOf(&r.Start, "LAMBDA"); more && isName(ahead.Peek()); {
		r.Parameters = append(r.Parameters, *ahead.Next())
		after := ahead.Next().Value
		if after == ":" {
			*tokens = ahead
			if err := r.Value.Parse(tokens); !isNoMatch(err) {
				return err
			}
			return unexpected(tokens)
		}
		more = after == ","
	}
	r.Parameters = nil
	return r.Value.Parse(tokens)
}

func (r *tailRule) parse(tokens *lexer.PeekingLexer) error {
	ahead := *tokens
	r.Symbol = ahead.Next().Value
	if symbolBinding[r.symbol()] == 0 || isOneOf(ahead.Peek(), "ANY", "SOME", "ALL", ">") || !plainTokens.On() {
		return parseRule(tokens, r)
	}
	start := tokens.RawCursor()
	tokens.Next()
	r.Right = new(operandRule)
	err := r.Right.Parse(tokens)
	if isNoMatch(err) {
		return unexpected(tokens)
	}
	r.Tokens = tokens.Range(start, tokens.RawCursor())
	return err
}

func (r *operandRule) Parse(tokens *lexer.PeekingLexer) (err error) {
	start := tokens.MakeCheckpoint()
	if !passPlainOperand(tokens) || !plainTokens.On() {
		tokens.LoadCheckpoint(start)
		r.Compound = new(compoundRule)
		err = parseRule(tokens, r.Compound)
	}
	r.Tokens = tokens.Range(start.RawCursor(), tokens.RawCursor())
	return err
}

// passPlainOperand takes tokens, and reports whether they are a literal or a dotted name that nothing continues.
func passPlainOperand(tokens *lexer.PeekingLexer) bool {
	switch first := tokens.Next(); {
	case first.Type == TokenNumber, first.Type == TokenString, first.Type == TokenParam, isOneOf(first, "NULL", "TRUE", "FALSE"):
	case first.Value == "-" && tokens.Peek().Type == TokenNumber:
		tokens.Next()
	case isName(first) && !isOneOf(first, "INTERVAL"):
		for tokens.Peek().Value == "." {
			tokens.Next()
			if !isName(tokens.Next()) {
				return false
			}
		}
	default:
		return false
	}
	return tokens.Peek().Type != TokenString && !isOneOf(tokens.Peek(), "(", "[", "{", ".", "::")
}

func isName(token *lexer.Token) bool {
	return token.Type == TokenWord || token.Type == TokenSoft || token.Type == TokenQuoted
}

// endsExpression knows the common tokens that are no operator.
func endsExpression(token *lexer.Token) bool {
	return token.EOF() || isOneOf(token, ",", ")", "]", "AS", "FROM", "WHERE", "GROUP", "ORDER", "WHEN", "THEN", "ELSE", "END")
}

func isOneOf(token *lexer.Token, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(token.Value, word) })
}
