package main

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// binDir holds the pql that the tests run.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "pql-test"); err != nil {
		panic(err)
	}
	build := exec.Command("go", "build", "-o", binDir, ".")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	status := 1
	if build.Run() == nil {
		status = m.Run()
	}
	_ = os.RemoveAll(binDir)
	os.Exit(status)
}

// shell runs a bash script in a folder, with pql on its path.
func shell(t *testing.T, folder, script string) (stdout, stderr string, status int) {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("this test needs bash")
	}
	var out, errs bytes.Buffer
	command := exec.CommandContext(t.Context(), "bash", "-ec", script)
	command.Dir, command.Stdout, command.Stderr = folder, &out, &errs
	command.Env = append(os.Environ(), "PATH="+binDir+string(os.PathListSeparator)+os.Getenv("PATH"), "LC_ALL=C")
	var exit *exec.ExitError
	if err := command.Run(); !errors.As(err, &exit) {
		require.NoError(t, err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

var (
	caseStart    = regexp.MustCompile(`(?m)^=== (.+)\n`)
	sectionStart = regexp.MustCompile(`(?m)^-- (.+) --\n`)
)

// cutAt returns what precedes the first heading, and the text under each heading.
func cutAt(heading *regexp.Regexp, text string) (before string, parts map[string]string) {
	bodies, parts := heading.Split(text, -1), map[string]string{}
	for i, match := range heading.FindAllStringSubmatch(text, -1) {
		parts[match[1]] = bodies[i+1]
	}
	return bodies[0], parts
}

// TestCases runs the main suite. testdata/cases/README.md describes its files.
func TestCases(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/cases/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		common, cases := cutAt(caseStart, string(text))
		for name, body := range cases {
			t.Run(filepath.Base(path)+"/"+name, func(t *testing.T) {
				t.Parallel()
				_, sections := cutAt(sectionStart, common)
				_, own := cutAt(sectionStart, body)
				maps.Copy(sections, own)
				runCase(t, sections)
			})
		}
	}
}

func runCase(t *testing.T, sections map[string]string) {
	folder, script, wantStatus := t.TempDir(), "pql -f q.pql", 0
	var wantWords []string
	var wantOut *string
	for name, body := range sections {
		if body = strings.TrimRight(body, "\n"); body != "" {
			body += "\n"
		}
		switch status, fails := strings.CutPrefix(name, "fails "); {
		case fails:
			wantStatus, _ = strconv.Atoi(status)
			wantWords = strings.Split(strings.ToLower(body), "\n")
		case name == "run":
			script = body
		case name == "stdout":
			wantOut = &body
		default:
			require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o777))
			require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(body), 0o666))
		}
	}
	require.True(t, wantOut != nil || wantStatus != 0, "the case asserts nothing")
	stdout, stderr, status := shell(t, folder, script)
	require.Equal(t, wantStatus, status, stderr)
	assert.NotContains(t, stderr, "goroutine ")
	for _, word := range wantWords {
		assert.Contains(t, strings.ToLower(stderr), word)
	}
	if wantOut != nil {
		assert.Equal(t, *wantOut, stdout, stderr)
	}
}
