package enginetest

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/mem"
)

// hintStep is one line of a file in testdata/hints, whose README describes the verbs.
type hintStep struct{ verb, text, place string }

// readHintCases returns the cases of each file, with the steps that the file's cases share put first.
func readHintCases(t *testing.T) (cases [][]hintStep) {
	paths, err := filepath.Glob("testdata/hints/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		var shared, steps []hintStep
		for i, line := range strings.Split(string(text)+"\n", "\n") {
			verb, rest, _ := strings.Cut(line, " ")
			step := hintStep{verb, strings.TrimSpace(rest), fmt.Sprintf("%s:%d", filepath.Base(path), i+1)}
			switch {
			case verb == "#":
			case verb == "all":
				shared = append(shared, hintStep{"first", step.text, step.place})
			case verb != "":
				steps = append(steps, step)
			case steps != nil:
				cases = append(cases, append(append([]hintStep{}, shared...), steps...))
				steps = nil
			}
		}
	}
	return cases
}

// hintUser is someone who runs scripts in the working folder, and does as the hints say.
type hintUser struct {
	t        *testing.T
	testdata string
	options  pql.Options
	params   pql.Params
	sandbox  *pql.Sandbox
	stdin    string
	preamble string
	tried    string // the script that got the hint

	// These are of the latest script.
	out     strings.Builder
	notices []string
	err     error
}

func (u *hintUser) run(script string) {
	u.out.Reset()
	u.notices = nil
	options := u.options
	options.Stdin = strings.NewReader(u.stdin)
	options.Stdout = &u.out
	options.Notice = func(text string) { u.notices = append(u.notices, text) }
	engine, err := pql.Open(options)
	if u.err = err; err != nil {
		return
	}
	standInForSpark(engine, func(blocks [][]byte) [][]byte { return blocks })
	with := []pql.RunOption{u.params}
	if u.sandbox != nil {
		with = append(with, *u.sandbox, pql.To(&u.out), pql.Source("given", pql.FromSlice([]struct{ N int }{{7}})))
	}
	u.err = engine.Run(u.t.Context(), pql.Text(u.preamble+script), with...)
}

func (u *hintUser) unquote(text string) string {
	plain, err := strconv.Unquote(text)
	require.NoError(u.t, err, text)
	return plain
}

func (u *hintUser) write(path string, content []byte) {
	require.NoError(u.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(u.t, os.WriteFile(path, content, 0o600))
}

// prepare takes a step that changes the files or the settings.
func (u *hintUser) prepare(step hintStep) {
	name, rest, _ := strings.Cut(step.text, " ")
	switch step.verb {
	case "file":
		u.write(name, []byte(u.unquote(rest)))
	case "copy":
		content, err := os.ReadFile(filepath.Join(u.testdata, name))
		require.NoError(u.t, err)
		u.write(cmp.Or(rest, filepath.Base(name)), content)
	case "move":
		require.NoError(u.t, os.Rename(name, rest))
	case "cut":
		require.NoError(u.t, os.Truncate(name, 100))
	case "stdin":
		u.stdin = u.unquote(step.text)
	case "param":
		u.params[name] = rest
	case "first":
		u.preamble += step.text + "; "
	case "memory":
		size, err := mem.ParseSize(name)
		require.NoError(u.t, err)
		u.options.Memory = size
	case "sandbox":
		u.sandbox = &pql.Sandbox{Memory: 48 * mem.MiB, TempBytes: mem.MiB, ResultBytes: 1000}
		if name != "" {
			u.sandbox.FS = os.DirFS(name)
		}
	case "spark":
		u.options.Spark = nil
		if name == "on" {
			u.options.Spark = &pql.Spark{Master: "a stand-in"}
		}
	default:
		require.Fail(u.t, "there is no step "+step.verb, step.place)
	}
}

// outcome spells what the latest script printed on one line, or its error.
func (u *hintUser) outcome() string {
	if u.err != nil {
		return "error: " + u.err.Error()
	}
	return strings.TrimSpace(strings.ReplaceAll(strings.TrimSuffix(u.out.String(), "\n"), "\n", " | "))
}

func (u *hintUser) take(step hintStep) {
	switch step.verb {
	case "make":
		u.run(step.text)
		require.NoError(u.t, u.err, step.place)
	case "try":
		u.tried = step.text
		if strings.HasPrefix(step.text, `"`) {
			u.tried = u.unquote(step.text)
		}
		u.run(u.tried)
	case "add":
		u.run(u.tried + " " + step.text)
	case "edit":
		old, replacement, _ := strings.Cut(step.text, " =>")
		require.Contains(u.t, u.tried, old, step.place)
		u.run(strings.ReplaceAll(u.tried, old, strings.TrimSpace(replacement)))
	case "again":
		u.run(u.tried)
	case "then":
		u.run(step.text)
	case "hint":
		assert.Equal(u.t, step.text, casefile.HintOf(u.err), "%s gives %.300s", step.place, u.outcome())
	case "notice":
		assert.Equal(u.t, step.text, strings.Join(u.notices, " | "), "%s gives %.300s", step.place, u.outcome())
	case "fails":
		assert.ErrorContains(u.t, u.err, step.text, step.place)
	case "gives":
		assert.Equal(u.t, step.text, u.outcome(), step.place)
	default:
		u.prepare(step)
	}
}

func TestHintsWorkWhenFollowed(t *testing.T) {
	testdata, err := filepath.Abs("testdata")
	require.NoError(t, err)
	for _, steps := range readHintCases(t) {
		last := steps[len(steps)-1]
		t.Run(last.place, func(t *testing.T) {
			require.Contains(t, []string{"gives", "fails"}, last.verb, "a case ends with what following the hint leads to")
			t.Chdir(t.TempDir())
			user := &hintUser{t: t, testdata: testdata, options: pql.Options{Memory: 256 * mem.MiB, Threads: 2}, params: pql.Params{}}
			for _, step := range steps {
				user.take(step)
			}
		})
	}
}
