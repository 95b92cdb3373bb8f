package avro

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pql/pql/arrowio/internal/format"
	"github.com/pql/pql/arrowio/internal/records"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/vector"
)

const (
	magic     = "Obj\x01"
	schemaKey = "avro.schema"
	codecKey  = "avro.codec"
	syncBytes = 16
	// mostEmptyRows bounds a block of rows that take no bytes, which could claim any number of them.
	mostEmptyRows = 1 << 20
)

// container is an open file, of which the header has been read.
type container struct {
	*files.Input
	root  *node
	codec string
	sync  []byte
	start int64 // of the first block
}

// block is some rows, as they are stored.
type block struct {
	rows, size int64
	// stored is nil if the block is too large for a morsel. It then lies at offset.
	stored []byte
	offset int64
}

func openContainer(ctx context.Context, in *format.Inputs, index int) (*container, error) {
	file, err := in.Open(ctx, index)
	if err != nil {
		return nil, err
	}
	c := &container{Input: file}
	if err = file.Spool(ctx, in.Scratch); err == nil {
		err = records.Guard(file.Name, func() error { return c.readHeader(in.MaxRow) })
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return c, nil
}

func (c *container) fault(format string, args ...any) *diag.Error {
	return diag.Data(diag.Place{File: c.Name}, format, args...)
}

func (c *container) cutShort() error {
	return c.fault("the file is cut short").WithHint("whatever wrote or copied it may have failed")
}

// readAt fills as much of buffer as the file has bytes for.
func (c *container) readAt(buffer []byte, offset int64) ([]byte, error) {
	buffer = buffer[:min(int64(len(buffer)), c.Size-offset)]
	return buffer, c.ReadAt(buffer, offset)
}

func (c *container) readHeader(limit int) error {
	for size := 16 << 10; ; size *= 4 {
		head, err := c.readAt(make([]byte, size), 0)
		if err != nil {
			return err
		}
		if !bytes.HasPrefix([]byte(magic), head[:min(len(head), len(magic))]) {
			return c.fault("this is not an Avro container file").WithHint("if it is of another format, name that, as in WITH (format = 'jsonl')")
		}
		switch err := c.parseHeader(head); {
		case !errors.Is(err, errShort):
			return err
		case len(head) < size:
			return c.cutShort()
		case size > limit:
			return c.fault("its header is damaged, or too large for the memory budget")
		}
	}
}

func (c *container) parseHeader(head []byte) (err error) {
	var schema string
	in := cursor{data: head}
	in.take(len(magic))
	c.codec = "null"
	for count := in.items(); count > 0 && in.err == nil; count = in.items() {
		for ; count > 0 && in.err == nil; count-- {
			key := string(in.take(unsized))
			value := in.take(unsized)
			switch key {
			case schemaKey:
				schema = string(value)
			case codecKey:
				c.codec = string(value)
			}
		}
	}
	c.sync = bytes.Clone(in.take(syncBytes))
	if in.err != nil {
		return in.err
	}
	if !slices.Contains(readCodecs, c.codec) {
		return fmt.Errorf("it is compressed with %s, and the codecs that PQL reads are %s", diag.Quote(c.codec), diag.List(readCodecs))
	}
	c.start = int64(in.at)
	c.root, err = compile(schema)
	return err
}

// blocksAt reads one or more blocks, and returns where the next starts. Those that fit lie in buffer.
func (c *container) blocksAt(offset int64, buffer *[]byte, morselBytes int) (blocks []block, next int64, err error) {
	const leastBytes = 32 // for a block's count and size
	*buffer = vector.Resized(*buffer, max(morselBytes, leastBytes))
	data, err := c.readAt(*buffer, offset)
	if err != nil {
		return nil, 0, err
	}
	in := cursor{data: data}
	for next = offset; in.at < len(data); next = offset + int64(in.at) {
		b := block{rows: in.long(), size: in.long(), offset: offset + int64(in.at)}
		if err = c.check(b, in.err); err != nil {
			break
		}
		if b.size+syncBytes > int64(len(data)-in.at) {
			if blocks != nil {
				break
			}
			return []block{b}, b.offset + b.size + syncBytes, c.checkLarge(b)
		}
		b.stored = in.take(int(b.size))
		if err = c.checkSync(in.take(syncBytes), b); err != nil {
			break
		}
		blocks = append(blocks, b)
	}
	if blocks != nil { // a fault waits for the rows before it, and comes again
		return blocks, next, nil
	}
	return nil, 0, err
}

func (c *container) check(b block, readErr error) error {
	switch {
	case errors.Is(readErr, errShort), b.size > c.Size-b.offset-syncBytes:
		return c.cutShort()
	case readErr != nil, b.rows < 0, b.size < 0, c.root.isEmpty && b.rows > mostEmptyRows:
		return c.fault("it is damaged: the block at byte %d has an impossible size", b.offset)
	}
	return nil
}

func (c *container) checkLarge(b block) error {
	sync, err := c.readAt(make([]byte, syncBytes), b.offset+b.size)
	if err != nil {
		return err
	}
	return c.checkSync(sync, b)
}

func (c *container) checkSync(sync []byte, b block) error {
	if !bytes.Equal(sync, c.sync) {
		return c.fault("it is damaged: the block at byte %d does not end with the file's marker", b.offset)
	}
	return nil
}

// storedBytes returns a block before any decompression.
func (c *container) storedBytes(b block) io.Reader {
	const readBytes = 1 << 20
	if b.stored != nil {
		return bytes.NewReader(b.stored)
	}
	return bufio.NewReaderSize(io.NewSectionReader(c.Exact(), b.offset, b.size), int(min(b.size, readBytes)))
}
