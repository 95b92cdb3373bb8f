package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pql/pql"
	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// action is what a dot command does, once its argument has been checked.
type action func(*repl) error

// synonyms are the names that other shells have.
var synonyms = map[string]string{".exit": ".quit", ".q": ".quit", ".tables": ".sources", ".mode": ".format", ".parameter": ".param", ".system": ".shell"}

// parseCommand checks all of a dot command that does not depend on what runs before it.
func parseCommand(span diag.Span) (s step, err error) {
	word, rest := cutWord(span.Text())
	name := strings.ToLower(strings.TrimSuffix(word, ";"))
	s = step{command: cmp.Or(synonyms[name], name), span: span}
	command, ok := findCommand(s.command)
	switch {
	case !ok:
		return s, diag.New(diag.ErrQuery, "there is no command %s", diag.Quote(name)).Suggest(name, commandNames())
	case !utf8.ValidString(rest):
		return s, diag.New(diag.ErrQuery, "the script is not UTF-8").WithHint("save it as UTF-8")
	case s.command == ".param":
		s.sets, s.run, err = parseParam(rest)
		return s, err
	case s.command == ".plot":
		s.run, err = parsePlot(rest)
		return s, err
	case s.command == ".shell":
		s.argument = rest
	default:
		if s.argument, err = unquote(rest); err != nil {
			return s, err
		}
	}
	if s.command != ".shell" && (command.takes == takesPath || command.takes == takesTable) {
		s.argument = localPath(s.argument)
	}
	s.run, err = command.prepare(s.argument)
	return s, err
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if end := strings.IndexFunc(text, unicode.IsSpace); end >= 0 {
		return text[:end], strings.TrimSpace(text[end:])
	}
	return text, ""
}

// unquote returns the one value that is the rest of a command's line, less any ; or comment after it.
func unquote(rest string) (string, error) {
	if strings.HasPrefix(rest, "'") || strings.HasPrefix(rest, `"`) {
		tokens := slices.DeleteFunc(dsl.Tokens(rest), func(t dsl.Token) bool { return t.Kind == dsl.TokenComment || t.Text == ";" })
		if len(tokens) > 1 || tokens[0].Kind == dsl.TokenUnclosed {
			return "", diag.New(diag.ErrQuery, "expected one value in quotes, and then the end of the line")
		}
		return withoutQuotes(tokens[0].Text), nil
	}
	value, _, _ := strings.Cut(" "+rest+" ", " -- ")
	value = strings.Trim(value, " \t;")
	if strings.Contains(value, ";") {
		return "", diag.New(diag.ErrQuery, "a dot command takes all of its line").WithHint("put what follows the ; on the next line, or a value that has one in 'quotes'")
	}
	return value, nil
}

func withoutQuotes(quoted string) string {
	quote := quoted[:1]
	return strings.ReplaceAll(quoted[1:len(quoted)-1], quote+quote, quote)
}

// prepare checks the argument of a command that has at most one.
func (c dotCommand) prepare(argument string) (action, error) {
	switch {
	case c.arguments == "" && argument != "":
		return nil, diag.New(diag.ErrQuery, "%s takes no argument", c.name)
	case c.name == ".read" && (argument == "" || argument == files.Standard):
		return nil, diag.New(diag.ErrQuery, ".read takes the path of a script")
	case c.name == ".shell" && argument == "":
		return nil, diag.New(diag.ErrQuery, ".shell takes a command, as in .shell ls")
	}
	switch choice := strings.ToLower(argument); c.name {
	case ".help":
		return func(r *repl) error { return r.showHelp(argument) }, nil
	case ".functions":
		return func(r *repl) error { return r.listFunctions(argument) }, nil
	case ".sources":
		return func(r *repl) error { return r.eachSource(func(string) error { return nil }) }, nil
	case ".schema":
		return func(r *repl) error { return r.showSchema(argument) }, nil
	case ".format":
		return prepareFormat(choice)
	case ".maxrows":
		return prepareMaxRows(choice)
	case ".pager":
		return c.prepareSwitch(choice, func(r *repl) bool { return r.pages }, func(r *repl, on bool) { r.pages = on })
	case ".timer":
		return c.prepareSwitch(choice, func(r *repl) bool { return r.timer }, (*repl).setTimer)
	case ".output":
		return prepareOutput(argument)
	case ".shell":
		return func(*repl) error { return runShell(argument) }, nil
	case ".quit":
		return func(*repl) error { return errQuit }, nil
	}
	return nil, nil // .read is replaced by its script
}

