package expr

// OverTwoParts returns a's result over rows that are aggregated in two parts, of which either may be
// empty. parts returns the columns that hold an aggregate over each. The first is given its rows in reverse.
func (a *Aggregate) OverTwoParts(parts func(*Aggregate) (front, back *Expr)) (*Expr, error) {
	var b aggregateBinder
	// other returns another aggregate of one of a's arguments, over each part.
	other := func(name string, arg *Expr) (front, back *Expr) {
		both := make([]*Expr, 2)
		known := map[string][2]*Expr{}
		for side := range both {
			var err error
			if both[side], err = BindAggregate(name, []*Expr{arg}, nil, func(a *Aggregate) *Expr {
				if side == 0 {
					front, back := parts(a)
					known[a.Name] = [2]*Expr{front, back}
				}
				return known[a.Name][side]
			}); err != nil {
				b.err, both[side] = err, arg
			}
		}
		return both[0], both[1]
	}
	front, back := parts(a)
	var result *Expr
	switch a.Name {
	case "count", "sum":
		result = b.apply("coalesce", b.apply("+", front, back), front, back)
	case "min":
		result = b.apply("least", front, back)
	case "max":
		result = b.apply("greatest", front, back)
	case "arg_min", "arg_max":
		frontBest, backBest := other(a.Name[len("arg_"):], b.apply("case", b.apply("is null", a.Args[0]), Null(a.Args[1].Type), a.Args[1]))
		backWins := b.apply(map[string]string{"arg_min": "<", "arg_max": ">"}[a.Name], backBest, frontBest)
		result = b.apply("case", backWins, back, b.apply("coalesce", front, back))
	case "stddev":
		frontCount, backCount := other("count", a.Args[0])
		frontMean, backMean := other("avg", a.Args[0])
		count, zero, one := b.apply("+", frontCount, backCount), Long(0), Long(1)
		squares := func(deviation, count *Expr) *Expr {
			return b.apply("coalesce", b.apply("*", b.apply("*", deviation, deviation), b.apply("-", count, one)), zero)
		}
		apart := b.apply("-", frontMean, backMean)
		between := b.apply("coalesce", b.apply("/", b.apply("*", b.apply("*", b.apply("*", apart, apart), frontCount), backCount), count), zero)
		total := b.apply("+", b.apply("+", squares(front, frontCount), squares(back, backCount)), between)
		result = b.apply("sqrt", b.apply("/", total, b.apply("greatest", b.apply("-", count, one), zero)))
	default:
		return nil, typeError("a frame whose start moves is not supported for %s", a.Name)
	}
	return result, b.err
}
