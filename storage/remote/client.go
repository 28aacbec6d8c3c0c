package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"tarn/internal/errs"
	"tarn/storage"
)

// object is a file, or a folder if its key ends in a slash.
type object struct {
	key      string
	size     int64
	modified time.Time
	// version changes with the content.
	version string
	// upload is set only by head, and only for a file that was put if absent.
	upload string
}

// driver is one cloud's SDK. A bucket is a location's host.
type driver interface {
	head(ctx context.Context, bucket, key string) (object, error)
	// get reads from offset to the end. Given a version, it fails if the object has another.
	get(ctx context.Context, bucket, key, version string, offset int64) (io.ReadCloser, object, error)
	// list visits the keys under a prefix until visit returns false. Unless deep, it stops at folders. It may
	// leave out the keys up to after.
	list(ctx context.Context, bucket, prefix, after string, deep bool, pageSize int32, visit func(object) bool) error
	// put overwrites, unless it is given an id for the upload. Then it keeps that with the object, under uploadKey.
	put(ctx context.Context, bucket, key string, content io.Reader, upload string) error
	remove(ctx context.Context, bucket, key string) error
	vend(ctx context.Context, scope Scope) (Temporary, error)
	// answer is the HTTP status and the error code in one of the SDK's errors, or zero if nothing answered.
	answer(err error) (status int, code string)
	// permission is the cloud's own name for what an operation needs.
	permission(op operation) string
}

type operation int

const (
	reading operation = iota
	listing
	writing
	deleting
	vending
)

// Client is a [storage.Store] for every location that one credential opens. It is safe for concurrent use.
type Client struct {
	credential Credential
	driver     driver
	// exclusive holds the buckets that have been seen to refuse a second put of one name.
	exclusive sync.Map
}

// transport is shared, so that a changed credential keeps its connections.
var transport = func() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConnsPerHost, t.ResponseHeaderTimeout = 64, time.Minute
	t.DisableCompression = true // an object stored with Content-Encoding must arrive as it is stored
	return t
}()

// redirect puts an endpoint in place of a request's scheme and host.
func redirect(request *http.Request, endpoint string) (err error) {
	request.Host = ""
	request.URL, err = url.Parse(strings.TrimSuffix(endpoint, "/") + request.URL.RequestURI())
	return err
}

// Connect prepares a client. It contacts no store until the client is used.
func Connect(ctx context.Context, credential Credential) (*Client, error) {
	if !credential.Ambient && credential.Secret == "" {
		return nil, errs.Invalidf("STORAGE_CREDENTIAL_INCOMPLETE",
			"The storage credential has no secret: changing an endpoint clears it. Update the credential with its secret.")
	}
	connect := map[Cloud]func(context.Context, Credential) (driver, error){AWS: connectAWS, Azure: connectAzure, GCP: connectGCP}[credential.Cloud]
	if connect == nil {
		return nil, errs.Unsupportedf("Storage at %s://", credential.Cloud)
	}
	// Token sources keep the context, and outlive the request that first needs them.
	opened, err := connect(context.WithoutCancel(ctx), credential)
	if err != nil {
		return nil, errs.Invalidf("STORAGE_CREDENTIAL_INCOMPLETE", "The storage credential is not usable. The server's log has the details.").Because(err)
	}
	return &Client{credential: credential, driver: opened}, nil
}

// admit refuses what the credential is not for.
func (c *Client) admit(at storage.Location, write bool) error {
	switch {
	case Cloud(at.Scheme()) != c.credential.Cloud:
		return errs.BadValuef("The storage credential is for %s://, not %s://.", c.credential.Cloud, at.Scheme())
	case write && c.credential.ReadOnly:
		return errs.Deniedf("The storage credential of this location is read-only.")
	}
	return nil
}

// explain turns an SDK's error into one that names the cause. It leaves the key out, which may hold data.
func (c *Client) explain(err error, op operation, at storage.Location) error {
	if _, known := errors.AsType[*errs.Error](err); err == nil || known || errors.Is(err, context.Canceled) {
		return err
	}
	bucket, permission := at.Scheme()+"://"+at.Host(), c.driver.permission(op)
	switch status, code := c.driver.answer(err); {
	case code == "NoSuchBucket" || code == "ContainerNotFound":
		return errs.Invalidf("STORAGE_ERROR", "%s does not exist.", bucket).Because(err)
	case status == http.StatusNotFound && (op == reading || op == deleting):
		return &fs.PathError{Op: "open", Path: at.String(), Err: fs.ErrNotExist}
	case op == writing && (status == http.StatusPreconditionFailed && code != "LeaseIdMissing" || code == "BlobAlreadyExists"):
		return &fs.PathError{Op: "put", Path: at.String(), Err: fs.ErrExist}
	case status == http.StatusPreconditionFailed && op == reading:
		return errs.New(errs.Conflict, "STORAGE_ERROR", "A file in %s was replaced while it was being read.", bucket).Because(err)
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		if signIn, ok := errors.AsType[signInError](err); ok {
			permission = signIn.needs
		}
		return errs.New(errs.Denied, "STORAGE_ACCESS_DENIED",
			"%s refused the storage credential (%.80s), which needs %s.", bucket, code, permission).Because(err)
	case status >= http.StatusMultipleChoices && status < http.StatusInternalServerError && status != http.StatusTooManyRequests:
		return errs.Invalidf("STORAGE_ERROR", "%s answered %d (%.80s) to a request that needs %s.", bucket, status, code, permission).Because(err)
	default:
		return errs.New(errs.Unavailable, "STORAGE_UNAVAILABLE", "%s could not be reached, or failed. The server's log has the details.", bucket).Because(err)
	}
}

// signInError marks a failure to get a token, which no permission on the bucket would cure.
type signInError struct {
	error
	needs string
}

func (e signInError) Unwrap() error { return e.error }
