package infer

import (
	"cmp"
	"strings"

	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
)

// Canonical returns the one spelling of the number or date that a text is, if it is either.
func Canonical(text string) (string, bool) {
	text = scalar.Trim(text)
	if n, ok := scalar.ParseNumeral(text); ok && !n.Scientific { // 12e3 is as likely a code
		whole := cmp.Or(strings.TrimLeft(n.Whole, "0"), "0")
		fraction := strings.TrimRight(n.Fraction, "0")
		if n.Sign == '-' {
			whole = "-" + whole
		}
		if fraction == "" {
			return whole, true
		}
		return whole + "." + fraction, true
	}
	if shapeOfCell(text) != moment {
		return "", false
	}
	for _, reading := range timeReadings(Given{}) {
		spelling := reading.spelling()
		if micros, ok := spelling.ParseTime(text, types.KindTimestamp); ok {
			return strings.TrimSuffix(string(scalar.AppendTimestamp(nil, micros)), " 00:00:00"), true
		}
	}
	return "", false
}
