// Package explain draws a plan as the text or the JSON that EXPLAIN prints.
package explain

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/mem"
)

// Tree is an operator and its inputs.
type Tree struct {
	// Role is what the operator is to the one above it, such as a join's build side.
	Role     string   `json:"role,omitzero"`
	Operator string   `json:"operator"`
	Summary  string   `json:"summary,omitzero"`
	Details  []string `json:"details,omitempty"`
	// EstimatedRows and Actual are nil if they are not known.
	EstimatedRows *float64 `json:"estimated_rows,omitzero"`
	Actual        *Actual  `json:"actual,omitzero"`
	Children      []*Tree  `json:"children,omitempty"`
}

// Actual is what was measured of an operator, without its inputs.
type Actual struct {
	Rows int64 `json:"rows"`
	// Seconds is over all threads, and TimeShare its part of the whole query's.
	Seconds          float64 `json:"seconds"`
	TimeShare        float64 `json:"time_share"`
	PeakBytes        int64   `json:"peak_bytes"`
	SpilledBytes     int64   `json:"spilled_bytes"`
	RowGroups        int64   `json:"row_groups,omitzero"`
	SkippedRowGroups int64   `json:"skipped_row_groups"`
}

// New returns a tree with no children.
func New(operator, summary string, details ...string) *Tree {
	return &Tree{Operator: operator, Summary: summary, Details: details}
}

// Add appends a child in a role, which may be empty.
func (t *Tree) Add(role string, child *Tree) *Tree {
	child.Role = role
	t.Children = append(t.Children, child)
	return t
}

// Walk calls visit with each tree, parents first.
func (t *Tree) Walk(visit func(*Tree)) {
	visit(t)
	for _, child := range t.Children {
		child.Walk(visit)
	}
}

// String draws the tree, with every control character spelt out.
func (t *Tree) String() string {
	var text strings.Builder
	t.draw(&text, "", "")
	return text.String()
}

func (t *Tree) title() string {
	title := strings.TrimSpace(t.Operator + " " + t.Summary)
	if t.Role != "" {
		title = t.Role + ": " + title
	}
	if t.EstimatedRows != nil {
		title += fmt.Sprintf("  (~%.0f rows)", math.Round(*t.EstimatedRows))
	}
	return title
}

func (a *Actual) String() string {
	spent := time.Duration(a.Seconds * float64(time.Second)).Round(10 * time.Microsecond)
	text := fmt.Sprintf("rows: %d, time: %s (%.0f%%), peak memory: %s, spilled: %s", a.Rows, spent, 100*a.TimeShare, mem.FormatSize(a.PeakBytes), mem.FormatSize(a.SpilledBytes))
	if a.RowGroups > 0 {
		text += fmt.Sprintf(", skipped row groups: %d of %d", a.SkippedRowGroups, a.RowGroups)
	}
	return text
}

func (t *Tree) draw(text *strings.Builder, first, rest string) {
	text.WriteString(first + diag.Printable(t.title()) + "\n")
	bar := "│  "
	if len(t.Children) == 0 {
		bar = "   "
	}
	details := t.Details
	if t.Actual != nil {
		details = append(slices.Clip(details), t.Actual.String())
	}
	for _, detail := range details {
		text.WriteString(rest + bar + diag.Printable(detail) + "\n")
	}
	for i, child := range t.Children {
		if i < len(t.Children)-1 {
			child.draw(text, rest+"├─ ", rest+"│  ")
		} else {
			child.draw(text, rest+"└─ ", rest+"   ")
		}
	}
}

// JSON returns both plans as one object, on one line.
func JSON(logical, physical *Tree) (string, error) {
	text, err := json.Marshal(struct {
		Logical  *Tree `json:"logical"`
		Physical *Tree `json:"physical"`
	}{logical, physical}, jsontext.AllowInvalidUTF8(true))
	return string(text) + "\n", diag.Wrap(diag.ErrInternal, err, "cannot write the plan as JSON")
}

// List joins the texts of some items with commas.
func List[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}
