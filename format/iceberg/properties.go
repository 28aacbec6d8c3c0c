package iceberg

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/format"
	"tarn/internal/errs"
)

const (
	mergeOnRead       = "merge-on-read"
	snapshotIsolation = "snapshot"
)

func modeProperty(verb string) string { return "write." + strings.ToLower(verb) + ".mode" }
func isolationProperty(verb string) string {
	return "write." + strings.ToLower(verb) + ".isolation-level"
}

// durationOf reads milliseconds. What it cannot read is [format.Forever], so that nothing is deleted on a guess.
func durationOf(properties iceberg.Properties, key string, unset time.Duration) time.Duration {
	text, set := properties[key]
	if !set {
		return unset
	}
	milliseconds, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return format.Forever
	}
	return millis(milliseconds)
}

func millis(count int64) time.Duration {
	if count < 0 || count > format.Forever.Milliseconds() {
		return format.Forever
	}
	return time.Duration(count) * time.Millisecond
}

// checkProperties judges those that a statement changes, as far as Tarn follows them.
func checkProperties(before, after map[string]string) error {
	// Another mapping would show one column's values under the name of another, past its mask.
	if after[nameMappingProperty] != before[nameMappingProperty] {
		return errs.Unsupportedf("Changing %s with SQL", nameMappingProperty)
	}
	choices := map[string][]string{autoCompactProperty: {"true", "false"}, collectProperty: {"true", "false"}}
	for _, verb := range rowVerbs {
		choices[modeProperty(verb)], choices[isolationProperty(verb)] = []string{"copy-on-write", mergeOnRead}, []string{"serializable", snapshotIsolation}
	}
	choices[table.PropertyFormatVersion] = []string{"1", "2", "3"}
	for key, value := range after {
		if earlier, had := before[key]; had && earlier == value {
			continue
		}
		switch number, err := strconv.ParseInt(value, 10, 64); {
		case key == format.ClusterProperty:
			return errs.Unsupportedf("CLUSTER BY on an Iceberg table")
		case strings.HasPrefix(key, "delta."):
			return errs.BadValuef("The property %.100s is Delta's, and means nothing to an Iceberg table.", key)
		case choices[key] != nil && !slices.Contains(choices[key], value):
			return errs.BadValuef("The property %s must be %s, not %.100q.", key, strings.Join(choices[key], " or "), value)
		case slices.Contains([]string{maxAgeProperty, minKeptProperty, fileSizeProperty}, key) && (err != nil || number < 1):
			return errs.BadValuef("The property %s must be a positive whole number, not %.100q.", key, value)
		}
	}
	return nil
}
