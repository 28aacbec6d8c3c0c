package remote

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/maypok86/otter/v2"

	"tarn/internal/errs"
	"tarn/internal/memo"
	"tarn/storage"
)

// Address is where a store answers. Endpoint is empty for a cloud's own.
type Address struct {
	Endpoint, Region string
	// Signs is set if [Client.Sign] can be used for it.
	Signs bool
}

// Address tells the holder of a temporary credential where to use it.
func (c *Client) Address() Address {
	if d, onS3 := c.driver.(*awsDriver); onS3 {
		return Address{c.credential.Endpoint, d.s3.Options().Region, d.isAWS() || d.Role != ""}
	}
	return Address{Endpoint: c.credential.Endpoint}
}

// Request is one that an engine wants to send to S3. Body is set only for the deletion of several objects.
type Request struct {
	Method, URL, Body string
	Headers           map[string][]string
}

// Writes reports whether the request could change anything.
func (r Request) Writes() bool { return r.Method != http.MethodGet && r.Method != http.MethodHead }

// Signed is what the engine sends instead.
type Signed struct {
	URL     string
	Headers http.Header
}

// What a signed request may carry. Other parameters and headers reach other objects, or change who may.
var (
	objectParameters = []string{"uploads", "uploadId", "partNumber", "part-number-marker", "max-parts", "x-id"}
	listParameters   = []string{"list-type", "prefix", "delimiter", "max-keys", "continuation-token", "start-after", "encoding-type", "fetch-owner", "x-id"}
	signedHeaders    = []string{
		"x-amz-checksum-", "x-amz-sdk-checksum-algorithm", "x-amz-meta-", "x-amz-server-side-encryption", "x-amz-storage-class",
		"x-amz-te", "x-amz-trailer", "x-amz-decoded-content-length", "x-amz-user-agent", "x-amz-tagging", "x-amz-mp-object-size",
	}
	replacedHeaders = []string{"x-amz-date", "x-amz-security-token", "x-amz-content-sha256"}
)

const unsignedPayload = "UNSIGNED-PAYLOAD"

// Sign signs a request if it keeps to the scope. It authorizes nothing.
func (c *Client) Sign(ctx context.Context, scope Scope, asked Request) (Signed, error) {
	if err := c.admit(scope.Folder, asked.Writes()); err != nil {
		return Signed{}, err
	}
	d, onS3 := c.driver.(*awsDriver)
	if !onS3 {
		return Signed{}, errs.Unsupportedf("Remote signing for other stores than S3")
	}
	request, payload, err := d.confine(ctx, scope, asked)
	if err != nil {
		return Signed{}, err
	}
	keys, err := c.signingKeys(ctx, d, scope)
	if err != nil {
		return Signed{}, err
	}
	request.Header.Set("X-Amz-Content-Sha256", payload)
	err = v4.NewSigner().SignHTTP(ctx, keys, request, payload, "s3", d.s3.Options().Region, time.Now(),
		func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return Signed{request.URL.String(), request.Header}, err
}

func (d *awsDriver) isAWS() bool { return d.s3.Options().BaseEndpoint == nil }

type signer struct {
	client *Client
	folder storage.Location
	write  bool
}

// signers keeps each temporary credential for a third of its life.
var signers = sync.OnceValue(func() memo.Cache[signer, Temporary] {
	return otter.Must(&otter.Options[signer, Temporary]{MaximumSize: 10_000, ExpiryCalculator: otter.ExpiryWriting[signer, Temporary](shortestSession / 3)})
})

// signingKeys are Tarn's own only on AWS. Other stores let the holder of a signature change parts of the request,
// such as the list of objects to delete, so there the keys themselves must open no more than the scope.
func (c *Client) signingKeys(ctx context.Context, d *awsDriver, scope Scope) (_ aws.Credentials, err error) {
	if d.isAWS() {
		keys, err := d.s3.Options().Credentials.Retrieve(ctx)
		return keys, c.explain(err, reading, scope.Folder)
	}
	key := signer{c, scope.Folder, scope.Write}
	temporary, cached := signers().GetIfPresent(key)
	if !cached {
		scope = Scope{Folder: scope.Folder, Write: scope.Write, Holder: "signer", Expires: time.Now().Add(shortestSession)}
		if temporary, err = c.Vend(ctx, scope); err != nil {
			return aws.Credentials{}, err
		}
		signers().Set(key, temporary)
	}
	return aws.Credentials{AccessKeyID: temporary.AccessKeyID, SecretAccessKey: string(temporary.SecretKey), SessionToken: string(temporary.Token)}, nil
}

func errUnsigned(reason string, args ...any) error {
	return errs.Deniedf("Tarn does not sign this request: "+reason+".", args...)
}

// confine builds the request anew from the parts that it has checked, so that S3 cannot read it in another way.
func (d *awsDriver) confine(ctx context.Context, scope Scope, asked Request) (_ *http.Request, payload string, _ error) {
	target, err := url.Parse(asked.URL)
	if err != nil {
		return nil, "", errs.BadValuef("The uri is not a URL.")
	}
	query, err := url.ParseQuery(target.RawQuery)
	if err != nil {
		return nil, "", errs.BadValuef("The uri's query is not valid.")
	}
	key, err := d.keyIn(ctx, scope.Folder.Host(), target)
	if err != nil {
		return nil, "", err
	}
	request := &http.Request{Method: asked.Method, Header: http.Header{}, URL: &url.URL{
		Scheme: target.Scheme, Host: target.Host, Path: target.Path, RawPath: httpbinding.EscapePath(target.Path, false), RawQuery: query.Encode(),
	}}
	if payload, err = copyHeaders(request.Header, asked.Headers); err != nil {
		return nil, "", err
	}
	keys, allowed := []string{key}, objectParameters
	switch {
	case asked.Writes() && !scope.Write:
		return nil, "", errUnsigned("you may only read the table")
	case !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPost, http.MethodDelete}, asked.Method):
		return nil, "", errUnsigned("S3 has no method %.20q", asked.Method)
	case key != "":
	case asked.Method == http.MethodGet && query.Get("list-type") == "2":
		keys, allowed = []string{query.Get("prefix")}, listParameters
	case asked.Method == http.MethodPost && query.Has("delete"):
		if keys, payload, err = deletedKeys(asked.Body, request.Header); err != nil {
			return nil, "", err
		}
		allowed = []string{"delete", "x-id"}
	}
	for name, values := range query {
		if !slices.Contains(allowed, name) || len(values) > 1 {
			return nil, "", errUnsigned("it has the parameter %.50q", name)
		}
	}
	for _, key := range keys {
		if !isInside(scope.Folder, key) {
			return nil, "", errUnsigned("it reaches outside the table's folder")
		}
	}
	return request, payload, nil
}

