package expr

import (
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
)

// atPath returns the Bind of a function that reads a JSON value, or its part at the path that is the second argument. If that is a
// constant with a wildcard, or a list of paths, the result is a list.
func atPath(result types.Type, read jsonReader) func(*Expr) error {
	return func(e *Expr) error {
		if err := e.document(); err != nil {
			return err
		}
		e.own = Safe
		if len(e.Args) == 1 {
			e.readsAtPath(result, read, scalar.JSONPath{})
			return nil
		}
		if _, isList := e.Args[1].Type.Element(); isList {
			return e.readsAtPaths(result, read)
		}
		if e.Args[1].Type.IsInteger() {
			e.readsAtEachRowsPath(result, read)
			return nil
		}
		if err := e.want(types.JSON, types.String); err != nil {
			return err
		}
		text := Fold(e.Args[1])
		if !text.IsConstant() || text.IsNull() {
			e.own = Fails
			e.readsAtEachRowsPath(result, read)
			return nil
		}
		var path scalar.JSONPath
		err := parsePath(&path, text.Value.Strings[0], typeError)
		if path.HasWildcard() {
			e.readsMatches(result, read, func() func(string) []string { return new(path).FindAll })
		} else {
			e.readsAtPath(result, read, path)
		}
		return err
	}
}

type errorMaker func(format string, args ...any) *diag.Error

func parsePath(path *scalar.JSONPath, text string, fail errorMaker) error {
	if rest, ok := path.Parse(text); !ok {
		return fail("the JSON path %s goes wrong at %s", diag.Quote(diag.Clip(text, 200)), diag.Quote(diag.Clip(rest, 20))).
			WithHint(`its steps are .key, ."any key", [0], [#-1], .*, [*] and at most one ..`)
	}
	return nil
}

func parseSinglePath(path *scalar.JSONPath, text string, fail errorMaker) error {
	err := parsePath(path, text, fail)
	if err == nil && path.HasWildcard() {
		return fail("the JSON path %s has a wildcard, so it must be a constant, and in no list", diag.Quote(diag.Clip(text, 200)))
	}
	return err
}

// readFound is read for a value that is "" if a path leads nowhere.
func (read jsonReader) readFound(out *vector.Vector, row int, value string) {
	if value == "" {
		out.SetNull(row)
	} else {
		read(out, row, value)
	}
}

func (e *Expr) readsAtPath(result types.Type, read jsonReader, path scalar.JSONPath) {
	e.returns(result, func(out *vector.Vector, args []*vector.Vector) error {
		out.Zero(0)
		for row, text := range args[0].Strings {
			if !out.IsNull(row) {
				read.readFound(out, row, path.Find(scalar.TrimJSON(text)))
			}
		}
		return nil
	})
}

// readsAtEachRowsPath takes the path from a column of text, or of places in an array.
func (e *Expr) readsAtEachRowsPath(result types.Type, read jsonReader) {
	e.returns(result, func(out *vector.Vector, args []*vector.Vector) error {
		var path scalar.JSONPath
		out.Zero(0)
		for row, text := range args[0].Strings {
			if out.IsNull(row) {
				continue
			}
			if args[1].Class() == vector.Int {
				path.SetIndex(args[1].Ints[row])
			} else if err := parseSinglePath(&path, args[1].Strings[row], dataError); err != nil {
				return err
			}
			read.readFound(out, row, path.Find(scalar.TrimJSON(text)))
		}
		return nil
	})
}

func (e *Expr) readsAtPaths(result types.Type, read jsonReader) error {
	list, err := e.constant(1, types.ListOf(types.String), "list of paths")
	if err != nil {
		return err
	}
	var paths []scalar.JSONPath
	for item := range items(list.Value.Strings[0]) {
		text, null, _ := vector.CutItem(item)
		if null {
			return typeError("a JSON path in a list cannot be NULL")
		}
		paths = append(paths, scalar.JSONPath{})
		if err := parseSinglePath(&paths[len(paths)-1], text, typeError); err != nil {
			return err
		}
	}
	e.readsMatches(result, read, func() func(string) []string {
		found := make([]string, len(paths))
		return func(value string) []string {
			for i := range paths {
				found[i] = paths[i].Find(value)
			}
			return found
		}
	})
	return nil
}

// readsMatches gives a list, with an element for each part that a finder returns.
func (e *Expr) readsMatches(element types.Type, read jsonReader, newFinder func() func(value string) []string) {
	e.own = Overflows
	e.Type = types.ListOf(element)
	e.newKernel = func() Kernel {
		find := newFinder()
		item := new(vector.Vector)
		return Each(func(out *vector.Vector, args []*vector.Vector, row int) (string, error) {
			text := args[0].Strings[row]
			packed := out.Room(len(text))
			for _, value := range find(scalar.TrimJSON(text)) {
				item.Reset(element.Class(), 1)
				item.Zero(0)
				read.readFound(item, 0, value)
				packed = vector.Pack(packed, item, 0)
				if err := checkTextSize(out, len(packed)); err != nil {
					return "", err
				}
			}
			return out.Keep(packed), nil
		})
	}
}
