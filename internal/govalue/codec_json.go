package govalue

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"strconv"
	"strings"
	"sync"

	"github.com/pql/pql/internal/vector"
)

// A JSON column holds any Go value that has no other way in, by the rules of encoding/json/v2.

var jsonOptions = sync.OnceValue(func() json.Options {
	return json.JoinOptions(json.Deterministic(true), json.MatchCaseInsensitiveNames(true), json.WithUnmarshalers(json.UnmarshalFromFunc(keepDigits)))
})

// keepDigits reads a whole number into an interface as an int64 or a uint64, since a float64 may lose digits.
func keepDigits(in *jsontext.Decoder, into *any) error {
	if in.PeekKind() != jsontext.KindNumber {
		return errors.ErrUnsupported
	}
	numeral, err := in.ReadValue()
	if err != nil {
		return err
	}
	text := string(numeral)
	if *into, err = strconv.ParseInt(text, 10, 64); err == nil {
		return nil
	}
	if errors.Is(err, strconv.ErrRange) && !strings.ContainsAny(text, ".eE") {
		*into, err = strconv.ParseUint(text, 10, 64)
		return err
	}
	*into, err = strconv.ParseFloat(text, 64)
	return err
}

func (m *mapping) jsonDecoder(from source) decoder {
	return func(dst cells, v *vector.Vector, first int) error {
		for i, text := range v.Strings[first : first+dst.len] {
			if text == "null" && m.null == refusesNull {
				return from.misfit(v, first+i)
			}
			if err := json.Unmarshal([]byte(text), dst.pointer(m.goType, i).Interface(), jsonOptions()); err != nil {
				return from.failed(v, first+i, err)
			}
		}
		return nil
	}
}

func (m *mapping) jsonEncoder(to target) encoder {
	return encodeRows(func(src cells, i int, v *vector.Vector, row int) error {
		text, err := json.Marshal(src.pointer(m.goType, i).Interface(), jsonOptions())
		if err != nil {
			return to.failed(err)
		}
		v.Strings[row] = v.Keep(text)
		return nil
	})
}
