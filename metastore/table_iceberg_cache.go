package metastore

import (
	"github.com/maypok86/otter/v2"

	"tarn/catalog"
	"tarn/format/iceberg"
	"tarn/internal/memo"
)

// bytesPerFile is about what a snapshot takes for each file that it lists.
const bytesPerFile = 500

// icebergFiles remembers which files Iceberg tables have.
type icebergFiles struct {
	manifests *iceberg.Cache
	// snapshots holds the last that was opened of each table.
	snapshots memo.Cache[catalog.ID, openedIceberg]
}

type openedIceberg struct {
	*iceberg.Snapshot
	metadata      catalog.ID
	metadataBytes int
}

func newIcebergFiles() icebergFiles {
	return icebergFiles{iceberg.NewCache(), otter.Must(&otter.Options[catalog.ID, openedIceberg]{
		MaximumWeight: cachedFiles,
		Weigher: func(_ catalog.ID, opened openedIceberg) uint32 {
			return uint32(min(opened.Weight()+opened.metadataBytes*parsedWeight/bytesPerFile, cachedFiles))
		},
	})}
}
