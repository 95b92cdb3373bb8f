package infer

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql/internal/scalar"
)

// money is how a column marks its amounts: a currency sign, brackets for a debit, or a plus.
type money struct {
	currency            string
	bracketed, plain    bool
	plusWhole, negative bool
}

// strip notes a cell's marks, and returns it without them. It leaves a second currency sign, which no reading then fits.
func (m *money) strip(text string) string {
	if isDigits(text) {
		m.plain = true
		return text
	}
	if at := strings.IndexFunc(text, func(r rune) bool { return unicode.Is(unicode.Sc, r) }); at >= 0 && m.currency == "" {
		sign, _ := utf8.DecodeRuneInString(text[at:])
		m.currency = string(sign)
	}
	isBracketed := strings.HasSuffix(text, ")")
	stripped := scalar.Spelling{Currency: m.currency, Brackets: true}.Unmarked(text)
	m.bracketed = m.bracketed || isBracketed
	m.plain = m.plain || !isBracketed
	m.negative = m.negative || strings.HasPrefix(stripped, "-")
	if unsigned, ok := strings.CutPrefix(stripped, "+"); ok && isDigits(unsigned) {
		m.plusWhole = true
		return unsigned
	}
	return stripped
}

// isSound reports whether the marks are those of amounts. With nothing to contrast with, +4412 is a code and (1) a footnote.
func (m *money) isSound() bool {
	return (!m.plusWhole || m.negative || m.currency != "") && (!m.bracketed || m.plain || m.currency != "")
}

func (m *money) spell(s *scalar.Spelling) {
	s.Currency = m.currency
	s.Brackets = m.bracketed
	s.Plus = m.plusWhole
}
