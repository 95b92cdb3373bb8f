package xlsx

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/internal/diag"
)

// workbook is an open file, with all that it takes to read its cells.
type workbook struct {
	archive
	env      *format.Env
	sheets   []sheet
	calendar calendar
	styles   []shownAs
	shared   sharedStrings
	// recalculates is set if the writer asks for all formulas to be computed again.
	recalculates bool
}

type sheet struct {
	name, part string
	visible    bool
}

func openWorkbook(ctx context.Context, in *format.Inputs, index int) (*workbook, error) {
	file, err := in.Open(ctx, index)
	if err != nil {
		return nil, err
	}
	book := &workbook{archive: archive{Input: file, limit: in.Memory / 8}, env: in.Env}
	if err = file.Spool(ctx, in.Scratch); err == nil {
		err = book.load(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, book.Close())
	}
	return book, nil
}

func (b *workbook) Close() error { return errors.Join(b.shared.close(), b.Input.Close()) }

func (b *workbook) load(ctx context.Context) error {
	main, err := b.findMain()
	if err != nil {
		return err
	}
	relations, err := b.relations(main)
	if err != nil {
		return err
	}
	if err := b.readSheets(main, relations); err != nil {
		return err
	}
	if part := targetOf(relations, "styles"); part != "" {
		if b.styles, err = readStyles(&b.archive, part); err != nil {
			return err
		}
	}
	if part := targetOf(relations, "sharedStrings"); part != "" && b.parts[partKey(part)] != nil {
		return b.readShared(ctx, part)
	}
	return nil
}

func targetOf(relations []relation, kind string) string {
	if i := slices.IndexFunc(relations, func(r relation) bool { return r.Type == kind }); i >= 0 {
		return relations[i].Target
	}
	return ""
}

// findMain returns the part that lists the sheets.
func (b *workbook) findMain() (string, error) {
	if err := b.list(); err != nil {
		return "", err
	}
	if b.parts["/content.xml"] != nil {
		return "", b.fault("this is an OpenDocument file (.ods), which PQL does not read").WithHint("save it as .xlsx or CSV")
	}
	if b.parts["/_rels/.rels"] == nil {
		return "", b.fault("this is a zip archive, but no workbook").WithHint("unpack it")
	}
	relations, err := b.relations("")
	main := targetOf(relations, "officeDocument")
	if strings.HasSuffix(main, ".bin") {
		return "", b.fault("this is a binary Excel workbook (.xlsb), which PQL does not read").WithHint("save it as .xlsx or CSV")
	}
	return main, err
}

func (b *workbook) readSheets(main string, relations []relation) error {
	var part struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			ID    string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.decode(main, &part); err != nil {
		return err
	}
	b.calendar.from1904 = part.Properties.Date1904
	b.recalculates = part.Calculation.OnLoad
	byID := make(map[string]relation, len(relations))
	for _, r := range relations {
		byID[r.ID] = r
	}
	taken := map[string]bool{}
	for _, s := range part.Sheets {
		r := byID[s.ID]
		if r.Type != "worksheet" { // a chart has no cells
			continue
		}
		if taken[partKey(r.Target)] {
			return b.fault("it is damaged: two sheets share the part %s", r.Target)
		}
		taken[partKey(r.Target)] = true
		b.sheets = append(b.sheets, sheet{unescapeUnits(s.Name), r.Target, s.State == "" || s.State == "visible"})
	}
	if b.sheets == nil {
		return b.fault("it has no sheet of cells")
	}
	return nil
}

func namesOf(sheets []sheet) (names []string) {
	for _, s := range sheets {
		names = append(names, s.name)
	}
	return names
}

// sheetNamed ignores letter case, as Excel does.
func (b *workbook) sheetNamed(name string) (sheet, error) {
	if i := slices.IndexFunc(b.sheets, func(s sheet) bool { return strings.EqualFold(s.name, name) }); i >= 0 {
		return b.sheets[i], nil
	}
	return sheet{}, b.fault("there is no sheet %s; it has %s", diag.Quote(name), diag.List(namesOf(b.sheets))).Suggest(name, namesOf(b.sheets))
}

// onlySheet returns the one visible sheet that holds data.
func (b *workbook) onlySheet(ctx context.Context) (sheet, error) {
	if len(b.sheets) == 1 {
		return b.sheets[0], nil
	}
	var filled []sheet
	for _, s := range b.sheets {
		if !s.visible {
			continue
		}
		rows, err := b.preview(ctx, s, wholeSheet, 1)
		if err != nil {
			return sheet{}, err
		}
		if len(rows) > 0 {
			filled = append(filled, s)
		}
	}
	const hint = "name one, as in WITH (sheet = %s)"
	switch len(filled) {
	case 1:
		return filled[0], nil
	case 0:
		return sheet{}, b.fault("no visible sheet holds data; it has %s", diag.List(namesOf(b.sheets))).WithHint(hint, diag.Literal(b.sheets[0].name))
	}
	return sheet{}, b.fault("several sheets hold data: %s", diag.List(namesOf(filled))).WithHint(hint, diag.Literal(filled[0].name))
}
