package scalar

import (
	"encoding/json/jsontext"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

func randomJSON(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	if depth == 0 {
		text := strings.Repeat(pick("a", "é", "]", " !#"), random.IntN(9)) + pick("", "", `\"`, `\\`, `\n\/`, `\u00e9`, `\ud83d\ude00`)
		return pick(`"`+text+`"`, `"`+text+text+`"`, "true", "false", "null", "0", "-12", "0.50", "1e5", "-2.5E-10")
	}
	brackets := pick("[]", "{}")
	entries := make([]string, random.IntN(4))
	for i := range entries {
		entries[i] = pick("", " ", "\r\n\t") + randomJSON(random, random.IntN(depth)) + pick("", " ")
		if brackets == "{}" {
			entries[i] = pick(`"a":`, ` "b" :`, `"a \"longer\" key":`) + entries[i]
		}
	}
	return brackets[:1] + strings.Join(entries, ",") + brackets[1:]
}

func TestJSONIsCheckedAsByJSONText(t *testing.T) {
	check := func(text string) {
		if want := jsontext.Value(text).IsValid(withDuplicates); IsJSON(text) != want {
			require.Failf(t, "not as by jsontext", "%q should give %v", text, want)
		}
	}
	const damage = "\"\\,:{}[]-+.0eEu d\x00\x1f\n\f"
	random := rand.New(rand.NewPCG(1, 1))
	for range 300 {
		text := randomJSON(random, random.IntN(4))
		check(text)
		for at, r := range text {
			before, after := text[:at], text[at+len(string(r)):]
			check(before)
			check(before + after)
			check(before + string(damage[random.IntN(len(damage))]) + after)
		}
	}
}

func TestJSONIsWalkedAsByGJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := randomJSON(random, 3)
		var got, want []string
		for key, value := range JSONEntries(text) {
			got = append(got, key, value)
		}
		for key, value := range gjson.Parse(text).ForEach {
			want = append(want, key.Str, value.Raw)
		}
		require.Equal(t, want, got, text)
		require.Equal(t, gjson.Get(text, "b").Raw, JSONMember(text, "b"), text)
	}
}

func TestWhereGJSONFindsWhatAPathMustNot(t *testing.T) {
	for _, c := range []struct{ text, ours, theirs string }{
		{`{"0": 1}`, "$[0]", "0"},
		{`{"a": {}, "a": {"b": 1}}`, "$.a.b", "a.b"},
	} {
		var path JSONPath
		path.Parse(c.ours)
		require.Empty(t, path.Find(c.text))
		require.Equal(t, "1", gjson.Get(c.text, c.theirs).Raw)
	}
}
