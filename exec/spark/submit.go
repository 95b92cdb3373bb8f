package spark

import (
	"bufio"
	"cmp"
	"context"
	_ "embed" // for the driver
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/pql/pql/internal/diag"
)

//go:embed driver.py
var driver []byte

// application is a running spark-submit. It is told what to do over a socket in a private folder, and
// ends when that closes, however this process ends.
type application struct {
	settings settings
	folder   string
	stop     context.CancelFunc
	exited   chan struct{}
	link     net.Conn
	reader   *bufio.Reader
}

// Submit starts a Spark application that ships the running binary. It must be closed.
func Submit(ctx context.Context, master string, given map[string]string) (Scheduler, error) {
	s := settings{master: master, given: given}
	submit, err := findSubmit()
	if err := cmp.Or(s.checkDeployMode(), err); err != nil {
		return nil, err
	}
	if s.defaults, err = readDefaults(guessSettingsFolder(submit)); err != nil {
		return nil, err
	}
	a, err := launch(ctx, submit, s)
	if err != nil {
		return nil, err
	}
	// A vendor's spark-submit is often a script that names another folder.
	s.defaults, err = a.findDefaults(ctx)
	if err == nil && s.defaults == a.settings.defaults {
		return a, nil
	}
	if err := cmp.Or(err, a.Close()); err != nil {
		return nil, err
	}
	if a, err = launch(ctx, submit, s); err != nil {
		return nil, err
	}
	return a, nil
}

func findSubmit() (string, error) {
	path, err := exec.LookPath("spark-submit")
	if home := os.Getenv("SPARK_HOME"); home != "" {
		path, err = exec.LookPath(filepath.Join(home, "bin", "spark-submit"))
	}
	if err != nil {
		return "", diag.New(diag.ErrIO, "cannot find spark-submit, in $SPARK_HOME/bin or else on the PATH").
			WithHint("install Spark 3.5 or 4 in your cluster's version, as with pip install pyspark, or conda install -c conda-forge pyspark openjdk=17")
	}
	return path, nil
}

func guessSettingsFolder(submit string) string {
	if target, err := filepath.EvalSymlinks(submit); err == nil {
		submit = target
	}
	home := cmp.Or(os.Getenv("SPARK_HOME"), filepath.Dir(filepath.Dir(submit)))
	return cmp.Or(os.Getenv("SPARK_CONF_DIR"), filepath.Join(home, "conf"))
}

// launch returns an application whose driver waits for requests, and has not yet gone to the cluster.
func launch(ctx context.Context, submit string, s settings) (_ *application, err error) {
	a := &application{settings: s}
	if a.folder, err = os.MkdirTemp("", "pql-spark"); err != nil {
		return nil, diag.IO(err, "cannot start Spark")
	}
	if err = a.writeFiles(); err == nil {
		err = a.start(ctx, submit)
	}
	if err != nil {
		return nil, cmp.Or(diag.IO(err, "cannot start Spark"), a.Close())
	}
	return a, nil
}

func (a *application) path(name string) string { return filepath.Join(a.folder, name) }

// writeFiles keeps settings in a file, since they may hold secrets, and anyone can read a process's arguments.
func (a *application) writeFiles() error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	return errors.Join(
		os.Symlink(binary, a.path("pql-task")),
		os.WriteFile(a.path("driver.py"), driver, 0o600),
		os.WriteFile(a.path("settings"), a.settings.properties(), 0o600),
	)
}

func (a *application) start(ctx context.Context, submit string) (err error) {
	listener, err := net.Listen("unix", a.path("socket"))
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // it may be closed already
	log, err := os.Create(a.path("log"))
	if err != nil {
		return err
	}
	defer log.Close() //nolint:errcheck // only the child writes to it
	life, stop := context.WithCancel(ctx)
	command := exec.CommandContext(life, submit, "--properties-file", a.path("settings"), a.path("driver.py"))
	command.Env = append(os.Environ(), "PQL_SPARK_SOCKET="+a.path("socket"))
	command.Stdout = log
	command.Stderr = log
	// On this signal, Spark cancels its jobs and gives up its executors.
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 10 * time.Second
	a.stop = stop
	if err := command.Start(); err != nil {
		return err
	}
	a.exited = make(chan struct{})
	go func() {
		defer close(a.exited)
		_ = command.Wait() // the log says more than the status
		_ = listener.Close()
	}()
	if a.link, err = listener.Accept(); err != nil {
		return a.ended(ctx)
	}
	a.reader = bufio.NewReader(a.link)
	return nil
}

// ended returns the error for an application that has gone.
func (a *application) ended(ctx context.Context) error {
	a.stop()
	<-a.exited
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	log, _ := os.ReadFile(a.path("log")) // it only adds to the message
	return failureIn(string(log))
}

// Close ends the application, and waits for it.
func (a *application) Close() error {
	if a.link != nil {
		_ = a.link.Close() // it may be closed already
		defer time.AfterFunc(10*time.Second, a.stop).Stop()
	}
	if a.exited != nil {
		<-a.exited
	}
	if a.stop != nil {
		a.stop()
	}
	return diag.IO(os.RemoveAll(a.folder), "cannot clean up after Spark")
}
