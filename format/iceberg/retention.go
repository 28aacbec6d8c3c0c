package iceberg

import (
	"maps"
	"math"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/format"
)

const maxRefAgeProperty = "history.expire.max-ref-age-ms"

// keeping is how much history VACUUM leaves. A setting that cannot be read keeps all.
type keeping struct {
	snapshotAge, refAge time.Duration
	snapshots           int
}

func keepingOf(properties iceberg.Properties) keeping {
	if !properties.GetBool(collectProperty, true) {
		return keeping{format.Forever, format.Forever, math.MaxInt}
	}
	count, err := strconv.Atoi(properties.Get(minKeptProperty, "1"))
	if err != nil {
		count = math.MaxInt
	}
	return keeping{durationOf(properties, maxAgeProperty, defaultRetention), durationOf(properties, maxRefAgeProperty, format.Forever), count}
}

// under gives way to what a branch or tag says itself.
func (k keeping) under(ref table.SnapshotRef) keeping {
	if ref.MaxSnapshotAgeMs != nil {
		k.snapshotAge = max(k.snapshotAge, millis(*ref.MaxSnapshotAgeMs))
	}
	if ref.MaxRefAgeMs != nil {
		k.refAge = millis(*ref.MaxRefAgeMs)
	}
	k.snapshots = valueOr(ref.MinSnapshotsToKeep, k.snapshots)
	return k
}

func (k keeping) lessThan(other keeping) bool {
	return k.snapshotAge < other.snapshotAge || k.refAge < other.refAge || k.snapshots < other.snapshots
}

// KeepsLess reports whether a commit's settings let VACUUM delete more of the history than before.
func KeepsLess(before, after table.Metadata) bool {
	was, is := keepingOf(before.Properties()), keepingOf(after.Properties())
	if is.lessThan(was) {
		return true
	}
	earlier := maps.Collect(before.Refs())
	for name, ref := range after.Refs() {
		// PyIceberg leaves a branch's settings out whenever it writes to it.
		sets := ref.MaxSnapshotAgeMs != nil || ref.MaxRefAgeMs != nil || ref.MinSnapshotsToKeep != nil
		if old, existed := earlier[name]; existed && sets && is.under(ref).lessThan(was.under(old)) {
			return true
		}
	}
	return false
}
