package s3

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/pql/pql/internal/files"
)

// backUp starts an upload of what the object holds now, to the same key. Completing it undoes any change.
// The upload has an ID if it was started, even if it then failed.
func (o object) backUp(ctx context.Context, info files.Info) (upload, error) {
	u, err := o.newUploader(ctx)
	if err != nil {
		return upload{}, err
	}
	if u.upload.Parts, err = o.copyParts(ctx, u.upload.ID, info.Bytes); err == nil {
		return u.upload, nil
	}
	// Not every store copies parts, so the bytes pass through here.
	old := o.open(ctx, info)
	_, err = io.Copy(u, old)
	err = cmp.Or(err, u.Seal(), old.Close())
	return u.upload, err
}

// copyParts has the store copy the object into an upload, and returns the parts' tags.
func (o object) copyParts(ctx context.Context, uploadID string, size int64) (tags []*string, err error) {
	const partBytes = 1 << 30
	source := strings.ReplaceAll((&url.URL{Path: o.bucket.name + "/" + o.key}).EscapedPath(), "+", "%2B")
	for from := int64(0); from == 0 || from < size; from += partBytes {
		input := &sdk.UploadPartCopyInput{Bucket: &o.bucket.name, Key: &o.key, UploadId: &uploadID, PartNumber: new(int32(len(tags) + 1)), CopySource: &source}
		if size > partBytes {
			input.CopySourceRange = new(fmt.Sprintf("bytes=%d-%d", from, min(from+partBytes, size)-1))
		}
		copied, err := o.bucket.call(ctx, o.bucket.UploadPartCopy, input)
		if err != nil {
			return nil, err
		}
		if copied.CopyPartResult == nil || copied.CopyPartResult.ETag == nil {
			return nil, errors.ErrUnsupported
		}
		tags = append(tags, copied.CopyPartResult.ETag)
	}
	return tags, nil
}
