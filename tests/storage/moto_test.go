//go:build stores

package storage_test

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"tarn/internal/client"
	"tarn/storage"
	"tarn/storage/remote"
	"tarn/storage/storetest"
	"tarn/tests/harness"
)

func TestMoto(t *testing.T) {
	port := freePort(t)
	launch(t, port, nil, "moto/bin/moto_server", "-H", "127.0.0.1", "-p", port)
	endpoint := "http://127.0.0.1:" + port
	owner := s3Client(endpoint, "owner", "secret", "")
	_, err := owner.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("lake")})
	must(t, err)
	setEnv(t, "AWS_ACCESS_KEY_ID", "", "AWS_SECRET_ACCESS_KEY", "", "AWS_REGION", "", "AWS_DEFAULT_REGION", "", "AWS_PROFILE", "")

	t.Run("keys in the environment", func(t *testing.T) { testMotoAsAStore(t, withAtomicConditions(t, endpoint), owner) })
	t.Run("web identity", func(t *testing.T) { testWebIdentity(t, endpoint) })
	t.Run("container identity", func(t *testing.T) { testContainerIdentity(t, endpoint) })
	t.Run("external id", func(t *testing.T) { testExternalID(t, endpoint) })
	t.Run("marker", func(t *testing.T) { testAFileWithTheNameOfAFolder(t, endpoint) })
}

// Some tools mark a folder with such a file.
func testAFileWithTheNameOfAFolder(t *testing.T, endpoint string) {
	admin := harness.Serve(t).Admin
	admin.Call("POST", client.Unity+"/credentials", fields{
		"name": "lake", "aws_access_key": fields{"access_key_id": "owner", "secret_access_key": "secret"}, "endpoint": endpoint,
	}, nil)
	admin.SQL(`CREATE EXTERNAL LOCATION marked URL 's3://lake/marked' WITH (STORAGE CREDENTIAL lake);
		CREATE CATALOG c; CREATE SCHEMA c.s; CREATE EXTERNAL VOLUME c.s.v LOCATION 's3://lake/marked/v'`)
	const marker = "/api/2.0/fs/files/Volumes/c/s/v/reports"
	admin.Call("PUT", marker, strings.NewReader(""), nil)
	admin.Call("PUT", marker+"/kept", strings.NewReader("kept"), nil)
	admin.Call("DELETE", marker, nil, nil)
	admin.Expect("SELECT value FROM text.`/Volumes/c/s/v/reports/kept`", "kept")
}

// withAtomicConditions takes conditional writes in turn. moto checks and then writes, so that two can both win.
func withAtomicConditions(t *testing.T, moto string) (endpoint string) {
	var turn sync.Mutex
	proxy := httputil.NewSingleHostReverseProxy(orPanic(url.Parse(moto)))
	return mock(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") != "" {
			turn.Lock()
			defer turn.Unlock()
		}
		proxy.ServeHTTP(w, r)
	})
}

func testMotoAsAStore(t *testing.T, endpoint string, owner *s3.Client) {
	setEnv(t, "AWS_ACCESS_KEY_ID", "server", "AWS_SECRET_ACCESS_KEY", "secret")
	store, err := remote.Connect(t.Context(), remote.Credential{
		Identity: remote.Identity{Cloud: remote.AWS, Ambient: true, Role: lakeRole}, Endpoints: remote.Endpoints{Endpoint: endpoint}, KMSKey: "alias/lake",
	})
	must(t, err)
	storetest.Run(t, store, at(t, "s3://lake/contract"))
	for _, key := range []string{"contract/modes/file", "contract/large/file"} {
		found, err := owner.HeadObject(t.Context(), &s3.HeadObjectInput{Bucket: new("lake"), Key: &key})
		if err != nil || found.ServerSideEncryption != "aws:kms" || *found.SSEKMSKeyId != "alias/lake" {
			t.Errorf("%s is stored as %+v (%v)", key, found, err)
		}
	}
	// moto enforces no session policy.
	const want = "LIST:PASS WRITE:PASS READ:PASS VEND:PASS VEND_SCOPE:FAIL PUT_IF_ABSENT:PASS DELETE:PASS"
	if got := summary(remote.Validate(t.Context(), store, at(t, "s3://lake/raw"))); got != want {
		t.Error(got)
	}
	_, err = store.Vend(t.Context(), forAnHour(at(t, "s3://lake/raw/t")))
	failsWith(t, err, "ignores session policies")
	_, err = store.List(t.Context(), at(t, "s3://nowhere/a"))
	failsWith(t, err, "s3://nowhere does not exist")
}

// stsCall is a request to STS, with the key that signed it.
type stsCall struct {
	url.Values
	signer string
}

// watchSTS passes requests on to moto, which checks no web identity token: this takes only "right".
func watchSTS(t *testing.T, moto string) (endpoint string, calls chan stsCall) {
	calls, proxy := make(chan stsCall, 100), httputil.NewSingleHostReverseProxy(orPanic(url.Parse(moto)))
	return mock(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm() // an empty form fails the test's checks
		_, signer, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
		calls <- stsCall{r.Form, strings.Split(signer, "/")[0]}
		if r.Form.Has("WebIdentityToken") && r.Form.Get("WebIdentityToken") != "right" {
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
		body := r.Form.Encode()
		r.Body, r.ContentLength = io.NopCloser(strings.NewReader(body)), int64(len(body))
		proxy.ServeHTTP(w, r)
	}), calls
}

