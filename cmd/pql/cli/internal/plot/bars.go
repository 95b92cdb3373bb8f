package plot

import (
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"github.com/pql/pql/tuple"
)

type bar struct {
	label, figure string
	value         float64
}

func (r *Result) drawBars(labels []int, y, width int) string {
	var bars []bar
	for i, row := range r.order() {
		var words []string
		for _, column := range labels {
			if column == none {
				words = append(words, strconv.Itoa(i+1))
			} else {
				words = append(words, r.texts[column][row])
			}
		}
		bars = append(bars, bar{strings.Join(words, " "), r.texts[y][row], r.values[y][row]})
	}
	var names []string
	for _, column := range labels {
		names = append(names, r.nameOf(column))
	}
	return r.nameOf(y) + " by " + strings.Join(names, ", ") + "\n" + layOut(bars, width/3, width)
}

func (r *Result) drawHistogram(y int, request Request) string {
	t := r.schema[y].Type
	isWhole := !t.IsFloating() && t.Scale == 0
	e := extentOf(r.values[y])
	step := binWidth(e, min(max(request.Height-6, 5), 20), t)
	// The nudge keeps a value such as 0.3, which is a little under three steps of 0.1, in the bin that it starts.
	binOf := func(value float64) float64 { return math.Floor(value/step + 1e-9) }
	first := binOf(e.low)
	counts := make([]int, int(binOf(e.high)-first)+1)
	missing := 0
	for _, value := range r.values[y] {
		if isFinite(value) {
			counts[int(binOf(value)-first)]++
		} else {
			missing++
		}
	}
	var bars []bar
	for i, count := range counts {
		start := float64((first + float64(i)) * step)
		label := "[" + r.spell(y, start, step) + ", " + r.spell(y, start+step, step) + ")"
		if e.low == e.high {
			label = r.spell(y, e.low, 0)
		} else if isWhole && step == 1 {
			label = r.spell(y, start, step)
		}
		bars = append(bars, bar{label, strconv.Itoa(count), float64(count)})
	}
	return "rows by " + r.nameOf(y) + "\n" + layOut(bars, request.Width*2/3, request.Width) + leftOut(missing)
}

// binWidth returns a round width of which about so many cover an extent.
func binWidth(e extent, bins int, t tuple.Type) float64 {
	const finest = 1e-14 // of the values' size, so that a double tells the edges apart
	least := max(e.half()/float64(bins)*2, max(-e.low, e.high)*finest, 1e-300)
	if !t.IsFloating() {
		least = max(least, math.Pow10(-t.Scale))
	}
	unit := 1.0
	if !t.IsNumber() && t.Kind != tuple.KindDate {
		second := unitsPerSecond(t)
		for _, seconds := range []float64{60, 3600, 86400} {
			if least >= seconds*second/2 {
				unit = seconds * second
				least = max(least, unit)
			}
		}
	}
	power := unit * math.Pow10(decade(least/unit))
	for _, times := range []float64{1, 2, 5} {
		if times*power >= least {
			return times * power
		}
	}
	return 10 * power
}

// layOut draws bars from a common zero, each between its label and its figure.
func layOut(bars []bar, mostLabel, width int) string {
	const leastRoom, frame = 8, len(" | ") + 1
	var labelWidth, figureWidth int
	var e extent
	for _, b := range bars {
		labelWidth = max(labelWidth, min(runewidth.StringWidth(b.label), max(mostLabel, leastRoom)))
		figureWidth = max(figureWidth, len(b.figure))
		if isFinite(b.value) {
			e = e.with(b.value)
		}
	}
	room := float64(max(width-labelWidth-figureWidth-frame, leastRoom))
	zero := int(math.Ceil(e.shareOf(0) * room))
	var text strings.Builder
	for _, b := range bars {
		var left, right string
		length := math.Abs(e.shareOf(b.value)-e.shareOf(0)) * room
		if isFinite(b.value) && b.value < 0 {
			left = strings.Repeat("█", min(zero, max(1, int(math.Round(length)))))
		} else if isFinite(b.value) && b.value > 0 {
			right = blocks(length)
		}
		label := runewidth.FillRight(runewidth.Truncate(b.label, labelWidth, "…"), labelWidth)
		text.WriteString(label + " " + strings.Repeat(" ", zero-utf8.RuneCountInString(left)) + left + "│" + right + " " + b.figure + "\n")
	}
	return text.String()
}

// blocks draws a length to an eighth of a character, and at least that.
func blocks(length float64) string {
	eighths := max(1, int(math.Round(length*8)))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
