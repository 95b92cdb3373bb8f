package https

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/pql/pql/arrowio/internal/remote"
	"github.com/pql/pql/internal/files"
)

// probe finds how a file can be read. It does not use HEAD, for which a signed address is not valid.
//
// Ranges are used only if each reply will tell the file's version. Else it is read by one request, as a stream.
func (s system) probe(address string) (files.Info, error) {
	response, err := s.get(s.ctx, address, remote.FirstByte)
	if err != nil {
		return files.Info{}, err
	}
	discard(response)
	info := files.Info{Path: files.Shown(address), Address: address, Stream: true}
	size, known := remote.SizeIn(response.Header.Get("Content-Range"))
	if response.StatusCode == http.StatusPartialContent && known && encodingOf(response) == "" && tellsVersions(response.Header) {
		info.Stream = false
		info.Bytes = size
		info.Tag = tagOf(response.Header)
		info.Modified, _ = http.ParseTime(response.Header.Get("Last-Modified")) // it may have none
	}
	return info, nil
}

func hasStrongTag(header http.Header) bool {
	return header.Get("ETag") != "" && !strings.HasPrefix(header.Get("ETag"), "W/")
}

// tellsVersions reports whether any change to the file would change its tag. A time counts whole
// seconds, so it does only once its second has passed.
func tellsVersions(header http.Header) bool {
	modified, unknown := http.ParseTime(header.Get("Last-Modified"))
	now, _ := http.ParseTime(header.Get("Date")) // long ago if there is none
	return hasStrongTag(header) || unknown == nil && now.Sub(modified) > time.Second
}

func tagOf(header http.Header) string {
	if hasStrongTag(header) {
		return header.Get("ETag")
	}
	return header.Get("Last-Modified")
}

func encodingOf(response *http.Response) string {
	return strings.TrimPrefix(strings.ToLower(response.Header.Get("Content-Encoding")), "identity")
}

func (s system) openRanged(info files.Info) fs.File {
	return remote.Open(s.ctx, info, func(ctx context.Context, wanted string) (remote.Reply, error) {
		response, err := s.get(ctx, info.Address, wanted)
		if errors.Is(err, fs.ErrNotExist) {
			return remote.Reply{}, files.ErrReplaced
		} else if err != nil {
			return remote.Reply{}, err
		}
		reply := remote.Reply{Body: response.Body, Range: response.Header.Get("Content-Range"), Tag: tagOf(response.Header)}
		if response.StatusCode == http.StatusRequestedRangeNotSatisfiable || reply.Tag == "" || encodingOf(response) != "" {
			discard(response)
			return remote.Reply{}, files.ErrReplaced
		}
		return reply, nil
	})
}

// stream is the body of one reply.
type stream struct {
	io.Closer
	info files.Info
	body io.Reader
}

func (s system) openStream(info files.Info) (fs.File, error) {
	response, err := s.get(s.ctx, info.Address, "")
	if err != nil {
		return nil, err
	}
	body, err := decoded(response, info.Path)
	if err != nil {
		discard(response)
		return nil, err
	}
	return stream{response.Body, info, body}, nil
}

// decoded returns the file in a reply, if a cut in that would show.
func decoded(response *http.Response, name string) (io.Reader, error) {
	const hint = "download it first, and check that it is whole"
	encoding := strings.TrimPrefix(encodingOf(response), "x-")
	_, named := files.SplitName(name)
	switch {
	case encoding == string(named): // the name says so too, and the reader undoes it
		return response.Body, nil
	case encoding == "gzip":
		body, err := gzip.NewReader(response.Body)
		if err != nil {
			return nil, remote.BrokeOff(err)
		}
		return body, nil
	case encoding != "":
		return nil, files.Hinted(fmt.Errorf("the server sends it in the encoding %.20q, which was not asked for", encoding), hint)
	case response.ProtoMajor == 1 && response.ContentLength < 0 && response.TransferEncoding == nil && named == files.Uncompressed:
		return nil, files.Hinted(errors.New("the server does not mark the end of the file, so a broken transfer would go unnoticed"), hint)
	}
	return response.Body, nil
}

func (s stream) Stat() (fs.FileInfo, error) { return s.info, nil }

func (s stream) Read(buffer []byte) (int, error) {
	n, err := s.body.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, context.Canceled) && !errors.Is(err, context.DeadlineExceeded) {
		err = remote.BrokeOff(err)
	}
	return n, err
}
