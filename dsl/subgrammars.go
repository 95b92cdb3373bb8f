package dsl

import (
	"reflect"
	"sync"

	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"
)

// Building the whole grammar takes longer than many a query. So each rule here has a parser of its own, which is built
// when the rule is first tried. A rule's local type has the same fields and no Parse method, so participle reads its tags.

func (r *queryRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule queryRule
	return parseRule(tokens, (*rule)(r))
}

func (r *sourceRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule sourceRule
	return parseRule(tokens, (*rule)(r))
}

func (r *createRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule createRule
	return parseRule(tokens, (*rule)(r))
}

func (r *assertRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule assertRule
	return parseRule(tokens, (*rule)(r))
}

func (r *coGroupRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule coGroupRule
	return parseRule(tokens, (*rule)(r))
}

func (r *tableRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule tableRule
	return parseRule(tokens, (*rule)(r))
}

func (r *summarizeRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule summarizeRule
	return parseRule(tokens, (*rule)(r))
}

func (r *pivotRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule pivotRule
	return parseRule(tokens, (*rule)(r))
}

func (r *unpivotRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule unpivotRule
	return parseRule(tokens, (*rule)(r))
}

func (r *reshapeRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule reshapeRule
	return parseRule(tokens, (*rule)(r))
}

func (r *rowRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule rowRule
	return parseRule(tokens, (*rule)(r))
}

func (r *primaryRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule primaryRule
	return parseRule(tokens, (*rule)(r))
}

func (r *windowRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule windowRule
	return parseRule(tokens, (*rule)(r))
}

func (r *optionRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule optionRule
	return parseRule(tokens, (*rule)(r))
}

func (r *intervalRule) Parse(tokens *lexer.PeekingLexer) error {
	type rule intervalRule
	return parseRule(tokens, (*rule)(r))
}

// parsers has, for the type of a rule, a function that returns its parser.
var parsers sync.Map

func parserOf[Rule any]() *participle.Parser[Rule] {
	build, ok := parsers.Load(reflect.TypeFor[Rule]())
	if !ok {
		build, _ = parsers.LoadOrStore(reflect.TypeFor[Rule](), sync.OnceValue(func() *participle.Parser[Rule] {
			return participle.MustBuild[Rule](participle.Lexer(new(tokenList)), participle.UseLookahead(0),
				participle.CaseInsensitive("Word", "Soft", "Reserved"))
		}))
	}
	return build.(func() *participle.Parser[Rule])()
}

// parseRule fills rule from the next tokens. It returns [participle.NextMatch] if the first of them does not fit.
func parseRule[Rule any](tokens *lexer.PeekingLexer, rule *Rule) error {
	if own, ok := any(rule).(participle.Parseable); ok {
		return own.Parse(tokens)
	}
	start := tokens.Cursor()
	parsed, err := parserOf[Rule]().ParseFromLexer(tokens, participle.AllowTrailing(true))
	if err == nil {
		*rule = *parsed
	} else if tokens.Cursor() == start {
		return participle.NextMatch
	}
	return err
}

func isNoMatch(err error) bool { return err == participle.NextMatch } //nolint:errorlint // participle never wraps it

func unexpected(tokens *lexer.PeekingLexer) error {
	return &participle.UnexpectedTokenError{Unexpected: *tokens.Peek()}
}

// listRule is one or more items with commas between them, and perhaps one after. A repetition in participle would
// hold some hundred bytes more for each item, and these lists may be long.
type listRule[Item any] struct{ Items []Item }

func (r *listRule[Item]) Parse(tokens *lexer.PeekingLexer) error {
	var item, none Item
	for {
		item = none
		err := parseRule(tokens, &item)
		if isNoMatch(err) && r.Items != nil {
			return nil
		}
		if err != nil {
			return err
		}
		r.Items = append(r.Items, item)
		if tokens.Peek().Value != "," {
			return nil
		}
		tokens.Next()
		if tokens.Peek().Value == "," {
			return unexpected(tokens)
		}
	}
}
