package plot

import (
	"math"
	"slices"
	"strconv"

	"github.com/guptarohit/asciigraph"
	"github.com/mattn/go-runewidth"

	"github.com/pql/pql/internal/diag"
)

// drawLine places the rows by x if that has numbers or times, and otherwise in their order.
func (r *Result) drawLine(x, y int, request Request) string {
	places, isOrdinal := r.placesOf(x)
	var xs, ys []float64
	for row, value := range r.values[y] {
		if isFinite(value) && isFinite(places[row]) {
			xs = append(xs, places[row])
			ys = append(ys, value)
		}
	}
	if xs == nil {
		return r.nameOf(x) + " has no value to draw " + r.nameOf(y) + " by\n"
	}
	if isOrdinal && r.texts == nil {
		x = none
	}
	across, up := extentOf(xs), extentOf(ys)
	height := min(max(request.Height-9, 5), 15)
	// The library is given shares of both extents, which no value can make too large for it.
	yLabel := func(share float64) string { return r.spell(y, up.at(share), up.half()/float64(height)*2) }
	xLabel := r.xLabels(x, across, isOrdinal)
	margin := 0
	for line := range height + 1 {
		margin = max(margin, len(yLabel(float64(line)/float64(height))))
	}
	const frame, leastWidth, mostTicks = 5, 10, 5
	labelWidth := max(runewidth.StringWidth(xLabel(0)), runewidth.StringWidth(xLabel(1)))
	width := max(request.Width-margin-labelWidth/2-frame, leastWidth)

	lows, highs := trace(xs, ys, across, up, width)
	ticks := min(mostTicks, len(xs), width/(labelWidth*2))
	for ticks > 2 && isOrdinal && int(across.high-across.low)%(ticks-1) != 0 { // so that each is at a row
		ticks--
	}
	graph := asciigraph.PlotMany([][]float64{lows, highs}, asciigraph.Height(height), asciigraph.YAxisValueFormatter(yLabel),
		asciigraph.XAxisRange(0, 1), asciigraph.XAxisValueFormatter(xLabel), asciigraph.XAxisTickCount(max(2, ticks)))
	title := r.nameOf(y) + " by " + r.nameOf(x)
	if !slices.Equal(lows, highs) {
		title += ": the lowest and highest at each place, of " + diag.Count(len(xs), "row")
	}
	return title + "\n" + graph + "\n" + leftOut(r.rows-len(xs))
}

func (r *Result) placesOf(x int) (places []float64, isOrdinal bool) {
	if x != none && isMeasured(r.schema[x].Type) {
		return r.values[x], false
	}
	places = make([]float64, r.rows)
	for i, row := range r.order() {
		places[row] = float64(i + 1)
	}
	return places, true
}

// xLabels returns what spells a share of the x axis.
func (r *Result) xLabels(x int, across extent, isOrdinal bool) func(share float64) string {
	const longest = 20
	switch {
	case !isOrdinal:
		return func(share float64) string { return r.spell(x, across.at(share), across.half()/5) }
	case x == none:
		return func(share float64) string { return strconv.Itoa(int(math.Round(across.at(share)))) }
	}
	order := r.order()
	return func(share float64) string {
		return runewidth.Truncate(r.texts[x][order[int(math.Round(across.at(share)))-1]], longest, "…")
	}
}

// trace returns the lowest and the highest share at each place across the screen, so that no peak is lost where rows
// crowd. Where they are sparse, it joins them with straight lines.
func trace(xs, ys []float64, across, up extent, width int) (lows, highs []float64) {
	lows = slices.Repeat([]float64{math.Inf(1)}, width)
	highs = slices.Repeat([]float64{math.Inf(-1)}, width)
	for i := range xs {
		place := int(math.Round(across.shareOf(xs[i]) * float64(width-1)))
		lows[place] = min(lows[place], up.shareOf(ys[i]))
		highs[place] = max(highs[place], up.shareOf(ys[i]))
	}
	for _, series := range [][]float64{lows, highs} {
		last := 0
		for place := 1; place < width; place++ {
			if !isFinite(series[place]) {
				continue
			}
			for between := last + 1; between < place; between++ {
				series[between] = series[last] + (series[place]-series[last])*float64(between-last)/float64(place-last)
			}
			last = place
		}
		for place := last + 1; place < width; place++ { // all rows are at one place
			series[place] = series[last]
		}
	}
	return lows, highs
}
