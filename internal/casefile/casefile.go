// Package casefile reads the cases of the main suite, for tests. testdata/cases/README.md describes them.
package casefile

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Case is the text of each section, by its heading.
type Case struct {
	Name     string
	Sections map[string]string
}

var (
	caseStart    = regexp.MustCompile(`(?m)^=== (.+)\n`)
	sectionStart = regexp.MustCompile(`(?m)^-- (.+) --\n`)
)

// cutAt returns what precedes the first heading, and the text under each heading.
func cutAt(heading *regexp.Regexp, text string) (before string, parts map[string]string) {
	bodies := heading.Split(text, -1)
	parts = map[string]string{}
	for i, match := range heading.FindAllStringSubmatch(text, -1) {
		body := strings.TrimRight(bodies[i+1], "\n")
		if body != "" {
			body += "\n"
		}
		parts[match[1]] = body
	}
	return bodies[0], parts
}

// ReadAll returns the cases in the files that match a pattern.
func ReadAll(pattern string) (all []Case, err error) {
	paths, err := filepath.Glob(pattern)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		common, cases := cutAt(caseStart, string(text))
		for name, body := range cases {
			_, sections := cutAt(sectionStart, common)
			_, own := cutAt(sectionStart, body)
			maps.Copy(sections, own)
			all = append(all, Case{filepath.Base(path) + "/" + name, sections})
		}
	}
	slices.SortFunc(all, func(a, b Case) int { return strings.Compare(a.Name, b.Name) })
	return all, err
}

// WriteFiles writes the sections that are files into a folder.
func (c Case) WriteFiles(folder string) error {
	for name, body := range c.Sections {
		if name == "run" || name == "stdout" || strings.HasPrefix(name, "fails ") {
			continue
		}
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(body), 0o666); err != nil {
			return err
		}
	}
	return nil
}
