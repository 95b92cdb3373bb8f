package jsontext

import (
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/formattest"
	"github.com/pql/pql/arrowio/internal/ordered"
	"github.com/pql/pql/arrowio/internal/textscan"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func TestTheScannerAgreesWithTheLibrary(t *testing.T) {
	const sound = `{"a":[1,-0.5e+3,true,null,{}],"long enough for a word":"x\n\u00e9\ud83d\ude00","c":1234567890.25}`
	const marks = "{}[]\",:\\ 0e.-u\t\x01"
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		at := random.IntN(len(sound))
		other := random.IntN(len(marks))
		text := sound[:at] + marks[other:other+random.IntN(2)] + sound[at+random.IntN(2):]
		s := scanner{text: text}
		s.value()
		require.Equal(t, jsontext.Value(text).IsValid(), s.fault == "" && skipSpace(text, s.at) == len(text), text)
	}
}

func TestRowsSurviveAnyFramingAndMorselSize(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var want [][]string
		var objects []string
		indent := json.JoinOptions()
		framing := framing(random.IntN(3))
		if framing != asLines {
			indent = jsontext.WithIndent(" ")
		}
		for i := range 1 + random.IntN(30) {
			word := []string{"plain", "}\n{", `"ø"\`, formattest.Null}[random.IntN(min(i+1, 4))]
			members := map[string]any{"n": i, "word": word}
			if word == formattest.Null {
				delete(members, "word")
			}
			object, err := json.Marshal(members, indent, json.Deterministic(true))
			require.NoError(t, err)
			objects = append(objects, string(object))
			want = append(want, []string{strconv.Itoa(i), word})
		}
		text := strings.Join(objects, "\n")
		if framing == asArray {
			text = "[" + strings.Join(objects, ",\n") + "]"
		}
		_, rows, err := formattest.Rows(t.Context(), Reader(formattest.Options()), formattest.Inputs(t, text, 4+random.IntN(200)))
		require.NoError(t, err, text)
		require.Equal(t, want, rows, text)
	}
}

func TestAFaultNamesItsLine(t *testing.T) {
	_, _, err := formattest.Rows(t.Context(), Reader(formattest.Options()), formattest.Inputs(t, "{\"n\":1}\n\n{\"n\":2,}\n", 8))
	fault, ok := errors.AsType[*diag.Error](err)
	require.True(t, ok)
	require.Equal(t, diag.Place{File: "in", Line: 3}, fault.Place)
}

func TestAnArrayIsWrittenAcrossChunks(t *testing.T) {
	schema := types.Schema{{Name: "s", Type: types.String}}
	text := formattest.Write(t, func(_ context.Context, env *format.Env, out *files.Output, _ types.Schema) (format.Target, error) {
		return ordered.NewTarget(env, out, Format(schema, true)), nil
	}, schema, vector.Of(slices.Repeat([]string{"a\"\n"}, 50)...))
	var rows []map[string]string
	require.NoError(t, json.Unmarshal([]byte(text), &rows))
	require.Equal(t, slices.Repeat([]map[string]string{{"s": "a\"\n"}}, 50), rows)
}

// BenchmarkBesideLibrary checks a morsel and cuts it into the text of each member. Ours also makes columns of strings.
func BenchmarkBesideLibrary(b *testing.B) {
	var text []byte
	for i := 0; len(text) < 256<<10; i++ {
		text = fmt.Appendf(text, `{"id":%d,"name":"name%d","day":"2024-03-01","price":%d.25,"note":"some words"}`+"\n", i, i%997, i%5000)
	}
	b.Run("json/pql", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		s := &scan{jsonTable: &jsonTable{Files: &textscan.Files[framing]{Inputs: formattest.Inputs(b, "", 0)}}, keys: map[string]int{}}
		for i, key := range []string{"id", "name", "day", "price", "note"} {
			s.keys[key] = i
			s.columns = append(s.columns, &reading{Type: types.String})
		}
		parser := s.newParser()
		in := &file{Input: new(files.Input), Layout: asLines}
		for b.Loop() {
			parser.Split(in, text, true)
			require.NoError(b, parser.Parse(textscan.Rows{}, func(*vector.Batch) error { return nil }))
		}
	})
	b.Run("json/jsontext", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		var decoder jsontext.Decoder
		for b.Loop() {
			decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true))
			var err error
			for err == nil {
				_, err = decoder.ReadToken()
			}
			require.Equal(b, io.EOF, err)
		}
	})
}
