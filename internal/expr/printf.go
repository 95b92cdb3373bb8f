package expr

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

func init() {
	registerText("Text",
		&Function{Name: "printf", Least: 1, Most: Many, Traits: Grows, Risk: Fails, Bind: bindPrintf,
			Signature: "(template, x, …) → string", Help: "writes values as C's printf does. `%,d` separates thousands, and `%2$s` takes the second value",
			Example: "printf('%s: %05.1f', 'kg', 2.25) → kg: 002.2",
			Differs: "A constant format is checked even if a value is NULL. %a and %h are refused. %c takes any code point. Where DuckDB strays from C, as in %-05d, %.0g and %#.0e, C is followed."})
}

// printable is what a conversion may be given. Values of other types are cast to one of these.
type printable uint8

const (
	printsText printable = iota
	printsInteger
	printsDouble
	printsBool
	printsNull
)

// printVerbs has the letters of the conversions that each can take.
var printVerbs = [...]string{
	printsText: "s", printsInteger: "diuxXobc", printsDouble: "fFeEgG", printsBool: "sdiuxXob", printsNull: "sdiuxXobcfFeEgG",
}

func bindPrintf(e *Expr) (err error) {
	if e.Args[0], err = Want(e.title(), e.Args[0], types.String); err != nil {
		return err
	}
	values := make([]printable, len(e.Args)-1)
	for i := range values {
		arg := Settled(e.Args[1+i])
		switch t := arg.Type; {
		case t.Kind == types.KindNull:
			values[i] = printsNull
		case t.Kind == types.KindBool:
			values[i] = printsBool
		case t.IsInteger():
			values[i] = printsInteger
		case t.IsNumber():
			values[i] = printsDouble
			arg, err = Cast(arg, types.Double, false)
		default:
			arg, err = Cast(arg, types.String, false)
		}
		if err != nil {
			return err
		}
		e.Args[1+i] = arg
	}
	compile := func(source string) (*template, error) { return parseTemplate(source, values) }
	return withPattern(e, 0, types.String, compile, eachText((*template).print))
}

// template is a parsed format of printf. It is for one goroutine.
type template struct {
	conversions []conversion
	end         string
	digits      []byte // of the latest number
}

// conversion is a percent sign with what follows it, and the text before it.
type conversion struct {
	before string
	verb   byte
	// These are places among the arguments. The last two are 0 unless the template has a star for them.
	value, widthFrom, precisionFrom int
	width, precision                int  // the precision is negative if there is none
	sign                            byte // of a number that is not negative, or 0
	thousands                       byte // their separator, or 0
	left, zeros, alternate          bool
	negativeWidth                   bool // in the latest row
}

// templateParser reads the source of a template.
type templateParser struct {
	rest   string
	values []printable
	taken  int // values that had no number
}

func parseTemplate(source string, values []printable) (*template, error) {
	t := new(template)
	p := templateParser{rest: source, values: values}
	var text strings.Builder
	for {
		before, after, found := strings.Cut(p.rest, "%")
		text.WriteString(before)
		if !found {
			t.end = text.String()
			return t, nil
		}
		p.rest = after
		if p.take("%") {
			text.WriteByte('%')
			continue
		}
		c, err := p.conversion()
		if err != nil {
			return nil, fmt.Errorf("in the format %s, %%%s %w", diag.Quote(source), diag.Clip(after[:len(after)-len(p.rest)], 20), err)
		}
		c.before = text.String()
		text.Reset()
		t.conversions = append(t.conversions, c)
	}
}

func (p *templateParser) take(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

// number reads any digits. One that is too large for a width stays too large.
func (p *templateParser) number() (n int, found bool) {
	for p.rest != "" && p.rest[0]-'0' <= 9 {
		n = min(10*n+int(p.rest[0]-'0'), farPlace)
		p.rest = p.rest[1:]
		found = true
	}
	return n, found
}

func (p *templateParser) nextValue() int {
	p.taken++
	return p.taken
}

// conversion reads [n$][flags][width][.precision][l or ll] and a letter.
func (p *templateParser) conversion() (c conversion, err error) {
	start := p.rest
	if n, _ := p.number(); n > 0 && p.take("$") {
		c.value = n
	} else {
		p.rest = start
	}
	p.flags(&c)
	if p.take("*") {
		c.widthFrom = p.nextValue()
	} else {
		c.width, _ = p.number()
	}
	c.precision = -1
	barePoint := false
	if p.take(".*") {
		c.precisionFrom = p.nextValue()
	} else if p.take(".") {
		var found bool
		c.precision, found = p.number()
		barePoint = !found
	}
	p.rest = strings.TrimPrefix(strings.TrimPrefix(p.rest, "l"), "l")
	verb, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	if !strings.ContainsRune(printVerbs[printsNull], verb) {
		return c, errors.New("is no conversion: write %s, %d, %f, %e, %g or %x for a value, and %% for a percent sign")
	}
	c.verb = byte(verb)
	if barePoint && strings.ContainsRune(printVerbs[printsInteger], verb) {
		c.thousands = '.'
	}
	if c.value == 0 {
		c.value = p.nextValue()
	}
	return c, p.check(&c)
}

func (p *templateParser) flags(c *conversion) {
	for ; p.rest != ""; p.rest = p.rest[1:] {
		switch flag := p.rest[0]; flag {
		case '-':
			c.left = true
		case '0':
			c.zeros = true
		case '#':
			c.alternate = true
		case '+', ' ':
			c.sign = max(c.sign, flag) // a plus prevails
		case ',', '_', '\'':
			c.thousands = flag
		default:
			return
		}
	}
}

func (p *templateParser) check(c *conversion) error {
	if max(c.value, c.widthFrom, c.precisionFrom) > len(p.values) {
		return errors.New("has no value")
	}
	for _, star := range []int{c.widthFrom, c.precisionFrom} {
		if star > 0 && !strings.Contains(printVerbs[p.values[star-1]], "d") {
			return errors.New("needs a whole number for its star")
		}
	}
	switch given := p.values[c.value-1]; {
	case strings.IndexByte(printVerbs[given], c.verb) >= 0:
		return nil
	case given == printsInteger:
		return errors.New("cannot take a whole number: write %d, or cast the value to double or string")
	case given == printsDouble:
		return errors.New("cannot take a decimal or a double: write %f or %g, or cast the value to long or string")
	}
	return errors.New("needs a number: write %s, or cast the value")
}
