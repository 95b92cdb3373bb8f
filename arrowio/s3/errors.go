package s3

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/aws/smithy-go"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pql/pql/internal/files"
)

// refusal is the gist of an answer that is no success.
type refusal struct {
	status        int
	code, message string
}

const noSuchUpload = "NoSuchUpload"

// Is gives the standard errors their meaning here.
func (r refusal) Is(target error) bool {
	switch target {
	case fs.ErrNotExist:
		return r.status == http.StatusNotFound && r.code != "NoSuchBucket" && r.code != noSuchUpload
	case fs.ErrPermission:
		return r.status == http.StatusForbidden || r.status == http.StatusUnauthorized
	case files.ErrReplaced:
		return r.status == http.StatusPreconditionFailed || r.code == "ConditionalRequestConflict"
	}
	return false
}

func (r refusal) Error() string {
	switch {
	case r.Is(fs.ErrNotExist):
		return fs.ErrNotExist.Error()
	case r.Is(files.ErrReplaced):
		return files.ErrReplaced.Error()
	case r.code == "Forbidden": // the answer to a HEAD request has no body to say more
		return "S3 says Forbidden: check the AWS credentials, and what they allow"
	}
	return fmt.Sprintf("S3 says %s: %s", r.code, r.message)
}

// simplified returns the gist of the SDK's error.
func simplified(err error) error {
	api, isAPI := errors.AsType[smithy.APIError](err)
	if !isAPI || statusOf(err) == 0 {
		return err
	}
	gist := refusal{statusOf(err), api.ErrorCode(), api.ErrorMessage()}
	if gist.code == "Forbidden" || gist.code == "AccessDenied" {
		return files.Hinted(gist, "if this bucket charges whoever reads it, "+payerVariable+"=requester agrees to pay")
	}
	return gist
}

// replyIn returns the answer that an error of the SDK is about, or nil.
func replyIn(err error) *http.Response {
	if failure, ok := errors.AsType[*smithyhttp.ResponseError](err); ok && failure.Response != nil {
		return failure.Response.Response
	}
	return nil
}

// statusOf returns 0 if there was no answer.
func statusOf(err error) int {
	if reply := replyIn(err); reply != nil {
		return reply.StatusCode
	}
	gist, _ := errors.AsType[refusal](err)
	return gist.status
}

func codeOf(err error) string {
	gist, _ := errors.AsType[refusal](err)
	return gist.code
}

func regionIn(err error) string {
	if reply := replyIn(err); reply != nil {
		return reply.Header.Get("X-Amz-Bucket-Region")
	}
	return ""
}

var errNoCredentials = fmt.Errorf("%w: there are no AWS credentials", fs.ErrPermission)

func noCredentials(cause error) error {
	// The cause is not wrapped, since a missing file or a 404 in it says nothing about the object.
	return files.Hinted(fmt.Errorf("%w: %s", errNoCredentials, cause.Error()), "set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
}
