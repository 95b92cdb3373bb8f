package spark

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the driver
	"encoding/json/v2"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode/utf16"

	"github.com/pql/pql/tuple/diag"
)

//go:embed driver.py
var driver []byte

// application is a running spark-submit. It is told what to do over a socket in a private folder, and
// ends when that closes, however this process ends.
type application struct {
	folder string
	stop   context.CancelFunc
	exited chan struct{}
	link   net.Conn
	reader *bufio.Reader
}

// Submit starts a Spark application that ships the running binary. It must be closed.
func Submit(ctx context.Context, master string, settings map[string]string) (_ Scheduler, err error) {
	submit, err := findSubmit()
	if err != nil {
		return nil, err
	}
	a := new(application)
	if a.folder, err = os.MkdirTemp("", "pql-spark"); err != nil {
		return nil, diag.IO(err, "cannot start Spark")
	}
	all := map[string]string{"spark.app.name": "pql", "spark.ui.showConsoleProgress": "false"}
	maps.Copy(all, settings)
	all["spark.master"], all["spark.submit.deployMode"] = master, "client"
	if err = a.writeFiles(all); err == nil {
		err = a.start(ctx, submit)
	}
	if err != nil {
		return nil, cmp.Or(diag.IO(err, "cannot start Spark"), a.Close())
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
			WithHint("install Spark 4 in your cluster's version, as with pip install pyspark, or conda install -c conda-forge pyspark openjdk=17")
	}
	return path, nil
}

func (a *application) path(name string) string { return filepath.Join(a.folder, name) }

// writeFiles keeps settings in a file, since they may hold secrets, and anyone can read a process's arguments.
func (a *application) writeFiles(settings map[string]string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	shipped := strings.ReplaceAll((&url.URL{Scheme: "file", Path: a.path("pql-task")}).String(), ",", "%2C")
	settings["spark.files"] = strings.TrimPrefix(settings["spark.files"]+","+shipped, ",")
	var properties bytes.Buffer
	for name, value := range settings {
		fmt.Fprintf(&properties, "%s=%s\n", escapeProperty(name), escapeProperty(value))
	}
	return errors.Join(os.Symlink(binary, a.path("pql-task")), os.WriteFile(a.path("driver.py"), driver, 0o600), os.WriteFile(a.path("settings"), properties.Bytes(), 0o600))
}

// escapeProperty spells text so that Java's reader of properties takes it as it is.
func escapeProperty(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&out, `\u%04x`, unit)
	}
	return out.String()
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
	command := exec.CommandContext(life, submit, "--properties-file", a.path("settings"), "--load-spark-defaults", a.path("driver.py"))
	command.Env, command.Stdout, command.Stderr = append(os.Environ(), "PQL_SPARK_SOCKET="+a.path("socket")), log, log
	// On this signal, Spark cancels its jobs and gives up its executors.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, 10*time.Second
	if a.stop, err = stop, command.Start(); err != nil {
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
	if <-a.exited; ctx.Err() != nil {
		return context.Cause(ctx)
	}
	log, _ := os.ReadFile(a.path("log")) // it only adds to the message
	return failureIn(string(log))
}

func (a *application) Define(ctx context.Context, stage Stage, spec []byte) error {
	return a.call(ctx, stage, spec, nil, nil)
}

func (a *application) Fetch(ctx context.Context, request Fetch, progress func(done, tasks int), take func(block []byte) error) error {
	return a.call(ctx, request, nil, progress, take)
}

func (a *application) call(ctx context.Context, request any, attached []byte, progress func(done, tasks int), take func([]byte) error) error {
	defer context.AfterFunc(ctx, func() { _ = a.link.Close() })()
	text, err := json.Marshal(request)
	if err != nil {
		return diag.Wrap(diag.ErrInternal, err, "cannot encode a request to Spark")
	}
	// If these fail, the reason is still to be read.
	if WriteFrame(a.link, 0, text) == nil && attached != nil {
		_ = WriteFrame(a.link, 0, attached)
	}
	for buffer := []byte(nil); ; {
		tag, data, err := ReadFrame(a.reader, buffer)
		switch buffer = data; {
		case err != nil:
			return a.ended(ctx)
		case tag == tagEnd:
			return nil
		case tag == tagFailed:
			return cmp.Or(context.Cause(ctx), failureIn(string(data)))
		case tag == tagProgress:
			var p struct{ Done, Tasks int }
			if json.Unmarshal(data, &p) == nil {
				progress(p.Done, p.Tasks)
			}
		default:
			if err := take(data); err != nil {
				return err
			}
		}
	}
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
