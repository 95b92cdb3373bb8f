package https

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/pql/pql/arrowio/internal/remote"
	"github.com/pql/pql/internal/files"
)

func newTransport() *http.Transport {
	const patience = 30 * time.Second
	// With a dialer of its own it keeps to HTTP/1, whose connections fetch blocks side by side.
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
		TLSHandshakeTimeout: patience, IdleConnTimeout: patience, MaxIdleConnsPerHost: 16,
	}
	remote.FailOnStall(transport)
	return transport
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	const most = 10
	switch {
	case next.URL.Scheme != "https":
		return errors.New("the server redirects to an address that is not https")
	case len(earlier) > most:
		return fmt.Errorf("the server redirects more than %d times", most)
	}
	next.Header.Del("Referer") // which would hand the query to another host
	return nil
}

// get asks for a file, or for a range of it unless that is "". It returns the reply only if that has
// the bytes, or says that the range is past the end.
func (s system) get(ctx context.Context, address, wanted string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	switch {
	case err != nil || request.URL.Host == "": // its error quotes the address
		return nil, files.Hinted(errors.New("it is not a valid address"), "write it as https://host/path, with any other /, ?, # or % escaped, as in %23")
	case request.URL.Scheme != "https":
		return nil, files.Hinted(errors.New("http:// is not read, since anyone on the way could change the file"), "use https://, or download it first")
	}
	request.Header.Set("Accept-Encoding", "identity") // so that ranges are of the file itself
	if wanted != "" {
		request.Header.Set("Range", wanted)
	}
	response, err := s.send(request)
	if err != nil {
		return nil, withoutAddress(err)
	}
	status := response.StatusCode
	if status == http.StatusOK || wanted != "" && (status == http.StatusPartialContent || status == http.StatusRequestedRangeNotSatisfiable) {
		return response, nil
	}
	discard(response)
	return nil, refusal(status)
}

// send retries a request with exponential backoff, while its failure is transient.
func (s system) send(request *http.Request) (*http.Response, error) {
	const longestPause = 2 * time.Second
	for pause := 100 * time.Millisecond; ; pause *= 4 {
		response, err := s.client.Do(request)
		if pause > longestPause || !isTransient(response, err) {
			return response, err
		}
		if err == nil {
			discard(response)
		}
		select {
		case <-time.After(pause):
		case <-request.Context().Done():
			return nil, request.Context().Err()
		}
	}
}

func isTransient(response *http.Response, err error) bool {
	if err == nil {
		busy := []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}
		return slices.Contains(busy, response.StatusCode)
	}
	broken, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork && !broken.Timeout() || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// discard closes a reply. It reads a short one to its end, which keeps the connection for the next request.
func discard(response *http.Response) {
	if response.ContentLength == 1 {
		_, _ = io.Copy(io.Discard, response.Body)
	}
	_ = response.Body.Close() // nothing more is wanted of it
}

// withoutAddress leaves out the addresses in a client's error, which may be those of redirects.
func withoutAddress(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		return files.Hinted(err, "if you trust its issuer, add that to the system's certificates")
	}
	if errors.Is(err, io.EOF) {
		return remote.BrokeOff(err)
	}
	if masked := files.Masked(err.Error()); masked != err.Error() {
		return errors.New(masked)
	}
	return err
}

// refusal has none of the server's own words, which may repeat the address.
func refusal(status int) error {
	err := fmt.Errorf("the server says %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusNotFound, http.StatusGone:
		return fmt.Errorf("%w: %w", fs.ErrNotExist, err)
	case http.StatusUnauthorized, http.StatusForbidden:
		return files.Hinted(err, "a signed address may have expired; if the server wants a password, put user:password@ before the host")
	}
	return err
}
