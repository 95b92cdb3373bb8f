package spark

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"regexp"
	"runtime"
	"strings"

	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/wire"
)

// All that passes between PQL and driver.py is frames: a tag (4 bytes), a size (4) and data. The tag is
// a partition, a task's number, a request, or one of these.
const (
	tagEnd      = -1
	tagFailed   = -2
	tagProgress = -3
	tagTooLarge = -4
)

// WriteFrame writes a frame whose data is the given parts, end to end.
func WriteFrame(w io.Writer, tag int, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	_, err := w.Write(binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(tag)), uint32(size)))
	for i := 0; i < len(parts) && err == nil; i++ {
		_, err = w.Write(parts[i])
	}
	return err
}

// ReadFrame returns the next frame, with its data in buffer if that has room.
func ReadFrame(r io.Reader, buffer []byte) (tag int, data []byte, err error) {
	var head [8]byte
	if _, err = io.ReadFull(r, head[:]); err != nil {
		return 0, nil, err
	}
	data = vector.Resized(buffer, int(binary.LittleEndian.Uint32(head[4:])))
	_, err = io.ReadFull(r, data)
	return int(int32(binary.LittleEndian.Uint32(head[:]))), data, err
}

// encodeFailure returns a task's error as bytes. They come back within the text of Spark's own error.
func encodeFailure(err error) []byte {
	known, ok := errors.AsType[*diag.Error](err)
	if !ok {
		known = diag.New(diag.ErrIO, "a task was stopped: %v", err)
	}
	sent := *known
	sent.Err = nil
	if script := sent.Span.Script; script != nil { // what follows its line is never shown
		if end := strings.IndexByte(script.Text[sent.Span.End:], '\n'); end >= 0 {
			sent.Span.Script = &diag.Script{Name: script.Name, Text: script.Text[:sent.Span.End+end]}
		}
	}
	data, _ := wire.Encode(sent) // it has only strings and numbers left
	return data
}

// Failure returns the error that a task sent.
func Failure(data []byte) error {
	failure, err := wire.Decode[*diag.Error](data)
	if err != nil {
		return err
	}
	return failure
}

// failureIn returns the error of a task that is in the text of Spark's, or else the gist of that text.
func failureIn(text string) error {
	if match := regexp.MustCompile(`RuntimeError: pql-error:([0-9a-f]+):`).FindStringSubmatch(text); match != nil {
		data, _ := hex.DecodeString(match[1]) // if it is cut, decoding it says so
		return Failure(data)
	}
	if match := regexp.MustCompile(`pql-platform:([\w .-]+):`).FindStringSubmatch(text); match != nil {
		return diag.New(diag.ErrIO, "an executor on %s cannot run this program, which is built for %s/%s", match[1], runtime.GOOS, runtime.GOARCH).
			WithHint("each task runs the binary that submits the query, so submit from a machine like the executors, with a build for them")
	}
	// Stack traces are indented, and what follows the first line that starts one is about the driver.
	text, _, _ = strings.Cut(text, "\nDriver stacktrace")
	var gist []string
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && line[0] != ' ' && line[0] != '\t' && !strings.HasPrefix(line, "An error occurred while calling") {
			gist = append(gist, diag.Clip(strings.TrimPrefix(line, ": "), 400))
		}
	}
	const mostLines = 12
	return diag.New(diag.ErrIO, "Spark could not run the query").WithHint("%s", strings.Join(gist[max(0, len(gist)-mostLines):], "\n"))
}
