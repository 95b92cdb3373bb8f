package spark

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/pql/pql/arrowio"
	"github.com/pql/pql/exec"
	"github.com/pql/pql/internal/diag"
	"github.com/pql/pql/internal/flow"
	"github.com/pql/pql/internal/table"
	"github.com/pql/pql/internal/vector"
	"github.com/pql/pql/internal/wire"
)

// Task is this process's part in a query. It is for one goroutine.
type Task struct {
	spec   spec
	number int
	slice  slice
	in     *bufio.Reader
	// received is set once the input has been read, and after is then called.
	received bool
	after    func()

	out    *outbox
	rows   blockWriter
	digest digest
	report report
}

// Serve reads a task from in, has do run it, and writes the result or the error to out. It stops if in ends.
func Serve(ctx context.Context, in io.Reader, out io.Writer, do func(context.Context, *Task) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	buffered := bufio.NewWriterSize(out, 64<<10)
	t := &Task{in: bufio.NewReader(in)}
	t.after = func() {
		go func() {
			_, _ = t.in.ReadByte() // nothing more is sent, so this waits for the end
			cancel(errors.New("it was given up by Spark"))
		}()
	}
	if err := t.serve(ctx, buffered, do); err != nil {
		return cmp.Or(err, WriteFrame(buffered, tagFailed, encodeFailure(err)), buffered.Flush())
	}
	return diag.IO(cmp.Or(WriteFrame(buffered, tagEnd), buffered.Flush()), "cannot send rows to Spark")
}

func (t *Task) serve(ctx context.Context, out io.Writer, do func(context.Context, *Task) error) (err error) {
	defer diag.Recover(diag.ErrInternal, &err)
	number, told, err := ReadFrame(t.in, nil)
	if err != nil {
		return diag.IO(err, "cannot read the task")
	}
	if t.spec, err = wire.Decode[spec](told); err != nil {
		return err
	}
	t.number = number
	t.slice = t.spec.Slices[number]
	t.out = newOutbox(out, number)
	t.rows = t.writerTo(t.ownPartition())
	if t.slice.Senders == 0 {
		err = t.receive(nil)
	}
	if err == nil {
		err = do(ctx, t)
	}
	if err != nil {
		return err
	}
	return t.finish()
}

func (t *Task) ownPartition() int { return firstRange + t.spec.Ranges + t.number }

func (t *Task) writerTo(partition int) blockWriter {
	return blockWriter{size: t.spec.BlockBytes, send: func(data []byte) error { return t.send(partition, data) }}
}

// finish sends the last rows, the report and the seals.
func (t *Task) finish() error {
	if err := t.rows.flush(); err != nil {
		return err
	}
	t.report.RowBytes = t.rows.sent
	t.report.Digest = t.digest.sum(t.number)
	report, err := wire.Encode(t.report)
	if err != nil {
		return err
	}
	writer := t.writerTo(reportPartition)
	if _, err = writer.Write(report); err == nil {
		err = writer.flush()
	}
	for partition := 0; partition < firstRange+t.spec.Ranges && err == nil; partition++ {
		err = t.out.seal(partition, t.report.Digest)
	}
	if t.spec.SendsRows && err == nil {
		err = t.out.seal(t.ownPartition(), t.report.Digest)
	}
	return err
}

// receive gives add the blocks of the task's range, and fails unless they are all there, as they were reported.
func (t *Task) receive(add func(block []byte) error) error {
	t.received = true
	ledger := newLedger(t.slice.Senders)
	for buffer := []byte(nil); ; {
		tag, block, err := ReadFrame(t.in, buffer)
		buffer = block
		if err != nil {
			return diag.IO(err, "cannot read rows from Spark")
		}
		if tag == tagEnd {
			t.after()
			return cmp.Or(ledger.close(), checkDigest(ledger.digest, t.slice.Digest))
		}
		if _, block, err = ledger.open(block); len(block) > 0 && add != nil {
			err = add(block)
		}
		if err != nil {
			return err
		}
	}
}

// send first drops any input that was not needed, since the driver reads nothing until it has written all.
func (t *Task) send(partition int, data []byte) error {
	if !t.received {
		if err := t.receive(nil); err != nil {
			return err
		}
	}
	return t.out.send(partition, data)
}

// Recipe returns what the query is rebuilt from.
func (t *Task) Recipe() []byte { return t.spec.Recipe }

// Notice passes a notice on to the submitting process.
func (t *Task) Notice(text string) { t.report.Notices = append(t.report.Notices, text) }

// SetTally passes on what the task has done, unless it only sampled or surveyed.
func (t *Task) SetTally(tally []byte) {
	if t.spec.Work == running {
		t.report.Tally = tally
	}
}

// Share returns the task's place among so many of its stage.
func (t *Task) Share() (number, count int) { return t.number, len(t.spec.Slices) }

// Output returns the way to one of the query's outputs: a folder to write files for, or else a sink.
func (t *Task) Output(index int) (*arrowio.SharedFolder, table.Sink) {
	switch {
	case t.spec.Work != running:
		return nil, flow.Discard[*vector.Batch]()
	case t.spec.Tickets[index] == "":
		return nil, rowSink(&t.rows, index)
	}
	return &arrowio.SharedFolder{Ticket: t.spec.Tickets[index], Adopt: func(within, ticket string) {
		t.report.Files = append(t.report.Files, writtenFile{index, within, ticket})
	}}, nil
}

// Run does the task's part of the query, once that has been rebuilt.
func (t *Task) Run(ctx context.Context, query *exec.Query, outputs []exec.Output) (err error) {
	stages := query.Stages()
	if t.spec.Work == surveying {
		surveyor := stages[t.spec.Stage].Feeds[t.slice.Feed].Table.Surveyor()
		t.report.Part, t.report.Lines, err = surveyor.SurveyPart(ctx, t.slice.Parts[0], t.slice.StartsAtRow)
		return err
	}
	values := vector.Borrow(t.spec.Values)
	for _, earlier := range stages[:t.spec.Stage] {
		if earlier.Scalar != nil {
			value := vector.New(earlier.Scalar.Cell.Value.Class(), 1)
			earlier.Scalar.Cell.Value = value
			values = vector.Unpack(value, 0, values)
		}
	}
	task := &exec.Task{
		Stage: t.spec.Stage, Feed: t.slice.Feed, Slice: t.number, Parts: t.slice.Parts, Receive: t.receive, Value: rowSink(&t.rows, len(t.spec.Tickets)),
		Borders: t.spec.Borders, Send: func(to int, block []byte) error { return t.send(firstRange+to, block) },
		Watch: func(sink table.Sink) table.Sink { return sink },
	}
	if t.slice.MayVary {
		task.Watch = t.digest.watch
	}
	if t.spec.Work == sampling {
		task.Sampled = func(keys []string) { t.report.Sample = keys }
	}
	return query.RunTask(ctx, task, outputs)
}
