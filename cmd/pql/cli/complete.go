package cli

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/reeflective/readline"

	"github.com/pql/pql"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/planner"
	"github.com/pql/pql/tuple/diag"
)

// keywords are those that syntax errors list, and the rest.
var keywords = slices.Concat(dsl.Keywords, strings.Fields(`ALL CAST CURRENT EXISTS INTERVAL ROLLUP ROW SCHEMA TRY_CAST UNBOUNDED`))

func (r *repl) complete(line []rune, cursor int) readline.Completions {
	prefix, candidates := r.candidates(string(line), string(line[:cursor]))
	slices.Sort(candidates)
	candidates = slices.DeleteFunc(slices.Compact(candidates), func(text string) bool { return diag.Printable(text) != text })
	completions := readline.CompleteValues(candidates...)
	completions.PREFIX = prefix
	return completions
}

// candidates returns the end of before that is being completed, and what may take its place.
func (r *repl) candidates(text, before string) (prefix string, candidates []string) {
	if name, argument, hasArgument := strings.Cut(strings.TrimLeft(before, " "), " "); strings.HasPrefix(name, ".") {
		if !hasArgument {
			return name, commandNames()
		}
		choices := map[string][]string{".format": formatNames, ".timer": {"on", "off"}, ".read": paths(argument, false), ".schema": append(paths(argument, false), r.session.Sources()...)}
		return argument, slices.Clone(choices[name])
	}
	tokens := codeTokens(before)
	if last := len(tokens) - 1; last >= 0 && tokens[last].Kind == dsl.TokenUnclosed {
		return tokens[last].Text, paths(strings.ReplaceAll(tokens[last].Text[1:], "''", "'"), true)
	}
	start := len(strings.TrimRightFunc(before, isWordRune))
	word := before[start:]
	if tokens = codeTokens(before[:start]); word == "" { // the editor then takes all since the last space
		prefix = before[strings.LastIndexAny(before, " \t\n")+1:]
	}
	for _, candidate := range r.words(text, tokens, word) {
		candidates = append(candidates, prefix+candidate)
	}
	return prefix + word, candidates
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' }

// words returns what may follow some tokens.
func (r *repl) words(text string, tokens []dsl.Token, word string) []string {
	var previous string
	if len(tokens) > 0 {
		previous = strings.ToUpper(tokens[len(tokens)-1].Text)
	}
	switch {
	case (previous == "(" || previous == ",") && inOptions(tokens):
		return namesOf(fileOptions)
	case previous == "FROM" || previous == "JOIN" || previous == "DESCRIBE":
		return spelt(r.session.Sources())
	case previous == "." && len(tokens) > 1:
		if fields := r.fields(tokens[len(tokens)-2:]); fields != nil {
			return fields
		}
		return r.fields(codeTokens(text))
	}
	fields := r.fields(codeTokens(text))
	if word == "" && fields != nil {
		return fields
	}
	words := slices.Clone(keywords)
	for i := 0; i < len(words) && word != "" && word == strings.ToLower(word); i++ {
		words[i] = strings.ToLower(words[i])
	}
	return slices.Concat(words, fields, spelt(r.session.Sources()), planner.FunctionNames(), slices.Collect(maps.Keys(r.options.Functions)))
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
func (r *repl) fields(tokens []dsl.Token) (names []string) {
	ctx, cancel := context.WithTimeout(context.Background(), 800*time.Millisecond)
	defer cancel()
	for _, token := range tokens {
		if r.options.Spark != nil { // it takes seconds to start
			break
		}
		name := strings.Trim(token.Text, `'"`)
		table := pql.Ref(name)
		if info, err := os.Stat(name); token.Kind == dsl.TokenString && err == nil && info.Mode().IsRegular() {
			table = pql.Read(name)
		} else if !r.isSource(name) {
			continue
		}
		if result, err := r.session.Query(ctx, pql.From(table).Limit(0), r.params); err == nil {
			for _, field := range result.Schema().Fields() {
				names = append(names, field.Name)
			}
			result.Release()
		}
	}
	return spelt(names)
}

// spelt quotes the names that a script could not hold as they are.
func spelt(names []string) []string {
	for i, name := range names {
		names[i] = diag.Name(name)
	}
	return names
}

// paths returns those in the folder of a typed path.
func paths(typed string, quoted bool) (found []string) {
	folder, start := filepath.Split(typed)
	entries, _ := os.ReadDir(folder + ".") // a folder that cannot be read offers nothing
	for _, entry := range entries {
		path, end := folder+entry.Name(), "'"
		if entry.IsDir() {
			path, end = path+"/", ""
		}
		if quoted {
			path = "'" + strings.ReplaceAll(path, "'", "''") + end
		}
		if !strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(start, ".") {
			found = append(found, path)
		}
	}
	return found
}
