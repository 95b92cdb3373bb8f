package https_test

import (
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/pql/pql"
	"github.com/pql/pql/arrowio/https"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
)

// site is a server on loopback. In a script, HOST stands for its address.
type site struct {
	t      *testing.T
	host   string
	system files.System
}

func serve(t *testing.T, handler http.HandlerFunc) site {
	server := httptest.NewUnstartedServer(handler)
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // of connections that a client gives up
	server.StartTLS()
	t.Cleanup(server.Close)
	return site{t, server.Listener.Addr().String(), https.OverTransport(files.Local{}, server.Client().Transport)}
}

func (s site) run(script string) (string, error) {
	var out strings.Builder
	engine, err := pql.Open(pql.Options{FS: s.system, Memory: 64 << 20, Stdout: &out})
	if err == nil {
		err = engine.Run(s.t.Context(), pql.Text(strings.ReplaceAll(script, "HOST", s.host)))
	}
	return out.String(), err
}

func (s site) gives(script, want string) {
	s.t.Helper()
	out, err := s.run(script)
	require.NoError(s.t, err)
	require.Equal(s.t, want, out)
}

func (s site) fails(script, message string) {
	s.t.Helper()
	_, err := s.run(script)
	require.ErrorContains(s.t, err, message)
}

func total(path string) string { return "SELECT sum(n) AS n FROM 'https://HOST/" + path + "'" }

// rows returns CSV of about 2 MB, in whose 20,000 rows n is the same.
func rows(n int) string {
	var out strings.Builder
	out.WriteString("n,s\n")
	for i := range 20_000 {
		fmt.Fprintf(&out, "%d,%s\n", n, tagOf(fmt.Sprint(i)))
	}
	return out.String()
}

func tagOf(text string) string { return fmt.Sprintf(`"%x"`, sha512.Sum384([]byte(text))) }

func withRanges(w http.ResponseWriter, r *http.Request, text string) {
	w.Header().Set("ETag", tagOf(text))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(text))
}

func whole(w http.ResponseWriter, _ *http.Request, text string) { _, _ = io.WriteString(w, text) }

func zipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, err := io.WriteString(w, text)
	require.NoError(t, errors.Join(err, w.Close()))
	return out.String()
}

// formats returns rows(1) in a file of each format, by its path.
func formats(t *testing.T) map[string]string {
	folder, texts := t.TempDir(), map[string]string{}
	source := filepath.Join(folder, "in.csv")
	require.NoError(t, os.WriteFile(source, []byte(rows(1)), 0o600))
	for _, name := range []string{"x.csv", "x.csv.gz", "x.jsonl", "x.parquet", "x.arrow"} {
		site{t: t}.gives(fmt.Sprintf("SELECT * FROM '%s' INTO '%s'", source, filepath.Join(folder, name)), "")
		text, err := os.ReadFile(filepath.Join(folder, name))
		require.NoError(t, err)
		texts["/"+name] = string(text)
	}
	return texts
}

func TestEveryFormatIsReadWithAndWithoutRanges(t *testing.T) {
	texts := formats(t)
	for _, send := range []func(http.ResponseWriter, *http.Request, string){withRanges, whole} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) {
			assert.Equal(t, "GET sig=a/k=b/c.txt", r.Method+" "+r.URL.RawQuery)
			send(w, r, texts[r.URL.Path])
		})
		for path := range texts {
			s.gives(total(path[1:]+"?sig=a/k=b/c.txt"), "n\n20000\n")
		}
	}
}

type countingWriter struct {
	http.ResponseWriter
	sent *atomic.Int64
}

func (c countingWriter) Write(data []byte) (int, error) {
	c.sent.Add(int64(len(data)))
	return c.ResponseWriter.Write(data)
}

