package cli

import (
	"slices"
	"strings"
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
	{".format", "[NAME]", "show results as table, vertical, csv, tsv, jsonl, json or markdown", takesChoice, formatNames},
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
