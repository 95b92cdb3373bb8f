package xlsx

import (
	"strings"

	"github.com/xuri/nfp"
)

// shownAs is what a number format makes of a number. A date with a time is both.
type shownAs uint8

const (
	asNumber shownAs = 0
	asDate   shownAs = 1
	asClock  shownAs = 2
	// asElapsed goes with neither.
	asElapsed shownAs = 4
)

// readStyles returns what each style of a cell shows.
func readStyles(a *archive, name string) ([]shownAs, error) {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var part struct {
		Formats []format `xml:"numFmts>numFmt"`
		Styles  []format `xml:"cellXfs>xf"`
	}
	if err := a.decode(name, &part); err != nil {
		return nil, err
	}
	own := map[int]shownAs{}
	for _, f := range part.Formats {
		own[f.ID] = shownByCode(f.Code)
	}
	styles := make([]shownAs, len(part.Styles))
	for i, style := range part.Styles {
		shown, found := own[style.ID]
		if !found {
			shown = shownByID(style.ID)
		}
		styles[i] = shown
	}
	return styles, nil
}

// shownByID knows the formats that a workbook need not spell out. Those from 27 to 36 and from 50 on are East Asian and Thai.
func shownByID(id int) shownAs {
	switch {
	case id == 22, id == 77:
		return asDate | asClock
	case id == 46, id == 79:
		return asElapsed
	case 18 <= id && id <= 21, id == 32, id == 33, id == 45, id == 47, id == 75, id == 76, id == 78, id == 80:
		return asClock
	case 14 <= id && id <= 17, 27 <= id && id <= 36, 50 <= id && id <= 58, 71 <= id && id <= 74, id == 81:
		return asDate
	}
	return asNumber
}

func shownByCode(code string) (shown shownAs) {
	const longest = 1 << 10 // Excel's own limit is 255 characters
	parser := nfp.NumberFormatParser()
	for _, section := range parser.Parse(code[:min(len(code), longest)]) {
		shown |= shownByTokens(section.Items)
	}
	if shown&asElapsed != 0 {
		return asElapsed
	}
	return shown
}

func shownByTokens(tokens []nfp.Token) (shown shownAs) {
	var letters string // the first of each code for a part of a date or a time
	for _, token := range tokens {
		switch token.TType {
		case nfp.TokenTypeElapsedDateTimes:
			return asElapsed
		case nfp.TokenTypeDateTimes:
			letters += strings.ToLower(token.TValue[:min(len(token.TValue), 1)])
		case nfp.TokenTypeGeneral, nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeZeroPlaceHolder:
			if letters == "" { // any that follow are a unit
				return asNumber
			}
		}
	}
	if strings.ContainsAny(letters, "hs") {
		shown = asClock
	}
	if strings.ContainsAny(letters, "yd") || shown == asNumber && strings.Contains(letters, "m") { // beside a time, m is minutes
		shown |= asDate
	}
	return shown
}
