package remote

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"unicode"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"tarn/storage"
)

func mockS3(t *testing.T, handler http.HandlerFunc) (*Client, storage.Location) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	client, err := Connect(t.Context(), Credential{Identity: Identity{Cloud: AWS, Client: "id", Secret: "secret"}, Endpoints: Endpoints{Endpoint: server.URL}})
	if err != nil {
		t.Fatal(err)
	}
	d := client.driver.(*awsDriver)
	own := d.s3.Options()
	d.useS3(aws.Config{
		Region: own.Region, Credentials: own.Credentials, HTTPClient: own.HTTPClient,
		Retryer: func() aws.Retryer { return retry.AddWithMaxBackoffDelay(retry.NewStandard(), time.Millisecond) },
	})
	file, _ := storage.ParseLocation("s3://lake/t/file")
	return client, file
}

func TestAPutWhoseReplyIsLostDoesNotLoseToItself(t *testing.T) {
	var stored sync.Map
	client, file := mockS3(t, func(w http.ResponseWriter, r *http.Request) {
		const header = "X-Amz-Meta-" + uploadKey
		switch upload, exists := stored.LoadOrStore(r.URL.Path, r.Header.Get(header)); {
		case r.Method == http.MethodHead:
			w.Header().Set(header, upload.(string))
		case exists:
			w.WriteHeader(http.StatusPreconditionFailed)
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
	})
	for _, want := range []error{nil, fs.ErrExist} {
		if err := client.Put(t.Context(), file, strings.NewReader("same"), storage.IfAbsent); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func TestAStoreThatIgnoresConditionsIsFoundOut(t *testing.T) {
	for _, heeds := range []bool{false, true} {
		var puts atomic.Int64
		client, file := mockS3(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPut && puts.Add(1) == 2 && heeds {
				w.WriteHeader(http.StatusPreconditionFailed)
			}
		})
		for range 2 {
			if err := client.RequireExclusive(t.Context(), file.Parent()); (err == nil) != heeds {
				t.Errorf("with heeds = %t: got %v", heeds, err)
			}
		}
	}
}

func TestADownloadGoesOnWhileItGetsAnywhere(t *testing.T) {
	const content = "0123456789"
	for step, want := range map[int]string{4: content, 0: ""} {
		client, file := mockS3(t, func(w http.ResponseWriter, r *http.Request) {
			from := 0
			if _, err := fmt.Sscanf(r.Header.Get("Range"), "bytes=%d-", &from); err == nil && r.Header.Get("If-Match") != "v1" {
				t.Error("the rest could be of another version")
			}
			w.Header().Set("ETag", "v1")
			w.Header().Set("Content-Length", fmt.Sprint(len(content)-from))
			fmt.Fprint(w, content[from:min(from+step, len(content))])
		})
		if got, err := storage.ReadFile(t.Context(), client, file); string(got) != want || (err == nil) != (want == content) {
			t.Errorf("cut every %d bytes: got %q and %v", step, got, err)
		}
	}
}

func TestAPolicyKeepsToWhatSTSTakes(t *testing.T) {
	d := &awsDriver{Credential: Credential{Identity: Identity{Role: "arn:aws:iam::1:role/r"}}, s3: s3.New(s3.Options{})}
	folder, _ := storage.ParseLocation("s3://lake/売上/😀")
	policy := d.sessionPolicy(Scope{Folder: folder}, false)
	var decoded struct{ Statement []statement }
	if err := json.Unmarshal([]byte(policy), &decoded); err != nil || decoded.Statement[0].Resource[0] != "arn:aws:s3:::lake/売上/😀/*" ||
		strings.ContainsFunc(policy, func(r rune) bool { return r > unicode.MaxASCII }) {
		t.Errorf("got %s and %v", policy, err)
	}
	if _, err := d.vend(t.Context(), Scope{Folder: folder.Child(strings.Repeat("x", 700))}); !strings.Contains(fmt.Sprint(err), "too long") {
		t.Errorf("a long path: got %v", err)
	}
}

func TestGoogleIsAskedAgainAfterAPassingFault(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprint(w, `{"access_token": "token"}`)
		case requests.Add(1) == 1:
			w.WriteHeader(http.StatusTooManyRequests)
		case r.Header.Get("Accept-Encoding") == "gzip":
			fmt.Fprint(w, "as stored")
		}
	}))
	defer server.Close()
	key, _ := rsa.GenerateKey(rand.Reader, 1024)
	client, err := Connect(t.Context(), Credential{
		Identity:  Identity{Cloud: GCP, Client: "tarn@example.com", Secret: Secret(x509.MarshalPKCS1PrivateKey(key))},
		Endpoints: Endpoints{Endpoint: server.URL, TokenEndpoint: server.URL},
	})
	if err != nil {
		t.Fatal(err)
	}
	file, _ := storage.ParseLocation("gs://lake/file.gz")
	if got, err := storage.ReadFile(t.Context(), client, file); string(got) != "as stored" {
		t.Errorf("got %q and %v", got, err)
	}
}
