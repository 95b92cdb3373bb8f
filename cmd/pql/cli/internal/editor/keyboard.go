package editor

import (
	"bytes"
	"io"
	"os"
	"regexp"
	"time"
	"unicode"
	"unicode/utf8"
	_ "unsafe" // for go:linkname
)

// libraryInput is what the library reads keys from. It is meant to be replaced, but its package is internal.
//
//go:linkname libraryInput github.com/reeflective/readline/internal/core.Stdin
var libraryInput io.ReadCloser

// burstGap is longer than the gaps within a paste or a key's sequence, and shorter than a typist's.
const burstGap = 30 * time.Millisecond

// keyboard hands the library one whole key at a time, and keeps the rest where the editor can see it.
// It drops the terminal's replies to queries, on one of which the library would block for ever.
type keyboard struct {
	io.ReadCloser
	waiting []byte
	ready   *os.File // always readable

	key, cutShort, reply *regexp.Regexp
}

func takeKeyboard() *keyboard {
	k := &keyboard{
		ReadCloser: libraryInput,
		ready:      os.Stdin,
		key:        regexp.MustCompile(`(?s)^(\x1b\[[0-?]{0,64}[ -/]?[@-~]|\x1bO[A-Z]|\r\n|.)`),
		cutShort:   regexp.MustCompile(`^\x1b\[[0-?]{0,64}[ -/]?$`),
		reply:      regexp.MustCompile(`^\x1b\[[0-?]+\$?[Rcnty]$`),
	}
	if reader, writer, err := os.Pipe(); err == nil {
		_ = writer.Close() // nothing was written
		k.ready = reader
	}
	libraryInput = k
	return k
}

// Fd returns what the library polls before it reads.
func (k *keyboard) Fd() uintptr {
	if len(k.waiting) > 0 {
		return k.ready.Fd()
	}
	return os.Stdin.Fd()
}

// Read gives the next key, or nothing in place of a reply.
func (k *keyboard) Read(buffer []byte) (int, error) {
	if len(k.waiting) == 0 {
		if err := k.fill(); err != nil {
			return 0, err
		}
	}
	key := k.takeKey()
	if k.reply.Match(key) {
		return 0, nil
	}
	return copy(buffer, key), nil
}

func (k *keyboard) fill() error {
	var buffer [4096]byte
	n, err := k.ReadCloser.Read(buffer[:])
	k.waiting = append(k.waiting, buffer[:n]...)
	return err
}

// await reports whether more came in time. A read that fails will fail again in Read.
func (k *keyboard) await(limit time.Duration) bool { return inputArrives(limit) && k.fill() == nil }

func (k *keyboard) hasMore() bool { return len(k.waiting) > 0 }

// isInBurst reports whether more follows the last key too closely to have been typed.
func (k *keyboard) isInBurst() bool { return k.hasMore() || k.await(burstGap) }

func (k *keyboard) atLineBreak() bool {
	return k.hasMore() && (k.waiting[0] == '\r' || k.waiting[0] == '\n')
}

func (k *keyboard) takeKey() []byte {
	if string(k.waiting) == "\x1b" {
		k.await(burstGap)
	}
	for k.hasMore() && (!utf8.FullRune(k.waiting) || k.cutShort.Match(k.waiting)) {
		if k.fill() != nil {
			break
		}
	}
	if string(k.waiting) == "\r" {
		k.await(0)
	}
	key := k.key.Find(k.waiting)
	k.waiting = k.waiting[len(key):]
	if string(key) == "\r\n" {
		return key[:1]
	}
	return key
}

// takeText takes the printable characters that are waiting, with the tabs among them. A tab at the very end may be a key.
func (k *keyboard) takeText() string {
	if !k.hasMore() {
		k.await(0)
	}
	end := bytes.IndexFunc(k.waiting, func(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) && r != '\t' })
	if end < 0 {
		end = len(bytes.TrimSuffix(k.waiting, []byte("\t")))
	}
	text := string(k.waiting[:end])
	k.waiting = k.waiting[end:]
	return text
}
