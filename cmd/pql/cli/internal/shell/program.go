package shell

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// maxScriptBytes keeps a data file that is given as a script from being read whole.
const maxScriptBytes = 16 * mem.MiB

// Program is scripts that have been parsed, with those that they read. The zero Program is empty.
type Program struct {
	steps   []step
	texts   []string // of all the scripts
	reading []string // the scripts that have led to the one at hand, by canonical name
}

// step is a dot command, or all the statements between two, which run as one job.
type step struct {
	statements *pql.Script // or nil
	count      int
	hasInto    bool

	command  string // its name
	argument string
	span     diag.Span
	run      action
	sets     *parameter // or nil
}

// Parse adds the steps of a script. name stands for it in errors.
func (p *Program) Parse(name, text string) error {
	script := &diag.Script{Name: name, Text: text}
	p.texts = append(p.texts, text)
	hasMarks := false
	for part := range segments(text) {
		span := diag.Span{Script: script, Start: part.start, End: part.end}
		var err error
		switch {
		case part.isCommand:
			err = diag.At(span, p.addCommand(span))
		case part.hasMarks && hasMarks: // each job counts them from 1
			err = diag.New(diag.ErrQuery, "%s has ? both before and after a dot command", name).WithHint("number them: $1, $2 and so on")
		default:
			err = p.addStatements(span, part)
		}
		if err != nil {
			return err
		}
		hasMarks = hasMarks || part.hasMarks
	}
	return nil
}

// statements returns them all as one script. isWhole is false if a dot command runs more.
func (p *Program) statements() (all *pql.Script, isWhole bool) {
	all = new(pql.Script)
	for _, s := range p.steps {
		if s.statements != nil {
			all = all.Then(s.statements)
		} else if s.command == ".read" || s.command == ".schema" {
			return nil, false
		}
	}
	return all, true
}

func (p *Program) addStatements(span diag.Span, part segment) error {
	linesAbove := strings.Repeat("\n", strings.Count(span.Script.Text[:span.Start], "\n")) // so that errors name the right one
	statements, err := pql.Parse(span.Script.Name, linesAbove+span.Text())
	if err != nil {
		return err
	}
	if len(p.steps) == 0 || p.steps[len(p.steps)-1].statements == nil {
		p.steps = append(p.steps, step{statements: new(pql.Script)})
	}
	last := &p.steps[len(p.steps)-1]
	last.statements = last.statements.Then(statements)
	last.count += part.count
	last.hasInto = last.hasInto || part.hasInto
	return nil
}

func (p *Program) addCommand(span diag.Span) error {
	s, err := parseCommand(span)
	if err != nil {
		return err
	}
	if s.command == ".read" {
		if p.isSafeToRead(s.argument) {
			return p.Read(s.argument)
		}
		reading := slices.Clone(p.reading)
		s.run = func(sh *Shell) error {
			later := &Program{reading: reading}
			if err := later.Read(s.argument); err != nil {
				return err
			}
			return sh.runSteps(later.steps)
		}
	}
	p.steps = append(p.steps, s)
	return nil
}

// isSafeToRead reports whether no command so far can write a script. If one can, it is read only in its turn.
func (p *Program) isSafeToRead(path string) bool {
	return !slices.ContainsFunc(p.steps, func(s step) bool {
		return s.changesFiles() && (s.command != ".output" || canonical(s.argument) == canonical(path))
	})
}

// changesFiles reports whether a step may write files that no check can foresee.
func (s step) changesFiles() bool {
	return s.command == ".shell" || s.command == ".output" || s.command == ".read"
}

func canonical(path string) string { return files.Canonical(files.Local{}, path) }

// Read adds the steps of the script in a file.
func (p *Program) Read(path string) error {
	if slices.Contains(p.reading, canonical(path)) {
		return diag.New(diag.ErrQuery, "the script %s reads itself", path)
	}
	name, text, err := readScript(path)
	if err != nil {
		return err
	}
	p.reading = append(p.reading, canonical(path))
	defer func() { p.reading = p.reading[:len(p.reading)-1] }()
	return p.Parse(name, text)
}

func readScript(path string) (name, text string, err error) {
	name = "stdin"
	source := io.Reader(os.Stdin)
	if path != files.Standard {
		file, err := os.Open(path)
		if err != nil {
			return "", "", diag.New(diag.ErrQuery, "%v", files.Error(err, "read the script", path))
		}
		defer file.Close() //nolint:errcheck // it is only read
		name = path
		source = file
	}
	content, err := io.ReadAll(io.LimitReader(files.DecodeMarked(source), maxScriptBytes+1))
	switch {
	case err != nil:
		return "", "", diag.New(diag.ErrQuery, "%v", files.Error(err, "read the script", name))
	case len(content) > maxScriptBytes:
		return "", "", diag.New(diag.ErrQuery, "the script %s is larger than the limit of %s", name, mem.FormatSize(maxScriptBytes))
	}
	return name, string(content), nil
}

func localPath(path string) string {
	return files.ExpandHome(path, func() string { return files.Home(files.Local{}) })
}
