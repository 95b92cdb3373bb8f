package editor

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// Completion is what may take the place of the end of the text before the cursor.
type Completion struct {
	// Typed is that end. If it is empty, the matches are only listed.
	Typed   string
	Matches []Match
}

// Match is one way to complete a text.
type Match struct {
	Text string
	// Label stands for it in a list.
	Label string
	// Help follows the label where there is room.
	Help string
	// Explain has it listed even once it is inserted.
	Explain bool
}

// HasPrefix is [strings.HasPrefix] without regard to case.
func HasPrefix(text, prefix string) bool {
	return strings.HasPrefix(strings.ToLower(text), strings.ToLower(prefix))
}

// tab extends what is typed as far as the matches agree, and lists them. Where there is nothing to
// complete, and within a paste, it is white space.
func (e *Editor) tab() {
	if e.keyboard.isInBurst() {
		e.insert("\t")
		e.insertWaitingText()
		return
	}
	before, after := e.aroundCursor()
	completion := e.config.Complete(before, after)
	typed := completion.Typed
	matches := completion.Matches
	if len(matches) == 0 {
		e.insert("\t")
		return
	}
	common := commonPrefix(matches)
	isWhole := slices.ContainsFunc(matches, func(m Match) bool { return strings.EqualFold(m.Text, typed) })
	switch {
	case typed != "" && !isWhole && utf8.RuneCountInString(common) > utf8.RuneCountInString(typed):
		start := utf8.RuneCountInString(strings.TrimSuffix(before, typed))
		e.shell.Line().Cut(start, e.shell.Cursor().Pos())
		e.shell.Cursor().Set(start)
		e.insert(common)
	case isWhole && len(matches) == 1 && !matches[0].Explain:
		e.insert("\t")
	default:
		e.listed = listing{before, completion}
	}
	if typed == "" || len(matches) > 1 || matches[0].Explain {
		e.list(matches)
	}
}

func commonPrefix(matches []Match) string {
	common := []rune(matches[0].Text)
	for _, match := range matches[1:] {
		for !HasPrefix(match.Text, string(common)) {
			common = common[:len(common)-1]
		}
	}
	return string(common)
}

// listing is a Tab that changed nothing.
type listing struct {
	before string
	Completion
}

// endsWord reports whether the next key shows that the Tab was meant to part two words, as in "a<Tab>FROM".
func (l listing) endsWord(before, key string) bool {
	if before != l.before || !startsWord(l.Typed) || !startsWord(key) {
		return false
	}
	return !slices.ContainsFunc(l.Matches, func(m Match) bool { return HasPrefix(strings.TrimPrefix(m.Text, `"`), l.Typed+key) })
}

func startsWord(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return first == '_' || unicode.IsLetter(first) || unicode.IsDigit(first)
}

// list shows matches below the text until the next key: one a row with its help if they fit so, or else in columns.
func (e *Editor) list(matches []Match) {
	const gap = 2
	width, height := e.config.Size()
	width-- // a full row would wrap
	room := max(height/2, 2)
	cellWidth := gap
	for _, match := range matches {
		cellWidth = max(cellWidth, runewidth.StringWidth(match.Label)+gap)
	}
	var rows []string
	if len(matches) <= room && slices.ContainsFunc(matches, func(m Match) bool { return m.Help != "" }) {
		for _, match := range matches {
			rows = append(rows, runewidth.FillRight(match.Label, cellWidth)+match.Help)
		}
	} else {
		rows = inColumns(matches, cellWidth, max(width/cellWidth, 1), room)
	}
	for i, row := range rows {
		rows[i] = strings.TrimRight(row, " ")
		if len(matches) > 1 { // the help of a single one may wrap
			rows[i] = runewidth.Truncate(rows[i], width, "…")
		}
	}
	e.shell.Hint.SetTemporary(strings.Join(rows, "\r\n"))
}

func inColumns(matches []Match, cellWidth, columns, room int) (rows []string) {
	for chunk := range slices.Chunk(matches, columns) {
		if left := len(matches) - len(rows)*columns; len(rows) == room-1 && left > columns {
			return append(rows, fmt.Sprintf("… and %d more", left))
		}
		var row strings.Builder
		for _, match := range chunk {
			row.WriteString(runewidth.FillRight(match.Label, cellWidth))
		}
		rows = append(rows, row.String())
	}
	return rows
}
