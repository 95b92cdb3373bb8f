package s3

import (
	"context"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	sdk "github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"github.com/aws/smithy-go/middleware"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"github.com/pql/pql/arrowio/internal/remote"
)

// payerVariable is how a user agrees to the charges of buckets whose requester pays. The SDK has no such setting.
const payerVariable = "AWS_REQUEST_PAYER"

// store is the service that the settings lead to.
type store struct {
	*sdk.Client
	credentials aws.CredentialsProvider
	pays        bool
	buckets     sync.Map // by name
}

func connect() (*store, error) {
	settings, err := config.LoadDefaultConfig(context.Background(), config.WithDefaultRegion("us-east-1"),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(remote.FailOnStall)), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, err
	}
	client := sdk.NewFromConfig(settings, func(o *sdk.Options) {
		o.APIOptions = append(o.APIOptions, leaveEncodingUnsigned)
		if o.BaseEndpoint != nil {
			// Servers other than AWS's seldom have a host name for each bucket, or take checksums in trailers.
			o.UsePathStyle = true
			o.RequestChecksumCalculation, o.ResponseChecksumValidation = aws.RequestChecksumCalculationWhenRequired, aws.ResponseChecksumValidationWhenRequired
		}
	})
	pays := slices.Contains([]string{"requester", "true"}, strings.ToLower(os.Getenv(payerVariable)))
	return &store{Client: client, credentials: settings.Credentials, pays: pays}, nil
}

func (s *store) bucket(name string) *bucket {
	known, _ := s.buckets.LoadOrStore(name, &bucket{store: s, name: name})
	return known.(*bucket)
}

// leaveEncodingUnsigned has Accept-Encoding set after the signature is made. Google's front end
// rewrites that header before the signature is checked.
func leaveEncodingUnsigned(stack *middleware.Stack) error {
	setter, err := stack.Finalize.Remove("DisableAcceptEncodingGzip")
	if err != nil {
		return nil //nolint:nilerr // this operation does not set it
	}
	// A retry signs a copy of the request as it was before this step.
	return stack.Finalize.Add(setter, middleware.After)
}

func agreeToPay(o *sdk.Options) {
	o.APIOptions = append(o.APIOptions, smithyhttp.SetHeaderValue("X-Amz-Request-Payer", "requester"))
}
