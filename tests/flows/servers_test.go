//go:build stores

package flows_test

import (
	"context"
	"strings"
	"sync"

	"tarn/tests/databases"
)

// Each server starts when a test first needs it.
var (
	broker = sync.OnceValues(func() (*databases.Broker, error) {
		b, err := databases.Kafka(context.Background())
		if err == nil {
			atExit(func() { b.Close() })
		}
		return b, err
	})
	database = sync.OnceValues(func() (*databases.Server, error) {
		s, err := databases.Postgres(context.Background(), "wal_level=logical", "max_replication_slots=30", "max_wal_senders=30")
		if err == nil {
			atExit(func() { s.Close() })
		}
		return s, err
	})
)

func literal(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}
