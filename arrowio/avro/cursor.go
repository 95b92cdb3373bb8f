package avro

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// errShort means that a value goes on past the bytes that are at hand.
var errShort = errors.New("a value goes on past the end of its block")

// deepest bounds the nesting of a type that contains itself.
const deepest = 10_000

// cursor reads Avro's binary encoding. It keeps its first fault, after which it gives zeros.
type cursor struct {
	data []byte
	at   int
	err  error
}

func (c *cursor) fail(err error) {
	if c.err == nil {
		c.err = err
	}
	c.at = len(c.data)
}

// long reads a zigzag varint: 0x00 is 0, 0x01 is -1, 0x02 is 1, and 0x80 0x01 is 64.
func (c *cursor) long() int64 {
	var zigzag uint64
	for at, shift := c.at, uint(0); at < len(c.data); at, shift = at+1, shift+7 {
		b := c.data[at]
		if shift == 63 && b > 1 {
			c.fail(errors.New("a number has over 64 bits"))
			return 0
		}
		zigzag |= uint64(b&0x7F) << (shift & 63)
		if b < 0x80 {
			c.at = at + 1
			return int64(zigzag>>1) ^ -int64(zigzag&1)
		}
	}
	c.fail(errShort)
	return 0
}

// take returns so many bytes, or those that follow their length if size is unsized.
func (c *cursor) take(size int) []byte {
	length := int64(size)
	if size == unsized {
		length = c.long()
	}
	if uint64(length) <= uint64(len(c.data)-c.at) {
		c.at += int(length)
		return c.data[c.at-int(length) : c.at]
	}
	if length < 0 {
		c.fail(errors.New("a length is negative"))
	}
	c.fail(errShort)
	return nil
}

func (c *cursor) uint32() uint32 {
	if raw := c.take(4); raw != nil {
		return binary.LittleEndian.Uint32(raw)
	}
	return 0
}

func (c *cursor) uint64() uint64 {
	if raw := c.take(8); raw != nil {
		return binary.LittleEndian.Uint64(raw)
	}
	return 0
}

// choice reads the number of a branch or a symbol, of which there are so many. It returns -1 on a fault.
func (c *cursor) choice(count int) int {
	if c.at < len(c.data) && c.data[c.at]&0x81 == 0 && int(c.data[c.at]>>1) < count {
		c.at++
		return int(c.data[c.at-1] >> 1)
	}
	index := c.long()
	if uint64(index) >= uint64(count) {
		c.fail(fmt.Errorf("a union or an enum has %d choices, and none numbered %d", count, index))
	}
	if c.err != nil {
		return -1
	}
	return int(index)
}

// items returns how many the next run of an array or a map has, or 0 at its end.
func (c *cursor) items() uint64 {
	count := c.long()
	if count < 0 {
		c.long() // their size in bytes
		return -uint64(count)
	}
	return uint64(count)
}

// skip passes over a value.
func (c *cursor) skip(n *node, depth int) {
	if depth > deepest {
		c.fail(errors.New("a value is nested too deeply"))
		return
	}
	switch n.encoding {
	case asNull:
	case asBool:
		c.take(1)
	case asVarint, asEnum:
		c.long()
	case asFloat:
		c.take(4)
	case asDouble:
		c.take(8)
	case asRecord:
		for i := 0; i < len(n.children) && !n.isEmpty && c.err == nil; i++ {
			c.skip(n.children[i], depth+1)
		}
	case asArray:
		for count := c.items(); count > 0 && c.err == nil; count = c.items() {
			for ; count > 0 && c.err == nil && !n.children[0].isEmpty; count-- {
				c.skip(n.children[0], depth+1)
			}
		}
	case asUnion:
		if branch := c.choice(len(n.children)); branch >= 0 {
			c.skip(n.children[branch], depth+1)
		}
	default:
		c.take(n.size)
	}
}
