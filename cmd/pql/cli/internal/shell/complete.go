package shell

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/pql/pql"
	"github.com/pql/pql/cmd/pql/cli/internal/editor"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

// keywords are those that syntax errors list, and the rest.
var keywords = slices.Concat(dsl.Keywords, strings.Fields(`ALL CAST CURRENT EXISTS INTERVAL ROLLUP ROW SCHEMA SUMMARIZE TRY_CAST UNBOUNDED`))

// complete returns what Tab may do between two texts. With no matches, it is white space.
func (sh *Shell) complete(before, after string) editor.Completion {
	before = lastEntry(before)
	tokens := dsl.Tokens(before)
	code := codeTokens(before)
	if len(code) == 0 || strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]) == "" {
		return editor.Completion{}
	}
	if code[0].Text == "." {
		return sh.completeCommand(before[code[0].Offset:])
	}
	statement := untilSemicolon(codeTokens(before + after))
	last := tokens[len(tokens)-1]
	earlier := code[:len(code)-1]
	touches := last.Offset+len(last.Text) == len(before)
	switch {
	case last.Kind == dsl.TokenComment:
		return editor.Completion{}
	case last.Kind == dsl.TokenUnclosed:
		return sh.completeQuoted(last.Text, earlier, after)
	case !touches || last.Text == "(" || last.Text == ".":
		return matching("", sh.words(statement, code, ""))
	case last.Text[0] == '$':
		return matching(last.Text, textMatches(sh.paramNames("$")))
	case last.Text[0] == '_' || unicode.IsLetter([]rune(last.Text)[0]):
		return matching(last.Text, sh.words(statement, earlier, last.Text))
	}
	return editor.Completion{}
}

// lastEntry returns the dot command or the statement in which a text ends, if it does.
func lastEntry(text string) string {
	var last segment
	for part := range segments(text) {
		last = part
	}
	if last.end < len(text) {
		return ""
	}
	text = text[last.start:]
	start := 0
	for token := range dsl.TokensSeq(text) {
		if token.Text == ";" && !last.isCommand {
			start = token.Offset + 1
		}
	}
	return text[start:]
}

func untilSemicolon(tokens []dsl.Token) []dsl.Token {
	if end := slices.IndexFunc(tokens, func(t dsl.Token) bool { return t.Text == ";" }); end >= 0 {
		return tokens[:end]
	}
	return tokens
}

// matching keeps the candidates that start with what is typed, or would without their quote.
func matching(typed string, candidates []editor.Match) editor.Completion {
	matches := slices.DeleteFunc(candidates, func(m editor.Match) bool {
		fits := editor.HasPrefix(m.Text, typed) || editor.HasPrefix(m.Text, `"`+typed)
		return !fits || diag.Printable(m.Text) != m.Text
	})
	slices.SortStableFunc(matches, func(a, b editor.Match) int {
		return strings.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label))
	})
	return editor.Completion{Typed: typed, Matches: slices.Compact(matches)}
}

func textMatches(texts []string) (matches []editor.Match) {
	for _, text := range texts {
		matches = append(matches, editor.Match{Text: text, Label: text})
	}
	return matches
}

// nameMatches quotes the names that a script could not hold as they are.
func nameMatches(names []string) (matches []editor.Match) {
	for _, name := range names {
		matches = append(matches, editor.Match{Text: diag.Name(name), Label: diag.Name(name)})
	}
	return matches
}

func (sh *Shell) paramNames(sigil string) (names []string) {
	for name := range sh.params {
		names = append(names, sigil+name)
	}
	return names
}

func (sh *Shell) completeCommand(line string) editor.Completion {
	var candidates []editor.Match
	name, argument, hasArgument := strings.Cut(line, " ")
	if !hasArgument {
		for _, command := range dotCommands {
			candidates = append(candidates, editor.Match{Text: command.name, Label: command.name, Help: command.help})
		}
		return matching(name, candidates)
	}
	command, _ := findCommand(name) // one that is unknown offers nothing
	argument = strings.TrimLeft(argument, " ")
	if command.name == ".shell" {
		argument = argument[strings.LastIndexByte(argument, ' ')+1:]
	}
	candidates = textMatches(command.choices)
	switch command.takes {
	case takesTable:
		candidates = slices.Concat(candidates, textMatches(sh.session.Sources()), pathMatches(argument))
	case takesPath:
		candidates = append(candidates, pathMatches(argument)...)
	case takesTopic:
		candidates = append(candidates, textMatches(sh.helpTopics())...)
	case takesParameter:
		candidates = append(candidates, textMatches(sh.paramNames(""))...)
	}
	return matching(argument, candidates)
}

// completeQuoted completes a name or a path whose quote is open. Other strings, and comments, have no matches.
func (sh *Shell) completeQuoted(typed string, earlier []dsl.Token, after string) editor.Completion {
	quote := typed[:1]
	isClosed := strings.HasPrefix(after, quote)
	var candidates []editor.Match
	switch {
	case quote == `"`:
		statement := slices.Concat(earlier, untilSemicolon(codeTokens(strings.TrimPrefix(after, quote))))
		for _, name := range sh.names(statement, earlier) {
			candidates = append(candidates, editor.Match{Text: `"` + strings.ReplaceAll(name, `"`, `""`) + `"`, Label: diag.Name(name)})
		}
	case quote == "'" && (expectsTable(earlier) || endsWith(earlier, "INTO") || endsWith(earlier, "rejects", "=") || endsWith(earlier, "temp_dir", "=")):
		candidates = pathMatches(typed)
	}
	if isClosed {
		for i := range candidates {
			candidates[i].Text = strings.TrimSuffix(candidates[i].Text, quote)
		}
	}
	completion := matching(typed, candidates)
	if typed == quote {
		completion.Typed = "" // nothing was chosen yet
	}
	return completion
}

