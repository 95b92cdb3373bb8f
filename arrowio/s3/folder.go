package s3

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"golang.org/x/sync/errgroup"

	"github.com/pql/pql/arrowio/files"
)

// S3 cannot swap two folders, so one is replaced in steps that lose nothing wherever they stop:
//
//  1. Each new file is uploaded under a name with a mark of its own, and not completed.
//  2. An object marks the folder as incomplete. PQL refuses to read it from here on.
//  3. The uploads are completed, and last that of the manifest.
//  4. Once all the statement's targets have come so far, the old files are removed, and last the object
//     of step 2.

// DraftFolder starts a folder that is to replace the named one.
func (s system) DraftFolder(name string) (files.FolderDraft, error) {
	o, onS3, err := s.locate(name)
	if !onS3 {
		return s.FolderSystem.DraftFolder(name)
	}
	return &folderDraft{object: o, ctx: settling(s.ctx), mark: strings.ToLower(rand.Text()[:8])}, err
}

// DraftPart starts a file for a folder's draft.
func (s system) DraftPart(folderTicket, within string) (files.PartDraft, error) {
	o, onS3, err := s.locate(folderTicket)
	if !onS3 {
		return s.FolderSystem.DraftPart(folderTicket, within)
	} else if err != nil {
		return nil, err
	}
	prefix, mark := path.Split(o.key)
	folders, name := path.Split(within)
	if within != files.ManifestName {
		name = strings.Replace(name, ".", "."+mark+".", 1)
	}
	u, err := o.at(prefix + folders + name).newUploader(s.ctx)
	return &partDraft{uploader: u}, err
}

type partDraft struct {
	*uploader
	left bool // to be adopted
}

func (p *partDraft) Publish(bool) error { p.left = true; return nil }
func (p *partDraft) Undo() error        { p.left = false; return nil }

func (p *partDraft) Ticket() string {
	ticket, _ := json.Marshal(p.upload) // it has only strings
	return string(ticket)
}

func (p *partDraft) Release() error {
	if p.left {
		return nil
	}
	return p.drop()
}

type folderDraft struct {
	object
	ctx  context.Context
	mark string

	uploads  []upload
	manifest *draft
	old      []files.Info
	// wasIncomplete is set if an earlier replacement was cut short.
	wasIncomplete, published bool
}

func (*folderDraft) Write([]byte) (int, error) { return 0, errors.ErrUnsupported }
func (*folderDraft) Seal() error               { return nil }
func (d *folderDraft) Ticket() string          { return scheme + d.bucket + "/" + d.prefix() + d.mark }
func (d *folderDraft) marker() object          { return d.at(d.prefix() + files.IncompleteName) }
func (d *folderDraft) isNew(key string) bool   { return strings.Contains(path.Base(key), "."+d.mark+".") }

func (d *folderDraft) Adopt(within, partTicket string) error {
	var u upload
	err := json.Unmarshal([]byte(partTicket), &u)
	if within == files.ManifestName {
		d.manifest = &draft{uploader: &uploader{object: d.at(u.Key), ctx: d.ctx, upload: u, sending: new(errgroup.Group)}}
	} else {
		d.uploads = append(d.uploads, u)
	}
	return err
}

// inParallel calls do with each item, several at a time.
func inParallel[T any](items []T, do func(T) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for _, item := range items {
		group.Go(func() error { return do(item) })
	}
	return group.Wait()
}

// Publish does steps 2 and 3.
func (d *folderDraft) Publish(undoable bool) (err error) {
	if d.old, err = d.list(d.ctx, nil); err != nil {
		return err
	}
	d.wasIncomplete = slices.ContainsFunc(d.old, func(info files.Info) bool { return info.Path == d.marker().key })
	if err = d.marker().put(d.ctx, nil); err == nil {
		err = inParallel(d.uploads, func(u upload) error { return d.complete(d.ctx, u) })
	}
	if err == nil {
		err = d.manifest.Publish(undoable)
	}
	if d.published = err == nil; err != nil {
		return errors.Join(err, d.Undo())
	}
	return nil
}

func (d *folderDraft) Undo() (err error) {
	if d.published {
		err = d.manifest.Undo()
	}
	d.published = false
	err = errors.Join(err, inParallel(d.uploads, func(u upload) error { return d.at(u.Key).remove(d.ctx) }))
	if err != nil || d.wasIncomplete {
		return err
	}
	return d.marker().remove(d.ctx)
}

func (d *folderDraft) Release() (err error) {
	if d.published {
		err = d.removeOld()
	}
	if d.manifest != nil {
		err = errors.Join(err, d.manifest.Release())
	}
	return errors.Join(err, d.abortLeftovers())
}

func (d *folderDraft) removeOld() error {
	err := inParallel(d.old, func(info files.Info) error {
		if info.Path == d.manifest.key || info.Path == d.marker().key {
			return nil
		}
		return d.at(info.Path).remove(d.ctx)
	})
	if err != nil {
		return err
	}
	return d.marker().remove(d.ctx)
}

// abortLeftovers gives up the uploads for this draft that were not completed, whichever process started them.
func (d *folderDraft) abortLeftovers() error {
	var left []upload
	for pages := sdk.NewListMultipartUploadsPaginator(d.client, &sdk.ListMultipartUploadsInput{Bucket: &d.bucket, Prefix: new(d.prefix())}); pages.HasMorePages(); {
		page, err := pages.NextPage(d.ctx)
		if err != nil {
			return plain(err)
		}
		for _, each := range page.Uploads {
			if key := aws.ToString(each.Key); d.isNew(key) {
				left = append(left, upload{Key: key, ID: aws.ToString(each.UploadId)})
			}
		}
	}
	return inParallel(left, func(u upload) error { return d.abort(d.ctx, u) })
}
