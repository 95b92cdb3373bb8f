package expr

import (
	"strconv"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/simd"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

func init() {
	const strict = "Text with NaN, Infinity or a trailing comma is not JSON, as RFC 8259 has it. DuckDB takes it."
	const checked = strict + " Bad text or a bad path is an error even where the other argument is NULL, since each is checked by itself."
	extract, extractText := atPath(types.JSON, compactJSON), atPath(types.String, jsonAsText)
	registerText("JSON",
		&Function{Name: "->", Least: 2, Most: 2, Traits: Operator | Grows, Risk: Fails, Bind: extract},
		&Function{Name: "->>", Least: 2, Most: 2, Traits: Operator | Grows, Risk: Fails, Bind: extractText},
		&Function{Name: "json_extract", Aliases: []string{"json_extract_path"}, Least: 2, Most: 2, Traits: Grows, Risk: Fails, Bind: extract,
			Signature: "(json, path) → json | (json, list<path>) → list<json>", Example: `json_extract('{"a": [1, 2]}', '$.a[#-1]') → 2`,
			Help:    "the part at a path, or NULL; also written j -> path. A path with a wildcard gives a list",
			Differs: checked + ` In a path, ."*" is the key *, which DuckDB cannot spell. A path may have only one .., since each multiplies the matches.`},
		&Function{Name: "json_extract_string", Aliases: []string{"json_extract_path_text"}, Least: 2, Most: 2, Traits: Grows, Risk: Fails, Bind: extractText,
			Signature: "(json, path) → string | (json, list<path>) → list<string>", Example: `json_extract_string('{"a": "tea"}', 'a') → tea`,
			Help: "json_extract as text: a string has no quotes, and null is NULL; also written j ->> path", Differs: checked},
		&Function{Name: "json_keys", Least: 1, Most: 2, Risk: Fails, Bind: atPath(types.ListOf(types.String), jsonKeys),
			Signature: "(json [, path]) → list<string>", Help: "an object's keys, or none for any other value", Example: `json_keys('{"a": 1, "b": 2}') → ["a","b"]`, Differs: checked},
		&Function{Name: "json_array_length", Least: 1, Most: 2, Risk: Fails, Bind: atPath(types.Long, jsonArrayLength),
			Signature: "(json [, path]) → long", Help: "the number of an array's elements, or 0 for any other value", Example: "json_array_length('[7, [8, 9]]') → 2", Differs: checked},
		&Function{Name: "json_type", Least: 1, Most: 2, Risk: Fails, Bind: atPath(types.String, jsonType),
			Signature: "(json [, path]) → string", Example: "json_type('[-1]', '$[0]') → BIGINT", Differs: checked,
			Help: "OBJECT, ARRAY, VARCHAR, BOOLEAN, NULL, DOUBLE, or for a whole number UBIGINT, and BIGINT if it is negative"},
		&Function{Name: "json_valid", Least: 1, Most: 1, Bind: bindJSONValid,
			Signature: "(json) → bool", Help: "whether text is JSON", Example: "json_valid('{a: 1}') → false", Differs: strict},
	)
	register("JSON", &Function{Name: "to_json", Least: 1, Most: 1, Traits: TakesText, Bind: bindToJSON,
		Signature: "(x) → json", Help: "any value as JSON. Text becomes a JSON string, where a cast would parse it", Example: `to_json({a: [1, NULL]}) → {"a":[1,null]}`,
		Differs: "Values are spelt as in the JSON files that PQL writes: NaN and the infinities are strings, since JSON has no such numbers, and a decimal keeps its digits."})
}

// checkedJSONFunc is a step of its own, so that a text is checked once however many parts of it are read.
var checkedJSONFunc = Implicit("checked JSON", Fails)

// document makes the first argument JSON.
func (e *Expr) document() (err error) {
	switch arg := Settled(e.Args[0]); {
	case arg.Type.Kind == types.KindString:
		e.Args[0] = checkedJSONFunc.Apply(types.JSON, checkJSON, arg)
	case arg.Type.Kind == types.KindJSON, arg.Type.Kind == types.KindNull, arg.Type.IsNested():
		e.Args[0], err = Cast(arg, types.JSON, false)
	default:
		return typeError("%s needs JSON or text, but %s is %s", e.title(), brief(arg), Article(arg.Type))
	}
	return err
}

func checkJSON(out *vector.Vector, args []*vector.Vector) error {
	copy(out.Strings, args[0].Strings)
	for row, text := range out.Strings {
		if !out.IsNull(row) && !scalar.IsJSON(text) {
			return dataError("%s is not JSON: %s", diag.Quote(diag.Clip(text, 200)), scalar.JSONFault(text)).
				WithHint("to pass over such text, read CASE WHEN json_valid(x) THEN x END")
		}
	}
	return nil
}

func bindJSONValid(e *Expr) error {
	if err := e.document(); err != nil {
		return err
	}
	text := e.Args[0].argumentOf(checkedJSONFunc)
	if text == nil {
		return e.become(When(IsNotNull(e.Args[0]), Bool(true)), nil)
	}
	e.Args[0] = text
	e.returns(types.Bool, Each(func(_ *vector.Vector, args []*vector.Vector, row int) (int64, error) {
		return simd.Bit(scalar.IsJSON(args[0].Strings[row])), nil
	}))
	return nil
}

func bindToJSON(e *Expr) error {
	e.Args[0] = Settled(e.Args[0])
	if e.Args[0].Type.Kind == types.KindJSON {
		return atPath(types.JSON, compactJSON)(e)
	}
	e.returns(types.JSON, caster{from: e.Args[0].Type}.toJSON)
	return nil
}

// jsonReader sets a row of out, which is zero, to what a function makes of a JSON value.
type jsonReader func(out *vector.Vector, row int, value string)

func compactJSON(out *vector.Vector, row int, value string) {
	out.Strings[row] = scalar.CompactJSON(value, out)
}

func jsonAsText(out *vector.Vector, row int, value string) {
	switch {
	case value[0] == '"':
		out.Strings[row] = scalar.Unquoted(value, out)
	case value == "null":
		out.SetNull(row)
	default:
		compactJSON(out, row, value)
	}
}

func jsonKeys(out *vector.Vector, row int, value string) {
	if value[0] != '{' {
		return
	}
	keys := out.Room(len(value))
	for key := range scalar.JSONEntries(value) {
		keys = vector.PackString(keys, key)
	}
	out.Strings[row] = out.Keep(keys)
}

func jsonArrayLength(out *vector.Vector, row int, value string) {
	if value[0] == '[' {
		out.Ints[row] = scalar.CountElements(value)
	}
}

func jsonType(out *vector.Vector, row int, value string) { out.Strings[row] = jsonTypeOf(value) }

// jsonTypeOf gives DuckDB's names, so that a comparison with one of them carries over.
func jsonTypeOf(value string) string {
	switch value[0] {
	case '{':
		return "OBJECT"
	case '[':
		return "ARRAY"
	case '"':
		return "VARCHAR"
	case 't', 'f':
		return "BOOLEAN"
	case 'n':
		return "NULL"
	}
	if strings.ContainsAny(value, ".eE") {
		return "DOUBLE"
	}
	if value[0] == '-' {
		if _, err := strconv.ParseInt(value, 10, 64); err == nil {
			return "BIGINT"
		}
	} else if _, err := strconv.ParseUint(value, 10, 64); err == nil {
		return "UBIGINT"
	}
	return "DOUBLE"
}