func TestRangesSpareTheColumnsThatAreNotRead(t *testing.T) {
	text := formats(t)["/x.parquet"]
	var sent atomic.Int64
	s := serve(t, func(w http.ResponseWriter, r *http.Request) { withRanges(countingWriter{w, &sent}, r, text) })
	s.gives(total("x.parquet"), "n\n20000\n")
	require.Less(t, sent.Load(), int64(len(text)/2))
}

func TestAStatementSeesOneVersion(t *testing.T) {
	versions := []string{rows(1), rows(2)}
	for name, each := range map[string]struct {
		label  func(header http.Header, version int)
		ranged bool
	}{
		"tag": {func(h http.Header, v int) { h.Set("ETag", fmt.Sprintf(`"%d"`, v)) }, true},
		"old time": {func(h http.Header, v int) {
			h.Set("Last-Modified", time.Unix(int64(v), 0).UTC().Format(http.TimeFormat))
		}, true},
		"new time": {func(h http.Header, _ int) { h.Set("Date", http.TimeFormat); h.Set("Last-Modified", http.TimeFormat) }, false},
		"weak tag": {func(h http.Header, _ int) { h.Set("ETag", `W/"same"`) }, false},
		"nothing":  {func(http.Header, int) {}, false},
	} {
		t.Run(name, func(t *testing.T) {
			var requests atomic.Int32
			s := serve(t, func(w http.ResponseWriter, r *http.Request) {
				version := min(int(requests.Add(1))/3, 1)
				each.label(w.Header(), version)
				http.ServeContent(w, r, "", time.Time{}, strings.NewReader(versions[version]))
			})
			twice := total("x.csv") + " UNION ALL " + total("x.csv")
			if each.ranged {
				s.fails(twice, "changed")
			} else {
				s.gives(twice, "n\n20000\n20000\n")
			}
		})
	}
}

// cutWriter breaks the connection once some bytes are sent.
type cutWriter struct {
	http.ResponseWriter
	left int
}

func (c *cutWriter) Write(data []byte) (int, error) {
	n, err := c.ResponseWriter.Write(data[:min(len(data), c.left)])
	c.left -= n
	if n < len(data) {
		c.ResponseWriter.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	}
	return n, err
}

func TestABodyCutShortIsAnError(t *testing.T) {
	const text, kept = "n\n1\n2\n3\n", len("n\n1\n")
	sized := func(w http.ResponseWriter, r *http.Request, text string) {
		w.Header().Set("Content-Length", fmt.Sprint(len(text)))
		whole(w, r, text)
	}
	for _, send := range []func(http.ResponseWriter, *http.Request, string){withRanges, whole, sized} {
		serve(t, func(w http.ResponseWriter, r *http.Request) { send(&cutWriter{w, kept}, r, text) }).fails(total("x.csv"), "broke off")
	}
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Transfer-Encoding", "identity") // which ends the body by closing the connection
		whole(w, r, text)
	}).fails(total("x.csv"), "does not mark the end")
}

func TestAPassingFaultIsTriedAgain(t *testing.T) {
	var requests atomic.Int32
	serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		case 3:
			withRanges(&cutWriter{w, 3}, r, "n\n1\n2\n")
		default:
			withRanges(w, r, "n\n1\n2\n")
		}
	}).gives(total("x.csv"), "n\n3\n")
}

func TestOnlyTheRangeThatWasAskedForIsTaken(t *testing.T) {
	text := rows(1)
	for wanted, message := range map[string]string{"": "did not send the bytes", "bytes=5-100": "did not send the bytes", "bytes=99999999-": "changed"} {
		serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Range") != "bytes=0-0" {
				r.Header.Set("Range", wanted)
			}
			withRanges(w, r, text)
		}).fails(total("x.csv"), message)
	}
}

func TestAnEncodedFileIsDecodedOnce(t *testing.T) {
	text := zipped(t, "n\n1\n2\n")
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.URL.RawQuery)
		withRanges(w, r, text)
	})
	s.gives(total("x.csv?gzip"), "n\n3\n")
	s.gives(total("x.csv.gz?gzip"), "n\n3\n")
	s.fails(total("x.csv?br"), `encoding "br"`)
}

