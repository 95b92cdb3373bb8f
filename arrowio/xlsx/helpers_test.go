package xlsx_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	_ "github.com/pql/pql/arrowio/xlsx"
	"github.com/pql/pql/internal/mem"
)

// query runs a script under a small budget, with the file as a.xlsx. It returns the notices too.
func query(t testing.TB, file []byte, script string) (string, error) {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	require.NoError(t, os.WriteFile(path, file, 0o666))
	var out strings.Builder
	notice := func(text string) { out.WriteString("note" + strings.TrimPrefix(text, path) + "\n") }
	engine, err := pql.Open(pql.Options{Stdout: &out, Memory: 64 * mem.MiB, Threads: 2, Notice: notice})
	require.NoError(t, err)
	err = engine.Run(t.Context(), pql.Text(strings.ReplaceAll(script, "a.xlsx", path)))
	return out.String(), err
}

const all = "SELECT * FROM 'a.xlsx'"

// The styles of bookOf, after the general one.
const dateStyle, clockStyle = "1", "2"

// bookOf returns a workbook with the given rows, and with other parts in place of the usual ones.
func bookOf(t testing.TB, rows string, others map[string]string) []byte {
	parts := map[string]string{
		"_rels/.rels":     `<Relationships><Relationship Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="One" r:id="a"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="a" Type="x/worksheet" Target="/xl/Sheet.xml"/>
			<Relationship Id="b" Type="x/styles" Target="styles.xml"/><Relationship Id="c" Type="x/sharedStrings" Target="../xl/texts.xml"/></Relationships>`,
		"xl/styles.xml": `<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="20"/></cellXfs></styleSheet>`,
		"xl/texts.xml":  `<sst><si><t>n</t></si><si><r><t>東</t></r><r><rPr><b/></rPr><t>京</t></r><rPh><t>トウキョウ</t></rPh></si><si/></sst>`,
		"xl/sheet.xml":  `<worksheet><dimension ref="A1"/><sheetData>` + rows + `</sheetData><rowBreaks/></worksheet>`,
	}
	maps.Copy(parts, others)
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, text := range parts {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, err = io.WriteString(part, text)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return file.Bytes()
}

// grid returns the XML of rows that are parted by / and cells that are parted by commas. None states its place.
func grid(text string) string {
	var rows strings.Builder
	for row := range strings.SplitSeq(text, "/") {
		rows.WriteString("<row>")
		for cell := range strings.SplitSeq(row, ",") {
			if _, err := strconv.ParseFloat(cell, 64); err == nil || cell == "" {
				fmt.Fprintf(&rows, "<c><v>%s</v></c>", cell)
			} else {
				fmt.Fprintf(&rows, `<c t="inlineStr"><is><t>%s</t></is></c>`, strings.TrimPrefix(cell, "'"))
			}
		}
		rows.WriteString("</row>")
	}
	return rows.String()
}
