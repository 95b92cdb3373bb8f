package s3

import (
	"context"
	"errors"
	"io/fs"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/pql/pql/arrowio/internal/remote"
	"github.com/pql/pql/internal/files"
)

// Stat describes an object, or a folder: a prefix that some object has.
func (s system) Stat(name string) (fs.FileInfo, error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.Stat(name)
	} else if err != nil {
		return nil, err
	}
	var info files.Info
	err = fs.ErrNotExist
	if !o.isFolderName() {
		// An empty object may only mark a folder, and a role may be allowed what is in one but not its bare name.
		if info, err = o.describe(s.ctx); info.Bytes > 0 || files.IsOutage(name, err) {
			return info, err
		}
	}
	first, listErr := o.bucket.firstKey(s.ctx, o.prefix())
	switch {
	case listErr == nil && (first != "" || o.key == ""):
		return files.Info{Path: name, Folder: true}, nil
	case listErr != nil && (o.isFolderName() || files.IsOutage(name, listErr)):
		return nil, listErr
	case errors.Is(listErr, fs.ErrPermission) && errors.Is(err, fs.ErrNotExist):
		return nil, listErr
	}
	return info, err
}

// head asks about an object. S3 refuses to say that one is missing unless the whole bucket may be
// listed, so after a refusal it asks for a listing of just this key.
func (o object) head(ctx context.Context) (*sdk.HeadObjectOutput, error) {
	head, err := o.bucket.read(ctx, o.bucket.HeadObject, &sdk.HeadObjectInput{Bucket: &o.bucket.name, Key: &o.key})
	if errors.Is(err, fs.ErrPermission) && !errors.Is(err, errNoCredentials) {
		if first, listErr := o.bucket.firstKey(ctx, o.key); listErr == nil && first != o.key {
			return nil, fs.ErrNotExist
		}
	}
	return head, err
}

func (o object) describe(ctx context.Context) (files.Info, error) {
	head, err := o.head(ctx)
	if err != nil {
		return files.Info{}, err
	}
	info := files.Info{Path: o.key, Bytes: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified), Tag: aws.ToString(head.ETag)}
	if head.ContentLength == nil {
		info.Bytes, err = o.measure(ctx, info.Tag)
	}
	return info, err
}

// measure finds the size of an object whose HEAD does not tell it.
func (o object) measure(ctx context.Context, tag string) (int64, error) {
	reply, err := o.get(ctx, tag, remote.FirstByte)
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer reply.Body.Close() //nolint:errcheck // only the headers are wanted
	if size, known := remote.SizeIn(reply.Range); known {
		return size, nil
	}
	return 0, files.Hinted(errors.New("the store tells neither its size nor its ranges, as when it decompresses an object on the way"),
		"store it with no Content-Encoding, and if it is compressed, under a name that ends in .gz")
}

// get asks for a range of the version that has a tag, or of any if that is "".
func (o object) get(ctx context.Context, tag, wanted string) (remote.Reply, error) {
	input := &sdk.GetObjectInput{Bucket: &o.bucket.name, Key: &o.key, Range: &wanted}
	if tag != "" {
		input.IfMatch = &tag
	}
	got, err := o.bucket.read(ctx, o.bucket.GetObject, input)
	if errors.Is(err, fs.ErrPermission) {
		if _, headErr := o.head(ctx); errors.Is(headErr, fs.ErrNotExist) {
			err = headErr
		}
	}
	if err != nil {
		return remote.Reply{}, err
	}
	return remote.Reply{Body: got.Body, Range: aws.ToString(got.ContentRange), Tag: aws.ToString(got.ETag)}, nil
}

// Open opens an object for reading. If it is replaced meanwhile, reads fail.
func (s system) Open(name string) (fs.File, error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.Open(name)
	} else if err != nil {
		return nil, err
	}
	info, err := o.describe(s.ctx)
	if err != nil {
		return nil, err
	}
	return o.open(s.ctx, info), nil
}

func (o object) open(ctx context.Context, info files.Info) fs.File {
	return remote.Open(ctx, info, func(ctx context.Context, wanted string) (remote.Reply, error) { return o.get(ctx, info.Tag, wanted) })
}
