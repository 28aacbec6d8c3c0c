package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager"
	transfer "github.com/aws/aws-sdk-go-v2/feature/s3/transfermanager/types"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
)

const defaultRegion = "us-east-1"

type awsDriver struct {
	Credential
	s3      *s3.Client
	sts     *sts.Client
	uploads *transfermanager.Client
}

func connectAWS(ctx context.Context, credential Credential) (_ driver, err error) {
	// Only an ambient credential reads the environment, which could otherwise redirect it or lend it rights.
	base := aws.Config{
		Region:      cmp.Or(credential.Region, defaultRegion),
		Credentials: credentials.NewStaticCredentialsProvider(credential.Client, string(credential.Secret), ""),
		HTTPClient:  &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
	}
	if credential.Ambient {
		// A web identity signs in with the region that is known while the configuration loads.
		if base, err = config.LoadDefaultConfig(ctx, config.WithRegion(credential.Region), config.WithDefaultRegion(defaultRegion)); err != nil {
			return nil, err
		}
		base.Credentials = signIn(base.Credentials, "the server's own identity to be able to sign in")
	}
	d := &awsDriver{Credential: credential}
	d.sts = sts.NewFromConfig(base, func(o *sts.Options) {
		o.BaseEndpoint = cmp.Or(optional(credential.TokenEndpoint), optional(credential.Endpoint), o.BaseEndpoint)
	})
	if credential.Role != "" {
		role := stscreds.NewAssumeRoleProvider(d.sts, d.Role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName, o.ExternalID, o.Duration = "tarn", optional(d.ExternalID), time.Hour
		})
		base.Credentials = aws.NewCredentialsCache(signIn(role, d.permission(vending)),
			func(o *aws.CredentialsCacheOptions) { o.ExpiryWindow = 5 * time.Minute })
	}
	d.useS3(base)
	return d, nil
}

func (d *awsDriver) useS3(base aws.Config) {
	checksums := aws.RequestChecksumCalculationWhenSupported
	if d.Endpoint != "" { // many other stores reject AWS's optional checksums
		checksums = aws.RequestChecksumCalculationWhenRequired
	}
	d.s3 = s3.NewFromConfig(base, func(o *s3.Options) {
		o.RequestChecksumCalculation, o.DisableLogOutputChecksumValidationSkipped = checksums, true
		if d.Endpoint != "" {
			o.BaseEndpoint, o.UsePathStyle, o.ResponseChecksumValidation = &d.Endpoint, true, aws.ResponseChecksumValidationWhenRequired
		}
	})
	d.uploads = transfermanager.New(d.s3, func(o *transfermanager.Options) {
		o.PartSizeBytes, o.MultipartUploadThreshold, o.Concurrency, o.RequestChecksumCalculation = partBytes, partBytes, partsInFlight, checksums
		o.FailTimeout = time.Minute // so that a canceled upload's parts are still removed
	})
}

// signIn marks a provider's failures with what it needs, unless an earlier step of signing in failed.
func signIn(provider aws.CredentialsProvider, needs string) aws.CredentialsProviderFunc {
	return func(ctx context.Context) (aws.Credentials, error) {
		keys, err := provider.Retrieve(ctx)
		if earlier, ok := errors.AsType[signInError](err); ok {
			return keys, earlier
		} else if err != nil {
			return keys, signInError{err, needs}
		}
		return keys, nil
	}
}

// optional is nil for a zero value, which SDKs would otherwise send.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}

func valueOf[T any](pointer *T) (value T) {
	if pointer != nil {
		value = *pointer
	}
	return value
}

func (d *awsDriver) head(ctx context.Context, bucket, key string) (object, error) {
	found, err := d.s3.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &bucket, Key: &key})
	if err != nil {
		return object{}, err
	}
	return object{key: s3Key(key, found.ContentType), size: valueOf(found.ContentLength), modified: valueOf(found.LastModified), upload: found.Metadata[uploadKey]}, nil
}

// s3Key marks a folder, which stores that are built on a file system answer for without the slash.
func s3Key(key string, contentType *string) string {
	if kind := valueOf(contentType); kind == "httpd/unix-directory" || kind == "application/x-directory" {
		return key + "/"
	}
	return key
}

func (d *awsDriver) get(ctx context.Context, bucket, key, version string, offset int64) (io.ReadCloser, object, error) {
	request := &s3.GetObjectInput{Bucket: &bucket, Key: &key, IfMatch: optional(version)}
	if offset > 0 {
		request.Range = new(fmt.Sprintf("bytes=%d-", offset))
	}
	found, err := d.s3.GetObject(ctx, request)
	if err != nil {
		return nil, object{}, err
	}
	return found.Body, object{key: key, size: valueOf(found.ContentLength), version: valueOf(found.ETag)}, nil
}

func (d *awsDriver) list(ctx context.Context, bucket, prefix, after string, deep bool, pageSize int32, visit func(object) bool) error {
	request := &s3.ListObjectsV2Input{Bucket: &bucket, Prefix: &prefix, MaxKeys: &pageSize}
	if after != "" {
		request.StartAfter = &after
	}
	if !deep {
		request.Delimiter = new("/")
	}
	for pages := s3.NewListObjectsV2Paginator(d.s3, request); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		for _, folder := range page.CommonPrefixes {
			if !visit(object{key: valueOf(folder.Prefix)}) {
				return nil
			}
		}
		for _, file := range page.Contents {
			if !visit(object{key: valueOf(file.Key), size: valueOf(file.Size), modified: valueOf(file.LastModified)}) {
				return nil
			}
		}
	}
	return nil
}

func (d *awsDriver) put(ctx context.Context, bucket, key string, content io.Reader, upload string) error {
	request := &transfermanager.UploadObjectInput{Bucket: &bucket, Key: &key, Body: content}
	if upload != "" {
		request.IfNoneMatch, request.Metadata = new("*"), map[string]string{uploadKey: upload}
	}
	if d.KMSKey != "" {
		request.ServerSideEncryption, request.SSEKMSKeyID = transfer.ServerSideEncryptionAwsKms, &d.KMSKey
	}
	_, err := d.uploads.UploadObject(ctx, request)
	return err
}

func (d *awsDriver) remove(ctx context.Context, bucket, key string) error {
	_, err := d.s3.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &bucket, Key: &key})
	return err
}

func (*awsDriver) answer(err error) (status int, code string) {
	if signIn, ok := errors.AsType[signInError](err); ok {
		err = signIn.error
	}
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		status = response.HTTPStatusCode()
	}
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		code = refusal.ErrorCode()
	}
	if code == "ConditionalRequestConflict" { // a rival's write is under way and may yet fail: try again
		status = http.StatusServiceUnavailable
	}
	return status, code
}

func (d *awsDriver) permission(op operation) string {
	needs := [...]string{
		reading: "s3:GetObject", listing: "s3:ListBucket", writing: "s3:PutObject", deleting: "s3:DeleteObject", vending: "sts:AssumeRole",
	}[op]
	switch {
	case op == vending:
		return needs + " on its role, whose trust policy must accept its external id"
	case op == reading && d.KMSKey != "":
		return needs + " and kms:Decrypt"
	case op == writing && d.KMSKey != "":
		return needs + " and kms:GenerateDataKey"
	}
	return needs
}
