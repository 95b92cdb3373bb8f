package remote

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/pql/pql/internal/files"
)

// Get makes one request with the given Range header.
type Get func(ctx context.Context, wanted string) (Reply, error)

// Reply is a server's answer to a ranged request.
type Reply struct {
	Body io.ReadCloser
	// Range is its Content-Range, or "" if it has the whole file.
	Range string
	// Tag is that of the file's version, or "" if the server does not say.
	Tag string
}

// FirstByte is the range whose reply tells a file's size.
const FirstByte = "bytes=0-0"

// SizeIn returns the size of the file in a Content-Range, if that tells one.
func SizeIn(contentRange string) (size int64, known bool) {
	var first, last int64
	_, err := fmt.Sscanf(contentRange, "bytes %d-%d/%d", &first, &last, &size)
	return size, err == nil && size > last && last >= 0
}

// BrokeOff describes a body that ended early, in a way that no reader could take for the end of the file.
func BrokeOff(err error) error {
	return fmt.Errorf("the transfer broke off: %v", err) //nolint:errorlint // see above
}

// fetch fills buffer. Get retries a request, but not a body that breaks off.
func (f *file) fetch(buffer []byte, offset int64) error {
	const mostBreaks = 3
	for breaks := 0; len(buffer) > 0; {
		body, size, err := f.request(offset, int64(len(buffer)))
		if err != nil {
			return err
		}
		_, err = io.ReadFull(body, buffer[:size])
		_ = body.Close() // it has been read, or has failed
		if err == nil {
			buffer = buffer[size:]
			offset += size
			continue
		}
		if f.ctx.Err() != nil {
			return f.ctx.Err()
		}
		breaks++
		if breaks == mostBreaks {
			return BrokeOff(err)
		}
	}
	return nil
}

// request returns a body that starts at offset, and how many of the wanted bytes it has. A server may send fewer.
func (f *file) request(offset, wanted int64) (_ io.ReadCloser, size int64, err error) {
	reply, err := f.get(f.ctx, fmt.Sprintf("bytes=%d-%d", offset, offset+wanted-1))
	if err != nil {
		return nil, 0, err
	}
	var first, last, total int64
	_, unreadable := fmt.Sscanf(reply.Range, "bytes %d-%d/%d", &first, &last, &total)
	switch {
	case reply.Tag != "" && f.info.Tag != "" && reply.Tag != f.info.Tag, unreadable == nil && total != f.info.Bytes:
		err = files.ErrReplaced
	case reply.Range == "" && wanted == f.info.Bytes:
		return reply.Body, wanted, nil
	case unreadable != nil || first != offset || last < first || last >= total:
		err = fmt.Errorf("the server did not send the bytes from %d on that were asked for", offset)
	default:
		return reply.Body, min(wanted, last-first+1), nil
	}
	return nil, 0, errors.Join(err, reply.Body.Close())
}
