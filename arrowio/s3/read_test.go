package s3_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/internal/casefile"
)

func TestAListingGoesOnAfterEmptyPages(t *testing.T) {
	b := start(t, quirks{emptyPages: true})
	for i := range 12 {
		b.put(fmt.Sprintf("b/logs/%d/x.csv", i), "n\n1\n")
	}
	for _, path := range []string{"s3://b/logs", "s3://b/logs/", "s3://b/logs/*/x.csv", "s3://b"} {
		b.sums(path, 12)
	}
	b.fails(write("s3://b/logs/", 1, ""), "PQL did not write it")
	b.fails(total("s3://b/none"), "does not exist")
}

func TestAListingThatCannotGoOnFails(t *testing.T) {
	b := start(t, quirks{})
	for _, token := range []string{"", "<NextContinuationToken>same</NextContinuationToken>"} {
		b.setFront(func(w http.ResponseWriter, _ request) {
			reply(w, "<ListBucketResult><IsTruncated>true</IsTruncated>%s</ListBucketResult>", token)
		})
		b.fails(total("s3://b/logs/"), "cut a listing short")
	}
}

func TestKeysHaveAnyCharacters(t *testing.T) {
	for q, names := range map[quirks][]string{
		{}:                {"a\x01b", "a\rb", "a\nb", "a b", "a+b", "a%41b", "ü&<", "d\x01/x"},
		{plainKeys: true}: {"a b", "a+b", "a%41b"},
	} {
		b := start(t, q)
		for i, name := range names {
			b.put("b/odd/"+name+".csv", fmt.Sprintf("n\n%d\n", 1<<i))
		}
		b.sums("s3://b/odd", 1<<len(names)-1)
	}
}

func TestAnEmptyObjectDoesNotHideItsFolder(t *testing.T) {
	b := start(t, quirks{})
	for name, text := range map[string]string{"t": "", "t/": "", "t/k=1": "", "t/k=1/x.csv": "n\n1\n", "t/k=2/x.csv": "n\n2\n", "u": "n\n5\n", "u/x.csv": "n\n7\n"} {
		b.put("b/"+name, text)
	}
	for path, want := range map[string]int{"t": 3, "t/": 3, "t/*": 3, "t/k=1": 1, "u": 5, "u/": 7} {
		b.sums("s3://b/"+path, want)
	}
}

// withoutLength passes a request on, and sends the reply with no Content-Length.
func (b *bench) withoutLength(w http.ResponseWriter, r request) {
	got := httptest.NewRecorder()
	b.serve(got, r)
	for name, values := range got.Header() {
		w.Header()[name] = values
	}
	w.Header().Del("Content-Length")
	w.WriteHeader(got.Code)
	w.(http.Flusher).Flush()
	reply(w, "%s", got.Body)
}

func TestAnObjectWithNoLengthIsRead(t *testing.T) {
	b := start(t, quirks{})
	b.put("b/t/x.csv", "n\n1\n2\n")
	b.put("b/empty.csv", "")
	b.setFront(b.withoutLength)
	b.sums("s3://b/t/x.csv", 3)
	b.sums("s3://b/t", 3)
	b.fails(total("s3://b/empty.csv"), "is empty")

	b.setFront(func(w http.ResponseWriter, r request) { // as GCS does when it decompresses
		r.Header.Del("Range")
		b.withoutLength(w, r)
	})
	b.fails(total("s3://b/t/x.csv"), "neither its size nor its ranges")
	casefile.RequireHint(t, b.failure(total("s3://b/t/x.csv")), "store it with no Content-Encoding, and if it is compressed, under a name that ends in .gz")
	b.setFront(nil)
	b.must("SELECT 3 AS n INTO 's3://b/x.csv.gz'")
	b.sums("s3://b/x.csv.gz", 3)
}

func TestAnObjectThatChangesFailsTheRead(t *testing.T) {
	text, _ := largeText()
	for _, heedsCondition := range []bool{true, false} {
		b := start(t, quirks{})
		b.put("b/x.csv", text)
		b.setFront(func(w http.ResponseWriter, r request) {
			if strings.HasPrefix(r.Header.Get("Range"), "bytes=4194304-") {
				b.put("b/x.csv", strings.ReplaceAll(text, "1,x", "2,x"))
			}
			if !heedsCondition {
				r.Header.Del("If-Match")
			}
			b.serve(w, r)
		})
		b.fails(total("s3://b/x.csv"), "changed")
	}
}

func TestAFolderIsNotReadWithoutItsMarks(t *testing.T) {
	b := start(t, quirks{})
	b.must(write("s3://b/t/", 1, ", header = false"))
	for status, code := range map[int]string{http.StatusForbidden: "AccessDenied", http.StatusInternalServerError: "InternalError"} {
		b.setFront(func(w http.ResponseWriter, r request) {
			if r.action == "Get" && strings.HasSuffix(r.key, "_pql.json") {
				refuse(w, status, code)
			} else {
				b.serve(w, r)
			}
		})
		for _, script := range []string{total("s3://b/t"), total("s3://b/t/k=a"), total("s3://b/t/*/*.csv"), write("s3://b/t/", 2, ", mode = 'append'")} {
			b.fails(script, "_pql.json: S3 says "+code)
		}
	}
}

// failOnce has the nth request fail, and returns what tells whether there were so many.
func (b *bench) failOnce(n int32, status int, code string) (reached func() bool) {
	var count atomic.Int32
	b.setFront(func(w http.ResponseWriter, r request) {
		if count.Add(1) == n {
			refuse(w, status, code)
		} else {
			b.serve(w, r)
		}
	})
	return func() bool {
		b.setFront(nil)
		return count.Load() >= n
	}
}

func TestNoFailedRequestChangesWhatIsRead(t *testing.T) {
	b := start(t, quirks{})
	b.must(write("s3://b/t/", 1, ", header = false"))
	b.put("b/ice/metadata/v1.metadata.json", "{}")
	b.put("b/ice/data/x.csv", "n\n1\n")
	for path, want := range map[string]string{"s3://b/t/k=a": "n\n1\n", "s3://b/ice/data": ""} {
		for turn := int32(1); ; turn++ {
			reached := b.failOnce(turn, http.StatusInternalServerError, "InternalError")
			if out, err := b.run(total(path)); err == nil {
				require.Equal(t, want, out, "request %d", turn)
			}
			if !reached() {
				require.Greater(t, turn, int32(3))
				break
			}
		}
	}
}
