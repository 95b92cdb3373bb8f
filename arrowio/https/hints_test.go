package https_test

import (
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/pql/pql/arrowio/https"
	"github.com/pql/pql/internal/casefile"
	"github.com/pql/pql/internal/files"
)

func (s site) failure(script string) error {
	_, err := s.run(script)
	return err
}

func TestHintsWorkWhenFollowed(t *testing.T) {
	const text = "n\n7\n"
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); r.URL.Path == "/private.csv" && password != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		if r.URL.Path == "/unmarked.csv" {
			w.Header().Set("Transfer-Encoding", "identity")
		}
		whole(w, r, text)
	})
	casefile.RequireHint(t, s.failure(total("100%.csv")), "write it as https://host/path, with any other /, ?, # or % escaped, as in %23")
	s.gives(total("100%25.csv"), text)

	casefile.RequireHint(t, s.failure("FROM 'http://HOST/x.csv'"), "use https://, or download it first")
	s.gives("FROM 'https://HOST/x.csv'", text)

	casefile.RequireHint(t, s.failure(total("private.csv")), "a signed address may have expired; if the server wants a password, put user:password@ before the host")
	s.gives("FROM 'https://user:secret@HOST/private.csv'", text)

	casefile.RequireHint(t, s.failure(total("unmarked.csv")), "download it first, and check that it is whole")
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("unmarked.csv", []byte(text), 0o600))
	s.gives("FROM 'unmarked.csv'", text)

	distrustful := site{t, s.host, https.Over(files.Local{})}
	casefile.RequireHint(t, distrustful.failure(total("x.csv")), "if you trust its issuer, add that to the system's certificates")
	s.gives(total("x.csv"), text) // whose client has that certificate
}
