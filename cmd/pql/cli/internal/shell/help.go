package shell

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/expr"
	"github.com/pql/pql/planner"
)

const introduction = `Statements end with ; and may take several lines.

  Look at a file    SELECT * FROM 'sales.csv' LIMIT 10;
  Name it           SOURCE sales FROM 'sales.csv';
  See its groups    FROM sales GROUP BY shop ORDER BY day;
  Reduce them       FROM sales GROUP BY shop ORDER BY day
                    EMIT shop, day, sum(cents) AS total FOR EACH sales;
  Save a result     SELECT * FROM sales INTO 'sales.parquet';

`

const conclusion = `
.help statements and .help options list those.
Tab completes, Ctrl-R searches the history, and Ctrl-C cancels.
`

// helpTopics returns the names that .help explains.
func (sh *Shell) helpTopics() []string {
	topics := slices.Concat([]string{"statements", "options", "settings", "functions"}, commandNames(), namesOf(fileOptions), namesOf(settings))
	for _, statement := range statementHelps {
		topics = append(topics, statement.names...)
	}
	for _, doc := range sh.functions() {
		topics = append(topics, doc.Names()...)
	}
	return topics
}

// functions returns PQL's own, and those that the program added.
func (sh *Shell) functions() []expr.Doc {
	docs := planner.Functions()
	added := slices.AppendSeq(slices.Collect(maps.Keys(sh.config.Options.Functions)), maps.Keys(sh.config.Options.Aggregates))
	for _, name := range slices.Sorted(slices.Values(added)) {
		docs = slices.DeleteFunc(docs, func(doc expr.Doc) bool { return strings.EqualFold(doc.Name, name) })
		docs = append(docs, expr.Doc{Name: strings.ToLower(name), Topic: "Added by this program", Signature: "(…)", Help: "a function that this program adds"})
	}
	return docs
}

func (sh *Shell) showHelp(topic string) error {
	var text strings.Builder
	switch name := strings.ToLower(strings.TrimSuffix(topic, "()")); name {
	case "":
		text.WriteString(introduction)
		for _, command := range dotCommands {
			writeEntry(&text, command.name+" "+command.arguments, command.help)
		}
		text.WriteString(conclusion)
	case "statements":
		for _, statement := range statementHelps {
			writeEntry(&text, statement.names[0], statement.help)
		}
	case "options", "settings":
		for _, option := range map[string][]optionHelp{"options": fileOptions, "settings": settings}[name] {
			writeEntry(&text, option.name, option.help)
		}
	case "functions":
		return sh.listFunctions("")
	default:
		entries := sh.explain(name)
		if entries == nil {
			err := diag.New(diag.ErrQuery, "there is no help on %s", diag.Quote(topic))
			if nearest := diag.Nearest(name, sh.helpTopics()); nearest != "" {
				return err.WithHint("did you mean %s?", nearest)
			}
			return err.WithHint(".help statements, .help options and .functions list what there is")
		}
		text.WriteString(strings.Join(entries, "\n"))
	}
	return sh.print(text.String())
}

// explain returns an entry for each thing that has a name, which is in lower case.
func (sh *Shell) explain(name string) (entries []string) {
	keyword, _ := cutWord(name) // as of CREATE TABLE
	for _, statement := range statementHelps {
		if slices.Contains(statement.names, strings.ToUpper(keyword)) {
			entries = append(entries, statement.syntax+"\n"+paragraph(statement.help)+"  Example: "+statement.example+"\n")
		}
	}
	for _, doc := range sh.functions() {
		if slices.Contains(doc.Names(), name) {
			entries = append(entries, explainFunction(doc))
		}
	}
	for _, option := range fileOptions {
		if option.name == name {
			entries = append(entries, fmt.Sprintf("WITH (%s = %s)\n", name, option.example)+paragraph(fmt.Sprintf("%s It is an option for %s.", option.help, option.use)))
		}
	}
	for _, setting := range settings {
		if setting.name == name {
			entries = append(entries, fmt.Sprintf("SET %s = %s;\n", name, setting.example)+paragraph(setting.help))
		}
	}
	if command, ok := findCommand(cmp.Or(synonyms[name], "."+strings.TrimPrefix(name, "."))); ok {
		entries = append(entries, strings.TrimSpace(command.name+" "+command.arguments)+"\n"+paragraph(command.help))
	}
	return entries
}

func explainFunction(doc expr.Doc) string {
	var text strings.Builder
	for form := range strings.SplitSeq(doc.Signature, " | ") {
		text.WriteString(doc.Name + form + "\n")
	}
	text.WriteString(paragraph(doc.Help))
	for _, part := range [][2]string{{"Also called: ", strings.Join(doc.Aliases, ", ")}, {"Beside DuckDB: ", doc.Differs}} {
		if part[1] != "" {
			text.WriteString(paragraph(part[0] + part[1]))
		}
	}
	if doc.Example != "" {
		text.WriteString("  Example: " + doc.Example + "\n")
	}
	return text.String()
}

// listFunctions lists the names of all by topic, or else those that mention a text, with their meanings.
func (sh *Shell) listFunctions(mentioned string) error {
	var text strings.Builder
	byTopic := map[string][]string{}
	for _, doc := range sh.functions() {
		if mentioned == "" {
			byTopic[doc.Topic] = append(byTopic[doc.Topic], doc.Name)
		} else if strings.Contains(strings.ToLower(strings.Join(doc.Names(), " ")+" "+doc.Topic+" "+doc.Help), strings.ToLower(mentioned)) {
			writeEntry(&text, doc.Name, doc.Help)
		}
	}
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		text.WriteString(topic + "\n" + paragraph(strings.Join(byTopic[topic], ", ")))
	}
	if text.Len() == 0 {
		return diag.New(diag.ErrQuery, "no function mentions %s", diag.Quote(mentioned)).WithHint(".functions lists them all")
	}
	return sh.print(text.String())
}

// writeEntry writes a name with its meaning beside it, or under it if the name is long.
func writeEntry(text *strings.Builder, name, meaning string) {
	const indent = 25
	lines := wrap(meaning, indent)
	if lead := "  " + name + " "; utf8.RuneCountInString(lead) <= indent {
		text.WriteString(lead + lines[utf8.RuneCountInString(lead):])
	} else {
		text.WriteString("  " + name + "\n" + lines)
	}
}

func paragraph(text string) string { return wrap(text, 2) }

// wrap breaks text between words to fit the screen, and indents each line. It leaves only the words of a Markdown link.
func wrap(text string, indent int) string {
	width, _ := sizeOf(os.Stdout)
	margin := strings.Repeat(" ", indent-1)
	var done string
	line := margin
	for word := range strings.FieldsSeq(link().ReplaceAllString(text, "$1")) {
		if line != margin && utf8.RuneCountInString(line+word) >= width {
			done += line + "\n"
			line = margin
		}
		line += " " + word
	}
	return done + line + "\n"
}

var link = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[([^]]+)\]\(\w+\.md[^)]*\)`) })
