// Package s3 adds s3://bucket/key paths to a file system. It uses the AWS SDK, and so its settings:
// credentials, region, endpoint and retries come from the environment and the shared AWS files.
//
//	engine, err := pql.Open(pql.Options{FS: s3.Over(files.Local{})})
package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/pql/pql/arrowio/files"
)

const scheme = "s3://"

// system is S3 for the names that have its scheme, and another system for the rest.
type system struct {
	files.FolderSystem
	ctx     context.Context
	connect func() (*sdk.Client, error)
	cache   *cache
}

// Over returns base with s3:// paths added. Nothing is loaded or asked of AWS until one is used.
func Over(base files.FolderSystem) files.FolderSystem {
	return system{base, context.Background(), sync.OnceValues(connect), new(cache)}
}

func connect() (*sdk.Client, error) {
	const stalled = 5 * time.Minute // no call moves more than one part
	settings, err := config.LoadDefaultConfig(context.Background(), config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(stalled)), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, err
	}
	// Servers other than AWS's seldom have a host name for each bucket.
	return sdk.NewFromConfig(settings, func(o *sdk.Options) { o.UsePathStyle = o.BaseEndpoint != nil }), nil
}

// WithContext returns the system for one statement.
func (s system) WithContext(ctx context.Context) files.System {
	s.ctx, s.cache = ctx, new(cache)
	return s
}

// Canonical is that of the other system, or for an object, its name.
func (s system) Canonical(name string) string {
	if strings.HasPrefix(name, scheme) {
		return name
	}
	return files.Canonical(s.FolderSystem, name)
}

// object is the place of an object or a folder.
type object struct {
	client      *sdk.Client
	bucket, key string
}

// locate returns the place of a name, and whether that is on S3.
func (s system) locate(name string) (o object, onS3 bool, err error) {
	rest, onS3 := strings.CutPrefix(name, scheme)
	if o.bucket, o.key, _ = strings.Cut(rest, "/"); !onS3 {
		return o, false, nil
	}
	if o.bucket == "" || strings.ContainsAny(o.bucket, "*?[@:") {
		return o, true, errors.New("a path on S3 is s3://bucket/key, with no pattern in its bucket")
	}
	o.client, err = s.connect()
	return o, true, err
}

// prefix returns what the keys in the folder start with.
func (o object) prefix() string { return strings.TrimPrefix(strings.TrimSuffix(o.key, "/")+"/", "/") }

// plain returns the gist of the SDK's error, which fs.ErrNotExist is under if that is what it means.
func plain(err error) error {
	api, isAPI := errors.AsType[smithy.APIError](err)
	response, answered := errors.AsType[*awshttp.ResponseError](err)
	switch {
	case !isAPI || !answered:
		return err
	case response.HTTPStatusCode() == http.StatusNotFound && api.ErrorCode() != "NoSuchBucket" && api.ErrorCode() != "NoSuchUpload":
		return fs.ErrNotExist
	case api.ErrorCode() == "Forbidden": // the answer to a HEAD request has no body to say more
		return errors.New("S3 says Forbidden: check the AWS credentials, and what they allow")
	case response.HTTPStatusCode() == http.StatusPreconditionFailed:
		return files.ErrReplaced
	case response.HTTPStatusCode() == http.StatusMovedPermanently:
		return fmt.Errorf("its bucket is in another region: set AWS_REGION to %s", response.Response.Header.Get("X-Amz-Bucket-Region"))
	}
	return fmt.Errorf("S3 says %s: %s", api.ErrorCode(), api.ErrorMessage())
}

// Stat describes an object, or a folder: a prefix that some object has.
func (s system) Stat(name string) (fs.FileInfo, error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.Stat(name)
	} else if err != nil {
		return nil, err
	}
	if o.key != "" && !strings.HasSuffix(o.key, "/") {
		if info, _, err := o.head(s.ctx); !errors.Is(err, fs.ErrNotExist) {
			return info, err
		}
	}
	page, err := o.client.ListObjectsV2(s.ctx, &sdk.ListObjectsV2Input{Bucket: &o.bucket, Prefix: new(o.prefix()), MaxKeys: new(int32(1))})
	if err == nil && o.key != "" && len(page.Contents) == 0 {
		return nil, fs.ErrNotExist
	}
	return files.Info{Path: name, Folder: true}, plain(err)
}

func (o object) head(ctx context.Context) (info files.Info, version *string, err error) {
	head, err := o.client.HeadObject(ctx, &sdk.HeadObjectInput{Bucket: &o.bucket, Key: &o.key})
	if err != nil {
		return info, nil, plain(err)
	}
	return files.Info{Path: o.key, Bytes: aws.ToInt64(head.ContentLength), Modified: aws.ToTime(head.LastModified), Tag: aws.ToString(head.ETag)}, head.ETag, nil
}

// list returns the objects and folders in the folder, by their keys.
func (o object) list(ctx context.Context) (found []files.Info, err error) {
	pages := sdk.NewListObjectsV2Paginator(o.client, &sdk.ListObjectsV2Input{Bucket: &o.bucket, Prefix: new(o.prefix()), Delimiter: new("/")})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, plain(err)
		}
		for _, each := range page.Contents {
			if key := aws.ToString(each.Key); !strings.HasSuffix(key, "/") { // some tools mark a folder with such an object
				found = append(found, files.Info{Path: key, Bytes: aws.ToInt64(each.Size), Modified: aws.ToTime(each.LastModified), Tag: aws.ToString(each.ETag)})
			}
		}
		for _, each := range page.CommonPrefixes {
			if aws.ToString(each.Prefix) == o.prefix()+"/" {
				return nil, fmt.Errorf("keys that start with %s have an empty part, which no path can name", *each.Prefix)
			}
			found = append(found, files.Info{Path: aws.ToString(each.Prefix), Folder: true})
		}
	}
	return found, nil
}

// ReadDir lists a folder in name order.
func (s system) ReadDir(name string) (entries []fs.DirEntry, err error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.ReadDir(name)
	} else if err != nil {
		return nil, err
	}
	found, err := o.list(s.ctx)
	for _, info := range found {
		entries = append(entries, fs.FileInfoToDirEntry(info))
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
