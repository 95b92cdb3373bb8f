package delimited

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/textscan"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

type file = textscan.File[*layout]

// layout is what one file's first rows say about it.
type layout struct {
	dialect
	notData
	skipped  int64  // lines above the header
	extra    string // a field that the table has not, or ""
	width    int    // fields in a row
	trailing bool   // a row may end with a delimiter
	cells    int    // that the splitter finds in a usual row

	names      []string // of the fields that are read; nil if the file is empty
	projection []int    // their places in a row
	places     []int    // the place in a row of each column of the table, or -1
}

// readHeader finds the layout of a file, and leaves it at its first row.
func (t *textTable) readHeader(ctx context.Context, f *file) error {
	if err := t.findLayout(ctx, f); err != nil || t.fields == nil {
		return err
	}
	return t.match(f, t.fields)
}

func (t *textTable) findLayout(ctx context.Context, f *file) (err error) {
	o := t.readOptions
	for skipped := 0; ; skipped++ {
		line, err := t.peekLine(ctx, f)
		if err != nil {
			return err
		}
		// Excel reads a first line such as sep=; as the delimiter.
		stated, isStated := strings.CutPrefix(strings.Trim(line, "\"\r\n"), "sep=")
		isStated = isStated && f.Line == 1 && utf8.RuneCountInString(stated) == 1 && o.style < Fixed
		if isStated && o.delimiter == "" {
			o.delimiter = stated
		}
		if line == "" || !isStated && skipped >= o.skip {
			break
		}
		f.Start += len(line)
		f.Line++
	}
	if o.style == Lines {
		f.Layout = &layout{dialect: o.dialect, footer: max(o.footer, 0), width: 1, cells: 1, names: []string{"line"}, projection: []int{0}}
		return nil
	}
	var leadingComment string
	if o.header && !o.commentStated && o.skip < 0 && o.style != Fixed {
		if leadingComment, err = t.skipComments(ctx, &o, f); err != nil {
			return err
		}
	}
	// A header may be named as a comment, so that it is skipped where it comes again.
	comment := o.comment
	if line, _ := t.peekLine(ctx, f); o.header && strings.TrimRight(line, "\r\n") == comment && !strings.HasPrefix(comment, usualComment) {
		o.comment = ""
	}
	p, err := t.preview(ctx, &o, f)
	if err != nil {
		return err
	}
	text := vector.Borrow(f.Head[f.Start:])
	if err := o.layOut(f, p); err != nil || len(p.rows) == 0 {
		return err
	}
	f.Layout.comment = comment
	f.Layout.leadingComment = leadingComment
	f.Layout.skipped = f.Line - 2
	t.findNotData(&o, f, p, text)
	return nil
}

// preview splits the rows that come next in a file, reading more of it if that has too few.
func (t *textTable) preview(ctx context.Context, o *readOptions, f *file) (*preview, error) {
	for {
		p, err := o.sniff(f.Head[f.Start:], f.Ended, f.Place())
		if err != nil || len(p.rows) > p.table+1 || f.Ended || len(p.rows) > 0 && len(f.Head) > t.MaxRow {
			return p, err
		}
		if err := t.PeekMore(ctx, f); err != nil {
			return nil, err
		}
	}
}

// peekLine returns the file's next line with its line break, or "" at the end.
func (t *textTable) peekLine(ctx context.Context, f *file) (string, error) {
	for {
		rest := vector.Borrow(f.Head[f.Start:])
		end := strings.IndexAny(rest, "\r\n")
		switch {
		case end >= 0 && strings.HasPrefix(rest[end:], "\r\n"):
			return rest[:end+2], nil
		case end >= 0 && end+1 < len(rest):
			return rest[:end+1], nil
		case f.Ended:
			return rest, nil
		}
		if err := t.PeekMore(ctx, f); err != nil {
			return "", err
		}
	}
}

