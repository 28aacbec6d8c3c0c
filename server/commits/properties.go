package commits

import (
	"context"
	"maps"
	"strings"

	"tarn/format"
	"tarn/format/delta"
	"tarn/metastore"
	"tarn/server/httpx"
)

func isHadoopSetting(key, _ string) bool {
	key = strings.TrimPrefix(key, "option.")
	return strings.HasPrefix(key, "fs.") || strings.HasPrefix(key, "dfs.")
}

// WithoutHadoopSettings copies properties, but not those that Spark takes for settings of its file systems.
// On the way in, they hold the connector's vended keys and token. On the way out, they would let a table's
// writer send its readers' credentials elsewhere.
func WithoutHadoopSettings(properties map[string]string) map[string]string {
	kept := make(map[string]string, len(properties))
	maps.Copy(kept, properties)
	maps.DeleteFunc(kept, isHadoopSetting)
	return kept
}

var outsideProtocol = delta.OutsideProtocol().Properties()

// TableProperties are a table's properties as the older API shows them.
func TableProperties(info metastore.Info) map[string]string {
	shown := WithoutHadoopSettings(info.Properties)
	if info.CatalogManaged && info.Format != format.Iceberg {
		maps.Copy(shown, outsideProtocol)
	}
	return shown
}

// FenceForSpark adds to what the older API shows of a table the setting that keeps Spark from writing one that
// only Tarn may. Other clients have no use for it.
func FenceForSpark(ctx context.Context, shown map[string]string, tableType, location string) {
	if tableType == "MANAGED" && shown[delta.CatalogManagedProperty] == "" && strings.Contains(httpx.From(ctx).Origin.UserAgent, "Spark") {
		fence(shown, location)
	}
}

// fence stands in for the read-only credential that a local folder lacks. Without it, an INSERT in Spark would
// go behind Tarn's back. Delta loads this class only to write into a log, and fails with its name.
func fence(shown map[string]string, location string) {
	if strings.HasPrefix(location, "file:") {
		shown["fs.AbstractFileSystem.file.impl"] = "tarn.ThisTableIsReadOnlyOutsideTarn"
	}
}
