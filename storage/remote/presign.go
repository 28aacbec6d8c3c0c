package remote

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/sas"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"

	"tarn/storage"
)

// Presigner returns a URL that reads one file, and nothing else, with no credential. It does no I/O.
type Presigner func(file storage.Location) (string, error)

// Presigner signs for the files in a folder's bucket, until a moment. It is nil if the store cannot: its cloud has no
// such URLs for the credential, or the keys that would sign end sooner. It authorizes nothing.
func (c *Client) Presigner(ctx context.Context, folder storage.Location, until time.Time) (Presigner, error) {
	signing, can := c.driver.(interface {
		presigner(ctx context.Context, bucket string, until time.Time) (Presigner, error)
	})
	if err := c.admit(folder, false); err != nil || !can {
		return nil, err
	}
	presigner, err := signing.presigner(ctx, folder.Host(), until)
	return presigner, c.explain(err, vending, folder)
}

// presigner has the SDK find the bucket's address once, since that costs several times more than a signature.
func (d *awsDriver) presigner(ctx context.Context, bucket string, until time.Time) (Presigner, error) {
	options := d.s3.Options()
	keys, err := options.Credentials.Retrieve(ctx)
	if cache, renewable := options.Credentials.(interface{ Invalidate() }); renewable && keys.CanExpire && keys.Expires.Before(until) {
		cache.Invalidate()
		keys, err = options.Credentials.Retrieve(ctx)
	}
	if err != nil || keys.CanExpire && keys.Expires.Before(until) {
		return nil, err
	}
	const probe = "probe"
	sample, err := s3.NewPresignClient(d.s3).PresignGetObject(ctx, &s3.GetObjectInput{Bucket: &bucket, Key: new(probe)})
	if err != nil {
		return nil, err
	}
	base, err := url.Parse(sample.URL)
	if err != nil || !strings.HasSuffix(base.Query().Get("X-Amz-Credential"), "/"+options.Region+"/s3/aws4_request") {
		return nil, err // a kind of bucket that signs in its own way
	}
	signer, now := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }), time.Now().Truncate(time.Second)
	lifetime := "X-Amz-Expires=" + strconv.Itoa(max(1, int(until.Sub(now).Seconds())))
	return func(file storage.Location) (string, error) {
		path := strings.TrimSuffix(base.Path, probe) + keyOf(file)
		at := &url.URL{Scheme: base.Scheme, Host: base.Host, Path: path, RawPath: httpbinding.EscapePath(path, false), RawQuery: lifetime}
		request := &http.Request{Method: http.MethodGet, URL: at, Header: http.Header{}}
		signed, _, err := signer.PresignHTTP(ctx, keys, request, "UNSIGNED-PAYLOAD", "s3", options.Region, now)
		return signed, err
	}, nil
}

func (d *azureDriver) presigner(ctx context.Context, bucket string, until time.Time) (Presigner, error) {
	account, name, err := d.account(bucket)
	if err != nil {
		return nil, err
	}
	address, accountName := strings.TrimSuffix(account.URL(), "/"), azureHost.FindStringSubmatch(bucket)[2]
	if d.Endpoint != "" {
		address = strings.TrimSuffix(d.Endpoint, "/") + "/" + accountName
	}
	sign, err := d.signer(ctx, account, bucket, until)
	if err != nil {
		return nil, err
	}
	return func(file storage.Location) (string, error) {
		signed, err := sign(sas.BlobSignatureValues{ContainerName: name, BlobName: keyOf(file), Permissions: "r"})
		return address + (&url.URL{Path: "/" + name + "/" + keyOf(file)}).EscapedPath() + "?" + signed.Encode(), err
	}, nil
}
