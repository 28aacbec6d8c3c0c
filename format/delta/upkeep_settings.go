package delta

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"tarn/format"
	"tarn/internal/errs"
)

const (
	retentionProperty    = "delta.deletedFileRetentionDuration"
	logRetentionProperty = "delta.logRetentionDuration"
	logCleanupProperty   = "delta.enableExpiredLogCleanup"
	fileSizeProperty     = "delta.targetFileSize"
	autoCompactProperty  = "delta.autoOptimize.autoCompact"
	day                  = 24 * time.Hour
	minFileSize          = 1 << 10
)

var intervalUnits = map[string]time.Duration{
	"millisecond": time.Millisecond, "second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": day, "week": 7 * day,
}

// parseInterval reads such as "interval 1 week 2 days". What it cannot read is [format.Forever], so that nothing is deleted on a guess.
func parseInterval(text string) (total time.Duration, ok bool) {
	words := strings.Fields(strings.TrimPrefix(strings.ToLower(strings.TrimSpace(text)), "interval "))
	if len(words) == 0 || len(words)%2 != 0 {
		return format.Forever, false
	}
	for ; len(words) > 0; words = words[2:] {
		count, err := strconv.ParseUint(words[0], 10, 63)
		unit := intervalUnits[strings.TrimSuffix(words[1], "s")]
		if err != nil || unit == 0 {
			return format.Forever, false
		}
		total = min(total+min(time.Duration(count), format.Forever/unit)*unit, format.Forever)
	}
	return total, true
}

// parseSize reads 1mb as Delta does, as a power of two. It is zero for what cannot be a file's size.
func parseSize(text string) int64 {
	text = strings.ToLower(text)
	size, err := humanize.ParseBytes(strings.NewReplacer("k", "ki", "m", "mi", "g", "gi").Replace(strings.ReplaceAll(text, "i", "")))
	if err != nil || size < minFileSize || size > math.MaxInt32 {
		return 0
	}
	return int64(size)
}

// checkUpkeepProperty judges the value of a property that upkeep follows, if key is one.
func checkUpkeepProperty(key, value string) (known bool, _ error) {
	var ok bool
	var expected string
	switch key {
	case retentionProperty, logRetentionProperty:
		_, ok = parseInterval(value)
		expected = "an interval in weeks or smaller units, such as 'interval 30 days'"
	case fileSizeProperty:
		ok, expected = parseSize(value) > 0, "a size from 1kb to below 2gb"
	case autoCompactProperty:
		ok, expected = slices.Contains([]string{"true", "false", "auto", "legacy"}, value), "true or false"
	case logCleanupProperty:
		ok, expected = value == "true" || value == "false", "true or false"
	default:
		return false, nil
	}
	if !ok {
		return true, errs.BadValuef("The property %s must be %s, not %.100q.", key, expected, value)
	}
	return true, nil
}

// Retention is how long a version stays whole after it was replaced.
func (m Metadata) Retention() time.Duration {
	retention, _ := parseInterval(cmp.Or(m.Configuration[retentionProperty], "1 week"))
	return retention
}

// LogRetention is how long a commit stays in the log. It covers [Metadata.Retention], since a version needs both.
func (m Metadata) LogRetention() time.Duration {
	if strings.EqualFold(m.Configuration[logCleanupProperty], "false") {
		return format.Forever
	}
	retention, _ := parseInterval(cmp.Or(m.Configuration[logRetentionProperty], "30 days"))
	return max(retention, m.Retention())
}

// CompactsItself reports whether files may be rewritten unasked. That would fail other engines' changes to the same
// rows, so a table that is open to them must say so.
func (s *Snapshot) CompactsItself() bool {
	value := strings.ToLower(s.Metadata.Configuration[autoCompactProperty])
	return value != "false" && (value != "" || !s.Protocol.has(catalogManaged))
}
