package diag

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRenderUnderlinesTheSpanAndGivesTheFix(t *testing.T) {
	script := &Script{Name: "q", Text: "SELECT\n\t'名', namf FROM t"}
	err := Query(Span{script, 15, 19}, "there is no field namf").Suggest("namf", []string{"age", "name"})
	require.ErrorIs(t, err, ErrQuery)
	require.Equal(t, "q:2:7: there is no field namf\n    '名', namf FROM t\n          ^^^^\n  hint: did you mean name?\n", Render(err))
}

func TestCallUserBlamesTheUser(t *testing.T) {
	own := errors.New("no luck")
	for _, code := range []func() error{func() error { return own }, func() error { panic(own) }} {
		err := CallUser("the mapper", code)
		require.ErrorIs(t, err, ErrUser)
		require.ErrorIs(t, err, own)
	}
}

func TestUnquoteUndoesNameAndLiteral(t *testing.T) {
	for _, text := range []string{"", "plain", "from", `it's "so"`, `"`, "'"} {
		require.Equal(t, text, Unquote(Name(text)))
		require.Equal(t, text, Unquote(Literal(text)))
	}
}
