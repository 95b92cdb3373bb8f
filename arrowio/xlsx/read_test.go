package xlsx_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/mem"
)

// cells are the XML of one, and its value in JSON.
var cells = map[string]string{
	`<c r="A2"><v>1.5E3</v></c>`:                                        `1500`,
	`<c r="A2"><v>0.10000000000000000555</v></c>`:                       `0.1`,
	`<c r="A2"><v>-9007199254740993</v></c>`:                            `-9007199254740993`,
	"<c t = 'n'\nr='A2' ><!-- <v>1</v> --><v> 2 </v ></c>":              `2`,
	`<c r="A2" t="s"><v>1</v></c>`:                                      `"東京"`,
	`<c r="A2" t="b"><v>0</v></c>`:                                      `false`,
	`<c r="A2" t="e"><f>1/0</f><v>#DIV/0!</v></c>`:                      `"#DIV/0!"`,
	`<c r="A2" t="str"><f t="shared" si="0"/><v>a&amp;&#x42;</v></c>`:   `"a&B"`,
	`<c r="A2" t="inlineStr"><is><t>a<![CDATA[<&>]]></t></is></c>`:      `"a<&>"`,
	`<c r="A2" t="inlineStr"><is><t>a_x000D__x005F_x0041_</t></is></c>`: `"a\r_x0041_"`,
	`<c r="A2" t="inlineStr"><is><t>_xD83D__xDE00_</t></is></c>`:        `"😀"`,
	`<c r="A2" t="d"><v>2031-03-04T09:05:07Z</v></c>`:                   `"2031-03-04 09:05:07"`,
	`<c r="A2" s="` + dateStyle + `"><v>59</v></c>`:                     `"1900-02-28"`,
	`<c r="A2" s="` + dateStyle + `"><v>60</v></c>`:                     `60`,
	`<c r="A2" s="` + dateStyle + `"><v>1e300</v></c>`:                  `1e+300`,
	`<c r="A2" s="` + dateStyle + `"><v>47911.5</v></c>`:                `"2031-03-04 12:00:00"`,
	`<c r="A2" s="` + clockStyle + `"><v>0.333333333333333</v></c>`:     `"08:00:00"`,
	`<c r="A2" s="` + clockStyle + `"><v>1.5</v></c>`:                   `"1 day 12:00:00"`,
	`<c r="A2" s="` + clockStyle + `"><v>47911.5</v></c>`:               `"2031-03-04 12:00:00"`,
}

const asJSON = all + " INTO '-' WITH (format = 'jsonl')"

func TestCells(t *testing.T) {
	for cell, want := range cells {
		got, err := query(t, bookOf(t, grid("n")+"<row>"+cell+"</row>", nil), asJSON)
		require.NoError(t, err, cell)
		assert.Equal(t, `{"n":`+want+"}\n", got, cell)
	}
}

func TestNumberFormats(t *testing.T) {
	for want, codes := range map[string][]string{
		"double":    {"General", "0.00E+00", `#,##0 "days"`, `0\ \m`, "0.0 m", "[Red]0;[Blue]-0", `_-* #,##0\ _€_-;_-* "-"??_-;_-@_-`, "[$USD] 0", "# ?/?", "@", `"day "0`, "General s", `[$-409]0`},
		"timestamp": {"d/m/yy", "DD.MM.YYYY", "[$-F800]dddd\\,\\ mmmm\\ dd", "mmmm", `yyyy"年"m"月"`, "yyyy-mm-dd hh:mm:ss.000", `yyyy\-mm\-dd;@`, "[$-x-sysdate]dddd"},
		"interval":  {"[h]:mm", "[HH]:MM:SS", "[mm]:ss.0", "[s]", "h:mm AM/PM", "mm:ss.00", "[$-409]h:mm"},
	} {
		for _, code := range codes {
			styles := `<styleSheet><numFmts><numFmt numFmtId="14" formatCode='` + code + `'/></numFmts><cellXfs><xf numFmtId="14"/></cellXfs></styleSheet>`
			got, err := query(t, bookOf(t, grid("n/100.5"), map[string]string{"xl/styles.xml": styles}), "DESCRIBE 'a.xlsx'")
			require.NoError(t, err)
			assert.Equal(t, "name,type\nn,"+want+"\n", got, code)
		}
	}
}

