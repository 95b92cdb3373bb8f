package s3

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
)

// upload is an object whose bytes are on S3, where nobody sees them until it is completed. Any process can do that.
type upload struct {
	Key, ID string
	Parts   []*string // their ETags
	// Stamp is in the object's metadata, and tells whether it came of this upload.
	Stamp string `json:",omitzero"`
}

const stampKey = "pql-upload"

func (o object) startUpload(ctx context.Context) (upload, error) {
	stamp := rand.Text()
	started, err := o.bucket.call(ctx, o.bucket.CreateMultipartUpload, &sdk.CreateMultipartUploadInput{Bucket: &o.bucket.name, Key: &o.key, Metadata: map[string]string{stampKey: stamp}})
	if err != nil {
		return upload{}, err
	}
	if started.UploadId == nil {
		return upload{}, errors.New("the store did not start an upload")
	}
	return upload{Key: o.key, ID: *started.UploadId, Stamp: stamp}, nil
}

// condition is what must be at a key for an upload to be completed. The zero one always holds.
type condition struct{ ifMatch, ifNoneMatch *string }

// complete makes an upload appear. It succeeds if that has happened, whatever became of the reply.
func (o object) complete(ctx context.Context, u upload, when condition) error {
	parts := new(types.CompletedMultipartUpload)
	for i, tag := range u.Parts {
		parts.Parts = append(parts.Parts, types.CompletedPart{ETag: tag, PartNumber: new(int32(i + 1))})
	}
	_, err := o.bucket.call(ctx, o.bucket.CompleteMultipartUpload, &sdk.CompleteMultipartUploadInput{
		Bucket: &o.bucket.name, Key: &u.Key, UploadId: &u.ID, MultipartUpload: parts, IfMatch: when.ifMatch, IfNoneMatch: when.ifNoneMatch,
	})
	if err == nil {
		return nil
	}
	// Not every store has conditional writes.
	if status := statusOf(err); when != (condition{}) && (status == http.StatusNotImplemented || status == http.StatusBadRequest) {
		return o.complete(ctx, u, condition{})
	}
	head, headErr := object{o.bucket, u.Key}.head(ctx)
	switch {
	case headErr == nil && u.Stamp != "" && head.Metadata[stampKey] == u.Stamp:
		return nil
	case headErr != nil && !errors.Is(headErr, fs.ErrNotExist) && mayHaveHappened(err):
		return fmt.Errorf("the store's answer was lost, so it may have been written after all: %w", err)
	}
	return err
}

// mayHaveHappened reports whether a failure to complete an upload leaves that open. A second try finds no upload.
func mayHaveHappened(err error) bool {
	status := statusOf(err)
	return status < http.StatusBadRequest || status >= http.StatusInternalServerError || codeOf(err) == noSuchUpload
}

func (o object) abort(ctx context.Context, u upload) error {
	_, err := o.bucket.call(ctx, o.bucket.AbortMultipartUpload, &sdk.AbortMultipartUploadInput{Bucket: &o.bucket.name, Key: &u.Key, UploadId: &u.ID})
	if statusOf(err) == http.StatusNotFound {
		return nil
	}
	return err
}

func (o object) remove(ctx context.Context) error {
	_, err := o.bucket.call(ctx, o.bucket.DeleteObject, &sdk.DeleteObjectInput{Bucket: &o.bucket.name, Key: &o.key})
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
