package expr

import (
	"math/bits"
	"strings"

	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	text := types.String
	registerText("Text",
		&Function{Name: "levenshtein", Aliases: []string{"editdist3"}, Least: 2, Most: 2, Traits: Quadratic, Bind: stateful(types.Long, newLevenshtein, text),
			Signature: "(string, string) → long", Help: "the fewest bytes to insert, delete or replace to make one text the other", Example: "levenshtein('kitten', 'sitting') → 3"},
		&Function{Name: "jaro_winkler_similarity", Least: 2, Most: 3, Traits: Quadratic, Bind: stateful(types.Double, newJaroWinkler, text, text, types.Double),
			Signature: "(string, string [, cutoff]) → double", Help: "how alike the bytes of two texts are, from 0 to 1, or 0 if that is below the cutoff", Example: "round(jaro_winkler_similarity('martha', 'marhta'), 2) → 0.96"},
	)
}

func newLevenshtein() Kernel {
	c := new(textComparer)
	return Each(func(_ *vector.Vector, args []*vector.Vector, i int) (int64, error) {
		return int64(c.editDistance(args[0].Strings[i], args[1].Strings[i])), nil
	})
}

func newJaroWinkler() Kernel {
	c := new(textComparer)
	return Each(func(_ *vector.Vector, args []*vector.Vector, i int) (float64, error) {
		similarity := c.jaroWinkler(args[0].Strings[i], args[1].Strings[i])
		if len(args) == 3 && similarity < args[2].Floats[i] {
			return 0, nil
		}
		return similarity, nil
	})
}

// textComparer is the working memory for comparing two texts.
type textComparer struct {
	learnt []byte // up to 64 bytes of a text
	// places has, for each byte, a bit for each place at which it is in learnt.
	places [256]uint64
	marks  []uint8 // one for each byte of a text
}

// learn costs little if the text is the same as before, as a constant is.
func (c *textComparer) learn(text string) {
	if text == string(c.learnt) {
		return
	}
	for _, old := range c.learnt {
		c.places[old] = 0
	}
	c.learnt = append(c.learnt[:0], text...)
	for i := range len(text) {
		c.places[text[i]] |= 1 << (i & 63)
	}
}

func commonPrefix(a, b string) (size int) {
	for size < len(a) && size < len(b) && a[size] == b[size] {
		size++
	}
	return size
}

// editDistance is Myers's bit-parallel algorithm. Neighbours in the usual table differ by at most one, so two words hold 64 rows
// of a column: where it rises and where it falls. The table is filled in strips of so many rows, and marks has the
// differences along the edge between two strips. For ab and ca the columns are 0 1 2, 1 1 2 and 2 1 2. The last falls once
// and rises once from the 2 at its top, so the distance is 2.
func (c *textComparer) editDistance(a, b string) int {
	same := commonPrefix(a, b)
	a, b = a[same:], b[same:]
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if len(a) < len(b) {
		a, b = b, a
	}
	const rises, falls = 1, 2
	c.marks = vector.Resized(c.marks, len(b))
	edge := c.marks[:len(b)]
	for j := range edge {
		edge[j] = rises
	}
	distance := len(b)
	for a != "" {
		strip := a[:min(64, len(a))]
		a = a[len(strip):]
		c.learn(strip)
		up, down := ^uint64(0), uint64(0)
		for j, above := range edge {
			equal := c.places[b[j]]
			vertical := equal | down
			equal |= uint64(above / falls)
			horizontal := ((equal&up + up) ^ up) | equal
			rising, falling := down|^(horizontal|up), up&horizontal
			edge[j] = uint8(rising>>63*rises | falling>>63*falls)
			rising, falling = rising<<1|uint64(above&rises), falling<<1|uint64(above/falls)
			up, down = falling|^(vertical|rising), rising&vertical
		}
		unused := 64 - len(strip)
		distance += bits.OnesCount64(up<<unused) - bits.OnesCount64(down<<unused)
	}
	return distance
}

func (c *textComparer) jaroWinkler(a, b string) float64 {
	if a == "" || b == "" {
		return 0
	}
	longer := max(len(a), len(b))
	radius := max(longer/2-1, 0)
	var matches, misplaced int
	if longer > 64 {
		matches, misplaced = c.matchLong(a, b, radius)
	} else { // the order makes no difference, and the second text is more often a constant
		matches, misplaced = c.matchShort(b, a, radius)
	}
	if matches == 0 {
		return 0
	}
	m := float64(matches)
	similarity := (m/float64(len(a)) + m/float64(len(b)) + float64(matches-misplaced/2)/m) / 3
	if similarity > 0.7 {
		// The conversion keeps the product from being fused with the sum, which only some processors do.
		similarity += float64(float64(commonPrefix(a[:min(4, len(a))], b)) * 0.1 * (1 - similarity))
	}
	return similarity
}

// matchShort pairs each byte of b with the first like it in a that is free and within the radius. It counts the pairs, and
// the places at which the paired bytes of a differ from those of b. Neither text is longer than a word has bits.
func (c *textComparer) matchShort(a, b string, radius int) (matches, misplaced int) {
	c.learn(a)
	var inA, inB uint64
	window := uint64(1)<<(radius+1) - 1
	for j := range len(b) {
		free := c.places[b[j]] & window &^ inA
		inA |= free & -free
		inB |= uint64(simd.Bit(free != 0)) << (j & 63)
		window = window<<1 | uint64(simd.Bit(j < radius))
	}
	matches = bits.OnesCount64(inA)
	for ; inA != 0; inA, inB = inA&(inA-1), inB&(inB-1) {
		misplaced += int(simd.Bit(a[bits.TrailingZeros64(inA)] != b[bits.TrailingZeros64(inB)]))
	}
	return matches, misplaced
}

// matchLong is matchShort for any length. It is linear, since the search for each byte never goes back.
func (c *textComparer) matchLong(a, b string, radius int) (matches, misplaced int) {
	c.marks = vector.Resized(c.marks, len(a)+len(b))
	clear(c.marks)
	inA, inB := c.marks[:len(a)], c.marks[len(a):]
	var next [256]int
	for j := range len(b) {
		at := min(max(next[b[j]], j-radius), len(a))
		found := strings.IndexByte(a[at:], b[j])
		if found < 0 {
			next[b[j]] = len(a)
			continue
		}
		at += found
		if at <= j+radius {
			inA[at], inB[j] = 1, 1
			matches++
			at++
		}
		next[b[j]] = at
	}
	at := 0
	for j, paired := range inB {
		if paired == 0 {
			continue
		}
		for inA[at] == 0 {
			at++
		}
		misplaced += int(simd.Bit(a[at] != b[j]))
		at++
	}
	return matches, misplaced
}