func (c dotCommand) prepareSwitch(choice string, get func(*repl) bool, set func(*repl, bool)) (action, error) {
	switch choice {
	case "on", "off":
		return func(r *repl) error {
			set(r, choice == "on")
			return nil
		}, nil
	case "":
		return func(r *repl) error { return r.print(map[bool]string{true: "on\n", false: "off\n"}[get(r)]) }, nil
	}
	return nil, diag.New(diag.ErrQuery, "%s takes on or off, not %s", c.name, diag.Quote(choice))
}

func (r *repl) setTimer(on bool) {
	r.timer = on
	r.timesJobs = on
}

func prepareFormat(name string) (action, error) {
	if name == "" {
		return func(r *repl) error { return r.print(r.format + "\n") }, nil
	}
	name = cmp.Or(map[string]string{"line": "vertical", "box": "table", "duckbox": "table"}[name], name) // as DuckDB calls them
	return func(r *repl) error { return r.setFormat(name) }, checkFormat(name)
}

func prepareMaxRows(choice string) (action, error) {
	const most = 100_000 // they are held until the last has come
	rows, err := strconv.Atoi(choice)
	switch {
	case choice == "":
		return func(r *repl) error { return r.print(r.maxRows.String() + "\n") }, nil
	case choice == "auto":
		rows = int(rowsThatFit)
	case choice == "all" || err == nil && (rows == 0 || rows == -1):
		rows = int(allRows)
	case err != nil || rows < 0 || rows > most:
		return nil, diag.New(diag.ErrQuery, ".maxrows takes all, auto or a number up to %d, not %s", most, diag.Quote(choice))
	}
	return func(r *repl) error {
		r.maxRows = rowLimit(rows)
		return nil
	}, nil
}

// parameter is a name in lower case, and its value.
type parameter struct{ name, value string }

// parseParam returns the parameter that the command sets, or nil if it only shows some.
func parseParam(rest string) (*parameter, action, error) {
	if word, after := cutWord(rest); word == "set" && strings.ContainsAny(after, " \t") { // as in SQLite
		rest = after
	}
	rest = strings.TrimPrefix(rest, "$")
	after := strings.TrimLeftFunc(rest, func(r rune) bool { return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
	name := strings.ToLower(strings.TrimSuffix(rest, after))
	if strings.Trim(after, " \t;") == "" {
		return nil, func(r *repl) error { return r.showParams(name) }, nil
	}
	if name == "" || !strings.ContainsAny(after[:1], " \t=") {
		return nil, nil, diag.New(diag.ErrQuery, ".param takes a name and a value, as in .param day 2031-05-04")
	}
	value, err := unquote(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(after), "=")))
	return &parameter{name, value}, func(r *repl) error {
		r.params[name] = value
		return nil
	}, err
}

// showParams shows the named one, or for "", all.
func (r *repl) showParams(only string) error {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(r.params)) {
		if only == "" || only == name {
			fmt.Fprintf(&text, "$%s = '%s'\n", diag.Printable(name), diag.Printable(strings.ReplaceAll(fmt.Sprint(r.params[name]), "'", "''")))
		}
	}
	if text.Len() == 0 && only != "" {
		return diag.New(diag.ErrQuery, "neither .param nor -p has given $%s a value", only).WithHint("give it one: .param %s VALUE", only)
	}
	return r.print(cmp.Or(text.String(), "There are no parameters yet. Set one: .param day 2031-05-04\n"))
}

func (r *repl) eachSource(after func(name string) error) error {
	if len(r.session.Sources()) == 0 {
		return r.print("There are no sources yet. Name one: SOURCE sales FROM 'sales.csv';\n")
	}
	for _, name := range r.session.Sources() {
		if err := r.print(diag.Printable(name) + "\n"); err != nil {
			return err
		}
		if err := after(name); err != nil {
			return err
		}
	}
	return nil
}

func (r *repl) showSchema(name string) error {
	switch {
	case name == "":
		return r.eachSource(func(name string) error { return r.runJob(pql.Describe(pql.Ref(name)), true) })
	case !r.isSource(name) && strings.ContainsAny(name, `./\`):
		return r.runJob(pql.Describe(pql.Read(name)), true)
	}
	return r.runJob(pql.Describe(pql.Ref(name)), true)
}

func (r *repl) isSource(name string) bool {
	return slices.ContainsFunc(r.session.Sources(), func(source string) bool { return strings.EqualFold(source, name) })
}