func (o *readOptions) layOut(f *file, p *preview) error {
	l := &layout{dialect: p.dialect, width: p.width(), cells: 1}
	f.Layout = l
	if len(p.rows) == 0 {
		l.width = max(1, len(o.declared))
		if o.header {
			return diag.Data(diag.Place{File: f.Name}, "the file is empty, though it should have a header").
				WithHint("whatever wrote it may have failed; if it is meant to be empty, leave it out")
		}
		if o.declared != nil {
			l.names = o.declared.Names()
			l.projection = upTo(len(o.declared))
		}
		return nil
	}
	first := p.rows[p.table]
	text := vector.Borrow(f.Head[f.Start:])
	place := diag.Place{File: f.Name, Line: f.Line + textscan.CountBreaks(text[:first.start])}
	if o.header && !o.headerStated && o.declared == nil && o.style != Fixed && utf8.ValidString(text[:first.end]) {
		if err := o.checkIsTable(p, text, place); err != nil {
			return err
		}
	}
	if err := o.checkFirstRow(p, text[first.start:first.end], place); err != nil {
		return err
	}
	l.findTrailingDelimiter(o, p)
	if o.header {
		f.Skip(text[:first.end])
	}
	if l.projection = o.projection; l.projection == nil {
		l.projection = upTo(l.width)
	}
	for _, i := range l.projection {
		if i >= l.width {
			return diag.Data(place, "columns has %d, but a row has only %s, counted from 0", i, diag.Count(l.width, "field"))
		}
		name := "c" + strconv.Itoa(i)
		if o.header && first.cells[i] != "" {
			name = strings.Clone(first.cells[i])
		}
		l.names = append(l.names, name)
	}
	l.names = types.DistinctNames(l.names)
	if o.style == Fixed {
		l.width = 1
	}
	return nil
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

func (o *readOptions) checkFirstRow(p *preview, text string, place diag.Place) error {
	switch {
	case p.width() > types.MaxFields:
		return diag.Data(place, "a row has more fields than the limit of %d", types.MaxFields)
	case !o.header:
		return nil
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return diag.Data(place, "%s is not UTF-8 text", diag.Quote(text)).WithHint("%s", textscan.EncodingHint(text, 0))
	case p.rows[p.table].faulty:
		return diag.Data(place, "the header has a stray quote: %s", diag.Quote(text)).
			WithHint("if quotes are plain characters in this file, use WITH (quote = '')")
	case o.headerStated || o.declared != nil:
		return nil
	}
	if _, resembles := p.compareHeader(); resembles {
		return diag.Data(place, "the first row looks like data, not like names: %s", diag.Quote(strings.TrimRight(text, "\r\n"))).
			WithHint("say which it is: WITH (header = false) or WITH (header = true)")
	}
	return nil
}

// findTrailingDelimiter drops a last column that has no name and no values.
func (l *layout) findTrailingDelimiter(o *readOptions, p *preview) {
	if o.style == Fixed {
		return
	}
	rows := p.rows[p.table:]
	if unnamed := o.header || len(o.declared) == l.width-1 && o.projection == nil; unnamed && l.width > 1 {
		l.trailing = !slices.ContainsFunc(rows, func(r previewRow) bool { return r.filled() >= l.width })
		if l.trailing {
			l.width--
		}
	}
	l.cells = l.width
	if len(rows) > 1 && l.width > 1 {
		l.trailing = l.trailing || !slices.ContainsFunc(rows[1:], func(r previewRow) bool { return len(r.cells) != l.width+1 || r.filled() > l.width })
	}
}

// match finds each of the table's fields in a file.
func (t *textTable) match(f *file, fields types.Schema) error {
	l := f.Layout
	l.places = make([]int, len(fields))
	place := diag.Place{File: f.Name}
	if l.names == nil {
		return nil // it has no rows either
	}
	if !t.header {
		if len(l.projection) != len(fields) {
			return diag.Data(f.Place(), "a row has %s, not %d", diag.Count(len(l.projection), "field"), len(fields)).
				WithHint("without a header, fields match by position; check the delimiter, or pick some with columns = (0, 2, …)")
		}
		l.places = l.projection
		return nil
	}
	index := make(map[string]int, len(l.names))
	for i, name := range l.names {
		index[strings.ToLower(name)] = l.projection[i]
	}
	var missing []string
	for i, field := range fields {
		name := strings.ToLower(field.Name)
		if _, isNamed := index[name]; !isNamed {
			name = strings.ToLower(format.NameAmong(l.names, field.Name, t.Declared))
		}
		var found bool
		if l.places[i], found = index[name]; !found {
			l.places[i] = -1
			if field.Default == nil {
				missing = append(missing, field.Name)
			}
		}
		delete(index, name)
	}
	if i := slices.IndexFunc(missing, t.Declares); i >= 0 || len(missing) == len(fields) && missing != nil {
		return format.NotInHeader(place, missing[max(i, 0)], l.names)
	}
	l.extra = ""
	for _, name := range l.names {
		if _, left := index[strings.ToLower(name)]; left && t.Declared == nil {
			l.extra = cmp.Or(l.extra, name)
		}
	}
	return nil
}
