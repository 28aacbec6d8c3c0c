package sharing

import (
	"context"
	"io"

	"tarn/engine"
	"tarn/metastore"
)

// Open opens the file of a link that Tarn serves, if its recipient could still ask for it.
func Open(ctx context.Context, m *metastore.Metastore, e *engine.Engine, link metastore.LinkRequest) (io.ReadSeekCloser, error) {
	return m.OpenShared(ctx, link, func(call *metastore.Call, table *metastore.SharedTable) error {
		_, err := e.Prepare(ctx, call, engine.Statement{SQL: selectAll(table)})
		return err
	})
}
