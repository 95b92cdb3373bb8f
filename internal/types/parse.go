package types

import (
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
)

// maxNesting is how deep lists, structs and maps may be nested.
const maxNesting = 500

// Token is a piece of text that a [Parser] reads. The zero Token follows the last.
type Token struct {
	Text   string // with any quotes
	Offset int
	// IsName is set if it may name a field, and IsWord if it may name a type.
	IsName, IsWord bool
}

// Tokens is what is left of a script, or of a schema's text.
type Tokens interface {
	// Peek returns the token that so many others come before.
	Peek(ahead int) Token
	Skip()
}

// Parser reads fields and types by recursive descent, for scripts and [ParseSchema] alike:
//
//	field  = name type {NOT NULL | DEFAULT value}
//	type   = (STRUCT <name type, …> | LIST <type> | MAP <type, type> | words [(size, …)]) {[]}
//
// Parentheses may stand for the angle brackets.
type Parser struct {
	Tokens Tokens
	// Stuck is set if the next token does not fit. The parser then takes no more.
	Stuck bool
	// Fault is about the first type that is well formed but does not exist. Its span lacks the script.
	Fault *diag.Error

	depth int
	end   int // of the last token that was taken
}

// Field reads one. After DEFAULT it calls readDefault, which takes the value and reports whether there was one.
func (p *Parser) Field(readDefault func() bool) Field {
	field := Field{Name: p.name(), Type: p.Type()}
	for {
		switch {
		case p.accept("NOT"):
			p.expect("NULL")
			field.NotNull = true
		case p.accept("DEFAULT"):
			p.Stuck = !readDefault()
		default:
			return field
		}
	}
}

// Type reads one.
func (p *Parser) Type() Type {
	t, _ := p.typ()
	return t
}

// typ also returns how many levels the type has within it.
func (p *Parser) typ() (t Type, levels int) {
	start := p.Tokens.Peek(0).Offset
	var err *diag.Error
	if (p.at(0, "STRUCT") || p.at(0, "LIST") || p.at(0, "MAP")) && (p.at(1, "<") || p.at(1, "(")) {
		t, levels, err = p.nested()
	} else {
		t, err = p.named()
	}
	for ; p.at(0, "[") && p.at(1, "]"); levels++ {
		p.take()
		p.take()
		if levels < maxNesting {
			t = ListOf(t)
		}
	}
	if levels > maxNesting {
		err = diag.New(diag.ErrQuery, "this nests deeper than the limit of %d levels", maxNesting)
	}
	if err == nil {
		return t, levels
	}
	if p.Fault == nil && !p.Stuck {
		err.Span = diag.Span{Start: start, End: p.end}
		p.Fault = err
	}
	return Null, 0
}

func (p *Parser) nested() (t Type, levels int, err *diag.Error) {
	if p.depth == maxNesting {
		p.Stuck = true
		return Null, 0, nil
	}
	p.depth++
	defer func() { p.depth-- }()
	word := strings.ToUpper(p.take())
	closer := ">"
	if p.take() == "(" {
		closer = ")"
	}
	var parts Schema
	for more := true; more; more = p.accept(",") {
		var name string
		if word == "STRUCT" {
			name = p.name()
		}
		part, within := p.typ()
		parts = append(parts, Field{Name: name, Type: part})
		levels = max(levels, within+1)
	}
	p.expect(closer)
	switch {
	case word == "STRUCT":
		return StructOf(parts), levels, parts.check()
	case word == "LIST" && len(parts) == 1:
		return ListOf(parts[0].Type), levels, nil
	case word == "MAP" && len(parts) == 2:
		return MapOf(parts[0].Type, parts[1].Type), levels, nil
	}
	return Null, 0, diag.New(diag.ErrQuery, "write list<element> or map<key, value>")
}

func (p *Parser) named() (Type, *diag.Error) {
	p.require(p.Tokens.Peek(0).IsWord || p.at(0, "NULL"))
	words := []string{p.take()}
	switch {
	case strings.EqualFold(words[0], "TIMESTAMP") && (p.at(0, "WITH") || p.at(0, "WITHOUT")) && p.at(1, "TIME"):
		words = append(words, p.take(), p.take(), p.expect("ZONE"))
	case p.at(0, "PRECISION"), p.at(0, "VARYING"):
		words = append(words, p.take())
	}
	var sizes []int
	if p.accept("(") {
		for more := true; more; more = p.accept(",") {
			sizes = append(sizes, p.size())
		}
		p.expect(")")
	}
	return typeNamed(strings.Join(words, " "), sizes)
}

// size returns -1 for a number that is not whole.
func (p *Parser) size() int {
	p.require(strings.IndexAny(strings.TrimPrefix(p.Tokens.Peek(0).Text, "."), "0123456789") == 0)
	size, err := strconv.Atoi(p.take())
	if err != nil {
		return -1
	}
	return size
}

func (p *Parser) name() string {
	p.require(p.Tokens.Peek(0).IsName)
	return diag.Unquote(p.take())
}

func (p *Parser) at(ahead int, text string) bool {
	return !p.Stuck && strings.EqualFold(p.Tokens.Peek(ahead).Text, text)
}

func (p *Parser) accept(text string) bool { return p.at(0, text) && p.take() != "" }

func (p *Parser) expect(text string) string {
	p.require(p.at(0, text))
	return p.take()
}

func (p *Parser) require(fits bool) { p.Stuck = p.Stuck || !fits }

func (p *Parser) take() string {
	if p.Stuck {
		return ""
	}
	token := p.Tokens.Peek(0)
	p.Tokens.Skip()
	p.end = token.Offset + len(token.Text)
	return token.Text
}
