package dsl

import (
	"github.com/alecthomas/participle/v2"
	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// Fields and types have their grammar in package types, since Go's struct tags and folders' manifests spell them too.

type typeRule struct {
	Type  types.Type
	Fault *diag.Error
}

func (r *typeRule) Parse(tokens *lexer.PeekingLexer) error {
	return r.parseWith(tokens, func(p *types.Parser) { r.Type = p.Type() })
}

type fieldRule struct {
	typeRule
	Name    lexer.Token
	NotNull bool
	Default *operandRule
}

func (r *fieldRule) Parse(tokens *lexer.PeekingLexer) error {
	r.Name = *tokens.Peek()
	return r.parseWith(tokens, func(p *types.Parser) {
		field := p.Field(func() bool {
			r.Default = new(operandRule)
			return r.Default.Parse(tokens) == nil
		})
		r.Type = field.Type
		r.NotNull = field.NotNull
	})
}

// parseWith runs a parser of package types, and reports its failure as participle expects.
func (r *typeRule) parseWith(tokens *lexer.PeekingLexer, read func(*types.Parser)) error {
	start := tokens.Cursor()
	p := &types.Parser{Tokens: typeTokens{tokens}}
	read(p)
	r.Fault = p.Fault
	switch {
	case !p.Stuck:
		return nil
	case tokens.Cursor() == start:
		return participle.NextMatch
	}
	return unexpected(tokens)
}

type typeTokens struct{ rest *lexer.PeekingLexer }

func (t typeTokens) Peek(ahead int) types.Token {
	rest := *t.rest
	for range ahead {
		rest.Next()
	}
	token := rest.Peek()
	return types.Token{Text: token.Value, Offset: token.Pos.Offset, IsName: isName(token) || token.Type == TokenReserved, IsWord: token.Type == TokenWord}
}

func (t typeTokens) Skip() { t.rest.Next() }

func (c *converter) typ(r *typeRule) types.Type {
	if r.Fault != nil {
		r.Fault.Span.Script = c.script
		c.fail(r.Fault)
	}
	return r.Type
}

func (c *converter) field(r *fieldRule) Field {
	return Field{Name: c.tokenName(r.Name), Type: c.typ(&r.typeRule), NotNull: r.NotNull, Default: c.operandExpr(r.Default)}
}

func (c *converter) fields(r *fieldsRule) (fields Fields) {
	for _, item := range r.Items {
		if item.Field == nil {
			fields.HasStar = true
		} else {
			fields.Declared = append(fields.Declared, c.field(item.Field))
		}
	}
	return fields
}
