package s3

import (
	"context"
	"errors"
	"io/fs"
	"net/http"
	"sync/atomic"

	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
)

// bucket makes calls, and remembers what their answers tell about how to make them.
type bucket struct {
	*store
	name   string
	region atomic.Pointer[string] // once the store has named one
	public atomic.Bool            // reads go unsigned first
}

// operation is a method of the SDK's client.
type operation[In, Out any] = func(context.Context, *In, ...func(*sdk.Options)) (*Out, error)

// call makes a signed call.
func (b *bucket) call[In, Out any](ctx context.Context, op operation[In, Out], input *In) (*Out, error) {
	_, err := b.credentials.Retrieve(ctx)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		return nil, noCredentials(err)
	}
	return b.inRegion(ctx, op, input, func(o *sdk.Options) {
		if b.pays {
			agreeToPay(o)
		}
	})
}

func (b *bucket) callUnsigned[In, Out any](ctx context.Context, op operation[In, Out], input *In) (*Out, error) {
	return b.inRegion(ctx, op, input, func(o *sdk.Options) { o.Credentials = nil })
}

// read makes a call that changes nothing. A public bucket answers it unsigned, though there are no
// credentials, or their role is kept to other buckets.
func (b *bucket) read[In, Out any](ctx context.Context, op operation[In, Out], input *In) (*Out, error) {
	if b.public.Load() {
		if out, err := b.callUnsigned(ctx, op, input); !errors.Is(err, fs.ErrPermission) {
			return out, err
		}
		out, err := b.call(ctx, op, input)
		if err == nil {
			b.public.Store(false)
		}
		return out, err
	}
	out, refusal := b.call(ctx, op, input)
	if !errors.Is(refusal, fs.ErrPermission) {
		return out, refusal
	}
	out, err := b.callUnsigned(ctx, op, input)
	// A store may tell a stranger that what is private is not there, so that does not overrule a refusal.
	if err != nil && (!errors.Is(refusal, errNoCredentials) || statusOf(err) != http.StatusNotFound) {
		return nil, refusal
	}
	b.public.Store(true)
	return out, err
}

// inRegion makes a call, and makes it again if the answer is that the bucket is in another region.
func (b *bucket) inRegion[In, Out any](ctx context.Context, op operation[In, Out], input *In, sign func(*sdk.Options)) (*Out, error) {
	var used string
	locate := func(o *sdk.Options) {
		if region := b.region.Load(); region != nil {
			o.Region = *region
		}
		used = o.Region
	}
	out, err := op(ctx, input, locate, sign)
	region := regionIn(err)
	// Only the answer about the bucket itself is sure to name it.
	status := statusOf(err)
	if region == "" && b.region.Load() == nil && (status == http.StatusMovedPermanently || status == http.StatusBadRequest) {
		_, refusal := b.HeadBucket(ctx, &sdk.HeadBucketInput{Bucket: &b.name}, locate, sign)
		region = regionIn(refusal)
	}
	if region != "" && region != used && status < http.StatusNotFound {
		b.region.Store(&region)
		out, err = op(ctx, input, locate, sign)
	}
	return out, simplified(err)
}
