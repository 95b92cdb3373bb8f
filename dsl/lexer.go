package dsl

import (
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/internal/diag"
)

// MaxNesting is how deep parentheses, CASEs and prefix operators may nest.
const MaxNesting = 500

// TokenKind is the sort of a [Token].
type TokenKind = lexer.TokenType

// The kinds of token.
const (
	TokenWord     TokenKind = iota + 1
	TokenSoft               // a name, except where it could be a keyword that follows a table or an expression
	TokenReserved           // a name only after a dot or AS
	TokenQuoted
	TokenString
	TokenNumber
	TokenParam
	TokenSymbol
	TokenComment
	TokenUnclosed // a string, quoted name or comment that the text ends in
	TokenInvalid
)

var wordKinds = func() map[string]TokenKind {
	kinds := map[string]TokenKind{}
	for _, word := range diag.Reserved {
		kinds[word] = TokenReserved
	}
	for word := range strings.FieldsSeq(`ALIAS ANTI ASC ASOF BETWEEN CROSS DESC EMIT END FULL ILIKE INNER JOIN LEFT LIKE LIMIT NATURAL
		OFFSET OUTER OVER QUALIFY REDUCE RIGHT SEMI WINDOW`) {
		kinds[word] = TokenSoft
	}
	return kinds
}()

// Token is a piece of a script's text.
type Token struct {
	Kind   TokenKind
	Text   string
	Offset int
}

// Tokens cuts any text into tokens, leaving out the spaces.
func Tokens(text string) []Token { return slices.Collect(TokensSeq(text)) }

// TokensSeq yields the same tokens one by one.
func TokensSeq(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		for at := 0; at < len(text); {
			token, ok := nextToken(text, at)
			if !ok || !yield(token) {
				return
			}
			at = token.Offset + len(token.Text)
		}
	}
}

// nextToken returns the first token from an offset on, if there is one.
func nextToken(text string, at int) (Token, bool) {
	at += runSize(text[at:], func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
	if at == len(text) {
		return Token{}, false
	}
	if strings.HasPrefix(text[at:], "#!") && strings.TrimPrefix(text[:at], "\uFEFF") == "" {
		return Token{TokenComment, text[at : at+lineSize(text[at:])], at}, true
	}
	kind, size := scanToken(text[at:])
	return Token{kind, text[at : at+size], at}, true
}

func scanToken(text string) (TokenKind, int) {
	switch r, size := utf8.DecodeRuneInString(text); {
	case r == '\'':
		return scanQuoted(text, TokenString)
	case r == '"':
		return scanQuoted(text, TokenQuoted)
	case strings.HasPrefix(text, "--"):
		return TokenComment, lineSize(text)
	case strings.HasPrefix(text, "/*"):
		if end := strings.Index(text[2:], "*/"); end >= 0 {
			return TokenComment, end + 4
		}
		return TokenUnclosed, len(text)
	case isDigit(text, 0) || r == '.' && isDigit(text, 1):
		return scanNumber(text)
	case r == '$' && wordSize(text[1:]) > 0:
		return TokenParam, 1 + wordSize(text[1:])
	case r == '?':
		return TokenParam, 1
	case r == '_' || unicode.IsLetter(r):
		size = wordSize(text)
		return max(TokenWord, wordKinds[strings.ToUpper(text[:size])]), size
	case strings.HasPrefix(text, "->>"):
		return TokenSymbol, 3
	case len(text) > 1 && strings.Contains(" <= >= <> != == || // :: -> << ", " "+text[:2]+" "): // >> is two, as in list<list<int>>
		return TokenSymbol, 2
	case strings.ContainsRune("+-*/%<>=(),.;[]{}:&|", r):
		return TokenSymbol, 1
	default:
		return TokenInvalid, size
	}
}

func isDigit(text string, at int) bool { return at < len(text) && text[at]-'0' <= 9 }

// runSize returns the size of the start of text that has only runes that belong.
func runSize(text string, belongs func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, belongs))
}

func lineSize(text string) int {
	return runSize(text, func(r rune) bool { return r != '\n' && r != '\r' })
}

