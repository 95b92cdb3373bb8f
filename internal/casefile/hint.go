package casefile

import (
	"cmp"
	"errors"
	"fmt"
	"testing"

	"github.com/pql/pql/internal/diag"
)

// HintOf returns the hint of a query's error, or "none", or else says what err is.
func HintOf(err error) string {
	if failure, ok := errors.AsType[*diag.Error](err); ok {
		return cmp.Or(failure.Hint, "none")
	}
	return fmt.Sprintf("no failure of a query, but %v", err)
}

// RequireHint ends the test unless err has the hint, which the test must go on to follow.
// The hint has to be a literal, for TestEveryHintIsFollowedByATest to find.
func RequireHint(t testing.TB, err error, hint string) {
	t.Helper()
	if got := HintOf(err); got != hint {
		t.Fatalf("the hint is %q, not %q; the error is: %v", got, hint, err)
	}
}
