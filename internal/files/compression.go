package files

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/klauspost/pgzip"

	"github.com/pql/pql/internal/diag"
)

// Compression is "gzip", "zstd" or [Uncompressed].
type Compression string

// Uncompressed is the compression of most files.
const Uncompressed Compression = "none"

// Compressions are the values of the compression option.
var Compressions = []string{"none", "gzip", "zstd"}

// Extension returns what a compression adds to a file's name.
func (c Compression) Extension() string {
	return map[Compression]string{"gzip": ".gz", "zstd": ".zst"}[c]
}

// SplitName returns the extension of a file's format, in lower case, and the compression on top of it.
func SplitName(name string) (extension string, compression Compression) {
	name = strings.ToLower(name)
	for _, c := range []Compression{"gzip", "zstd"} {
		if rest, ok := strings.CutSuffix(name, c.Extension()); ok {
			return filepath.Ext(rest), c
		}
	}
	return filepath.Ext(name), Uncompressed
}

// Decompress makes the input what it holds.
func (in *Input) Decompress(c Compression) {
	if c != Uncompressed {
		in.Decode(func(r io.Reader) io.Reader { return &decompressor{name: in.Name, compression: c, source: r} })
	}
}

// longestWindow is that of zstd --long=31.
const longestWindow = 1 << 31

// gzipMembers reads one member after another. Zeros may follow the last, as on tape and in padded blocks.
type gzipMembers struct {
	source *bufio.Reader
	member gzip.Reader
	begun  bool
}

func (g *gzipMembers) Read(buffer []byte) (n int, err error) {
	if g.begun {
		if n, err = g.member.Read(buffer); !errors.Is(err, io.EOF) {
			return n, err
		}
		if next, err := g.source.Peek(1); err != nil {
			return n, err
		} else if next[0] == 0 {
			return n, g.passZeros()
		}
	}
	g.begun = true
	if err = g.member.Reset(g.source); errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	g.member.Multistream(false)
	return n, err
}

func (g *gzipMembers) passZeros() error {
	for {
		if next, err := g.source.ReadByte(); err != nil || next != 0 {
			return cmp.Or(err, gzip.ErrHeader)
		}
	}
}

// decompressor starts at its first read, since that may block.
type decompressor struct {
	name        string
	compression Compression
	source      io.Reader
	sourceErr   error
	plain       io.Reader
}

func (d *decompressor) Read(buffer []byte) (n int, err error) {
	if d.plain == nil {
		source := bufio.NewReaderSize(readerFunc(func(buffer []byte) (n int, err error) {
			if n, err = d.source.Read(buffer); err != io.EOF {
				d.sourceErr = err
			}
			return n, err
		}), 64<<10)
		// With one goroutine, a zstd reader holds nothing that needs closing.
		if d.compression == "gzip" {
			d.plain = &gzipMembers{source: source}
		} else if _, err = source.Peek(1); err == nil { // the library takes no bytes for no data
			d.plain, err = zstd.NewReader(source, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(longestWindow))
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
	}
	if err == nil {
		n, err = d.plain.Read(buffer)
	}
	switch {
	case err == nil || err == io.EOF: //nolint:errorlint // a reader's end is never wrapped
		return n, err
	case d.sourceErr != nil:
		return n, d.sourceErr
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, diag.Data(diag.Place{File: d.name}, "the %s data is cut short", d.compression)
	}
	return n, diag.Data(diag.Place{File: d.name}, "it is damaged, or is not %s data: %v", d.compression, err)
}

// newCompressor returns a writer of one gzip member or one zstd frame, so that a file which is cut anywhere is seen to be.
func (c Compression) newCompressor(w io.Writer, workers int) (io.WriteCloser, error) {
	const blockBytes = 512 << 10
	if c == "zstd" {
		return zstd.NewWriter(w, zstd.WithEncoderConcurrency(workers), zstd.WithConcurrentBlocks(true), zstd.WithWindowSize(blockBytes), zstd.WithZeroFrames(true))
	}
	compressor := pgzip.NewWriter(w)
	return compressor, compressor.SetConcurrency(blockBytes, workers+1)
}

// CompressionOf returns the compression that a file's first bytes show.
func CompressionOf(head []byte) Compression {
	switch {
	case bytes.HasPrefix(head, []byte(gzipMagic)):
		return "gzip"
	case bytes.HasPrefix(head, []byte(zstdMagic)):
		return "zstd"
	}
	return Uncompressed
}

const gzipMagic, zstdMagic = "\x1f\x8b", "\x28\xb5\x2f\xfd"
