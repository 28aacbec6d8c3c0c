package databases

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"tarn/internal/client"
	"tarn/tests/harness"
)

const (
	s3Role = "arn:aws:iam::123456789012:role/lake"
	s3Keys = `{"identities": [{"name": "tarn", "credentials": [{"accessKey": "tarn", "secretKey": "tarn-secret"}], "actions": ["Admin", "sts:AssumeRole"]}]}`
	s3IAM  = `{"sts": {"tokenDuration": "1h", "maxSessionLength": "12h", "issuer": "test", "signingKey": "YS1zaWduaW5nLWtleS1mb3ItdGhpcy10ZXN0LW9ubHkh"},
	  "policy": {"defaultEffect": "Deny"},
	  "roles": [{"roleName": "lake", "roleArn": "` + s3Role + `", "attachedPolicies": ["lake"], "trustPolicy":
	    {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Principal": "*", "Action": ["sts:AssumeRole"]}]}}],
	  "policies": [{"name": "lake", "document": {"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": ["s3:*"], "Resource": ["*"]}]}}]}`
)

// SeaweedFS starts the S3 store that scripts/install-stores puts into $TARN_STORES, with the bucket lake. It also returns
// a credential that Tarn can vend from, as JSON.
func SeaweedFS(ctx context.Context) (_ *Server, credential string, err error) {
	s := &Server{stop: syscall.SIGKILL, command: []string{filepath.Join(os.Getenv("TARN_STORES"), "seaweedfs/bin/weed"),
		"server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=200", "-volume.max=30", "-s3",
		"-s3.ip.bind=127.0.0.1", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock", "-s3.config=keys", "-s3.iam.config=iam"}}
	addresses := map[string]string{}
	for flag := range strings.FieldsSeq("master.port volume.port filer.port s3.port master.port.grpc volume.port.grpc filer.port.grpc s3.port.grpc") {
		port, err := harness.ReservePort()
		if err != nil {
			return nil, "", err
		}
		s.command, addresses[flag] = append(s.command, "-"+flag+"="+port), "http://127.0.0.1:"+port
	}
	if s.dir, err = os.MkdirTemp("", "tarn-source-"); err != nil {
		return nil, "", err
	}
	endpoint, grown := addresses["s3.port"], false
	store := s3.New(s3.Options{Region: "us-east-1", BaseEndpoint: &endpoint, UsePathStyle: true, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider("tarn", "tarn-secret", "")})
	s.ready = func(ctx context.Context) error {
		if !grown { // left to itself, it stalls writes while it adds volumes
			if err := (&client.Client{URL: addresses["master.port"]}).Do(ctx, "GET", "/vol/grow?collection=lake&count=7", nil, nil); err != nil {
				return err
			}
			grown = true
		}
		_, _ = store.CreateBucket(ctx, &s3.CreateBucketInput{Bucket: new("lake")}) // an earlier try may have made it
		_, err := store.PutObject(ctx, &s3.PutObjectInput{Bucket: new("lake"), Key: new("ready"), Body: strings.NewReader("yes")})
		return err
	}
	err = errors.Join(os.WriteFile(filepath.Join(s.dir, "keys"), []byte(s3Keys), 0o600), os.WriteFile(filepath.Join(s.dir, "iam"), []byte(s3IAM), 0o600))
	if err == nil {
		err = s.Start(ctx)
	}
	return s, fmt.Sprintf(`{"aws_access_key": {"access_key_id": "tarn", "secret_access_key": "tarn-secret"}, "aws_iam_role": {"role_arn": %q},
		"endpoint": %[2]q, "token_endpoint": %[2]q, "region": "us-east-1"}`, s3Role, endpoint), err
}
