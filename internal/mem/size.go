package mem

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
)

// Units of memory.
const (
	KiB = 1 << 10
	MiB = 1 << 20
	GiB = 1 << 30
)

var units = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"k": KiB, "m": MiB, "g": GiB, "t": 1 << 40, "kib": KiB, "mib": MiB, "gib": GiB, "tib": 1 << 40,
}

// ParseSize reads a number of bytes, such as 256MiB or 1.5 GB.
func ParseSize(text string) (int64, error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	number := strings.TrimRight(lower, "kmgtib")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if size := value * units[lower[len(number):]]; err == nil && size >= 1 && size < 1<<62 {
		return int64(size), nil
	}
	return 0, diag.New(diag.ErrQuery, "%s is not a size", diag.Quote(text)).WithHint("write one such as 256MiB or 4GB")
}

// FormatSize spells a number of bytes for people.
func FormatSize(bytes int64) string {
	size, unit := float64(bytes), "B"
	for _, larger := range []string{"KiB", "MiB", "GiB", "TiB"} {
		if size >= 1024 {
			size, unit = size/1024, larger
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + unit
}
