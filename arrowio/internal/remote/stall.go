package remote

import (
	"context"
	"net"
	"net/http"
	"time"
)

// longestStall bounds silence and not a whole request, since a large one may rightly take long.
const longestStall = 5 * time.Minute

// FailOnStall makes a transport give up a connection on which nothing moves.
func FailOnStall(transport *http.Transport) {
	dial := transport.DialContext
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return watched{conn}, nil
	}
}

type watched struct{ net.Conn }

func (w watched) Read(buffer []byte) (int, error) {
	w.extend()
	return w.Conn.Read(buffer)
}

func (w watched) Write(data []byte) (int, error) {
	w.extend()
	return w.Conn.Write(data)
}

func (w watched) extend() {
	_ = w.SetDeadline(time.Now().Add(longestStall)) // it fails only if the call that follows does too
}
