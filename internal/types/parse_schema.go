package types

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pql/pql/internal/diag"
)

var schemaToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"]|"")+"|'(?:[^']|'')*'|[-+.\pL\pN_]+|\S`)
})

// schemaParser has the tokens that are left. Once it has failed it reads no more.
type schemaParser struct {
	tokens []string
	depth  int
	err    error
}

// ParseSchema reads fields such as "url string, ts long NOT NULL, paid decimal(9, 2) DEFAULT 0, tags list<string>".
func ParseSchema(text string) (Schema, error) {
	p := &schemaParser{tokens: schemaToken().FindAllString(text, -1)}
	schema := p.fields()
	if len(p.tokens) > 0 {
		p.fail()
	}
	if p.err != nil {
		return nil, p.err
	}
	return schema, schema.Check()
}

func (p *schemaParser) fail() {
	if p.err == nil {
		p.err = diag.New(diag.ErrQuery, "%s does not start with a field, or the rest of one", diag.Quote(strings.Join(p.tokens, " "))).
			WithHint("a field is: name type [NOT NULL] [DEFAULT value]")
	}
	p.tokens = nil
}

func (p *schemaParser) takes(words ...string) bool {
	if len(p.tokens) < len(words) || !slices.EqualFunc(p.tokens[:len(words)], words, strings.EqualFold) {
		return false
	}
	p.tokens = p.tokens[len(words):]
	return true
}

func (p *schemaParser) expect(symbol string) {
	if !p.takes(symbol) {
		p.fail()
	}
}

// word returns the next token without any quotes. It may not be a symbol.
func (p *schemaParser) word() string {
	if len(p.tokens) == 0 || len(p.tokens[0]) == 1 && strings.Contains(`,()<>[]'"`, p.tokens[0]) {
		p.fail()
		return ""
	}
	word := p.tokens[0]
	p.tokens = p.tokens[1:]
	if word[0] == '"' || word[0] == '\'' {
		return strings.ReplaceAll(word[1:len(word)-1], word[:1]+word[:1], word[:1])
	}
	return word
}

func (p *schemaParser) fields() (schema Schema) {
	for more := true; more; more = p.takes(",") && len(p.tokens) > 0 {
		field := Field{Name: p.word(), Type: p.typ(), NotNull: p.takes("NOT", "NULL")}
		if p.takes("DEFAULT", "NULL") {
			field.Default = &Default{Text: "NULL", Null: true}
		} else if p.takes("DEFAULT") {
			field.Default = &Default{Text: p.word()}
		}
		schema = append(schema, field)
	}
	return schema
}

func (p *schemaParser) typ() (t Type) {
	const deepest = 100
	p.depth++
	if p.depth > deepest {
		p.fail()
	}
	switch {
	case p.takes("list", "<"):
		t = ListOf(p.typ())
		p.expect(">")
	case p.takes("struct", "<"):
		members := p.fields()
		t, p.err = StructOf(members), cmp.Or(p.err, members.Check())
		p.expect(">")
	case p.takes("map", "<"):
		key := p.typ()
		p.expect(",")
		t = MapOf(key, p.typ())
		p.expect(">")
	default:
		t = p.namedType()
	}
	for p.takes("[", "]") {
		t = ListOf(t)
	}
	p.depth--
	return t
}

func (p *schemaParser) namedType() Type {
	name := p.word()
	for _, rest := range []string{"precision", "varying", "with time zone", "without time zone"} {
		if p.takes(strings.Fields(rest)...) {
			name += " " + rest
		}
	}
	var sizes []int
	if p.takes("(") {
		for more := true; more; more = p.takes(",") {
			size, err := strconv.Atoi(p.word())
			sizes = append(sizes, size)
			if err != nil {
				p.fail()
			}
		}
		p.expect(")")
	}
	t, err := TypeNamed(name, sizes...)
	p.err = cmp.Or(p.err, err)
	return t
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
