package dsl

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/internal/diag"
)

// expectedAt lists what may follow tokens, by trying each thing that a script can hold.
func expectedAt(tokens []lexer.Token, stopOf func([]lexer.Token) int) []string {
	const longest = 2000 // each try parses the statement again
	if len(tokens) > longest {
		return nil
	}
	end := 0
	if len(tokens) > 0 {
		end = tokens[len(tokens)-1].Pos.Offset + 1
	}
	accepts := func(texts ...string) bool {
		tried := slices.Clone(tokens)
		for _, text := range texts {
			tried = append(tried, lexer.Token{Type: Tokens(text)[0].Kind, Value: text, Pos: lexer.Position{Offset: end + len(tried)}})
		}
		return stopOf(append(tried, lexer.EOFToken(lexer.Position{Offset: end + len(tried)}))) > len(tokens)
	}
	var expected []string
	expression := accepts("CASE", "x") && accepts("1")
	name := accepts("x")
	operator := accepts("*", "1") && !accepts("1")
	switch {
	case expression:
		expected = append(expected, "an expression")
	case accepts("1"):
		return []string{"a value"}
	case operator:
	case accepts("''") && name && !accepts("SELECT"):
		return []string{"a source's name", "a path in 'single quotes'", "a query in parentheses"}
	case accepts("''") && !name:
		return []string{"a path in 'single quotes'"}
	case name && !accepts() && !accepts("GROUP") && !accepts("FOR") && !accepts(")") || name && accepts("WHERE") && accepts("THEN"):
		return []string{"a name"}
	}
	for _, word := range append([]string{"(", ")", ",", "="}, Keywords...) {
		startsExpression := expression && (wordKinds[word] != TokenReserved && word != ")" || slices.Contains([]string{"NOT", "NULL", "CASE"}, word))
		isOperator := operator && slices.Contains([]string{"(", "=", "NOT", "AND", "OR", "IS", "IN", "BETWEEN", "LIKE", "ILIKE"}, word)
		isName := name && wordKinds[word] == 0 && len(word) > 1
		if !startsExpression && !isOperator && !isName && accepts(word) {
			expected = append(expected, word)
		}
	}
	if accepts() {
		expected = append(expected, ";")
	}
	return expected
}

func syntaxError(script *diag.Script, tokens []lexer.Token, stop int, stopOf func([]lexer.Token) int) error {
	c := converter{script: script}
	found := tokens[stop]
	expected := slices.DeleteFunc(expectedAt(tokens[:stop], stopOf), func(word string) bool { return strings.EqualFold(word, found.Value) })
	err := diag.Query(c.tokenSpan(found), "unexpected %s", diag.Clip(found.Value, 40))
	if found.EOF() {
		err.Message = "the statement ends too soon"
	}
	if len(expected) > 0 {
		err.Message += "; expected " + alternatives(expected)
	}
	err.Hint = syntaxHint(strings.ToUpper(found.Value), found.Type, expected)
	// A misspelt keyword may have been taken for a name, so that the token after it is the one that does not fit.
	for i := stop; i >= max(0, stop-1); i-- {
		if i < stop {
			expected = expectedAt(tokens[:i], stopOf)
		}
		words := slices.DeleteFunc(expected, func(word string) bool { return !slices.Contains(Keywords, word) })
		nearest := diag.Nearest(tokens[i].Value, words)
		if tokens[i].Type == TokenWord && len(tokens[i].Value) > 3 && nearest != "" && !strings.EqualFold(nearest, tokens[i].Value) {
			return diag.Query(c.tokenSpan(tokens[i]), "unexpected %s", tokens[i].Value).WithHint("did you mean %s?", nearest)
		}
	}
	return err
}

func alternatives(choices []string) string {
	shown := make([]string, len(choices))
	for i, choice := range choices {
		shown[i] = choice
		if len(choice) == 1 {
			shown[i] = `"` + choice + `"`
		}
	}
	if last := len(shown) - 1; last > 0 {
		return strings.Join(shown[:last], ", ") + " or " + shown[last]
	}
	return shown[0]
}

// syntaxHint explains the mistakes that knowing SQL leads to.
func syntaxHint(word string, kind TokenKind, expected []string) string {
	expects := func(what string) bool { return slices.Contains(expected, what) }
	afterInput := expects("JOIN") && expects("GROUP") && expects("EMIT")
	switch {
	case afterInput && (word == "ON" || word == "USING"):
		return "a co-group joins on the keys in GROUP BY, with ALIAS to give them one name; for ON, write a SELECT"
	case afterInput && slices.Contains(strings.Fields("INNER LEFT RIGHT FULL OUTER CROSS SEMI ANTI ASOF NATURAL"), word):
		return "a co-group has only JOIN, which keeps every key of GROUP BY; for " + word + " JOIN, write a SELECT"
	case afterInput && word == "SELECT":
		return "SELECT comes before its FROM"
	case word == "WHERE" && expects("EMIT") && expects("INTO"):
		return "to drop rows before they are grouped, put WHERE after that input; to drop emitted rows, use HAVING"
	case expects("FOR") && (word == "INTO" || word == "HAVING" || kind == lexer.EOF):
		return "say when to emit: FOR EACH input, or FOR EACH GROUP"
	case kind == TokenReserved && (expects("a name") || expects("an expression")):
		return word + ` is a reserved word; as a name, write it in "double quotes"`
	case kind == TokenQuoted && expects("a path in 'single quotes'"):
		return `"double quotes" hold a name`
	}
	return ""
}
