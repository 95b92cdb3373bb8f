package types

import (
	"regexp"
	"strings"
	"sync"

	"github.com/pql/pql/internal/diag"
)

var schemaToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"]|"")+"|'(?:[^']|'')*'|[-+.\pL\pM\pN_]+|\S`)
})

// schemaTokens are those that are left of a schema's text. No word is reserved there.
type schemaTokens []string

func (s *schemaTokens) Peek(ahead int) Token {
	if ahead >= len(*s) {
		return Token{}
	}
	text := (*s)[ahead]
	isSymbol := len(text) == 1 && strings.Contains(`,()<>[]'"`, text)
	return Token{Text: text, IsName: !isSymbol, IsWord: !isSymbol}
}

func (s *schemaTokens) Skip() { *s = (*s)[1:] }

// ParseSchema reads fields such as "url string, ts long NOT NULL, paid decimal(9, 2) DEFAULT 0, tags list<string>".
func ParseSchema(text string) (Schema, error) {
	rest := schemaTokens(schemaToken().FindAllString(text, -1))
	p := &Parser{Tokens: &rest}
	var schema Schema
	for more := true; more; more = p.accept(",") && len(rest) > 0 {
		var value *Default
		field := p.Field(func() bool {
			if p.accept("NULL") {
				value = &Default{Text: "NULL", Null: true}
			} else {
				value = &Default{Text: p.name()}
			}
			return !p.Stuck
		})
		field.Default = value
		schema = append(schema, field)
	}
	switch {
	case p.Fault != nil:
		return nil, p.Fault
	case p.Stuck || len(rest) > 0:
		return nil, diag.New(diag.ErrQuery, "%s does not start with a field, or the rest of one", diag.Quote(strings.Join(rest, " "))).
			WithHint("a field is: name type [NOT NULL] [DEFAULT value]")
	}
	return schema, schema.Check()
}

// MustParseSchema is [ParseSchema] for text that is part of the program. It panics on an error.
func MustParseSchema(text string) Schema {
	schema, err := ParseSchema(text)
	if err != nil {
		panic(err)
	}
	return schema
}

// GobEncode spells t as a script declares it, for the tasks of a cluster.
func (t Type) GobEncode() ([]byte, error) { return []byte(t.String()), nil }

// GobDecode undoes [Type.GobEncode].
func (t *Type) GobDecode(text []byte) error {
	schema, err := ParseSchema("x " + string(text))
	if err == nil {
		*t = schema[0].Type
	}
	return err
}
