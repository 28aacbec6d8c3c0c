//go:build stores

package storage_test

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"

	"tarn/internal/client"
	"tarn/internal/postgres/pgtest"
	"tarn/openapi/cloudapi"
	"tarn/storage"
	"tarn/storage/remote"
	"tarn/storage/storetest"
	"tarn/tests/harness"
)

// lakeRole is in testdata/seaweed_roles.json.
const lakeRole = "arn:aws:iam::123456789012:role/lake"

func s3Client(endpoint, id, secret, token string) *s3.Client {
	return s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &endpoint, UsePathStyle: true, Credentials: credentials.NewStaticCredentialsProvider(id, secret, token),
		DisableLogOutputChecksumValidationSkipped: true,
	})
}

func startSeaweedFS(t *testing.T) (endpoint string) {
	testdata, err := filepath.Abs("testdata")
	must(t, err)
	port, master := freePort(t), freePort(t)
	args := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=200", "-volume.max=30",
		"-master.port=" + master, "-s3", "-s3.ip.bind=127.0.0.1", "-s3.port=" + port, "-s3.port.iceberg=0",
		"-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
		"-s3.config=" + testdata + "/seaweed_keys.json", "-s3.iam.config=" + testdata + "/seaweed_roles.json",
	}
	for _, flag := range []string{"master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, "-"+flag+"="+freePort(t))
	}
	launch(t, port, nil, "seaweedfs/bin/weed", args...)
	endpoint = "http://127.0.0.1:" + port
	owner := s3Client(endpoint, "owner", "owner-secret", "")
	// It adds volumes slowly in its first 20 seconds, and meanwhile stalls writes even after one has succeeded.
	await(t, func() error {
		_, err := request(t, "GET", "http://127.0.0.1:"+master+"/vol/grow?collection=lake&count=7", "")
		return err
	})
	await(t, func() error {
		_, _ = owner.CreateBucket(t.Context(), &s3.CreateBucketInput{Bucket: new("lake")}) // an earlier try may have made it
		_, err := owner.PutObject(t.Context(), &s3.PutObjectInput{Bucket: new("lake"), Key: new("ready"), Body: strings.NewReader("yes")})
		return err
	})
	return endpoint
}

// holder is an outside engine with a vended credential.
type holder struct {
	*testing.T
	s3     *s3.Client
	folder string
}

func hold(t *testing.T, endpoint string, vended remote.Temporary) holder {
	return holder{T: t, s3: s3Client(endpoint, vended.AccessKeyID, string(vended.SecretKey), string(vended.Token))}
}

func tryVending(t *testing.T, endpoint string, user *harness.User, noun string, request fields) (holder, error) {
	var vended cloudapi.TemporaryCredentials
	if err := user.Do(t.Context(), "POST", client.Unity+"/temporary-"+noun+"-credentials", request, &vended); err != nil {
		return holder{}, err
	}
	keys := vended.AwsTempCredentials
	return holder{t, s3Client(endpoint, keys.AccessKeyID, keys.SecretAccessKey, keys.SessionToken), strings.TrimPrefix(vended.URL, "s3://lake/")}, nil
}

func vendFor(t *testing.T, endpoint string, user *harness.User, noun string, request fields) holder {
	t.Helper()
	engine, err := tryVending(t, endpoint, user, noun, request)
	must(t, err)
	return engine
}

func (h holder) try(operation, key string) (err error) {
	switch operation {
	case "get":
		var object *s3.GetObjectOutput
		if object, err = h.s3.GetObject(h.Context(), &s3.GetObjectInput{Bucket: new("lake"), Key: &key}); err == nil {
			object.Body.Close()
		}
	case "list":
		_, err = h.s3.ListObjectsV2(h.Context(), &s3.ListObjectsV2Input{Bucket: new("lake"), Prefix: &key})
	case "put":
		_, err = h.s3.PutObject(h.Context(), &s3.PutObjectInput{Bucket: new("lake"), Key: &key, Body: strings.NewReader("x")})
	default:
		_, err = h.s3.DeleteObject(h.Context(), &s3.DeleteObjectInput{Bucket: new("lake"), Key: &key})
	}
	return err
}

