package xlsx

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/pql/pql/internal/types"
)

const (
	schemas     = "http://schemas.openxmlformats.org/"
	mainSpace   = `xmlns="` + schemas + `spreadsheetml/2006/main"`
	linkTypes   = schemas + "officeDocument/2006/relationships"
	contentType = "application/vnd.openxmlformats-officedocument.spreadsheetml."
	sheetEnd    = "</sheetData></worksheet>"
	// firstOwnFormat follows the ids of the built-in ones.
	firstOwnFormat = 164
)

type part struct{ name, text string }

// parts returns those of a workbook. The last is the sheet, up to its first row.
func parts(sheetName string, fields types.Schema) []part {
	all := []part{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			`<Override PartName="/xl/workbook.xml" ContentType="` + contentType + `sheet.main+xml"/>` +
			`<Override PartName="/xl/styles.xml" ContentType="` + contentType + `styles+xml"/>` +
			`<Override PartName="/xl/worksheets/sheet1.xml" ContentType="` + contentType + `worksheet+xml"/></Types>`},
		{"_rels/.rels", relationsPart(relation{"rId1", "officeDocument", "xl/workbook.xml"})},
		{"xl/workbook.xml", `<workbook ` + mainSpace + ` xmlns:r="` + linkTypes + `"><sheets>` +
			`<sheet name="` + string(appendEscaped(nil, sheetName)) + `" sheetId="1" r:id="rId1"/></sheets></workbook>`},
		{"xl/_rels/workbook.xml.rels", relationsPart(relation{"rId1", "worksheet", "worksheets/sheet1.xml"}, relation{"rId2", "styles", "styles.xml"})},
		{"xl/styles.xml", stylesPart(fields)},
		{"xl/worksheets/sheet1.xml", `<worksheet ` + mainSpace + `>` + columnWidths(fields) + `<sheetData>`},
	}
	for i := range all {
		all[i].text = xml.Header + all[i].text
	}
	return all
}

func relationsPart(relations ...relation) string {
	text := `<Relationships xmlns="` + schemas + `package/2006/relationships">`
	for _, r := range relations {
		text += fmt.Sprintf(`<Relationship Id="%s" Type="%s/%s" Target="%s"/>`, r.ID, linkTypes, r.Type, r.Target)
	}
	return text + "</Relationships>"
}

// numberFormat returns "" for the general one.
func numberFormat(t types.Type) string {
	const mostPlaces = 30
	switch {
	case t.Kind == types.KindLong, t.Kind == types.KindDecimal && t.Scale == 0: // the general one shows 12 digits as 1.2E+11
		return "0"
	case t.Kind == types.KindDecimal:
		return "0." + strings.Repeat("0", min(t.Scale, mostPlaces))
	case t.Kind == types.KindDate:
		return "yyyy-mm-dd"
	case t.IsTime():
		return "yyyy-mm-dd hh:mm:ss"
	case t.Kind == types.KindTime:
		return "hh:mm:ss"
	case t.Kind == types.KindInterval:
		return "[h]:mm:ss"
	}
	return ""
}

// numberFormats returns that of each style, and the style of each field. Style 0 is the general one.
func numberFormats(fields types.Schema) (codes []string, styles []int) {
	codes = []string{""}
	for _, field := range fields {
		code := numberFormat(field.Type)
		if !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
		styles = append(styles, slices.Index(codes, code))
	}
	return codes, styles
}

func stylesPart(fields types.Schema) string {
	const plain = `fontId="0" fillId="0" borderId="0"`
	codes, _ := numberFormats(fields)
	formats, styles := "", `<xf numFmtId="0" `+plain+` xfId="0"/>`
	for i, code := range codes[1:] {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwnFormat+i, code)
		styles += fmt.Sprintf(`<xf numFmtId="%d" %s xfId="0" applyNumberFormat="1"/>`, firstOwnFormat+i, plain)
	}
	if formats != "" {
		formats = fmt.Sprintf(`<numFmts count="%d">%s</numFmts>`, len(codes)-1, formats)
	}
	return `<styleSheet ` + mainSpace + `>` + formats +
		`<fonts count="1"><font><sz val="11"/><name val="Calibri"/></font></fonts>` +
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>` +
		`<borders count="1"><border/></borders><cellStyleXfs count="1"><xf numFmtId="0" ` + plain + `/></cellStyleXfs>` +
		fmt.Sprintf(`<cellXfs count="%d">%s</cellXfs>`, len(codes), styles) +
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`
}

// columnWidths makes room for names, numbers and dates. One that does not fit is shown as ####.
func columnWidths(fields types.Schema) string {
	const most, margin = 60, 2
	var text strings.Builder
	for i, field := range fields {
		width := min(max(shownDigits, len(numberFormat(field.Type)), utf16Length(field.Name)), most) + margin
		fmt.Fprintf(&text, `<col min="%d" max="%[1]d" width="%d" customWidth="1"/>`, i+1, width)
	}
	return "<cols>" + text.String() + "</cols>"
}