func TestAddressesDifferByTheirQueries(t *testing.T) {
	for _, send := range []func(http.ResponseWriter, *http.Request, string){withRanges, whole} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request) { send(w, r, "n\n"+r.URL.RawQuery+"\n") })
		s.gives(total("export?1")+" UNION ALL "+total("export?22"), "n\n1\n22\n")
	}
}

func TestNoSecretIsShownOrPassedOn(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.Empty(t, r.Referer())
		switch r.URL.Path {
		case "/x.csv", "/export":
			_, password, _ := r.BasicAuth()
			assert.Equal(t, "hunter2", password)
			withRanges(w, r, "n\n1\nbad\n")
		case "/moved.csv":
			http.Redirect(w, r, "/x.csv?sig=hunter2", http.StatusFound)
		case "/loop.csv":
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		case "/plain.csv":
			http.Redirect(w, r, "http://"+r.Host+"/x.csv?sig=hunter2", http.StatusFound)
		case "/broken.csv":
			http.Redirect(w, r, "https://"+r.Host+"/%zz?sig=hunter2", http.StatusFound)
		case "/denied.csv":
			http.Error(w, r.URL.String(), http.StatusForbidden)
		default:
			http.NotFound(w, r)
		}
	})
	for script, message := range map[string]string{
		"SELECT * FROM 'AT/moved.csv?SIG' WITH (filename = true)":         "/moved.csv\n",
		"EXPLAIN SELECT * FROM 'AT/x.csv?SIG'":                            "/x.csv",
		"SOURCE t (n int) FROM 'AT/x.csv?SIG'; SELECT * FROM t":           "/x.csv, line 3",
		"SELECT t.n FROM 'AT/export?SIG'":                                 "export",
		"EXPLAIN SELECT * FROM 'AT/export?SIG' JOIN 'AT/x.csv' USING (n)": "export",
		"SELECT n FROM 'AT/export?SIG', 'AT/x.csv'":                       "export",
		"SELECT * FROM 'AT/x.csv?SIG' (":                                  "unexpected",
		"SELECT nope FROM 'AT/x.csv?SIG'":                                 "nope",
		"SELECT * FROM 'AT/none.csv?SIG'":                                 "404 Not Found",
		"SELECT * FROM 'AT/denied.csv?SIG'":                               "403 Forbidden",
		"SELECT * FROM 'AT/loop.csv?SIG'":                                 "more than 10 times",
		"SELECT * FROM 'AT/plain.csv?SIG'":                                "not https",
		"SELECT * FROM 'AT/broken.csv?SIG'":                               "Location",
		"SELECT * FROM 'AT/%zz?SIG'":                                      "not a valid address",
		"SELECT * FROM 'https://me:hunter2/hunter2@HOST/x.csv'":           "not a valid address",
		"SELECT * FROM 'https://me:hunter2#hunter2@HOST/x.csv'":           "not a valid address",
		"SELECT * FROM 'http://HOST/x.csv?SIG'":                           "use https://",
		"SELECT 1 AS n INTO 'AT/x.csv?SIG'":                               "can only be read",
		"SELECT 1 AS n INTO 'AT/t/'":                                      "can only be read",
	} {
		out, err := s.run(strings.NewReplacer("AT", "https://me:hunter2@HOST", "SIG", "sig=hunter2").Replace(script))
		if err != nil {
			out += diag.Render(err)
		}
		assert.Contains(t, out, message, script)
		assert.NotContains(t, out, "hunter2", script)
	}
}

func TestAProgramHasToOptIn(t *testing.T) {
	s := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request came") })
	s.system = nil
	s.fails(total("x.csv"), "cannot read")
	s.system = https.Over(files.Local{})
	s.fails(total("x.csv"), "certificate")
}
