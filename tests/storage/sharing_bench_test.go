//go:build stores && bench

package storage_test

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"

	"tarn/format"
	"tarn/internal/client"
	"tarn/openapi/sharesapi"
	"tarn/tests/harness"
)

const (
	sharedFiles, filesPerCommit = 10_000, 1000
	sharingRuns                 = 11
)

// TestSharingSpeed times a query on a table of 10,000 files in SeaweedFS, beside two things that bound any server: signing
// as many URLs with the AWS SDK, and sending the finished answer over loopback. With all history shared, a query opens no data file,
// so only the log is written.
func TestSharingSpeed(t *testing.T) {
	endpoint := startSeaweedFS(t)
	owner, admin := s3Client(endpoint, "owner", "owner-secret", ""), harness.Serve(t).Admin
	must(t, format.Each(t.Context(), make([]int, sharedFiles/filesPerCommit), func(ctx context.Context, version, _ int) error {
		key := fmt.Sprintf("big/_delta_log/%020d.json", version)
		_, err := owner.PutObject(ctx, &s3.PutObjectInput{Bucket: new("lake"), Key: &key, Body: strings.NewReader(bigCommit(version))})
		return err
	}))
	admin.Call("POST", client.Unity+"/storage-credentials", fields{
		"name": "lake", "endpoint": endpoint, "aws_access_key": fields{"access_key_id": "owner", "secret_access_key": "owner-secret"},
	}, nil)
	admin.SQL(`CREATE CATALOG c; CREATE SCHEMA c.s; CREATE EXTERNAL LOCATION lake URL 's3://lake' WITH (CREDENTIAL lake);
		CREATE TABLE c.s.big LOCATION 's3://lake/big'; CREATE SHARE sh; ALTER SHARE sh ADD TABLE c.s.big WITH HISTORY; CREATE RECIPIENT r;
		GRANT SELECT ON SHARE sh TO RECIPIENT r`)
	var profile sharesapi.RecipientProfile
	admin.Call("POST", client.Tarn+"/recipients/r/profile", fields{}, &profile)

	var answer bytes.Buffer
	ask := func(url, responseFormat string) (first, total time.Duration) {
		request, err := http.NewRequestWithContext(t.Context(), "POST", url, strings.NewReader("{}"))
		must(t, err)
		request.Header = http.Header{"Authorization": {"Bearer " + profile.BearerToken}, "Delta-Sharing-Capabilities": {"responseformat=" + responseFormat}}
		answer.Reset()
		start := time.Now()
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		defer response.Body.Close()
		lines := bufio.NewReader(io.TeeReader(response.Body, &answer))
		_, err = lines.ReadBytes('\n')
		first = time.Since(start)
		must(t, err)
		_, err = io.Copy(io.Discard, lines)
		total = time.Since(start)
		if must(t, err); bytes.Count(answer.Bytes(), []byte("\n")) != sharedFiles+2 {
			t.Fatalf("%.300s", answer.Bytes())
		}
		return first, total
	}
	report := func(title string, run func() (first, total time.Duration)) {
		firsts, totals := make([]time.Duration, sharingRuns), make([]time.Duration, sharingRuns)
		for i := range sharingRuns {
			firsts[i], totals[i] = run()
		}
		median := func(times []time.Duration) float64 {
			return slices.Sorted(slices.Values(times))[sharingRuns/2].Seconds() * 1000
		}
		fmt.Printf("| %s | %.1f ms | %.1f ms |\n", title, median(firsts), median(totals))
	}
	fmt.Println("| 10,000 files | First line | All |\n|---|---|---|")
	for _, responseFormat := range []string{"delta", "parquet"} {
		report("Tarn, "+responseFormat+" format", func() (time.Duration, time.Duration) {
			return ask(profile.Endpoint+"/shares/sh/schemas/s/tables/big/query", responseFormat)
		})
	}
	finished := bytes.Clone(answer.Bytes())
	static := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(finished) }))
	defer static.Close()
	report("Sending the finished answer", func() (time.Duration, time.Duration) { return ask(static.URL, "") })
	report("Signing alone, with the AWS SDK", func() (first, total time.Duration) {
		start, signer := time.Now(), s3.NewPresignClient(owner)
		for i := range sharedFiles {
			_, err := signer.PresignGetObject(t.Context(), &s3.GetObjectInput{Bucket: new("lake"), Key: new(bigFile(i))})
			if must(t, err); i == 0 {
				first = time.Since(start)
			}
		}
		return first, time.Since(start)
	})
}

func bigFile(i int) string {
	return fmt.Sprintf("day=%d/part-%05d-8b0086f2-7b27-4935-ac5a-8ed6215a6640.c000.snappy.parquet", i/100, i)
}

func bigCommit(version int) string {
	var commit strings.Builder
	if version == 0 {
		const schema = `{"type":"struct","fields":[{"name":"id","type":"long","nullable":true,"metadata":{}},` +
			`{"name":"day","type":"integer","nullable":true,"metadata":{}}]}`
		fmt.Fprintf(&commit, `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"big","format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":["day"],"configuration":{}}}`+"\n", schema)
	}
	for i := version * filesPerCommit; i < (version+1)*filesPerCommit; i++ {
		stats := fmt.Sprintf(`{"numRecords":1000,"minValues":{"id":%d},"maxValues":{"id":%d},"nullCount":{"id":0}}`, i*1000, i*1000+999)
		fmt.Fprintf(&commit, `{"add":{"path":%q,"partitionValues":{"day":"%d"},"size":9000,"modificationTime":1,"dataChange":true,"stats":%q}}`+"\n",
			bigFile(i), i/100, stats)
	}
	return commit.String()
}
