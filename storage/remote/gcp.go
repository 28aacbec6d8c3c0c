package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/googleapis/gax-go/v2"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
	"golang.org/x/oauth2/google/downscope"
	"golang.org/x/oauth2/jwt"
	"google.golang.org/api/googleapi"
	"google.golang.org/api/option"
	gcs "google.golang.org/api/storage/v1"
)

// shortestLoan is the least that should be left of a token, since one that is narrowed from it ends with it.
const shortestLoan = 45 * time.Minute

type gcpDriver struct {
	Credential
	// lender gives the tokens that are narrowed for vending.
	lender  oauth2.TokenSource
	objects *gcs.ObjectsService
	// signIn carries the HTTP client for tokens.
	signIn context.Context
}

func connectGCP(ctx context.Context, credential Credential) (driver, error) {
	d := &gcpDriver{Credential: credential}
	d.signIn = context.WithValue(ctx, oauth2.HTTPClient, &http.Client{Transport: tokenTransport(credential.TokenEndpoint), Timeout: time.Minute})
	tokens, err := d.newTokenSource()
	if err != nil {
		return nil, err
	}
	d.lender = oauth2.ReuseTokenSourceWithExpiry(nil, newTokens{d}, shortestLoan)
	endpoint := strings.TrimSuffix(cmp.Or(credential.Endpoint, "https://storage.googleapis.com"), "/") + "/storage/v1/"
	service, err := gcs.NewService(ctx, option.WithEndpoint(endpoint),
		option.WithHTTPClient(&http.Client{Transport: &oauth2.Transport{Source: tokens, Base: gcsTransport{}}}))
	if err != nil {
		return nil, err
	}
	d.objects = service.Objects
	return d, nil
}

func (d *gcpDriver) newTokenSource() (oauth2.TokenSource, error) {
	if d.Ambient {
		return google.DefaultTokenSource(d.signIn, gcs.CloudPlatformScope)
	}
	key := jwt.Config{Email: d.Client, PrivateKey: []byte(d.Secret), Scopes: []string{gcs.CloudPlatformScope}, TokenURL: google.JWTTokenURL}
	return key.TokenSource(d.signIn), nil
}

// newTokens signs in each time. The library's sources keep a token until its last seconds.
type newTokens struct{ driver *gcpDriver }

func (n newTokens) Token() (*oauth2.Token, error) {
	source, err := n.driver.newTokenSource()
	if err != nil {
		return nil, err
	}
	return source.Token()
}

// tokenTransport sends requests for tokens to an endpoint, if there is one. The library has no setting for it.
type tokenTransport string

func (endpoint tokenTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if endpoint != "" {
		request = request.Clone(request.Context())
		if err := redirect(request, string(endpoint)); err != nil {
			return nil, err
		}
	}
	return transport.RoundTrip(request)
}

// gcsTransport repeats a read or a deletion after a passing fault, as Google asks. The library does so only for uploads.
type gcsTransport struct{}

func (gcsTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Query().Get("alt") == "media" { // the library refuses this header, without which GCS unpacks what is stored as gzip
		request = request.Clone(request.Context())
		request.Header.Set("Accept-Encoding", "gzip")
	}
	const maxAttempts = 3
	backoff := gax.Backoff{Initial: 200 * time.Millisecond}
	for attempt := 1; ; attempt++ {
		response, err := transport.RoundTrip(request)
		passing := err != nil || response.StatusCode >= http.StatusInternalServerError ||
			response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusRequestTimeout
		if !passing || attempt == maxAttempts || request.Method != http.MethodGet && request.Method != http.MethodDelete {
			return response, err
		}
		if err == nil {
			response.Body.Close()
		}
		if err := gax.Sleep(request.Context(), backoff.Pause()); err != nil {
			return nil, err
		}
	}
}

func gcsObject(found *gcs.Object) object {
	modified, _ := time.Parse(time.RFC3339, found.Updated) // without one, the time is unknown
	return object{key: found.Name, size: int64(found.Size), modified: modified, upload: found.Metadata[uploadKey]}
}

func (d *gcpDriver) head(ctx context.Context, bucket, key string) (object, error) {
	found, err := d.objects.Get(bucket, key).Context(ctx).Do()
	if err != nil {
		return object{}, err
	}
	return gcsObject(found), nil
}