func TestWhereTheTableIs(t *testing.T) {
	for _, c := range [][3]string{
		{"Title//a,b/x,y", "", "a,b/x,y"},
		{"Title/a,b/1,2", "", "a,b/1,2"},
		{"Title/a,b,c/x,y,z", "", "note/a,b,c/x,y,z"},
		{"From,today/To,tomorrow//a,b,c/1,2,3", "", "note/a,b,c/1,2,3"},
		{"Title//town,2030/Oslo,1", "header = true", "note/town,2030/Oslo,1"},
		{"Title//a,b/1,2,aside/3,4", "", "a,b,c2/1,2,aside/3,4,"},
		{"Title//n/1", "", "note/n/1"},
		{"n/1//word/2", "", "note/n/1/word/2"},
		{",a,b/x,p,q/y,r,s", "", "c0,a,b/x,p,q/y,r,s"},
		{"a,b/p,q//r,s,aside/t,u", "", "note/a,b,c2/p,q,/r,s,aside/t,u,"},
		{"/,,a,,A/,,1,,2", "", "a,A_2/1,2"},
		{"a,b", "", "a,b"},
		{"1,,2/3,,4", "header = false", "c0,c1,c2/1,,2/3,,4"},
		{"town,2030/Oslo,1", "header = true", "town,2030/Oslo,1"},
		{"a,b,c/1,2,3/4,5,6/7,8,9", "range = '$b$2:C3', header = false", "c0,c1/2,3/5,6"},
		{"Title//a,b,c/1,2,3", "range = 'A:B'", "a,b/1,2"},
		{"a,b/1,2//3,4/Made by hand", "footer = 1, empty_rows = 'keep'", "a,b/1,2/,/3,4"},
		{"a,b/x,1/Total,5", "footer = 0", "a,b/x,1/Total,5"},
		{"a,b/1,-999/2, /3,4", "null = ('-999')", "a,b/1,/2,/3,4"},
	} {
		script := all
		if c[1] != "" {
			script += " WITH (" + c[1] + ")"
		}
		got, err := query(t, bookOf(t, grid(c[0]), nil), script)
		require.NoError(t, err, c[0])
		if _, rows, noted := strings.Cut(got, "\n"); noted && strings.HasPrefix(got, "note:") {
			got = "note\n" + rows
		}
		assert.Equal(t, c[2]+"/", strings.ReplaceAll(got, "\n", "/"), c[0])
	}
}

func TestDoubtIsAnError(t *testing.T) {
	for _, c := range [][3]string{
		{"1,x/2,y", all, "row 1: the first row looks like data"},
		{"Title//town,2030/Oslo,1", all, "row 3: the first row looks like data"},
		{"a,b/x,1/Total,5", all, "footer = 1"},
		{"n/10/soon/9", all + " ORDER BY n", "cell A3 has 'soon' in it"},
		{"n/'10/'9", all + " ORDER BY n", "cell A2 has '10' stored as text"},
		{"n/'-5/'-3", all + " ORDER BY n", "stored as text"},
		{"n" + strings.Repeat("/'99", 300) + "/'100", all + " ORDER BY n", "stored as text"},
		{"n/10/'9/8", "SELECT max(n) FROM 'a.xlsx'", "cell A3 has '9' stored as text"},
		{"n/1/1.5", "SOURCE s (n long) FROM 'a.xlsx'; SELECT * FROM s", "'1.5' in the cell A3"},
		{"n,m/1,1/,2", "SOURCE s (n long NOT NULL) FROM 'a.xlsx'; SELECT * FROM s", "row 3: the field n is NOT NULL"},
		{"n/1", "SOURCE s (m long) FROM 'a.xlsx'; SELECT * FROM s", "there is no field m"},
		{"n/1", all + " WITH (range = 'D4:C3')", "a range is"},
		{"n/1", all + " WITH (sheet = 'Two')", "no sheet 'Two'; it has One"},
		{"", all, "is empty"},
	} {
		_, err := query(t, bookOf(t, grid(c[0]), nil), c[1])
		assert.ErrorContains(t, err, c[2], c[0])
	}
}

func TestDeclaredTypesTakeTextAndNumbers(t *testing.T) {
	got, err := query(t, bookOf(t, grid("price,n,code/0.30000000000000004,'9,7"), nil),
		"SOURCE s (n int, price decimal(5, 2), code string, town string DEFAULT 'Oslo') FROM 'a.xlsx'; SELECT * FROM s")
	require.NoError(t, err)
	require.Equal(t, "n,price,code,town\n9,0.30,7,Oslo\n", got)
}

