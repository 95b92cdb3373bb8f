package display

import (
	"strings"

	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

// Markdown lays rows out as a table of GitHub's Markdown.
func Markdown(schema types.Schema, z *zone.Zone) (ordered.Format, error) {
	var names, rule []byte
	for _, field := range schema {
		names = appendMarkdown(names, field.Name)
		rule = append(rule, "| ---"...)
		if field.Type.IsNumber() {
			rule = append(rule, ':')
		}
		rule = append(rule, ' ')
	}
	var encode ordered.Encoder = func(dst []byte, batch *vector.Batch, row, limit int) ([]byte, int, error) {
		for more := true; more; more = row < batch.Len && len(dst) < limit {
			for i, column := range batch.Columns {
				dst = appendMarkdown(dst, cellOf(schema[i].Type, column, row, z).text)
			}
			dst = append(dst, "|\n"...)
			row++
		}
		return dst, row, nil
	}
	return ordered.Format{Header: []byte(string(names) + "|\n" + string(rule) + "|\n"), NewEncoder: func() ordered.Encoder { return encode }}, nil
}

func appendMarkdown(dst []byte, text string) []byte {
	dst = append(dst, "| "...)
	text = diag.Printable(text)
	for i := range len(text) {
		withinWord := i > 0 && i+1 < len(text) && isLetterOrDigit(text[i-1]) && isLetterOrDigit(text[i+1])
		if strings.IndexByte("\\|`*<[&~$", text[i]) >= 0 || text[i] == '_' && !withinWord {
			dst = append(dst, '\\')
		}
		dst = append(dst, text[i])
	}
	return append(dst, ' ')
}

func isLetterOrDigit(c byte) bool { return c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z' }
