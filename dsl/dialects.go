package dsl

import (
	"slices"
	"strings"

	"github.com/alecthomas/participle/v2/lexer"

	"github.com/pql/pql/internal/diag"
)

var fileReaders = strings.Fields(`read_csv read_csv_auto read_parquet parquet_scan read_json read_json_auto read_ndjson read_ndjson_auto
	read_xlsx read_avro read_arrow read_text`)

// optionNames has PQL's name for each option of another dialect's that means the same.
var optionNames = map[string]string{
	"header": "header", "delim": "delimiter", "sep": "delimiter", "delimiter": "delimiter", "quote": "quote", "escape": "escape",
	"nullstr": "null", "null": "null", "skip": "skip", "encoding": "encoding", "compression": "compression", "format": "format", "filename": "filename",
	"dateformat": "date_format", "timestampformat": "timestamp_format", "decimal_separator": "decimal", "partition_by": "partition_by", "sheet": "sheet",
}

// refuseOtherDialects shows PQL's way to say COPY … TO, or read_csv and its kin.
func refuseOtherDialects(script *diag.Script, tokens []lexer.Token) error {
	c := &converter{script: script}
	if strings.EqualFold(tokens[0].Value, "copy") {
		return c.refuseCopy(tokens)
	}
	for i := 1; i+2 < len(tokens); i++ {
		if tokens[i+1].Value != "(" {
			continue
		}
		name := strings.ToLower(tokens[i].Value)
		before := strings.ToUpper(tokens[i-1].Value)
		if slices.Contains(fileReaders, name) && slices.Contains([]string{"FROM", "JOIN", ",", "DESCRIBE", "SUMMARIZE"}, before) {
			path := "'path'"
			if tokens[i+2].Type == TokenString || tokens[i+2].Type == TokenParam {
				path = tokens[i+2].Value
			}
			return diag.Query(c.tokenSpan(tokens[i]), "PQL has no %s: a path is a table", name).
				WithHint("write %s %s%s", strings.Replace(before, ",", "…,", 1), path, c.optionsIn(tokens[i+1:closing(tokens, i+1)+1]))
		}
	}
	return nil
}

func (c *converter) refuseCopy(tokens []lexer.Token) error {
	err := diag.Query(c.tokenSpan(tokens[0]), "PQL has no COPY: a query is written with INTO, and a path is read as a table")
	end := closing(tokens, 1)
	if end < 1 || end+3 >= len(tokens) {
		return err.WithHint("write SELECT … INTO 'path'")
	}
	from := c.tokenSpan(tokens[1]).To(c.tokenSpan(tokens[end])).Text()
	path := tokens[end+2].Value
	options := c.optionsIn(tokens[end+3:])
	switch {
	case strings.EqualFold(tokens[end+1].Value, "from"):
		return err.WithHint("write SOURCE %s FROM %s%s", from, path, options)
	case end > 1:
		return err.WithHint("write %s INTO %s%s", strings.TrimSpace(from[1:len(from)-1]), path, options)
	}
	return err.WithHint("write SELECT * FROM %s INTO %s%s", from, path, options)
}

// closing returns the place of the parenthesis that closes the one at a place, or else that place.
func closing(tokens []lexer.Token, at int) int {
	for i, depth := at, 0; i < len(tokens); i++ {
		depth += map[string]int{"(": 1, ")": -1}[tokens[i].Value]
		if depth == 0 {
			return i
		}
	}
	return at
}

// optionsIn returns the WITH clause for the known options among some tokens.
func (c *converter) optionsIn(tokens []lexer.Token) string {
	var options []string
	for i := 1; i+1 < len(tokens); i++ {
		name := optionNames[strings.ToLower(tokens[i].Value)]
		if name == "" || tokens[i-1].Value != "(" && tokens[i-1].Value != "," {
			continue
		}
		i++
		if tokens[i].Value == "=" && i+1 < len(tokens) {
			i++
		}
		value := "true"
		if tokens[i].Value != "," && tokens[i].Value != ")" {
			value = c.tokenSpan(tokens[i]).To(c.tokenSpan(tokens[closing(tokens, i)])).Text()
		}
		options = append(options, name+" = "+value)
	}
	if options == nil {
		return ""
	}
	return " WITH (" + strings.Join(options, ", ") + ")"
}
