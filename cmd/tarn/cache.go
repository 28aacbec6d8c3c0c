package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"tarn/metastore"
)

const minCacheSize = 1 << 20

type cacheOptions struct{ size, hotSize string }

func (o *cacheOptions) bind(flags *pflag.FlagSet) {
	flags.StringVar(&o.size, "cache-size", "10GiB", "most disk space for copies of files from object stores")
	flags.StringVar(&o.hotSize, "hot-cache-size", "10GiB", "most disk space for often-read tables in the engine's own format; 0 for none")
}

// configure returns the local folders that queries may read.
func (o *cacheOptions) configure(config *metastore.Config, dataDir string) ([]string, error) {
	size, err := humanize.ParseBytes(o.size)
	if err != nil || size < minCacheSize || size > math.MaxInt64 {
		return nil, fmt.Errorf("--cache-size must be a size of at least %s", humanize.IBytes(minCacheSize))
	}
	config.Scans = metastore.ScanConfig{CacheDir: filepath.Join(dataDir, "cache"), CacheSize: int64(size)}
	return []string{config.Scans.CacheDir}, nil
}

func (o *cacheOptions) hotBytes() (int64, error) {
	size, err := humanize.ParseBytes(o.hotSize)
	if err != nil || size > math.MaxInt64 {
		return 0, errors.New("--hot-cache-size must be a size, such as 10GiB, or 0")
	}
	return int64(size), nil
}
