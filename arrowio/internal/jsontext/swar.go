package jsontext

import (
	"encoding/binary"
	"math/bits"

	"github.com/pql/pql/internal/vector"
)

// These functions test eight bytes at a time in one register (SWAR). To find a quote, they XOR each byte with one,
// which leaves 0 just there, and subtract 1 from each byte: the first that borrows is the first quote.

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

func wordOf(text string) uint64 { return binary.LittleEndian.Uint64(vector.BorrowBytes(text)) }

// below marks the first byte of word that is below a bound, by its high bit. Later marks mean nothing.
func below(word, bound uint64) uint64 { return (word - lowBits*bound) &^ word & highBits }

// plainValue returns the size of the value that text starts with, if it is a string with no escape or a
// number with no sign or exponent. For anything else it returns 0, and leaves the verdict to the scanner.
func plainValue(text string) int {
	if len(text) < 2 {
		return 0
	}
	if text[0] == '"' {
		if end := endOfRun(text, 1); end < len(text) && text[end] == '"' {
			return end + 1
		}
		return 0
	}
	end := endOfDigits(text, 0)
	if end == 0 || end == len(text) || text[0] == '0' && end > 1 {
		return 0
	}
	if point := end; text[point] == '.' {
		if end = endOfDigits(text, point+1); end == point+1 || end == len(text) {
			return 0
		}
	}
	if text[end]|0x20 == 'e' {
		return 0
	}
	return end
}

// endOfRun returns the place of the next quote, backslash or control character, or the end of the text.
func endOfRun(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		word := wordOf(text[at:])
		if marks := below(word, ' ') | below(word^lowBits*'"', 1) | below(word^lowBits*'\\', 1); marks != 0 {
			return at + bits.TrailingZeros64(marks)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

func endOfDigits(text string, at int) int {
	for ; at+8 <= len(text); at += 8 {
		digits := wordOf(text[at:]) ^ lowBits*'0'
		if marks := (digits + lowBits*(0x80-10) | digits) & highBits; marks != 0 {
			return at + bits.TrailingZeros64(marks)/8
		}
	}
	for at < len(text) && text[at]-'0' <= 9 {
		at++
	}
	return at
}
