package duck

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"tarn/engine/sqlgen"
	"tarn/engine/worker"
)

// Each thread keeps some rows in memory even while it spills, so a small cap allows only a few.
const memoryPerThread = 256 << 20

// Reading records churns a small heap, and would spend a fifth of its time collecting. The ballast is never touched, and
// lets the heap grow by its size between collections. A higher percentage would multiply a large heap too.
const ballastBytes, roomyCap = 96 << 20, 1 << 30

var ballast []byte //nolint:unused // it only has to stay

// Serve is the main function of the worker process. It returns when its supervisor goes away.
func Serve(ctx context.Context) error {
	return worker.Serve(ctx, func(config worker.Config) (func() (worker.Session, error), error) {
		if config.MemoryCap >= roomyCap {
			ballast = make([]byte, ballastBytes)
		}
		db, err := Open(ctx, lockdown(config)...)
		if err == nil {
			err = db.EnableRecords(config.Opener())
		}
		return func() (worker.Session, error) { return db.Connect() }, err
	})
}

// lockdown confines DuckDB to the configured folders, for good. The order matters.
func lockdown(config worker.Config) []string {
	dirs := make([]string, len(config.Dirs))
	for i, dir := range config.Dirs {
		dirs[i] = sqlgen.Text(dir) + ", " + sqlgen.Path(dir) // DuckDB also checks a path as it is written, escapes and all
	}
	return []string{
		"SET GLOBAL TimeZone = 'UTC'",
		"SET GLOBAL Calendar = 'gregorian'",
		"SET GLOBAL max_expression_depth = 10000",
		"SET GLOBAL order_by_non_integer_literal = true",
		// It evaluates expressions on the minimum and maximum of a file, which may belong to hidden rows, and its errors quote them.
		"SET GLOBAL disabled_optimizers = 'statistics_propagation'",
		"SET autoinstall_known_extensions = false",
		"SET autoload_known_extensions = false",
		// DuckDB's limit does not cover all that it allocates, so it stays well below the hard cap.
		fmt.Sprintf("SET memory_limit = '%dB'", config.MemoryCap/3*2),
		fmt.Sprintf("SET threads = %d", max(1, min(int64(runtime.GOMAXPROCS(0)), config.MemoryCap/memoryPerThread))),
		"SET temp_directory = " + sqlgen.Text(config.SpillDir),
		"SET allowed_directories = [" + strings.Join(dirs, ", ") + "]",
		"SET enable_external_access = false",
		"SET allowed_configs = ['parquet_metadata_cache']",
		"SET lock_configuration = true",
	}
}

// KeepFooters has the connection use DuckDB's cache of Parquet footers.
func (c *Conn) KeepFooters(ctx context.Context) error {
	return c.Exec(ctx, "SET SESSION parquet_metadata_cache = true")
}