func TestPrefixesAndCellsOutOfOrder(t *testing.T) {
	sheet := `<?xml version="1.0"?><x:worksheet><x:sheetData> <x:row><x:c r="B1" t="str"><x:v>m</x:v></x:c><x:c r="A1" t="s"><x:v>0</x:v></x:c></x:row>
		<x:row r="2"><x:c><x:v>1</x:v></x:c><x:c t="str"><x:f>""</x:f><x:v/></x:c></x:row><x:row r="9"/></x:sheetData></x:worksheet>`
	got, err := query(t, bookOf(t, "", map[string]string{"xl/sheet.xml": sheet}), asJSON)
	require.NoError(t, err)
	require.Equal(t, `{"n":1,"m":null}`+"\n", got)
}

// The texts are more than their share of the budget, are used out of order, and the last row changes a type.
func TestALargeSheet(t *testing.T) {
	const count = 60_000
	var rows, texts, want strings.Builder
	for i := range count {
		fmt.Fprintf(&texts, "<si><t>text %090d</t></si>", i)
		fmt.Fprintf(&rows, `<row><c t="s"><v>%d</v></c><c><v>%d</v></c></row>`, i*7919%count, i)
		fmt.Fprintf(&want, "text %090d,%d.0\n", i*7919%count, i)
	}
	file := bookOf(t, grid("s,n")+rows.String()+grid("end,0.5"), map[string]string{"xl/texts.xml": "<sst>" + texts.String() + "</sst>"})
	got, err := query(t, file, all)
	require.NoError(t, err)
	require.True(t, "s,n\n"+want.String()+"end,0.5\n" == got)
	_, err = query(t, file, "SOURCE s (n long) FROM 'a.xlsx'; SELECT sum(n) FROM s")
	require.ErrorContains(t, err, "B60002")
}

func TestDamageIsNamed(t *testing.T) {
	withCell := func(cell string) []byte { return bookOf(t, grid("n")+"<row>"+cell+"</row>", nil) }
	whole := withCell("")
	for want, file := range map[string][]byte{
		"not an .xlsx workbook":   []byte("a,b\n1,2\n"),
		"cut short":               whole[:len(whole)-30],
		"OpenDocument":            bookOf(t, "", map[string]string{"content.xml": ""}),
		"unexpected EOF":          bookOf(t, "", map[string]string{"xl/sheet.xml": "<worksheet><sheetData>" + grid("n/1")}),
		"zip bomb":                bookOf(t, strings.Repeat(" ", 65*mem.MiB), nil),
		"too large for the":       withCell(strings.Repeat(" ", 9*mem.MiB)),
		`numbered "1"`:            bookOf(t, grid("n")+`<row r="1"/>`, nil),
		`numbered "99999999999"`:  bookOf(t, `<row r="99999999999"/>`, nil),
		"in no column":            withCell(`<c r="ZZZZZZZZZZZZZZZZ2"><v>1</v></c>`),
		"A2 comes twice":          withCell(`<c r="A2"><v>1</v></c><c r="A2"><v>2</v></c>`),
		"text number 3, of 3":     withCell(`<c t="s"><v>3</v></c>`),
		"'1,5' is no number":      withCell(`<c><v>1,5</v></c>`),
		"not valid UTF-8":         withCell("<c t=\"str\"><v>\xff</v></c>"),
		"row 2, its XML is malfo": withCell(`<c><v>&unknown;</v></c>`),
	} {
		_, err := query(t, file, all)
		assert.ErrorContains(t, err, want)
		assert.ErrorContains(t, err, "a.xlsx")
	}
}

// FuzzSheet holds that any XML is read or refused, and that the quick way to read a cell agrees with the general one.
func FuzzSheet(f *testing.F) {
	for cell := range cells {
		f.Add(grid("n")+"<row>"+cell+"</row>", "<si><t>a</t></si><si><r><t>b</t></r></si>", "d/m/yy")
	}
	f.Add(grid("Title//a,b/x,1/y,2/Total,3"), "", `[$-409]h:mm "a";[Red]0`)
	f.Fuzz(func(t *testing.T, rows, texts, code string) {
		read := func(rows string) (out string, failed bool) {
			file := bookOf(t, rows, map[string]string{
				"xl/texts.xml":  "<sst>" + texts + "</sst>",
				"xl/styles.xml": `<styleSheet><numFmts><numFmt numFmtId="1" formatCode='` + code + `'/></numFmts><cellXfs><xf/><xf numFmtId="1"/></cellXfs></styleSheet>`,
			})
			out, err := query(t, file, asJSON)
			require.NotErrorIs(t, err, pql.ErrInternal)
			return out, err != nil
		}
		quick, quickFailed := read(rows)
		general, generalFailed := read(strings.ReplaceAll(rows, `><c r="`, `> <c r="`))
		require.Equal(t, quickFailed, generalFailed)
		if !quickFailed && !strings.Contains(rows, "CDATA") {
			require.Equal(t, quick, general)
		}
	})
}
