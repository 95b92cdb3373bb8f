package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
)

// binDir holds the pql that the tests run.
var binDir string

func TestMain(m *testing.M) {
	var err error
	if binDir, err = os.MkdirTemp("", "pql-test"); err != nil {
		panic(err)
	}
	for _, each := range []os.Signal{os.Interrupt, syscall.SIGHUP} {
		if signal.Ignored(each) { // which the programs that tests start would inherit
			signal.Notify(make(chan os.Signal, 1), each)
		}
	}
	status := 1
	if err := buildCommand(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		status = m.Run()
	}
	_ = os.RemoveAll(binDir)
	os.Exit(status)
}

// buildCommand puts pql in binDir. If $EMULATOR is set, as by make test-arm, that is a script which runs the binary under it.
func buildCommand() error {
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", binDir, ".")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	build.Stderr = os.Stderr
	emulator := os.Getenv("EMULATOR")
	if err := build.Run(); err != nil || emulator == "" {
		return err
	}
	command := filepath.Join(binDir, "pql")
	if err := os.Rename(command, command+".emulated"); err != nil {
		return err
	}
	return os.WriteFile(command, fmt.Appendf(nil, "#!/bin/sh\nexec %s '%s.emulated' \"$@\"\n", emulator, command), 0o755)
}

// shell runs a bash script in a folder, with pql on its path.
func shell(t testing.TB, folder, script string) (stdout, stderr string, status int) {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("this test needs bash")
	}
	if strings.Contains(script, "$PEERS") && os.Getenv("PEERS") == "" {
		t.Skip("make test-peers runs this")
	}
	testdata, err := filepath.Abs("../../testdata")
	require.NoError(t, err)
	var out, errs bytes.Buffer
	command := exec.CommandContext(t.Context(), "bash", "-ec", script)
	command.Dir = folder
	command.Stdout = &out
	command.Stderr = &errs
	command.Env = append(os.Environ(), "PATH="+binDir+string(os.PathListSeparator)+os.Getenv("PATH"), "LC_ALL=C", "TESTDATA="+testdata)
	var exit *exec.ExitError
	if err := command.Run(); !errors.As(err, &exit) {
		require.NoError(t, err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

// TestCases runs the main suite.
func TestCases(t *testing.T) {
	cases, err := casefile.ReadAll("../../testdata/cases/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, cases)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			runCase(t, c)
		})
	}
}

func runCase(t *testing.T, c casefile.Case) {
	folder := t.TempDir()
	script := "pql -f q.pql"
	wantStatus := 0
	require.NoError(t, c.WriteFiles(folder))
	var wantWords []string
	var wantOut *string
	for name, body := range c.Sections {
		switch status, fails := strings.CutPrefix(name, "fails "); {
		case fails:
			wantStatus, _ = strconv.Atoi(status)
			wantWords = strings.Split(strings.ToLower(body), "\n")
		case name == "run":
			script = body
		case name == "stdout":
			wantOut = &body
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