func (h holder) may(operation, key string) {
	h.Helper()
	if err := h.try(operation, key); err != nil {
		h.Errorf("%s %s: %v", operation, key, err)
	}
}

func (h holder) mayNot(operation, key string) {
	h.Helper()
	err := h.try(operation, key)
	if refusal, ok := errors.AsType[smithy.APIError](err); !ok || refusal.ErrorCode() != "AccessDenied" {
		h.Errorf("%s %s: got %v, want AccessDenied", operation, key, err)
	}
}

func testPoliciesThatIgnoreCase(t *testing.T, store *remote.Client, endpoint string) {
	root := at(t, "s3://lake")
	put := func(key string) {
		must(t, store.Put(t.Context(), root.Child(key), strings.NewReader("x"), storage.Overwrite))
	}
	for _, key := range []string{"case/kiosk/own", "case/KIOSK2/near", "case/Kio/near", "CASE/other/near"} {
		put(key)
	}
	scope := forAnHour(root.Child("case/kiosk"))
	vended, err := store.Vend(t.Context(), scope)
	must(t, err)
	hold(t, endpoint, vended).mayNot("get", "case/KIOSK2/near")
	for _, key := range []string{"case/KIOSK/file", "Case/kiosK/deep/file", "case/Kiosk", "case/\u212aiosk/file"} {
		put(key)
		hold(t, endpoint, vended).may("get", key) // the store's fault, which no policy can mend
		_, err := store.Vend(t.Context(), scope)
		failsWith(t, err, "differs from this one only in case")
		must(t, store.Delete(t.Context(), root.Child(key)))
	}
}

