package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/pql/pql/internal/files"
)

// list yields the objects and folders whose keys start with a prefix and have no slash after it. Any
// page may be empty though more follow.
func (b *bucket) list(ctx context.Context, prefix string, pageKeys int32) iter.Seq2[files.Info, error] {
	return func(yield func(files.Info, error) bool) {
		// XML cannot hold every key as it is.
		input := &sdk.ListObjectsV2Input{Bucket: &b.name, Prefix: &prefix, Delimiter: new("/"), MaxKeys: &pageKeys, EncodingType: types.EncodingTypeUrl}
		for {
			page, err := b.read(ctx, b.ListObjectsV2, input)
			var found []files.Info
			if err == nil {
				found, err = entriesOf(page, aws.ToString(input.ContinuationToken))
			}
			if errors.Is(err, fs.ErrNotExist) && input.ContinuationToken != nil { // which must not pass for a missing folder
				err = errCutListing
			}
			if err != nil {
				yield(files.Info{}, err)
				return
			}
			for _, info := range found {
				if !yield(info, nil) {
					return
				}
			}
			if !aws.ToBool(page.IsTruncated) {
				return
			}
			input.ContinuationToken = page.NextContinuationToken
		}
	}
}

var errCutListing = errors.New("the store cut a listing short, and gives no way to go on")

func entriesOf(page *sdk.ListObjectsV2Output, token string) (found []files.Info, err error) {
	if next := aws.ToString(page.NextContinuationToken); aws.ToBool(page.IsTruncated) && (next == "" || next == token) {
		return nil, errCutListing
	}
	for _, each := range page.Contents {
		found = append(found, files.Info{Path: aws.ToString(each.Key), Bytes: aws.ToInt64(each.Size), Modified: aws.ToTime(each.LastModified), Tag: aws.ToString(each.ETag)})
	}
	for _, each := range page.CommonPrefixes {
		found = append(found, files.Info{Path: aws.ToString(each.Prefix), Folder: true})
	}
	// A store that does not encode keys does not say that it has.
	for i := 0; i < len(found) && page.EncodingType == types.EncodingTypeUrl; i++ {
		if found[i].Path, err = url.QueryUnescape(found[i].Path); err != nil {
			return nil, fmt.Errorf("the store lists a key that is wrongly encoded: %w", err)
		}
	}
	return found, nil
}

// firstKey returns the least key or folder with a prefix, or "" if there is none.
func (b *bucket) firstKey(ctx context.Context, prefix string) (string, error) {
	for info, err := range b.list(ctx, prefix, 1) {
		return info.Path, err
	}
	return "", nil
}

// ReadDir lists a folder in name order.
func (s system) ReadDir(name string) (entries []fs.DirEntry, err error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.ReadDir(name)
	} else if err != nil {
		return nil, err
	}
	const fullPage = 1000
	var found []files.Info
	folders := map[string]bool{}
	for info, err := range o.bucket.list(s.ctx, o.prefix(), fullPage) {
		switch {
		case err != nil:
			return nil, err
		case info.Path == o.prefix()+"/":
			return nil, fmt.Errorf("keys that start with %s have an empty part, which no path can name", info.Path)
		case !info.Folder:
			found = append(found, info)
		case !folders[info.Path]: // a folder that spans pages may be on each
			found = append(found, info)
			folders[info.Path] = true
		}
	}
	for _, info := range found {
		// Some tools mark a folder with an object of its name, with or without the slash.
		if info.Folder || !strings.HasSuffix(info.Path, "/") && (info.Bytes > 0 || !folders[info.Path+"/"]) {
			entries = append(entries, fs.FileInfoToDirEntry(info))
		}
	}
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, nil
}
