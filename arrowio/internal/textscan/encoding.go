package textscan

import (
	"strings"
	"unicode/utf8"
)

// EncodingHint returns the fix for text that is not UTF-8 at an offset, to judge by the bytes around it. Any bytes
// can be read as windows-1252, so to offer that for a picture, or for UTF-8 with one bad row, would give garbage.
func EncodingHint(text string, offset int) string {
	const around = 1 << 10
	sample := text[max(0, min(offset, len(text))-around):min(len(text), offset+around)]
	var zeros [2]int // at even and at odd offsets
	var invalid, multibyte int
	controls := map[rune]bool{}
	for i, r := range sample {
		switch {
		case r == 0:
			zeros[i%2]++
		case r == utf8.RuneError:
			invalid++
		case r >= utf8.RuneSelf:
			multibyte++
		case r < ' ' && !strings.ContainsRune("\t\r\n", r):
			controls[r] = true
		}
	}
	fewer, more := min(zeros[0], zeros[1]), max(zeros[0], zeros[1])
	switch {
	case more > len(sample)/16 && fewer <= more/16:
		return "it looks like UTF-16; use WITH (encoding = 'utf-16le'), or 'utf-16be' if that gives other letters"
	case more > 0 || len(controls) > 2: // a delimiter may be a control character
		return ""
	case multibyte >= invalid:
		return "the text around it is sound, so mend this row, or set it aside with WITH (rejects = 'bad.csv')"
	}
	return "name the file's encoding, as in WITH (encoding = 'windows-1252')"
}
