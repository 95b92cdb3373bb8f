package s3_test

import (
	"cmp"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/internal/dataset"
	"github.com/pql/pql/arrowio/s3"
	"github.com/pql/pql/internal/files"
)

// bench is a mock, with the AWS settings pointed at it alone.
type bench struct {
	*mock
	t      *testing.T
	memory int64
	system files.System
}

func start(t *testing.T, q quirks) *bench {
	m := &mock{objects: map[string]stored{}, uploads: map[string]*pending{}, quirks: q}
	server := httptest.NewUnstartedServer(m)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // of connections that a client gives up
	server.StartTLS()
	t.Cleanup(server.Close)
	authority := filepath.Join(t.TempDir(), "ca.pem")
	require.NoError(t, os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	pointSettingsAt(server, t.Setenv)
	t.Setenv("AWS_CA_BUNDLE", authority)
	return &bench{mock: m, t: t, system: s3.Over(files.Local{})}
}

// pointSettingsAt leaves the AWS settings no way to any other host.
func pointSettingsAt(server *httptest.Server, set func(name, value string)) {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			set(name, "")
		}
	}
	for name, value := range map[string]string{
		"ENDPOINT_URL": server.URL, "REGION": "us-east-1", "ACCESS_KEY_ID": "test-key", "SECRET_ACCESS_KEY": "test-secret",
		"EC2_METADATA_DISABLED": "true", "CONFIG_FILE": os.DevNull, "SHARED_CREDENTIALS_FILE": os.DevNull, "MAX_ATTEMPTS": "1",
	} {
		set("AWS_"+name, value)
	}
}

// serveObject starts a mock for the example. The settings stay as it leaves them, since each test makes its own.
func serveObject(name, text string) (stop func()) {
	m := &mock{objects: map[string]stored{}}
	m.put(name, text)
	server := httptest.NewServer(m)
	pointSettingsAt(server, func(name, value string) { _ = os.Setenv(name, value) })
	return server.Close
}

// set changes a setting, which a system reads only once.
func (b *bench) set(name, value string) {
	b.t.Setenv(name, value)
	b.system = s3.Over(files.Local{})
}

// impatient makes a writer take another for dead at once.
func (b *bench) impatient() {
	usual := dataset.Patience
	dataset.Patience = time.Millisecond
	b.t.Cleanup(func() { dataset.Patience = usual })
}

func (b *bench) run(script string) (string, error) {
	var out strings.Builder
	engine, err := pql.Open(pql.Options{
		FS: b.system, Memory: cmp.Or(b.memory, 256<<20), Stdout: &out, Notice: func(text string) { out.WriteString("notice: " + text + "\n") },
	})
	if err == nil {
		err = engine.Run(b.t.Context(), pql.Text(script))
	}
	return out.String(), err
}

func (b *bench) must(script string) string {
	b.t.Helper()
	out, err := b.run(script)
	require.NoError(b.t, err)
	return out
}

func (b *bench) fails(script, message string) {
	b.t.Helper()
	_, err := b.run(script)
	require.ErrorContains(b.t, err, message)
}

func (b *bench) failure(script string) error {
	_, err := b.run(script)
	return err
}

func total(path string) string { return "SELECT sum(n) AS n FROM '" + path + "'" }

// sums requires the sum of the field n under a path.
func (b *bench) sums(path string, want int) {
	b.t.Helper()
	require.Equal(b.t, fmt.Sprintf("n\n%d\n", want), b.must(total(path)))
}

// write is a statement that puts n in each of the partitions k=a and k=b.
func write(folder string, n int, options string) string {
	return fmt.Sprintf("SELECT k, %d AS n FROM (SELECT 'a' AS k UNION ALL SELECT 'b') AS t INTO '%s' WITH (partition_by = k%s)", n, folder, options)
}

// deny refuses the requests that a role is not allowed.
func (b *bench) deny(denied func(request) bool) {
	b.setFront(func(w http.ResponseWriter, r request) {
		if denied(r) {
			refuse(w, http.StatusForbidden, "AccessDenied")
		} else {
			b.serve(w, r)
		}
	})
}

func doing(actions ...string) func(request) bool {
	return func(r request) bool { return slices.Contains(actions, r.action) }
}

// outside is the policy of a role that has one prefix. It may not learn that a key is missing.
func (b *bench) outside(prefix string) func(request) bool {
	return func(r request) bool {
		_, exists := b.object(r.name())
		return !strings.HasPrefix(r.key+r.query.Get("prefix"), prefix) || r.action == "ListUploads" || doing("Head", "Get")(r) && !exists
	}
}

// largeText is CSV of about 12 MiB, in which n is 1 in each row.
func largeText() (text string, rows int) {
	const count = 12_000
	var out strings.Builder
	out.WriteString("n,s\n")
	for i := range count {
		out.WriteString("1,x" + strings.Repeat(fmt.Sprintf("%05d", i), 200+i%7) + "\n")
	}
	return out.String(), count
}
