package delimited

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
)

// checkIsTable refuses a file whose first line would be taken for a header, though the file is no delimited table.
func (o *readOptions) checkIsTable(p *preview, text string, place diag.Place) error {
	rows := p.rows[p.table:min(len(p.rows), p.table+infer.ComparedRows)]
	var lines []string
	for _, r := range rows {
		lines = append(lines, strings.TrimRight(text[r.start:r.end], "\r\n"))
	}
	contrasts, _ := p.compareHeader()
	switch {
	case contrasts:
	case strings.HasPrefix(strings.TrimLeft(lines[0], "[ "), `{"`):
		return diag.Data(place, "the first row looks like JSON, not like names: %s", diag.Quote(lines[0])).WithHint("read it WITH (format = 'json')")
	case isLogLine(lines[0]) && (len(lines) == 1 || slices.ContainsFunc(lines[1:], isLogLine)):
		return diag.Data(place, "the first row looks like a line of a log, not like names: %s", diag.Quote(lines[0])).
			WithHint("to have each line as a row, use WITH (format = 'lines'); if it is a header, WITH (header = true)")
	case p.width() == 1 && o.delimiter == "" && areLinedUp(lines):
		return diag.Data(place, "its columns seem to be set apart by spaces: %s", diag.Quote(lines[0])).
			WithHint("read it WITH (%s); if each line is one value, WITH (header = true)", spacedOptions(lines))
	}
	return nil
}

var logMarks = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\d\d:\d\d:\d\d|^\d{1,3}(\.\d{1,3}){3} |^\d{4}[-/]\d\d[-/]\d\d |^\W?(TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL)\W* \S+|\blevel=\w+ `)
})

func isLogLine(line string) bool { return strings.Contains(line, " ") && logMarks().MatchString(line) }

// areLinedUp reports whether lines are equally many words, with a name above a column of numbers or dates.
func areLinedUp(lines []string) bool {
	var words preview
	for _, line := range lines {
		words.rows = append(words.rows, previewRow{cells: strings.Fields(line)})
	}
	contrasts, _ := words.compareHeader()
	isEven := !slices.ContainsFunc(words.rows, func(r previewRow) bool { return len(r.cells) != words.width() })
	return contrasts && isEven && words.width() > 1 && (words.width() > 2 || strings.Contains(strings.Join(lines, "\n"), "  ") || infer.Kind(words.rows[1].cells[1]) != types.KindString)
}

// spacedOptions returns those that read such lines: the places that are blank in all of them end the fields.
func spacedOptions(lines []string) string {
	var filled []bool
	for _, line := range lines {
		for i, r := range []rune(line) {
			if i == len(filled) {
				filled = append(filled, false)
			}
			filled[i] = filled[i] || r != ' '
		}
	}
	positions := []string{"0"}
	for i := 1; i < len(filled); i++ {
		if !filled[i-1] || filled[i] {
			continue
		}
		// Later rows may have longer values, so the gap goes to the field that would grow into it.
		start := i
		if next := i + slices.Index(filled[i:], true); next > i && allHaveTextAt(lines, next) {
			start = next
		}
		positions = append(positions, strconv.Itoa(start-1), strconv.Itoa(start))
	}
	if len(positions)+1 != 2*len(strings.Fields(lines[0])) {
		return "delimiter = ' '"
	}
	const room = 100 // for longer values in the last field
	return fmt.Sprintf("format = 'fixed', positions = (%s, %d)", strings.Join(positions, ", "), len(filled)+room)
}

func allHaveTextAt(lines []string, place int) bool {
	return !slices.ContainsFunc(lines, func(line string) bool {
		characters := []rune(line)
		return place >= len(characters) || characters[place] == ' '
	})
}

// swallowsRows reports whether a row of tab-separated text is several lines that would each be a row, were its quotes plain characters.
func (l *layout) swallowsRows(row string) bool {
	lines := strings.Split(row, "\n")
	return len(lines) > 1 && !slices.ContainsFunc(lines, func(line string) bool { return strings.Count(line, "\t") != l.width-1 })
}