func wordSize(text string) int {
	return runSize(text, func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
}

func scanQuoted(text string, kind TokenKind) (TokenKind, int) {
	for at := 1; ; at++ {
		end := strings.IndexByte(text[at:], text[0])
		if end < 0 {
			return TokenUnclosed, len(text)
		}
		at += end + 1
		if at == len(text) || text[at] != text[0] {
			return kind, at
		}
	}
}

func scanNumber(text string) (TokenKind, int) {
	at := 0
	digits := func() {
		for isDigit(text, at) {
			at++
		}
	}
	digits()
	if at < len(text) && text[at] == '.' {
		at++
		digits()
	}
	if at+1 < len(text) && text[at]|0x20 == 'e' {
		exponent := at + 1
		if text[exponent] == '+' || text[exponent] == '-' {
			exponent++
		}
		if isDigit(text, exponent) {
			at = exponent
			digits()
		}
	}
	if letters := wordSize(text[at:]); letters > 0 {
		return TokenInvalid, at + letters
	}
	return TokenNumber, at
}

// statementTokens checks a script's tokens, and returns those of each statement, ending in its EOF.
func statementTokens(script *diag.Script) (statements []*lexer.PeekingLexer, err error) {
	from := &statementLexer{script: script}
	for from.at < len(script.Text) {
		from.open = nesting{}
		tokens, err := lexer.Upgrade(from)
		if err != nil {
			return nil, err
		}
		if !tokens.Peek().EOF() {
			statements = append(statements, tokens)
		}
	}
	return statements, nil
}

// statementLexer gives participle a script's tokens, with an EOF after each statement.
type statementLexer struct {
	script  *diag.Script
	at      int
	lastEnd int // of a token that is no comment
	marks   int // ? parameters so far
	open    nesting
}

func (l *statementLexer) Next() (lexer.Token, error) {
	for {
		token, ok := nextToken(l.script.Text, l.at)
		if !ok {
			l.at = len(l.script.Text)
			return lexer.EOFToken(lexer.Position{Offset: l.lastEnd}), nil
		}
		l.at = token.Offset + len(token.Text)
		span := diag.Span{Script: l.script, Start: token.Offset, End: l.at}
		switch err := checkToken(token, span); {
		case err != nil:
			return lexer.Token{}, err
		case token.Kind == TokenComment:
			continue
		case token.Text == ";":
			return lexer.EOFToken(lexer.Position{Offset: token.Offset}), nil
		case l.open.depthAfter(token) > MaxNesting:
			return lexer.Token{}, tooDeep(span)
		case token.Text == "?":
			l.marks++
		}
		l.lastEnd = span.End
		// The column is free to carry the number of a ? parameter.
		return lexer.Token{Type: token.Kind, Value: token.Text, Pos: lexer.Position{Offset: token.Offset, Column: l.marks}}, nil
	}
}

// allOf returns a statement's tokens and its EOF. They are not copied.
func allOf(tokens *lexer.PeekingLexer) []lexer.Token {
	ahead := *tokens
	for !ahead.Next().EOF() {
	}
	return tokens.Range(0, ahead.RawCursor()+1)
}

func tooDeep(span diag.Span) error {
	return diag.Query(span, "this nests deeper than the limit of %d levels", MaxNesting)
}

func checkToken(token Token, span diag.Span) error {
	switch {
	case token.Kind == TokenComment:
	case !utf8.ValidString(token.Text):
		return diag.Query(span, "the script is not UTF-8").WithHint("save it as UTF-8")
	case token.Kind == TokenUnclosed:
		what := map[byte]string{'\'': "string", '"': "quoted name", '/': "comment"}[token.Text[0]]
		return diag.Query(span, "this %s is never closed", what)
	case token.Kind == TokenInvalid:
		return diag.Query(span, "unexpected %s", diag.Quote(token.Text)).
			WithHint(`write a string in 'single quotes', and an unusual name in "double quotes"`)
	case token.Text == `""`:
		return diag.Query(span, "a name may not be empty").WithHint("the empty string is ''")
	}
	return nil
}

// nesting follows the depth that the parser will recurse to.
type nesting struct {
	open         []bool // true for CASE, false for a parenthesis
	afterOperand bool   // elsewhere END is a field's name
	before       string
	types        int // open angle brackets
}

func (n *nesting) depthAfter(token Token) int {
	word := strings.ToUpper(token.Text)
	last := len(n.open) - 1
	switch {
	case word == "<" && (n.before == "LIST" || n.before == "STRUCT" || n.before == "MAP"):
		n.types++
	case word == ">":
		n.types = max(0, n.types-1)
	case word == "(" || word == "[" || word == "{" || word == "CASE":
		n.open = append(n.open, word == "CASE")
	case last >= 0 && (word == ")" || word == "]" || word == "}" || word == "END" && n.open[last] && n.afterOperand):
		n.open = n.open[:last]
	}
	switch word {
	case ")", "]", "}", "NULL", "TRUE", "FALSE":
		n.afterOperand = true
	case "BETWEEN", "LIKE", "ILIKE":
		n.afterOperand = false
	default:
		n.afterOperand = token.Kind != TokenSymbol && token.Kind != TokenReserved
	}
	n.before = word
	return len(n.open) + n.types
}

// tokenList gives participle tokens that were cut beforehand.
type tokenList []lexer.Token

var symbols = map[string]lexer.TokenType{
	"EOF": lexer.EOF, "Word": TokenWord, "Soft": TokenSoft, "Reserved": TokenReserved, "Quoted": TokenQuoted,
	"String": TokenString, "Number": TokenNumber, "Param": TokenParam, "Symbol": TokenSymbol, "OpenQuery": tokenOpenQuery,
}

func (*tokenList) Symbols() map[string]lexer.TokenType { return symbols }

func (l *tokenList) Lex(string, io.Reader) (lexer.Lexer, error) { return l, nil }

func (l *tokenList) Next() (lexer.Token, error) {
	next := (*l)[0]
	*l = (*l)[1:]
	return next, nil
}
