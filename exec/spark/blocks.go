package spark

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/rand/v2"

	"github.com/pql/pql/tuple/diag"
)

// A block is what Spark carries from a task to a partition. It starts with a header:
//
//	the task's number (4 bytes), and a random one for its attempt (4)
//	how many blocks it sent to this partition before (4)
//	a checksum of the data (4)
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

// send sends a block, or with no data, the seal.
func (o *outbox) send(partition int, data []byte) error {
	var header []byte
	for _, word := range [...]uint32{o.task, o.attempt, o.sent[partition], crc32.ChecksumIEEE(data)} {
		header = binary.LittleEndian.AppendUint32(header, word)
	}
	o.sent[partition]++
	return diag.IO(WriteFrame(o.out, partition, header, data), "cannot send rows to Spark")
}

// ledger checks the blocks of one partition.
type ledger struct {
	unsealed int // tasks
	tasks    map[uint32]*tally
}

type tally struct {
	attempt, blocks uint32
	sealed          bool
}

func newLedger(tasks int) *ledger { return &ledger{tasks, map[uint32]*tally{}} }

func incomplete() error {
	return diag.New(diag.ErrIO, "Spark handed over rows with some missing, repeated or damaged, so none were used").WithHint("run the query again")
}

// open returns a block's data, which is empty for a seal, and the task that sent it.
func (l *ledger) open(block []byte) (task int, data []byte, err error) {
	if len(block) < blockHeader {
		return 0, nil, incomplete()
	}
	le := binary.LittleEndian
	sender, attempt, before, data := le.Uint32(block), le.Uint32(block[4:]), le.Uint32(block[8:]), block[blockHeader:]
	if l.tasks[sender] == nil {
		l.tasks[sender] = &tally{attempt: attempt}
	}
	t := l.tasks[sender]
	if *t != (tally{attempt, before, false}) || crc32.ChecksumIEEE(data) != le.Uint32(block[12:]) {
		return 0, nil, incomplete()
	}
	if t.blocks, t.sealed = before+1, len(data) == 0; t.sealed {
		l.unsealed--
	}
	return int(sender), data, nil
}

// close fails unless every task has sealed its blocks.
func (l *ledger) close() error {
	if l.unsealed != 0 {
		return incomplete()
	}
	return nil
}
