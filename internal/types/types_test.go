package types

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestParseSchema(t *testing.T) {
	schema, err := ParseSchema(`url string, "a, b" DECIMAL(9, 2) not null DEFAULT -1.5, note varchar(9) default 'it''s, so', x double precision DEFAULT NULL`)
	require.NoError(t, err)
	require.Equal(t, Schema{
		{Name: "url", Type: String},
		{Name: "a, b", Type: Decimal(9, 2), NotNull: true, Default: &Default{Text: "-1.5"}},
		{Name: "note", Type: String, Default: &Default{Text: "it's, so"}},
		{Name: "x", Type: Double, Default: &Default{Text: "NULL", Null: true}},
	}, schema)
	for text, want := range map[string]string{"": "does not start", "a": "does not start", "a lnog": "did you mean long", "a int, A int": "twice"} {
		_, err := ParseSchema(text)
		require.ErrorContains(t, err, want)
	}
}

func TestDistinctNames(t *testing.T) {
	require.Equal(t, []string{"a", "A_3", "a_2", "a_4"}, DistinctNames([]string{"a", "A", "a_2", "a"}))
}

func TestATypeIsReadBackFromItsName(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var draw func(depth int) Type
	draw = func(depth int) Type {
		switch kind := Kind(random.IntN(int(KindOther) + 4*depth)); {
		case kind == KindDecimal:
			return Decimal(20+random.IntN(19), random.IntN(21))
		case kind < KindOther:
			return Type{Kind: kind}
		case kind%3 == 0:
			return ListOf(draw(depth - 1))
		case kind%3 == 1:
			return MapOf(String, draw(depth-1))
		}
		return StructOf(Schema{{Name: `a "b"`, Type: draw(depth - 1)}, {Name: "नाम", Type: draw(depth - 1)}})
	}
	deep := Int
	for range maxNesting {
		deep = ListOf(deep)
	}
	for i := range 300 {
		want := draw(3)
		if i == 0 {
			want = deep
		}
		var got Type
		require.NoError(t, got.GobDecode([]byte(want.String())))
		require.True(t, want.Equal(got), "%s was read as %s", want, got)
	}
	for _, tooDeep := range []string{"list<" + deep.String() + ">", deep.String() + "[]"} {
		require.Error(t, new(Type).GobDecode([]byte(tooDeep)))
	}
}