func testWebIdentity(t *testing.T, endpoint string) {
	const podRole = "arn:aws:iam::123456789012:role/pod"
	sts, calls := watchSTS(t, endpoint)
	setEnv(t, "AWS_WEB_IDENTITY_TOKEN_FILE", harness.TempFile(t, "token", "right"), "AWS_ROLE_ARN", podRole, "AWS_ENDPOINT_URL_STS", sts)
	identity, folder := remote.Identity{Cloud: remote.AWS, Ambient: true, Role: lakeRole, ExternalID: "acme"}, at(t, "s3://lake/web")
	store := connect(t, identity, remote.Endpoints{Endpoint: endpoint, TokenEndpoint: sts})
	must(t, store.Put(t.Context(), folder.Child("file"), strings.NewReader("rows"), storage.Overwrite))
	if signIn, assume := <-calls, <-calls; signIn.Get("RoleArn") != podRole || signIn.Get("WebIdentityToken") != "right" ||
		assume.Get("RoleArn") != lakeRole || assume.Get("ExternalId") != "acme" || !strings.HasPrefix(assume.signer, "ASIA") {
		t.Errorf("STS was asked for %v, and then %v", signIn, assume)
	}
	// Without an endpoint the store is taken for AWS, and vending asks only STS.
	vended, err := connect(t, identity, remote.Endpoints{TokenEndpoint: sts}).Vend(t.Context(), forAnHour(folder))
	must(t, err)
	if _, vend := <-calls, <-calls; vended.Token == "" || !strings.Contains(vend.Get("Policy"), "kms:Decrypt") {
		t.Errorf("STS was asked for %v", vend)
	}

	t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", harness.TempFile(t, "token", "wrong"))
	for _, identity.Role = range []string{lakeRole, ""} {
		_, err = connect(t, identity, remote.Endpoints{Endpoint: endpoint, TokenEndpoint: sts}).List(t.Context(), folder)
		failsWith(t, err, "the server's own identity")
	}
}

// ECS and EKS Pod Identity serve keys in this way.
func testContainerIdentity(t *testing.T, endpoint string) {
	sts, calls := watchSTS(t, endpoint)
	setEnv(t, "AWS_CONTAINER_CREDENTIALS_FULL_URI", mock(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"AccessKeyId": %q, "SecretAccessKey": "secret", "Token": "session", "Expiration": %q}`,
			r.Header.Get("Authorization"), time.Now().Add(time.Hour).Format(time.RFC3339))
	}), "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", harness.TempFile(t, "token", "task"))
	store := connect(t, remote.Identity{Cloud: remote.AWS, Ambient: true, Role: lakeRole}, remote.Endpoints{Endpoint: endpoint, TokenEndpoint: sts})
	must(t, store.Put(t.Context(), at(t, "s3://lake/container/file"), strings.NewReader("rows"), storage.Overwrite))
	if assume := <-calls; assume.signer != "task" {
		t.Errorf("the role was assumed by %q", assume.signer)
	}
}

// Once told to, moto checks signatures, and a role's trust policy with its conditions. It lets a missing id pass.
func testExternalID(t *testing.T, endpoint string) {
	iam := func(action string, parameters url.Values) []byte {
		return send(t, "POST", endpoint, "Version=2010-05-08&Action="+action+"&"+parameters.Encode(),
			"Content-Type", "application/x-www-form-urlencoded",
			"Authorization", "AWS4-HMAC-SHA256 Credential=owner/20200101/us-east-1/iam/aws4_request, SignedHeaders=host, Signature=0")
	}
	policy := func(statement string) []string {
		return []string{fmt.Sprintf(`{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", %s}]}`, statement)}
	}
	user, role := []string{"tarn"}, []string{"lake"}
	iam("CreateUser", url.Values{"UserName": user})
	iam("PutUserPolicy", url.Values{"UserName": user, "PolicyName": user, "PolicyDocument": policy(`"Action": "sts:*", "Resource": "*"`)})
	iam("CreateRole", url.Values{"RoleName": role, "AssumeRolePolicyDocument": policy(`"Action": "sts:AssumeRole",
		"Principal": {"AWS": "arn:aws:iam::123456789012:user/tarn"}, "Condition": {"StringEquals": {"sts:ExternalId": "acme"}}`)})
	iam("PutRolePolicy", url.Values{"RoleName": role, "PolicyName": role, "PolicyDocument": policy(`"Action": "s3:*", "Resource": "*"`)})
	var key struct {
		ID     string `xml:"CreateAccessKeyResult>AccessKey>AccessKeyId"`
		Secret string `xml:"CreateAccessKeyResult>AccessKey>SecretAccessKey"`
	}
	must(t, xml.Unmarshal(iam("CreateAccessKey", url.Values{"UserName": user}), &key))
	send(t, "POST", endpoint+"/moto-api/reset-auth", "0")
	defer send(t, "POST", endpoint+"/moto-api/reset-auth", "inf")

	folder := at(t, "s3://lake/trusted")
	for _, id := range []string{"acme", "other"} {
		identity := remote.Identity{Cloud: remote.AWS, Client: key.ID, Secret: remote.Secret(key.Secret), Role: lakeRole, ExternalID: id}
		store := connect(t, identity, remote.Endpoints{Endpoint: endpoint})
		writeErr := store.Put(t.Context(), folder.Child("file"), strings.NewReader("rows"), storage.Overwrite)
		_, vendErr := connect(t, identity, remote.Endpoints{TokenEndpoint: endpoint}).Vend(t.Context(), forAnHour(folder))
		for _, err := range []error{writeErr, vendErr} {
			if id == "acme" {
				must(t, err)
			} else {
				failsWith(t, err, "must accept its external id")
			}
		}
	}
}
