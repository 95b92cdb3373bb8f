package s3

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
	"time"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"
)

// upload is an object whose bytes are on S3, where nobody sees them until it is completed. Any process can do that.
type upload struct {
	Key, ID string
	Parts   []*string // their ETags
}

func (o object) startUpload(ctx context.Context) (upload, error) {
	started, err := o.client.CreateMultipartUpload(ctx, &sdk.CreateMultipartUploadInput{Bucket: &o.bucket, Key: &o.key})
	if err != nil {
		return upload{}, plain(err)
	}
	return upload{Key: o.key, ID: *started.UploadId}, nil
}

func (o object) complete(ctx context.Context, u upload) error {
	parts := new(types.CompletedMultipartUpload)
	for i, tag := range u.Parts {
		parts.Parts = append(parts.Parts, types.CompletedPart{ETag: tag, PartNumber: new(int32(i + 1))})
	}
	_, err := o.client.CompleteMultipartUpload(ctx, &sdk.CompleteMultipartUploadInput{Bucket: &o.bucket, Key: &u.Key, UploadId: &u.ID, MultipartUpload: parts})
	return plain(err)
}

func (o object) abort(ctx context.Context, u upload) error {
	_, err := o.client.AbortMultipartUpload(ctx, &sdk.AbortMultipartUploadInput{Bucket: &o.bucket, Key: &u.Key, UploadId: &u.ID})
	if _, gone := errors.AsType[*types.NoSuchUpload](err); gone {
		return nil
	}
	return plain(err)
}

func (o object) remove(ctx context.Context) error {
	_, err := o.client.DeleteObject(ctx, &sdk.DeleteObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err = plain(err); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// copyOf starts an upload of what the object holds now, to the same key. Completing it undoes any change.
func (o object) copyOf(ctx context.Context, size int64) (u upload, err error) {
	const partBytes = 1 << 30
	if u, err = o.startUpload(ctx); err != nil {
		return u, err
	}
	source := (&url.URL{Path: o.bucket + "/" + o.key}).EscapedPath()
	for from := int64(0); from == 0 || from < size; from += partBytes {
		input := &sdk.UploadPartCopyInput{Bucket: &o.bucket, Key: &o.key, UploadId: &u.ID, PartNumber: new(int32(len(u.Parts) + 1)), CopySource: new(strings.ReplaceAll(source, "+", "%2B"))}
		if size > partBytes {
			input.CopySourceRange = new(fmt.Sprintf("bytes=%d-%d", from, min(from+partBytes, size)-1))
		}
		copied, err := o.client.UploadPartCopy(ctx, input)
		if err != nil {
			return u, plain(err)
		}
		u.Parts = append(u.Parts, copied.CopyPartResult.ETag)
	}
	return u, nil
}

// settling returns a context for the calls that publish or clean up, which a cancelled statement must still finish.
func settling(ctx context.Context) context.Context { return context.WithoutCancel(ctx) }

// uploader sends an object's bytes in parts, two at a time.
type uploader struct {
	object
	ctx     context.Context
	upload  upload
	sending *errgroup.Group
	failed  context.Context // ends when a part has failed
	buffer  []byte
}

func (o object) newUploader(ctx context.Context) (u *uploader, err error) {
	u = &uploader{object: o, ctx: ctx}
	u.sending, u.failed = errgroup.WithContext(ctx)
	u.sending.SetLimit(2)
	u.upload, err = o.startUpload(ctx)
	return u, err
}

func (u *uploader) Write(data []byte) (int, error) {
	// An upload has at most 10,000 parts, so they grow.
	partBytes := 8 << 20 << (len(u.upload.Parts) / 1000)
	if u.buffer = append(u.buffer, data...); len(u.buffer) >= partBytes {
		u.send()
	}
	return len(data), context.Cause(u.failed)
}

func (u *uploader) send() {
	data, tag := u.buffer, new(string)
	u.buffer, u.upload.Parts = nil, append(u.upload.Parts, tag)
	number := int32(len(u.upload.Parts))
	u.sending.Go(func() error {
		sent, err := u.client.UploadPart(u.failed, &sdk.UploadPartInput{Bucket: &u.bucket, Key: &u.key, UploadId: &u.upload.ID, PartNumber: &number, Body: bytes.NewReader(data)})
		if err == nil {
			*tag = *sent.ETag
		}
		return plain(err)
	})
}

// Seal sends the last part, and waits for all.
func (u *uploader) Seal() error {
	if len(u.buffer) > 0 || len(u.upload.Parts) == 0 {
		u.send()
	}
	return u.sending.Wait()
}

// drop gives up the upload.
func (u *uploader) drop() error {
	_ = u.sending.Wait() // Write or Seal has told of any failure
	ctx, cancel := context.WithTimeout(settling(u.ctx), time.Minute)
	defer cancel()
	return u.abort(ctx, u.upload)
}
