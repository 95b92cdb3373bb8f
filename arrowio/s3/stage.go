package s3

import (
	"context"
	"encoding/json/v2"
	"errors"
	"io/fs"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/pql/pql/internal/files"
)

// A staged file is an upload that has not been completed. Its ticket is its bucket's path, a line break, and the upload.

// Stage has nothing to make: it only remembers which uploads are the folder's.
func (s system) Stage(folder, word string) (files.Stage, error) {
	o, onS3, err := s.locate(folder)
	if !onS3 {
		return s.FolderSystem.Stage(folder, word)
	}
	return &stage{o, uncancellable(s.ctx), word}, err
}

type stage struct {
	object
	ctx  context.Context
	word string
}

func (s *stage) Ticket() string { return scheme + s.bucket.name + "/" + s.prefix() }

// Release gives up the uploads that were not completed, whichever process started them.
func (s *stage) Release() (err error) {
	input := &sdk.ListMultipartUploadsInput{Bucket: &s.bucket.name, Prefix: new(s.prefix())}
	for {
		page, listErr := s.bucket.call(s.ctx, s.bucket.ListMultipartUploads, input)
		if errors.Is(listErr, fs.ErrPermission) || statusOf(listErr) == http.StatusNotImplemented {
			return errors.ErrUnsupported
		} else if listErr != nil {
			return listErr
		}
		for _, each := range page.Uploads {
			if key := aws.ToString(each.Key); strings.Contains(key, s.word) {
				err = errors.Join(err, s.abort(s.ctx, upload{Key: key, ID: aws.ToString(each.UploadId)}))
			}
		}
		isStuck := aws.ToString(page.NextKeyMarker) == aws.ToString(input.KeyMarker) && aws.ToString(page.NextUploadIdMarker) == aws.ToString(input.UploadIdMarker)
		if !aws.ToBool(page.IsTruncated) || isStuck {
			return err
		}
		input.KeyMarker, input.UploadIdMarker = page.NextKeyMarker, page.NextUploadIdMarker
	}
}

// DraftPart starts an upload.
func (s system) DraftPart(stageTicket, within string) (files.PartDraft, error) {
	o, onS3, err := s.locate(stageTicket + within)
	if !onS3 {
		return s.FolderSystem.DraftPart(stageTicket, within)
	} else if err != nil {
		return nil, err
	}
	u, err := o.newUploader(s.ctx)
	return &partDraft{uploader: u}, err
}

type partDraft struct {
	*uploader
	ticket string // once it is left to be placed
}

func (p *partDraft) Publish(bool) error {
	encoded, err := json.Marshal(p.upload)
	if err == nil {
		p.ticket = scheme + p.bucket.name + "\n" + string(encoded)
	}
	return err
}

func (p *partDraft) Undo() error {
	p.ticket = ""
	return nil
}

func (p *partDraft) Ticket() string { return p.ticket }

func (p *partDraft) Release() error {
	if p.ticket != "" {
		return nil
	}
	return p.drop()
}

// withUpload calls do with what a ticket stands for.
func (s system) withUpload(partTicket string, do func(object, context.Context, upload) error) error {
	bucket, encoded, _ := strings.Cut(partTicket, "\n")
	o, _, err := s.locate(bucket)
	if err != nil {
		return err
	}
	var u upload
	if err := json.Unmarshal([]byte(encoded), &u); err != nil {
		return err
	}
	return do(o, uncancellable(s.ctx), u)
}

// Place completes an upload.
func (s system) Place(partTicket, folder, within, like string) error {
	if !strings.HasPrefix(folder, scheme) {
		return s.FolderSystem.Place(partTicket, folder, within, like)
	}
	return s.withUpload(partTicket, func(o object, ctx context.Context, u upload) error { return o.complete(ctx, u, condition{}) })
}

// Drop aborts an upload.
func (s system) Drop(partTicket string) error {
	if !strings.HasPrefix(partTicket, scheme) {
		return s.FolderSystem.Drop(partTicket)
	}
	return s.withUpload(partTicket, object.abort)
}

// Remove deletes an object.
func (s system) Remove(folder, within string) error {
	o, onS3, err := s.locate(files.Join(folder, within))
	if !onS3 {
		return s.FolderSystem.Remove(folder, within)
	} else if err != nil {
		return err
	}
	return o.remove(uncancellable(s.ctx))
}