// endsWith reports whether the last tokens are some words.
func endsWith(tokens []dsl.Token, words ...string) bool {
	last := tokens[max(len(tokens)-len(words), 0):]
	return slices.EqualFunc(last, words, func(t dsl.Token, word string) bool { return strings.EqualFold(t.Text, word) })
}

// expectsTable reports whether a source or a path follows the tokens.
func expectsTable(tokens []dsl.Token) bool {
	if endsWith(tokens, ",") { // in a list of tables, each perhaps with an alias
		tokens = tokens[:len(tokens)-1]
		for len(tokens) > 0 && isInTableList(tokens[len(tokens)-1]) {
			tokens = tokens[:len(tokens)-1]
		}
	}
	return endsWith(tokens, "FROM") && !endsWith(tokens, "DISTINCT", "FROM") ||
		endsWith(tokens, "JOIN") || endsWith(tokens, "DESCRIBE") || endsWith(tokens, "SUMMARIZE")
}

func isInTableList(token dsl.Token) bool {
	isName := token.Kind == dsl.TokenWord && !slices.Contains(keywords, strings.ToUpper(token.Text))
	return isName || token.Kind == dsl.TokenString || token.Kind == dsl.TokenQuoted || token.Text == "," || strings.EqualFold(token.Text, "AS")
}

// words returns what may follow the earlier tokens of a statement.
func (sh *Shell) words(statement, earlier []dsl.Token, typed string) []editor.Match {
	switch {
	case endsWith(earlier, "AS"): // a new name
		return nil
	case (endsWith(earlier, "(") || endsWith(earlier, ",")) && inOptions(earlier):
		return optionMatches(fileOptions)
	case len(earlier) == 1 && endsWith(earlier, "SET"):
		return optionMatches(settings)
	case expectsTable(earlier) || endsWith(earlier, "."):
		return nameMatches(sh.names(statement, earlier))
	}
	words := textMatches(keywords)
	if typed == "" {
		if fields := sh.fields(statement); fields != nil {
			return nameMatches(fields)
		}
	} else if typed == strings.ToLower(typed) {
		words = textMatches(strings.Fields(strings.ToLower(strings.Join(keywords, " "))))
	}
	if len(earlier) == 0 {
		return words
	}
	return slices.Concat(nameMatches(sh.names(statement, earlier)), words, sh.functionMatches())
}

// names returns the sources and fields that may follow the earlier tokens of a statement.
func (sh *Shell) names(statement, earlier []dsl.Token) []string {
	if expectsTable(earlier) {
		return sh.session.Sources()
	}
	if !endsWith(earlier, ".") {
		return slices.Concat(sh.fields(statement), sh.session.Sources())
	}
	if fields := sh.fields(earlier[max(len(earlier)-2, 0):]); fields != nil {
		return fields
	}
	return sh.fields(statement)
}

func optionMatches(options []optionHelp) (matches []editor.Match) {
	for _, option := range options {
		matches = append(matches, editor.Match{Text: option.name, Label: option.name, Help: option.help})
	}
	return matches
}

func (sh *Shell) functionMatches() (matches []editor.Match) {
	for _, function := range sh.functions() {
		for _, name := range function.Names() {
			matches = append(matches, editor.Match{Text: name, Label: name, Help: function.Signature, Explain: true})
		}
	}
	return matches
}

// inOptions reports whether the tokens end within WITH (…).
func inOptions(tokens []dsl.Token) bool {
	for i := len(tokens) - 1; i > 0 && tokens[i].Text != ")"; i-- {
		if tokens[i].Text == "(" {
			return strings.EqualFold(tokens[i-1].Text, "WITH")
		}
	}
	return false
}

// fields returns those of the sources and files that the tokens name, as far as they are found quickly.
func (sh *Shell) fields(tokens []dsl.Token) (names []string) {
	if sh.config.Options.Spark != nil { // it takes seconds to start
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 800*time.Millisecond)
	defer cancel()
	for _, token := range tokens {
		name := unquoted(token)
		table := pql.Ref(name)
		if info, err := os.Stat(localPath(name)); token.Kind == dsl.TokenString && err == nil && info.Mode().IsRegular() {
			table = pql.Read(name)
		} else if !sh.isSource(name) {
			continue
		}
		if result, err := sh.session.Query(ctx, pql.From(table).Limit(0), sh.params); err == nil {
			for _, field := range result.Schema().Fields() {
				names = append(names, field.Name)
			}
			result.Release()
		}
	}
	return names
}

// pathMatches returns those in the folder of a typed path, in quotes if that starts with one.
func pathMatches(typed string) (found []editor.Match) {
	path, isQuoted := strings.CutPrefix(typed, "'")
	if isQuoted {
		path = strings.ReplaceAll(path, "''", "'")
	}
	folder, start := filepath.Split(path)
	entries, _ := os.ReadDir(localPath(folder) + ".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		name := entry.Name()
		if !editor.HasPrefix(name, start) || name[0] == '.' && start == "" {
			continue
		}
		closing := "'"
		if info, err := os.Stat(localPath(folder) + name); err == nil && info.IsDir() {
			name += "/"
			closing = ""
		}
		text := folder + name
		if isQuoted {
			text = "'" + strings.ReplaceAll(text, "'", "''") + closing
		}
		found = append(found, editor.Match{Text: text, Label: name})
	}
	return found
}
