//go:build stores

package faults_test

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"tarn/internal/client"
)

const mebibyte = 1 << 20

// gauge is something that a soak watches, over both replicas.
type gauge struct {
	name string
	// grows marks what must grow, and is judged by its growth per request.
	grows bool
	// slack is a rise that counts as noise. Up to its bound, a cache may still be filling.
	slack, bound float64
	read         func(*cluster) float64
}

var gauges = []gauge{
	{name: "servers, MiB", slack: 16, read: perReplica(func(c *cluster, r *replica) float64 { return c.metric(r, "process_resident_memory_bytes") / mebibyte })},
	{name: "live heaps, MiB", slack: 2, read: perReplica(func(c *cluster, r *replica) float64 {
		return c.metric(r, "go_memstats_next_gc_bytes") / (1 + c.metric(r, "go_gc_gogc_percent")/100) / mebibyte
	})},
	{name: "workers, MiB", slack: 16, read: perReplica(func(c *cluster, r *replica) float64 { return c.metric(r, "tarn_engine_resident_bytes") / mebibyte })},
	{name: "goroutines", slack: 10, read: perReplica(func(c *cluster, r *replica) float64 { return c.metric(r, "go_goroutines") })},
	{name: "connections to Postgres", slack: 4, read: fromDatabase(`SELECT count(*) FROM pg_stat_activity WHERE application_name = 'tarn'`)},
	{name: "servers' open files", slack: 10, read: perReplica(func(c *cluster, r *replica) float64 { return c.metric(r, "process_open_fds") })},
	{name: "workers' open files", slack: 4, read: perReplica(func(c *cluster, r *replica) float64 {
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", r.Child("worker")))
		must(c.t, err)
		return float64(len(open))
	})},
	{name: "scratch, MiB", slack: 2, read: perReplica(func(c *cluster, r *replica) float64 { return c.sizeOf(filepath.Join(r.DataDir, "scratch")) })},
	{name: "disk caches, MiB", slack: 0.1, bound: 2 * soakCacheMiB, read: perReplica(func(c *cluster, r *replica) float64 { return c.sizeOf(filepath.Join(r.DataDir, "cache")) })},
	{name: "stored results, MiB", slack: 2, read: func(c *cluster) float64 { return c.stored("root/results/") }},
	{name: "managed tables, MiB", slack: 0.5, read: func(c *cluster) float64 { return c.stored("root/tables/") + c.sizeOf(c.lake.dir) }},
	{name: "statements and history, rows", slack: 50, read: fromDatabase(`SELECT (SELECT count(*) FROM statements) + (SELECT count(*) FROM query_history)`)},
	{name: "audit log, bytes", grows: true, slack: 100, read: fromDatabase(`SELECT sum(pg_total_relation_size(relid)) FROM pg_partition_tree('audit_events')`)},
	{name: "database, bytes", grows: true, slack: 500, read: fromDatabase(`SELECT pg_database_size(current_database())`)},
}

func perReplica(read func(*cluster, *replica) float64) func(*cluster) float64 {
	return func(c *cluster) float64 { return read(c, c.replicas[0]) + read(c, c.replicas[1]) }
}

func fromDatabase(sql string) func(*cluster) float64 {
	return func(c *cluster) (value float64) {
		c.query("SELECT ("+sql+")::float8", nil, &value)
		return value
	}
}

func (c *cluster) metric(r *replica, name string) (value float64) {
	response, err := (&client.Client{URL: r.metricsURL}).Send(c.t.Context(), "GET", "/metrics", nil)
	must(c.t, err)
	defer response.Body.Close()
	all, err := io.ReadAll(response.Body)
	must(c.t, err)
	_, rest, _ := strings.Cut(string(all), "\n"+name+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		c.t.Fatalf("the metric %s: %v", name, err)
	}
	return value
}

// sizeOf is in MiB, and counts each file and folder as at least a block.
func (c *cluster) sizeOf(dir string) (size float64) {
	must(c.t, filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += float64(max(info.Size(), 4096)) / mebibyte
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}))
	return size
}

// stored is in MiB.
func (c *cluster) stored(prefix string) (size float64) {
	store := s3.New(s3.Options{
		Region: "us-east-1", BaseEndpoint: &c.store.URL, UsePathStyle: true, Credentials: credentials.NewStaticCredentialsProvider("tarn", "tarn-secret", ""),
	})
	for pages := s3.NewListObjectsV2Paginator(store, &s3.ListObjectsV2Input{Bucket: new("lake"), Prefix: &prefix}); pages.HasMorePages(); {
		page, err := pages.NextPage(c.t.Context())
		must(c.t, err)
		for _, object := range page.Contents {
			size += float64(*object.Size) / mebibyte
		}
	}
	return size
}
