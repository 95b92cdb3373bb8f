package enginetest

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner"
)

// samples has the lines of each section in testdata/functions.
type samples map[string][]string

func loadSamples(t testing.TB) samples {
	all := samples{}
	paths, err := filepath.Glob("testdata/functions/*.txt")
	require.NoError(t, err)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		section := ""
		for line := range strings.SplitSeq(string(text), "\n") {
			if title, ok := strings.CutPrefix(line, "-- "); ok && strings.HasSuffix(title, " --") {
				section = strings.TrimSuffix(title, " --")
			} else if line != "" && line[0] != '#' {
				all[section] = append(all[section], line)
			}
		}
	}
	return all
}

// of returns the benchmark's argument for a word of a signature, and then its edge values.
func (s samples) of(doc expr.Doc, word string) (values []string) {
	lines := s[doc.Name+" "+word]
	if lines == nil {
		lines = s[doc.Topic+" "+word]
	}
	if lines == nil {
		lines = s[word]
	}
	return s.expanded(lines)
}

func (s samples) expanded(lines []string) (values []string) {
	for _, line := range lines {
		if other, ok := strings.CutPrefix(line, "+ "); ok {
			values = append(values, s.expanded(s[other])[1:]...)
		} else {
			values = append(values, line)
		}
	}
	return values
}

var (
	optionalPart = regexp.MustCompile(`\[([^][]*)\]`)
	parameter    = regexp.MustCompile(`(?:[^,<]|<[^>]*>)+`)
)

// formsOf returns the words of each way to call a function. "(a [, b], …) → c" gives (a), (a, a), (a, b) and so on.
func formsOf(doc expr.Doc) (forms [][]string) {
	var add func(list string)
	add = func(list string) {
		if at := optionalPart.FindStringSubmatchIndex(list); at != nil {
			add(list[:at[0]] + list[at[1]:])
			add(list[:at[0]] + list[at[2]:at[3]] + list[at[1]:])
			return
		}
		var words []string
		for _, word := range parameter.FindAllString(list, -1) {
			if word = strings.TrimSpace(word); word == "…" {
				forms = append(forms, slices.Clone(words))
				word = words[len(words)-1]
			}
			if word != "" {
				words = append(words, word)
			}
		}
		if !slices.ContainsFunc(forms, func(form []string) bool { return slices.Equal(form, words) }) {
			forms = append(forms, words)
		}
	}
	for signature := range strings.SplitSeq(doc.Signature, " | ") {
		list, _, _ := strings.Cut(signature, ") →")
		add(strings.TrimPrefix(list, "("))
	}
	return forms
}

// edgeArguments returns every combination of edge values for a form, or a seeded sample of them.
func (s samples) edgeArguments(doc expr.Doc, form []string) [][]string {
	const most = 400
	random, all := rand.New(rand.NewPCG(1, 1)), [][]string{nil}
	for _, word := range form {
		var longer [][]string
		for _, args := range all {
			for _, value := range s.of(doc, word)[1:] {
				longer = append(longer, append(slices.Clip(args), value))
			}
		}
		if all = longer; len(all) > most {
			random.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
			all = all[:most]
		}
	}
	return all
}

// missing returns the words of a function's signatures that have no values.
func (s samples) missing(doc expr.Doc) []string {
	return slices.DeleteFunc(slices.Concat(formsOf(doc)...), func(word string) bool { return len(s.of(doc, word)) > 1 })
}

func (s samples) nameInDuckDB(doc expr.Doc) string { return append(s["duckdb "+doc.Name], doc.Name)[0] }

// edgeCall is an expression over the rows of a FROM clause, if it has one.
type edgeCall struct{ shown, ours, theirs, from string }

// edgeCalls returns each call with literals, and then with columns.
func (s samples) edgeCalls(doc expr.Doc) (calls []edgeCall) {
	for _, form := range formsOf(doc) {
		for _, args := range s.edgeArguments(doc, form) {
			calls = append(calls, s.callOf(doc, args, false))
			if len(args) > 0 && exampleRows[doc.Topic].from == "" {
				calls = append(calls, s.callOf(doc, args, true))
			}
		}
	}
	return calls
}

func (s samples) callOf(doc expr.Doc, args []string, inColumns bool) edgeCall {
	shown := doc.Name + "(" + strings.Join(args, ", ") + ")"
	args = slices.Clone(args)
	var names []string
	var columns [][]string
	for i, arg := range args {
		rows, isColumn := strings.CutPrefix(arg, "rows ")
		if isColumn || inColumns && !strings.HasPrefix(arg, "lambda ") {
			args[i] = "c" + strconv.Itoa(i)
			names, columns = append(names, args[i]), append(columns, []string{arg})
		}
		if isColumn {
			columns[len(columns)-1] = strings.Split(rows, "; ")
		}
	}
	count := 1
	list := "(" + strings.Join(args, ", ") + ")"
	rest := ""
	if doc.Topic == "Windows" {
		count = 5
		list = list + " OVER (ORDER BY place // 2, place % 2 = 1 AND place > 2)"
		rest = " ORDER BY place"
	}
	if columns != nil {
		count = len(slices.MinFunc(columns, func(a, b []string) int { return len(a) - len(b) }))
	}
	call := edgeCall{shown: shown, ours: doc.Name + list, theirs: s.nameInDuckDB(doc) + list}
	if columns == nil && exampleRows[doc.Topic].from == "" {
		return call
	}
	var rows []string
	for row := range count {
		values := []string{strconv.Itoa(row)}
		for _, column := range columns {
			values = append(values, column[row])
		}
		rows = append(rows, "("+strings.Join(values, ", ")+")")
	}
	if inColumns {
		call.shown += " on columns"
	}
	call.from = " FROM (VALUES " + strings.Join(rows, ", ") + ") AS t(" + strings.Join(append([]string{"place"}, names...), ", ") + ")" + rest
	return call
}

// isChecked reports whether a function can be called in a SELECT's list, in both engines.
func (s samples) isChecked(doc expr.Doc) bool { return s.nameInDuckDB(doc) != "none" }

// TestNoEdgeValueBreaksAFunction needs no peer.
func TestNoEdgeValueBreaksAFunction(t *testing.T) {
	all, run := loadSamples(t), valuesOfCalls(t)
	for _, doc := range planner.Functions() {
		if !all.isChecked(doc) {
			continue
		}
		if missing := all.missing(doc); len(missing) > 0 {
			t.Errorf("testdata/functions has no values for %q of %s", missing, doc.Name)
			continue
		}
		answered := false
		for i, call := range all.edgeCalls(doc) {
			if i%7 == 0 || !answered {
				answered = run("UTC", call).err == "" || answered
			}
		}
		require.True(t, answered, "%s refuses all that its signatures allow", doc.Name)
	}
}
