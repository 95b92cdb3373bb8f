package main

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCommandReadsHTTPS(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the system may not take its certificates from SSL_CERT_FILE")
	}
	folder := t.TempDir()
	server := httptest.NewTLSServer(http.FileServer(http.Dir(folder)))
	defer server.Close()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	require.NoError(t, os.WriteFile(filepath.Join(folder, "ca.pem"), authority, 0o600))
	stdout, stderr, status := shell(t, folder, `printf 'n\n1\n2\n' >x.csv
		SSL_CERT_FILE=ca.pem pql -c "SELECT sum(n) AS n FROM '`+server.URL+`/x.csv?sig=abc'"`)
	require.Zero(t, status, stderr)
	require.Equal(t, "n\n3\n", stdout)
}
