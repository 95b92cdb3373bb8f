package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/tuple/diag"
)

// synonyms are what people type who have not read the help.
var synonyms = map[string]string{"help": ".help", "?": ".help", "quit": ".quit", "exit": ".quit", ".exit": ".quit", `\q`: ".quit", ".tables": ".sources"}

const help = `Statements end with ; and may take several lines.

  Look at a file       SELECT * FROM 'sales.csv' LIMIT 10;
  Name it              SOURCE sales FROM 'sales.csv';
  See its groups       FROM sales GROUP BY shop ORDER BY day;
  Reduce them          FROM sales GROUP BY shop ORDER BY day
                       EMIT shop, day, sum(cents) AS total FOR EACH sales;
  Save a result        SELECT * FROM sales INTO 'sales.parquet';
  See the plan         EXPLAIN SELECT count(*) FROM sales;

  .sources             list the sources
  .schema [NAME]       show the fields of a source or a file, or of all sources
  .format [NAME]       table, csv, tsv, jsonl, json or markdown
  .timer [on|off]      show how long statements take
  .read FILE           run a script
  .quit                leave, as Ctrl-D does

Tab completes, Ctrl-R searches the history, and Ctrl-C cancels.
`

func cutCommand(text string) (name, argument string) {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), ";"))
	name, argument, _ = strings.Cut(text, " ")
	if name = strings.ToLower(name); synonyms[name] != "" && (argument == "" || name[0] == '.') {
		name = synonyms[name]
	}
	argument = strings.TrimSpace(argument)
	if len(argument) > 1 && strings.ContainsRune(`'"`, rune(argument[0])) && argument[len(argument)-1] == argument[0] {
		argument = argument[1 : len(argument)-1]
	}
	return name, argument
}

func isCommand(text string) bool {
	name, _ := cutCommand(text)
	return strings.HasPrefix(name, ".")
}

func (r *repl) command(text string) error {
	switch name, argument := cutCommand(text); name {
	case ".help":
		fmt.Print(help)
	case ".quit":
		return errQuit
	case ".sources":
		return r.eachSource(func(string) error { return nil })
	case ".schema":
		return r.showSchema(argument)
	case ".format":
		if argument != "" {
			return r.setFormat(strings.ToLower(argument))
		}
		fmt.Println(r.format)
	case ".timer":
		return r.setTimer(strings.ToLower(argument))
	case ".read":
		if argument == "" || argument == "-" {
			return diag.New(diag.ErrQuery, ".read takes the path of a script")
		}
		script, err := readScript(argument)
		if err != nil {
			return err
		}
		return r.runTimed(script)
	default:
		return diag.New(diag.ErrQuery, "there is no command %s", diag.Quote(name)).Suggest(name, commandNames())
	}
	return nil
}

func (r *repl) eachSource(after func(name string) error) error {
	if len(r.session.Sources()) == 0 {
		fmt.Println("There are no sources yet. Name one: SOURCE sales FROM 'sales.csv';")
	}
	for _, name := range r.session.Sources() {
		fmt.Println(diag.Printable(name))
		if err := after(name); err != nil {
			return err
		}
	}
	return nil
}

func (r *repl) showSchema(name string) error {
	switch {
	case name == "":
		return r.eachSource(func(name string) error { return r.runJob(pql.Describe(pql.Ref(name))) })
	case !r.isSource(name) && strings.ContainsAny(name, `./\`):
		return r.runJob(pql.Describe(pql.Read(name)))
	}
	return r.runJob(pql.Describe(pql.Ref(name)))
}

func (r *repl) setTimer(state string) error {
	switch state {
	case "on", "off":
		r.timer = state == "on"
	case "":
		fmt.Println(map[bool]string{true: "on", false: "off"}[r.timer])
	default:
		return diag.New(diag.ErrQuery, ".timer takes on or off, not %s", diag.Quote(state))
	}
	return nil
}

func (r *repl) isSource(name string) bool {
	return slices.ContainsFunc(r.session.Sources(), func(source string) bool { return strings.EqualFold(source, name) })
}
