package bind

import (
	"errors"
	"slices"
	"strings"

	"github.com/pql/pql/dsl"
	"github.com/pql/pql/internal/diag"
)

// ErrNoSource is under the error for a name that no table has.
var ErrNoSource = errors.New("no such source")

// source is a named table, with the scope that it was named in. It cannot see itself or later ones.
type source struct {
	*dsl.Source
	scope Scope
}

// sourceList has the newest first. It never changes, so scopes share their tails. The empty one is nil.
type sourceList struct {
	*source
	older *sourceList
}

func (l *sourceList) find(name dsl.Name) *source {
	for ; l != nil; l = l.older {
		if name.Is(l.Name.Text) {
			return l.source
		}
	}
	return nil
}

func (l *sourceList) without(name dsl.Name) *sourceList {
	if l.find(name) == nil {
		return l
	}
	var newer []*source
	for ; !name.Is(l.Name.Text); l = l.older {
		newer = append(newer, l.source)
	}
	rest := l.older.without(name)
	for _, each := range slices.Backward(newer) {
		rest = &sourceList{each, rest}
	}
	return rest
}

// usedBy returns those that a source may read. If it has a name that none has, they all stay, for its error to suggest one.
func (l *sourceList) usedBy(user *dsl.Source) *sourceList {
	if user.Table.Files != nil {
		return nil
	}
	if user.Mentions == nil {
		return l
	}
	var used *sourceList
	for _, name := range user.Mentions.Tables {
		found := l.find(name)
		if found != nil {
			used = &sourceList{found, used}
		} else if !slices.ContainsFunc(user.Mentions.With, func(own dsl.Name) bool { return name.Is(own.Text) }) {
			return l
		}
	}
	return used
}

// With returns the scope with a source added, which hides any other of its name.
func (s Scope) With(added *dsl.Source) Scope {
	s.sources = &sourceList{&source{added, s}, s.sources}
	return s
}

// Declare is [Scope.With] for a session, which may last for ever. It lets go of what can no longer be reached.
func (s Scope) Declare(added *dsl.Source) Scope {
	seen := s
	seen.sources = s.sources.usedBy(added)
	s.sources = &sourceList{&source{added, seen}, s.sources.without(added.Name)}
	return s
}

// Without returns the scope less a name. The sources that use it keep it.
func (s Scope) Without(name dsl.Name) Scope {
	s.sources = s.sources.without(name)
	return s
}

// Sources returns the sources that can be used, oldest first.
func (s Scope) Sources() []*dsl.Source {
	var all []*dsl.Source
	seen := map[string]bool{}
	for each := s.sources; each != nil; each = each.older {
		name := strings.ToLower(each.Name.Text)
		if !seen[name] {
			all = append(all, each.Source)
		}
		seen[name] = true
	}
	slices.Reverse(all)
	return all
}

// IsTrusted reports whether a name is that of a source which was named outside any sandbox.
func (s Scope) IsTrusted(name dsl.Name) bool {
	found := s.sources.find(name)
	return found != nil && found.scope.Sandbox == nil
}

func (s Scope) find(name dsl.Name) (*source, error) {
	if found := s.sources.find(name); found != nil {
		return found, nil
	}
	var names []string
	for _, each := range s.Sources() {
		names = append(names, each.Name.Text)
	}
	err := diag.Query(name.Span, "there is no source %s", name.Text)
	err.Err = ErrNoSource
	return nil, err.WithHint("declare it with SOURCE, or write a path in 'single quotes'").SuggestName(name.Text, names)
}