// isInside also refuses a key that a store or a proxy could tidy into another.
func isInside(folder storage.Location, key string) bool {
	rest, inside := strings.CutPrefix(key, prefixOf(folder))
	_, err := folder.Join(rest)
	return inside && err == nil && key != "" && !strings.Contains(key, `\`)
}

// keyIn returns the key that a URL names, if it is the store's own address of the bucket, in either style.
func (d *awsDriver) keyIn(ctx context.Context, bucket string, target *url.URL) (string, error) {
	options := d.s3.Options()
	for _, pathStyle := range []bool{true, d.Endpoint != ""} {
		for _, global := range []bool{false, true} {
			endpoint, err := options.EndpointResolverV2.ResolveEndpoint(ctx, s3.EndpointParameters{
				Bucket: &bucket, Region: &options.Region, Endpoint: options.BaseEndpoint, ForcePathStyle: &pathStyle, UseGlobalEndpoint: &global,
			})
			if err != nil {
				return "", err
			}
			rest, ok := strings.CutPrefix(target.Path, strings.TrimSuffix(endpoint.URI.Path, "/"))
			if ok && target.Scheme == endpoint.URI.Scheme && target.Host == endpoint.URI.Host && (rest == "" || rest[0] == '/') {
				return strings.TrimPrefix(rest, "/"), nil
			}
		}
	}
	return "", errUnsigned("it is not addressed to the table's bucket")
}

// copyHeaders takes over S3's own headers. The rest stay unsigned, so a client may change its range or encoding.
func copyHeaders(to http.Header, from map[string][]string) (payload string, _ error) {
	for name, values := range from {
		switch name = strings.ToLower(name); {
		case name == "x-amz-content-sha256" && len(values) == 1:
			payload = values[0]
		case !strings.HasPrefix(name, "x-amz-") || slices.Contains(replacedHeaders, name):
		case slices.ContainsFunc(signedHeaders, func(start string) bool { return strings.HasPrefix(name, start) }):
			to[http.CanonicalHeaderKey(name)] = values
		default:
			return "", errUnsigned("it has the header %.50q", name)
		}
	}
	return cmp.Or(payload, unsignedPayload), nil
}

// deletedKeys reads the body of DeleteObjects, and ties the signature to it.
func deletedKeys(body string, headers http.Header) (keys []string, payload string, _ error) {
	var deletion struct {
		Objects []struct {
			Keys     []string `xml:"Key"`
			Versions []string `xml:"VersionId"`
		} `xml:"Object"`
	}
	decoder := xml.NewDecoder(strings.NewReader(body))
	err := decoder.Decode(&deletion)
	if err != nil || len(deletion.Objects) == 0 || strings.TrimSpace(body[decoder.InputOffset():]) != "" || strings.Contains(body, "<!") {
		return nil, "", errUnsigned("its body is not a plain list of objects to delete")
	}
	for _, object := range deletion.Objects {
		if len(object.Keys) != 1 || object.Versions != nil {
			return nil, "", errUnsigned("each object to delete must have one key, and no version")
		}
		keys = append(keys, object.Keys[0])
	}
	checksum, hash := md5.Sum([]byte(body)), sha256.Sum256([]byte(body))
	headers.Set("Content-MD5", base64.StdEncoding.EncodeToString(checksum[:]))
	return keys, hex.EncodeToString(hash[:]), nil
}
