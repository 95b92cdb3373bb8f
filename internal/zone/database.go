package zone

import (
	"archive/zip"
	"cmp"
	_ "embed"
	"io/fs"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/pql/pql/internal/diag"
)

// archive is the IANA database, which is in the public domain, as Go's release has it. Package time/tzdata has the
// same, but time.LoadLocation prefers the machine's files to it.
//
//go:generate cp -f $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var archive string

type database struct {
	names []string
	zones map[string]func() *Zone // by name in lower case
}

var embedded = sync.OnceValue(func() database {
	files := must(zip.NewReader(strings.NewReader(archive), int64(len(archive))))
	db := database{zones: map[string]func() *Zone{}}
	for _, file := range files.File {
		db.names = append(db.names, file.Name)
		db.zones[strings.ToLower(file.Name)] = sync.OnceValue(func() *Zone {
			return tabulate(must(time.LoadLocationFromTZData(file.Name, must(fs.ReadFile(files, file.Name)))))
		})
	}
	return db
})

// must is for reading the archive, all of which a test reads.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Find returns the zone that has a name, in any letter case, or nil. It allocates only on a zone's first use.
func Find(name string) *Zone {
	var lower [40]byte // longer than any name
	if len(name) > len(lower) {
		return nil
	}
	if strings.EqualFold(name, UTC.name) {
		return UTC
	}
	for i := range len(name) {
		lower[i] = name[i]
		if name[i] >= 'A' && name[i] <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	if load := embedded().zones[string(lower[:len(name)])]; load != nil {
		return load()
	}
	return nil
}

// Load is [Find] with an error that suggests the nearest name.
func Load(name string) (*Zone, error) {
	if z := Find(name); z != nil {
		return z, nil
	}
	err := diag.New(diag.ErrQuery, "there is no time zone %s", diag.Quote(name))
	if nearest := nearestName(name); nearest != "" {
		return nil, err.WithHint("did you mean %s?", diag.Literal(nearest))
	}
	return nil, err.WithHint("name a region and a city, as in 'Europe/Oslo'")
}

// nearestName goes by the city first, since the region may be wrong or missing.
func nearestName(name string) string {
	if strings.ContainsAny(name, "+-") && strings.ContainsAny(name, "0123456789") {
		return "" // the names that look like an offset have the opposite sign
	}
	name = strings.ReplaceAll(name, " ", "_")
	var cities []string
	zoneOf := map[string]string{}
	for _, known := range embedded().names {
		if region, city := path.Split(known); region != "" {
			cities = append(cities, city)
			zoneOf[city] = known
		}
	}
	for _, city := range cities {
		if strings.EqualFold(city, path.Base(name)) {
			return zoneOf[city]
		}
	}
	switch {
	case strings.Contains(name, "/"):
		return cmp.Or(zoneOf[diag.Nearest(path.Base(name), cities)], diag.Nearest(name, embedded().names))
	case len(name) > len("Local"): // a shorter word, such as CEST, is near to many cities
		return zoneOf[diag.Nearest(name, cities)]
	}
	return ""
}

// MarshalBinary returns the name.
func (z *Zone) MarshalBinary() ([]byte, error) { return []byte(z.name), nil }

// UnmarshalBinary makes z the zone that has a name.
func (z *Zone) UnmarshalBinary(name []byte) error {
	found, err := Load(string(name))
	if err == nil {
		*z = *found
	}
	return err
}
