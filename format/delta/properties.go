package delta

import (
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
)

const (
	mappingModeProperty = "delta.columnMapping.mode"
	maxColumnIDProperty = "delta.columnMapping.maxColumnId"
	isolationProperty   = "delta.isolationLevel"
	constraintPrefix    = "delta.constraints."
)

// lasting starts the properties that belong to a table's log and not to one definition, so that they outlive
// REPLACE and RESTORE.
var lasting = []string{
	"delta.enableInCommitTimestamps", "delta.inCommitTimestamp", "delta.checkpointPolicy", "delta.enableRowTracking", "delta.rowTracking",
	"io.unitycatalog.", "ucTableId", maxColumnIDProperty,
}

func isLasting(key string) bool {
	return slices.ContainsFunc(lasting, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func reserved(key string) bool {
	return strings.HasPrefix(strings.ToLower(key), "delta.") || isLasting(key)
}

// withLasting returns properties with the lasting ones of current in the place of their own.
func withLasting(properties, current map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, properties)
	maps.DeleteFunc(merged, func(key, _ string) bool { return isLasting(key) })
	for key, value := range current {
		if isLasting(key) {
			merged[key] = value
		}
	}
	return merged
}

// Portable returns the properties that a copy of a table can be given.
func Portable(properties map[string]string) map[string]string {
	portable := withLasting(properties, nil)
	maps.DeleteFunc(portable, func(key, value string) bool { return checkProperty(key, value) != nil })
	return portable
}

// checkProperties refuses a change to a property that Tarn would not honour. Other writers' may stay as they are.
func checkProperties(before, after map[string]string) error {
	for key, value := range after {
		if earlier, had := before[key]; !had || earlier != value {
			if err := checkProperty(key, value); err != nil {
				return err
			}
		}
	}
	for key := range before {
		// The catalog's copy of the properties lacks those that a commit adds as it is encoded.
		if _, kept := after[key]; !kept && !strings.HasPrefix(key, "delta.inCommitTimestampEnablement") && (isLasting(key) || strings.HasPrefix(key, constraintPrefix)) {
			return errs.Unsupportedf("Removing the table property %q", key)
		}
	}
	return nil
}

func (s *Snapshot) checks() map[string]string {
	checks := map[string]string{}
	for key, condition := range s.Metadata.Configuration {
		if name, ok := strings.CutPrefix(key, constraintPrefix); ok {
			checks[catalog.Fold(name)] = condition
		}
	}
	return checks
}

func mappingMode(properties map[string]string) string {
	if mode := strings.ToLower(properties[mappingModeProperty]); mode != "none" {
		return mode
	}
	return ""
}
