package dsl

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
