package expr

// OverTwoParts returns a's result over rows that are aggregated in two parts, of which either may be
// empty. parts returns the columns that hold an aggregate over each. The first is given its rows in reverse.
func (a *Aggregate) OverTwoParts(parts func(*Aggregate) (front, back *Expr)) (*Expr, error) {
	var b Builder
	// other returns another aggregate of one of a's arguments, over each part.
	other := func(name string, arg *Expr) (front, back *Expr) {
		both := make([]*Expr, 2)
		known := map[string][2]*Expr{}
		for side := range both {
			both[side] = b.Keep(BindAggregate(name, []*Expr{arg}, nil, func(a *Aggregate) *Expr {
				if side == 0 {
					front, back := parts(a)
					known[a.Name] = [2]*Expr{front, back}
				}
				return known[a.Name][side]
			}))
		}
		return both[0], both[1]
	}
	front, back := parts(a)
	var result *Expr
	switch a.Name {
	case "count", "sum":
		result = b.Call("coalesce", b.Call("+", front, back), front, back)
	case "min":
		result = b.Call("least", front, back)
	case "max":
		result = b.Call("greatest", front, back)
	case "arg_min", "arg_max":
		frontBest, backBest := other(a.Name[len("arg_"):], b.Call("case", b.Call("is null", a.Args[0]), Null(a.Args[1].Type), a.Args[1]))
		backWins := b.Call(map[string]string{"arg_min": "<", "arg_max": ">"}[a.Name], backBest, frontBest)
		result = b.Call("case", backWins, back, b.Call("coalesce", front, back))
	case "squares":
		frontCount, backCount := other("count", a.Args[0])
		frontMean, backMean := other("avg", a.Args[0])
		apart := b.Call("-", frontMean, backMean)
		between := b.Call("/", b.Call("*", b.Call("*", b.Call("*", apart, apart), frontCount), backCount), b.Call("+", frontCount, backCount))
		result = b.Call("coalesce", b.Call("+", b.Call("+", front, back), between), b.Call("+", front, back), front, back)
	default:
		return nil, typeError("a frame whose start moves is not supported for %s", a.Name)
	}
	return result, b.Err
}