func (d *gcpDriver) get(ctx context.Context, bucket, key, version string, offset int64) (io.ReadCloser, object, error) {
	call := d.objects.Get(bucket, key).Context(ctx)
	if generation, err := strconv.ParseInt(version, 10, 64); err == nil {
		call.Generation(generation)
	}
	if offset > 0 {
		call.Header().Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	response, err := call.Download()
	if err != nil {
		return nil, object{}, err
	}
	if response.ContentLength < 0 {
		return nil, object{}, errors.Join(errors.New("the store did not give the object's length"), response.Body.Close())
	}
	return response.Body, object{key: key, size: response.ContentLength, version: response.Header.Get("X-Goog-Generation")}, nil
}

func (d *gcpDriver) list(ctx context.Context, bucket, prefix, after string, deep bool, pageSize int32, visit func(object) bool) error {
	call := d.objects.List(bucket).Prefix(prefix).MaxResults(int64(pageSize)).Fields("nextPageToken", "prefixes", "items(name,size,updated)")
	if after != "" {
		call.StartOffset(after)
	}
	if !deep {
		call.Delimiter("/")
	}
	enough := errors.New("enough")
	err := call.Pages(ctx, func(page *gcs.Objects) error {
		for _, folder := range page.Prefixes {
			if !visit(object{key: folder}) {
				return enough
			}
		}
		for _, file := range page.Items {
			if !visit(gcsObject(file)) {
				return enough
			}
		}
		return nil
	})
	if errors.Is(err, enough) {
		return nil
	}
	return err
}

func (d *gcpDriver) put(ctx context.Context, bucket, key string, content io.Reader, upload string) error {
	created := &gcs.Object{Name: key}
	if upload != "" {
		created.Metadata = map[string]string{uploadKey: upload}
	}
	call := d.objects.Insert(bucket, created).Context(ctx).WithRetry(nil, nil).
		Media(content, googleapi.ChunkSize(partBytes), googleapi.ContentType("application/octet-stream"))
	if upload != "" {
		call.IfGenerationMatch(0)
	}
	if d.KMSKey != "" {
		call.KmsKeyName(d.KMSKey)
	}
	_, err := call.Do()
	return err
}

func (d *gcpDriver) remove(ctx context.Context, bucket, key string) error {
	return d.objects.Delete(bucket, key).Context(ctx).Do()
}

// vend narrows Tarn's own token. The result ends when that does, within an hour: Google offers no shorter one.
func (d *gcpDriver) vend(_ context.Context, scope Scope) (Temporary, error) {
	root, err := d.lender.Token()
	if err != nil {
		return Temporary{}, err
	}
	narrowed, err := downscope.NewTokenSource(d.signIn, downscope.DownscopingConfig{
		RootSource: oauth2.StaticTokenSource(root), Rules: []downscope.AccessBoundaryRule{accessBoundary(scope)},
	})
	if err != nil {
		return Temporary{}, err
	}
	token, err := narrowed.Token()
	switch {
	case err != nil:
		return Temporary{}, err
	case token.Expiry.IsZero() || !scope.permits(token.Expiry):
		return Temporary{}, cannotVend("your access expires before a Google token would")
	}
	return Temporary{Token: Secret(token.AccessToken), Expires: token.Expiry}, nil
}

func accessBoundary(scope Scope) downscope.AccessBoundaryRule {
	role, objects := "inRole:roles/storage.objectViewer", "projects/_/buckets/"+scope.Folder.Host()+"/objects/"
	if scope.Write {
		role = "inRole:roles/storage.objectUser"
	}
	// For text without control characters, Go's quoting is also CEL's.
	condition := fmt.Sprintf(`resource.name == %+q || resource.name.startsWith(%+q) || `+
		`api.getAttribute("storage.googleapis.com/objectListPrefix", "").startsWith(%+q)`,
		objects+keyOf(scope.Folder), objects+prefixOf(scope.Folder), prefixOf(scope.Folder))
	return downscope.AccessBoundaryRule{
		AvailableResource:    "//storage.googleapis.com/projects/_/buckets/" + scope.Folder.Host(),
		AvailablePermissions: []string{role}, Condition: &downscope.AvailabilityCondition{Expression: condition},
	}
}

func (*gcpDriver) answer(err error) (status int, code string) {
	if response, ok := errors.AsType[*googleapi.Error](err); ok {
		return response.Code, http.StatusText(response.Code)
	}
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.Response.StatusCode < http.StatusInternalServerError {
		return http.StatusUnauthorized, "Google did not sign it in"
	}
	return 0, ""
}

func (*gcpDriver) permission(op operation) string {
	return [...]string{
		reading: "storage.objects.get", listing: "storage.objects.list", writing: "storage.objects.create",
		deleting: "storage.objects.delete", vending: "a valid key",
	}[op]
}
