package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/internal/files"
	"github.com/pql/pql/internal/mem"
)

// mostParts is what a store takes for one object.
const mostParts = 10_000

// uploader sends an object's bytes in parts. All but the last are of one size, as R2 demands.
type uploader struct {
	object
	ctx     context.Context
	upload  upload
	sending *errgroup.Group
	failed  context.Context // ends when a part has failed

	partBytes int
	buffer    []byte      // that is being filled, or nil
	idle      chan []byte // the others that are not being sent, which start out with no room
}

func (o object) newUploader(ctx context.Context) (u *uploader, err error) {
	buffers := files.BuffersOf(ctx)
	u = &uploader{object: o, ctx: ctx, partBytes: int(buffers.PartBytes), idle: make(chan []byte, buffers.Parts)}
	for range buffers.Parts {
		u.idle <- []byte{}
	}
	u.sending, u.failed = errgroup.WithContext(ctx)
	u.upload, err = o.startUpload(ctx)
	return u, err
}

func (u *uploader) Write(data []byte) (n int, err error) {
	for n < len(data) && u.failed.Err() == nil {
		if len(u.upload.Parts) == mostParts {
			return n, files.Hinted(fmt.Errorf("it is larger than %d parts of %s", mostParts, mem.FormatSize(int64(u.partBytes))),
				"raise the memory budget, of which a part is a 128th, or write a folder with partition_by")
		}
		n += u.fill(data[n:])
		if len(u.buffer) == u.partBytes {
			u.send()
		}
	}
	return n, context.Cause(u.failed)
}

// fill adds as much of data as the part has room for, and returns how much that was.
func (u *uploader) fill(data []byte) int {
	const smallFile = mem.MiB // which is spared a whole part's memory
	if u.buffer == nil {
		u.buffer = <-u.idle
	}
	data = data[:min(len(data), u.partBytes-len(u.buffer))]
	if size := len(u.buffer) + len(data); size > smallFile && size > cap(u.buffer) {
		u.buffer = append(make([]byte, 0, u.partBytes), u.buffer...)
	}
	u.buffer = append(u.buffer, data...)
	return len(data)
}

func (u *uploader) send() {
	data := u.buffer
	u.buffer = nil
	tag := new(string) // which is known once the part has been sent
	u.upload.Parts = append(u.upload.Parts, tag)
	input := &sdk.UploadPartInput{Bucket: &u.bucket.name, Key: &u.key, UploadId: &u.upload.ID, PartNumber: new(int32(len(u.upload.Parts))), Body: bytes.NewReader(data)}
	u.sending.Go(func() error {
		sent, err := u.bucket.call(u.failed, u.bucket.UploadPart, input)
		if data != nil {
			u.idle <- data[:0]
		}
		if err != nil {
			return err
		}
		if sent.ETag == nil {
			return errors.New("the store gave a part no ETag")
		}
		*tag = *sent.ETag
		return nil
	})
}

// Seal sends the last part, and waits for all.
func (u *uploader) Seal() error {
	if len(u.buffer) > 0 || len(u.upload.Parts) == 0 {
		u.send()
	}
	err := u.sending.Wait()
	u.idle = nil // the next file may need the memory
	return err
}

// drop gives up the upload.
func (u *uploader) drop() error {
	_ = u.sending.Wait() // Write or Seal has told of any failure
	ctx, cancel := context.WithTimeout(uncancellable(u.ctx), time.Minute)
	defer cancel()
	return u.abort(ctx, u.upload)
}
