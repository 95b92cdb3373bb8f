package expr

import (
	"slices"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/scalar"
	"github.com/pql/pql/internal/types"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/zone"
)

func init() {
	const differs = "The code %Y takes at least four digits, so that 31 is not read as the year 31. An offset always counts as written, which in DuckDB it may not with a list of formats."
	register("Time",
		&Function{Name: "strftime", Least: 2, Most: 2, Bind: bindStrftime,
			Signature: "(time, format) → string", Help: "writes a time", Example: "strftime(DATE '2031-05-04', '%d/%m') → 04/05"},
		&Function{Name: "strptime", Least: 2, Most: 2, Traits: TakesText, Risk: Fails, Bind: func(e *Expr) error { return bindStrptime(e, false) },
			Signature: "(string, format) → timestamp | (string, list<format>) → timestamp", Help: "reads a time, by the first format that fits. With %z or %Z it is a timestamptz",
			Example: "strptime('4/5/2031', '%d/%m/%Y') → 2031-05-04 00:00:00", Differs: differs},
		&Function{Name: "try_strptime", Least: 2, Most: 2, Traits: TakesText, Bind: func(e *Expr) error { return bindStrptime(e, true) },
			Signature: "(string, format) → timestamp | (string, list<format>) → timestamp", Help: "strptime, but NULL if no format fits",
			Example: "try_strptime('May 2031', ['%Y-%m', '%B %Y']) → 2031-05-01 00:00:00", Differs: differs},
	)
}

func bindStrftime(e *Expr) error {
	if e.Args[1].Type.IsTime() {
		e.Args[0], e.Args[1] = e.Args[1], e.Args[0]
	}
	pattern, err := e.constantText(1, "format")
	if err != nil {
		return err
	}
	if pattern == "" {
		return typeError("the format of strftime is empty")
	}
	layout, err := scalar.NewLayout(pattern)
	if err != nil {
		return err
	}
	t := e.Args[0].Type
	if !t.IsTime() {
		t, err = e.timestamps(0)
	}
	e.returnsInZone(types.String, t, func(_ *Expr, z *zone.Zone) Kernel {
		spelling := &scalar.Spelling{Layout: layout, Zone: z}
		return Each(func(out *vector.Vector, args []*vector.Vector, i int) (string, error) {
			return out.Keep(spelling.AppendTime(out.Room(64), t.Kind, args[0].Ints[i])), nil
		})
	})
	return err
}

// layouts compiles the second argument, which is a format or a list of them.
func (e *Expr) layouts() (layouts []*scalar.Layout, err error) {
	t := types.String
	if e.Args[1].Type.IsNested() {
		t = types.ListOf(types.String)
	}
	constant, err := e.constant(1, t, "format")
	if err != nil {
		return nil, err
	}
	patterns := constant.Value
	if t.IsNested() {
		if patterns, _, err = new(vector.Parts).Elements(patterns, vector.String); err == nil {
			patterns, err = patterns.Select(nil, new(vector.Vector))
		}
	}
	if err != nil {
		return nil, err
	}
	if patterns.Len() == 0 || patterns.NullCount() > 0 {
		return nil, typeError("the formats of %s cannot be NULL or none", e.title())
	}
	for _, pattern := range patterns.Strings {
		layout, err := scalar.NewLayout(strings.Clone(pattern))
		if err != nil {
			return nil, err
		}
		layouts = append(layouts, layout)
	}
	return layouts, nil
}

func bindStrptime(e *Expr, try bool) error {
	layouts, err := e.layouts()
	if err != nil {
		return err
	}
	if err := e.want(types.String, e.Args[1].Type); err != nil {
		return err
	}
	t := types.TimestampOf(slices.ContainsFunc(layouts, (*scalar.Layout).HasZone), slices.ContainsFunc(layouts, (*scalar.Layout).HasNanos))
	e.returnsInZone(t, t, func(e *Expr, z *zone.Zone) Kernel {
		return Each(func(out *vector.Vector, args []*vector.Vector, i int) (int64, error) {
			for _, layout := range layouts {
				if value, ok := layout.Parse(scalar.Trim(args[0].Strings[i]), t.Kind, z); ok {
					return value, nil
				}
			}
			if try {
				out.SetNull(i)
				return 0, nil
			}
			return 0, dataError("%s does not match the format %s", diag.Quote(args[0].Strings[i]), brief(e.Args[1]))
		})
	})
	return nil
}
