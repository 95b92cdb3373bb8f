package jsontext

import (
	"github.com/pql/pql/arrowio/internal/infer"
	"github.com/pql/pql/internal/wire"
)

type frozenTypes struct {
	Readings []frozenReading
	Sampled  bool
}

// frozenReading is a reading whose fields can be encoded.
type frozenReading struct {
	Reading infer.Reading
	Key     string
	Respelt bool
	Element *frozenReading
	Members []frozenReading
}

func (t *jsonTable) FreezeTypes() ([]byte, error) {
	return wire.Encode(frozenTypes{(&reading{members: t.readings}).frozen().Members, t.sampled})
}

func (t *jsonTable) thaw() error {
	frozen, err := wire.Decode[frozenTypes](t.FrozenTypes)
	t.readings = frozenReading{Members: frozen.Readings}.thawed().members
	t.sampled = frozen.Sampled
	return err
}

func (r *reading) frozen() frozenReading {
	f := frozenReading{Reading: r.Reading, Key: r.key, Respelt: r.respelt}
	if r.element != nil {
		f.Element = new(r.element.frozen())
	}
	for _, member := range r.members {
		f.Members = append(f.Members, member.frozen())
	}
	return f
}

func (f frozenReading) thawed() *reading {
	r := &reading{Reading: f.Reading, key: f.Key, respelt: f.Respelt, index: map[string]int{}}
	for i, member := range f.Members {
		r.members = append(r.members, member.thawed())
		r.index[member.Key] = i
	}
	if f.Element != nil {
		r.element = f.Element.thawed()
	}
	return r
}
