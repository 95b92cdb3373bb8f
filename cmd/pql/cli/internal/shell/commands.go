package shell

import (
	"cmp"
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

// dotCommand describes a command of the shell.
type dotCommand struct {
	name      string
	arguments string // as the help shows them
	help      string
	takes     argumentKind
	choices   []string // words that the argument may be, whatever its kind
}

// argumentKind says what completes a dot command's argument.
type argumentKind int

const (
	takesChoice argumentKind = iota // only one of its choices, if it has any
	takesPath
	takesTable     // a source or a path
	takesTopic     // one of [helpTopics]
	takesParameter // the name of one, and then its value
)

var dotCommands = []dotCommand{
	{".help", "[NAME]", "explain a statement, function, option or command", takesTopic, nil},
	{".functions", "[TEXT]", "list the functions, or those that mention a text", takesChoice, nil},
	{".sources", "", "list the sources", takesChoice, nil},
	{".schema", "[NAME]", "show the fields of a source or a file, or of all sources", takesTable, nil},
	{".format", "[NAME]", "show results as table, vertical, csv, tsv, jsonl, json or markdown", takesChoice, FormatNames},
	{".maxrows", "[N|all|auto]", "set how many rows a table shows", takesChoice, []string{"all", "auto"}},
	{".pager", "[on|off]", "page what does not fit the screen", takesChoice, []string{"on", "off"}},
	{".timer", "[on|off]", "show how long statements take", takesChoice, []string{"on", "off"}},
	{".output", "[FILE]", "send results to a file, or to the screen again", takesPath, nil},
	{".plot", "[bar|line|hist] [COLUMN…]", "draw the last result", takesChoice, []string{"bar", "line", "hist"}},
	{".param", "[NAME [VALUE]]", "give $NAME a value, or show the values", takesParameter, nil},
	{".read", "FILE", "run a script", takesPath, nil},
	{".shell", "COMMAND", "run a command of the system's shell", takesPath, nil},
	{".quit", "", "leave, as Ctrl-D does", takesChoice, nil},
}

// findCommand returns the command of a name, which includes its dot.
func findCommand(name string) (dotCommand, bool) {
	i := slices.IndexFunc(dotCommands, func(c dotCommand) bool { return strings.EqualFold(c.name, name) })
	if i < 0 {
		return dotCommand{}, false
	}
	return dotCommands[i], true
}

func commandNames() (names []string) {
	for _, command := range dotCommands {
		names = append(names, command.name)
	}
	return names
}

// action is what a dot command does, once its argument has been checked.
type action func(*Shell) error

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
		tokens := slices.DeleteFunc(codeTokens(rest), func(t dsl.Token) bool { return t.Text == ";" })
		if len(tokens) > 1 || tokens[0].Kind == dsl.TokenUnclosed {
			return "", diag.New(diag.ErrQuery, "expected one value in quotes, and then the end of the line")
		}
		return unquoted(tokens[0]), nil
	}
	value, _, _ := strings.Cut(" "+rest+" ", " -- ")
	value = strings.Trim(value, " \t;")
	if strings.Contains(value, ";") {
		return "", diag.New(diag.ErrQuery, "a dot command takes all of its line").WithHint("put what follows the ; on the next line, or a value that has one in 'quotes'")
	}
	return value, nil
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
	choice := strings.ToLower(argument)
	switch c.name {
	case ".help":
		return func(sh *Shell) error { return sh.showHelp(argument) }, nil
	case ".functions":
		return func(sh *Shell) error { return sh.listFunctions(argument) }, nil
	case ".sources":
		return func(sh *Shell) error { return sh.eachSource(func(string) error { return nil }) }, nil
	case ".schema":
		return func(sh *Shell) error { return sh.showSchema(argument) }, nil
	case ".format":
		return prepareFormat(choice)
	case ".maxrows":
		return prepareMaxRows(choice)
	case ".pager":
		return c.prepareSwitch(choice, func(sh *Shell) bool { return sh.pages }, func(sh *Shell, on bool) { sh.pages = on })
	case ".timer":
		return c.prepareSwitch(choice, func(sh *Shell) bool { return sh.timer }, (*Shell).setTimer)
	case ".output":
		return prepareOutput(argument)
	case ".shell":
		return func(*Shell) error { return runShell(argument) }, nil
	case ".quit":
		return func(*Shell) error { return errQuit }, nil
	}
	return nil, nil // .read is replaced by its script
}

func (c dotCommand) prepareSwitch(choice string, get func(*Shell) bool, set func(*Shell, bool)) (action, error) {
	switch choice {
	case "on", "off":
		return func(sh *Shell) error {
			set(sh, choice == "on")
			return nil
		}, nil
	case "":
		return func(sh *Shell) error {
			if get(sh) {
				return sh.print("on\n")
			}
			return sh.print("off\n")
		}, nil
	}
	return nil, diag.New(diag.ErrQuery, "%s takes on or off, not %s", c.name, diag.Quote(choice))
}

func (sh *Shell) setTimer(on bool) {
	sh.timer = on
	sh.timesJobs = on
}

func prepareFormat(name string) (action, error) {
	if name == "" {
		return func(sh *Shell) error { return sh.print(sh.format + "\n") }, nil
	}
	name = cmp.Or(map[string]string{"line": "vertical", "box": "table", "duckbox": "table"}[name], name) // as DuckDB calls them
	return func(sh *Shell) error { return sh.setFormat(name) }, checkFormat(name)
}

func prepareMaxRows(choice string) (action, error) {
	const most = 100_000 // they are held until the last has come
	rows, err := strconv.Atoi(choice)
	switch {
	case choice == "":
		return func(sh *Shell) error { return sh.print(sh.maxRows.String() + "\n") }, nil
	case choice == "auto":
		rows = int(rowsThatFit)
	case choice == "all" || err == nil && (rows == 0 || rows == -1):
		rows = int(allRows)
	case err != nil || rows < 0 || rows > most:
		return nil, diag.New(diag.ErrQuery, ".maxrows takes all, auto or a number up to %d, not %s", most, diag.Quote(choice))
	}
	return func(sh *Shell) error {
		sh.maxRows = rowLimit(rows)
		return nil
	}, nil
}

func (sh *Shell) eachSource(after func(name string) error) error {
	if len(sh.session.Sources()) == 0 {
		return sh.print("There are no sources yet. Name one: SOURCE sales FROM 'sales.csv';\n")
	}
	for _, name := range sh.session.Sources() {
		if err := sh.print(diag.Printable(name) + "\n"); err != nil {
			return err
		}
		if err := after(name); err != nil {
			return err
		}
	}
	return nil
}

func (sh *Shell) showSchema(name string) error {
	switch {
	case name == "":
		return sh.eachSource(func(name string) error { return sh.runJob(pql.Describe(pql.Ref(name)), true) })
	case !sh.isSource(name) && strings.ContainsAny(name, `./\`):
		return sh.runJob(pql.Describe(pql.Read(name)), true)
	}
	return sh.runJob(pql.Describe(pql.Ref(name)), true)
}

func (sh *Shell) isSource(name string) bool {
	return slices.ContainsFunc(sh.session.Sources(), func(source string) bool { return strings.EqualFold(source, name) })
}