func TestSeaweedFS(t *testing.T) {
	t.Parallel()
	endpoint := startSeaweedFS(t)
	store := connect(t, remote.Identity{Cloud: remote.AWS, Client: "tarn", Secret: "tarn-secret", Role: lakeRole}, remote.Endpoints{Endpoint: endpoint})
	t.Run("contract", func(t *testing.T) { storetest.Run(t, store, at(t, "s3://lake/contract")) })
	t.Run("presigning", func(t *testing.T) { testPresigning(t, store, at(t, "s3://lake")) })
	t.Run("case", func(t *testing.T) { testPoliciesThatIgnoreCase(t, store, endpoint) })
	credential, err := json.Marshal(fields{
		"aws_access_key": fields{"access_key_id": "tarn", "secret_access_key": "tarn-secret"}, "aws_iam_role": fields{"role_arn": lakeRole}, "endpoint": endpoint,
		"allow_unchecked_copies": true,
	})
	must(t, err)
	file := harness.TempFile(t, "credential.json", string(credential))
	server := harness.Launch(t, "--database-url", pgtest.NewDatabase(t), "--key-file", filepath.Join(t.TempDir(), "key"),
		"--storage-root", "s3://lake/root", "--storage-credential", file)
	admin := harness.AdminOf(t, server)
	ana := admin.NewUser("ana")
	admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE TABLE c.s.mine (n INT); CREATE TABLE c.s.theirs (n INT);
		INSERT INTO c.s.mine VALUES (1), (2); INSERT INTO c.s.mine VALUES (4); INSERT INTO c.s.theirs VALUES (8);
		GRANT USE CATALOG, USE SCHEMA, EXTERNAL USE SCHEMA ON CATALOG c TO ana; GRANT SELECT, MODIFY ON TABLE c.s.mine TO ana`)
	ana.Expect("SELECT sum(n) FROM c.s.mine", "7")

	var mine, theirs struct {
		ID string `json:"table_id"`
	}
	admin.Call("GET", client.Unity+"/tables/c.s.mine", nil, &mine)
	admin.Call("GET", client.Unity+"/tables/c.s.theirs", nil, &theirs)
	const firstCommit = "/_delta_log/00000000000000000000.json"
	engine := vendFor(t, endpoint, ana, "table", fields{"table_id": mine.ID, "operation": "READ_WRITE"})
	engine.may("get", engine.folder+firstCommit)
	engine.may("list", engine.folder+"/")
	engine.may("list", engine.folder+"/_delta_log/")
	engine.mayNot("put", engine.folder+"/new")
	engine.mayNot("delete", engine.folder+firstCommit)
	engine.mayNot("get", "root/tables/"+theirs.ID+firstCommit)
	engine.mayNot("list", "root/tables/"+theirs.ID+"/")
	engine.mayNot("list", "root/tables/")
	engine.mayNot("list", "")

	cli := func(args ...string) string {
		t.Helper()
		output, err := admin.CLI(args...)
		must(t, err)
		return output
	}
	cli("credential", "create", "lake", "--file", file)
	cli("location", "create", "raw", "s3://lake/raw", "--credential", "lake")
	if found := cli("location", "validate", "raw"); strings.Count(found, "PASS") != 7 {
		t.Errorf("not all seven checks passed:\n%s", found)
	}
	admin.Fails("CREATE EXTERNAL LOCATION twin URL 's3://lake/ROOT' WITH (STORAGE CREDENTIAL lake)", "LOCATION_OVERLAP")
	admin.SQL(`CREATE EXTERNAL VOLUME c.s.v LOCATION 's3://lake/raw/v'; CREATE EXTERNAL VOLUME c.s.v2 LOCATION 's3://lake/raw/v2';
		GRANT READ VOLUME, WRITE VOLUME ON VOLUME c.s.v TO ana`)
	admin.Call("PUT", "/api/2.0/fs/files/Volumes/c/s/v2/file", strings.NewReader("theirs"), nil)
	engine = vendFor(t, endpoint, ana, "path", fields{"url": "s3://lake/raw/v", "operation": "PATH_READ_WRITE"})
	engine.may("put", "raw/v/file")
	engine.may("delete", "raw/v/file")
	for _, operation := range []string{"get", "put", "delete"} {
		engine.mayNot(operation, "raw/v2/file")
	}
	engine.mayNot("list", "raw/v")

	// STS issues nothing shorter than 15 minutes, so the policy itself must end with the grant.
	// SeaweedFS knows no aws:CurrentTime, and so refuses this credential from the start.
	harness.Outlive(t, func(end time.Time) (err error) {
		if _, err = admin.Try("GRANT SELECT ON TABLE c.s.theirs TO ana UNTIL '" + end.Format(time.RFC3339) + "'"); err == nil {
			engine, err = tryVending(t, endpoint, ana, "table", fields{"table_id": theirs.ID, "operation": "READ"})
		}
		return err
	})
	engine.mayNot("get", engine.folder+firstCommit)

	admin.Call("POST", client.Unity+"/credentials", fields{
		"name": "weak", "endpoint": endpoint, "aws_access_key": fields{"access_key_id": "reader", "secret_access_key": "reader-secret"},
	}, nil)
	cli("location", "update", "raw", "--credential", "weak")
	if _, err := admin.CLI("location", "validate", "raw"); err == nil || !strings.Contains(err.Error(), "needs s3:PutObject") {
		t.Errorf("validating without the right to write gave %v", err)
	}
	if strings.Contains(server.Log(), "-secret") {
		t.Errorf("the log holds a secret:\n%s", server.Log())
	}
	owner := connect(t, remote.Identity{Cloud: remote.AWS, Client: "owner", Secret: "owner-secret"}, remote.Endpoints{Endpoint: endpoint})
	_, err = storage.ReadFile(t.Context(), owner, at(t, "s3://lake/root/tables/"+theirs.ID+firstCommit))
	must(t, err)
}
