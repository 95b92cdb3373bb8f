package infer

import "github.com/pql/pql/internal/fastpath"

// A cell's pattern is its text with 9 for every digit, except a first digit that is 0. So $1,250.00 and $7,310.45
// are both $9,999.99, and 007 is 099. Most columns have few patterns, and a second cell of one teaches little:
//
//   - Its shape is the same, since shapeOfCell looks at no digit but to see whether the first is 0.
//   - So is all that it shows as a number, unless it has a letter (1e400 is no double) or more digits than a double holds.
//
// So a column memoizes that work by pattern. Dates are still parsed, since 2024-13-01 is none.

var memoizePatterns = fastpath.New("infer: memoize cells by pattern")

const (
	longestPattern = 40
	mostPatterns   = 32 // of a column
	// exactDigits is how many a double always holds.
	exactDigits = 15
)

// cellFacts is what a column needs to know of each cell, and is the same for all cells of a pattern.
type cellFacts struct {
	shape shape
	mark  markEvidence
}

// appendPattern appends the pattern of a cell, and reports whether that decides how it reads as a number.
func appendPattern(dst []byte, text string) (_ []byte, decidesNumber bool) {
	count, hasLetter := 0, false
	for i := range len(text) {
		c := text[i]
		if c-'0' <= 9 {
			if count > 0 || c != '0' {
				c = '9'
			}
			count++
		} else if c|0x20-'a' < 26 {
			hasLetter = true
		}
		dst = append(dst, c)
	}
	return dst, count <= exactDigits && !hasLetter
}

// observeByPattern counts a cell's shape, and removes the readings as a number that it does not fit.
func (c *Column) observeByPattern(text string) cellFacts {
	if c.values <= fastpath.Threshold(64, 1) || len(text) > longestPattern { // a table of many short columns keeps no maps
		return c.observePattern(text)
	}
	var room [longestPattern]byte
	pattern, decidesNumber := appendPattern(room[:0], text)
	facts, known := c.patterns[string(pattern)]
	if known && memoizePatterns.On() {
		c.shapes.counts[facts.shape]++
		if !decidesNumber {
			c.observeNumber(text)
		}
		return facts
	}
	facts = c.observePattern(text)
	if c.patterns == nil {
		c.patterns = map[string]cellFacts{}
	}
	if len(c.patterns) < mostPatterns {
		c.patterns[string(pattern)] = facts
	}
	return facts
}

func (c *Column) observePattern(text string) cellFacts {
	return cellFacts{shape: c.shapes.add(text), mark: c.observeNumber(text)}
}
