package dsl

import "slices"

// Declares reports whether a statement makes a source, a view or a table.
func Declares(statement Statement) bool {
	switch statement.(type) {
	case *Source, *Create:
		return true
	}
	return false
}

// Removes returns the name of what a statement drops or may replace.
func Removes(statement Statement) (name Name, removes bool) {
	switch statement := statement.(type) {
	case *Drop:
		return statement.Name, true
	case *Create:
		return statement.Name, statement.OrReplace
	}
	return Name{}, false
}

// ChangesSession reports whether a statement is about names or settings.
func ChangesSession(statement Statement) bool {
	switch statement.(type) {
	case *Run, *Describe, *Assert:
		return false
	}
	return true
}

// HasEffects reports whether a statement changes the session, has an INTO or is an assertion.
func HasEffects(statement Statement) bool {
	_, asserts := statement.(*Assert)
	return asserts || ChangesSession(statement) || Targets(statement) != nil
}

// Targets returns the files of each INTO that a statement writes.
func Targets(statement Statement) (targets []*Files) {
	if run, ok := statement.(*Run); ok && !run.Explain {
		for _, target := range targetsOf(run.Query) {
			if target != nil {
				targets = append(targets, target)
			}
		}
	}
	return targets
}

// Prints reports whether a statement may write to standard output.
func Prints(statement Statement) bool {
	switch statement := statement.(type) {
	case *Describe:
		return true
	case *Run:
		return statement.Explain || slices.ContainsFunc(targetsOf(statement.Query), func(target *Files) bool {
			return target == nil || target.Paths[0].Kind != ExprString || target.Paths[0].Text == "-"
		})
	}
	return false
}

// targetsOf returns where each output of a query goes, with nil for its result.
func targetsOf(query Query) (targets []*Files) {
	switch query := query.(type) {
	case *Select:
		if only := query.Terms[0].Query; only != nil && query.Target == nil {
			return targetsOf(only)
		}
		return []*Files{query.Target}
	case *CoGroup:
		for _, emit := range query.Emits {
			targets = append(targets, emit.Target)
		}
		if targets == nil {
			targets = append(targets, query.Target)
		}
	}
	return targets
}
