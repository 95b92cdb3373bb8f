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
	case *Run, *Describe:
		return false
	}
	return true
}

// HasEffects reports whether a statement changes the session or has an INTO.
func HasEffects(statement Statement) bool {
	if run, ok := statement.(*Run); ok {
		return !run.Explain && slices.ContainsFunc(targetsOf(run.Query), func(target *Files) bool { return target != nil })
	}
	return ChangesSession(statement)
}
