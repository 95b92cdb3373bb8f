package spark

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/rand/v2"

	"github.com/pql/pql/internal/diag"
)

// A block is what Spark carries from a task to a partition. It starts with a header:
//
//	the task's number (4 bytes), and a random one for its attempt (4)
//	how many blocks it sent to this partition before (4)
//	a checksum of the data, or in a seal, the task's digest (4)
//
// A task ends by sending every partition that waits for it a block with no data: its seal. After a
// failed fetch, Spark may end a partition's blocks as if they were all. Whoever reads them then finds a
// gap or lacks a seal, and fails before anything is made of them.
const blockHeader = 16

// outbox numbers the blocks that a task sends.
type outbox struct {
	out           io.Writer
	task, attempt uint32
	sent          map[int]uint32 // by partition
}

func newOutbox(out io.Writer, task int) *outbox {
	return &outbox{out, uint32(task), rand.Uint32(), map[int]uint32{}}
}

func (o *outbox) send(partition int, data []byte) error {
	return o.write(partition, crc32.ChecksumIEEE(data), data)
}

func (o *outbox) seal(partition int, digest uint32) error { return o.write(partition, digest, nil) }

func (o *outbox) write(partition int, sum uint32, data []byte) error {
	var header []byte
	for _, word := range [...]uint32{o.task, o.attempt, o.sent[partition], sum} {
		header = binary.LittleEndian.AppendUint32(header, word)
	}
	o.sent[partition]++
	return diag.IO(WriteFrame(o.out, partition, header, data), "cannot send rows to Spark")
}

// blockWriter cuts bytes into blocks of one size, so that no row or report is too large to fetch.
type blockWriter struct {
	size  int
	send  func(data []byte) error
	block []byte
	sent  int64 // bytes, with headers
}

func (w *blockWriter) Write(data []byte) (written int, err error) {
	for written < len(data) && err == nil {
		end := min(len(data), written+w.size-len(w.block))
		w.block = append(w.block, data[written:end]...)
		written = end
		if len(w.block) == w.size {
			err = w.flush()
		}
	}
	return written, err
}

func (w *blockWriter) flush() error {
	block := w.block
	if len(block) == 0 {
		return nil
	}
	w.block = block[:0]
	w.sent += int64(blockHeader + len(block))
	return w.send(block)
}

// ledger checks the blocks of one partition.
type ledger struct {
	unsealed int // tasks
	tasks    map[uint32]*sender
	digest   uint32 // the sum of those in the seals
}

type sender struct {
	attempt, blocks uint32
	sealed          bool
}

func newLedger(tasks int) *ledger { return &ledger{unsealed: tasks, tasks: map[uint32]*sender{}} }

var errIncomplete = diag.New(diag.ErrIO, "Spark handed over rows with some missing, repeated or damaged, so none were used").WithHint("run the query again")

// open returns a block's data, which is empty for a seal, and the task that sent it.
func (l *ledger) open(block []byte) (task int, data []byte, err error) {
	if len(block) < blockHeader {
		return 0, nil, errIncomplete
	}
	le := binary.LittleEndian
	from := le.Uint32(block)
	attempt := le.Uint32(block[4:])
	before := le.Uint32(block[8:])
	data = block[blockHeader:]
	if l.tasks[from] == nil {
		l.tasks[from] = &sender{attempt: attempt}
	}
	t, sum := l.tasks[from], le.Uint32(block[12:])
	if *t != (sender{attempt, before, false}) || len(data) > 0 && crc32.ChecksumIEEE(data) != sum {
		return 0, nil, errIncomplete
	}
	t.blocks, t.sealed = before+1, len(data) == 0
	if t.sealed {
		l.unsealed--
		l.digest += sum
	}
	return int(from), data, nil
}

// close fails unless every task has sealed its blocks.
func (l *ledger) close() error {
	if l.unsealed != 0 {
		return errIncomplete
	}
	return nil
}
