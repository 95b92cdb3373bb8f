package cli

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

// program is scripts that have been parsed, with those that they read.
type program struct {
	steps   []step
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

// program parses all the scripts before any runs.
func (f *flags) program() (*program, error) {
	p := new(program)
	if f.Command == nil && f.File == nil {
		return p, p.read(files.Standard)
	}
	commands, paths := f.Command, f.File
	for _, flag := range f.given {
		var err error
		switch flag {
		case "command":
			err = p.parse("-c", commands[0])
			commands = commands[1:]
		case "file":
			err = p.read(paths[0])
			paths = paths[1:]
		}
		if err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (f *flags) readsStdin() bool {
	return f.Command == nil && f.File == nil || slices.Contains(f.File, files.Standard)
}

// parse adds the steps of a script. name stands for it in errors.
func (p *program) parse(name, text string) error {
	script := &diag.Script{Name: name, Text: text}
	hasMarks := false
	for part := range pieces(text) {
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

func (p *program) addStatements(span diag.Span, part piece) error {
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

func (p *program) addCommand(span diag.Span) error {
	s, err := parseCommand(span)
	if err != nil {
		return err
	}
	if s.command == ".read" {
		if p.isSafeToRead(s.argument) {
			return p.read(s.argument)
		}
		reading := slices.Clone(p.reading)
		s.run = func(r *repl) error {
			later := &program{reading: reading}
			if err := later.read(s.argument); err != nil {
				return err
			}
			return r.runSteps(later.steps)
		}
	}
	p.steps = append(p.steps, s)
	return nil
}

// isSafeToRead reports whether no command so far can write a script. If one can, it is read only in its turn.
func (p *program) isSafeToRead(path string) bool {
	return !slices.ContainsFunc(p.steps, func(s step) bool {
		return s.changesFiles() && (s.command != ".output" || canonical(s.argument) == canonical(path))
	})
}

// changesFiles reports whether a step may write files that no check can foresee.
func (s step) changesFiles() bool {
	return s.command == ".shell" || s.command == ".output" || s.command == ".read"
}

func canonical(path string) string { return files.Canonical(files.Local{}, path) }

// read adds the steps of the script in a file.
func (p *program) read(path string) error {
	if slices.Contains(p.reading, canonical(path)) {
		return diag.New(diag.ErrQuery, "the script %s reads itself", path)
	}
	name, text, err := readScript(path)
	if err != nil {
		return err
	}
	p.reading = append(p.reading, canonical(path))
	defer func() { p.reading = p.reading[:len(p.reading)-1] }()
	return p.parse(name, text)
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
