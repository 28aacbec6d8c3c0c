package delta

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"tarn/internal/errs"
)

const (
	readerVersionProperty = "delta.minReaderVersion"
	writerVersionProperty = "delta.minWriterVersion"
	checkpointsProperty   = "delta.checkpointPolicy"
	rowTrackingProperty   = "delta.enableRowTracking"
)

// values is what a property may be.
type values struct {
	allows      func(string) bool
	description string
}

func oneOf(choices ...string) values {
	return values{func(value string) bool { return slices.Contains(choices, value) }, strings.Join(choices, " or ")}
}

var (
	truth    = oneOf("true", "false")
	positive = values{regexp.MustCompile(`^[1-9]\d{0,8}$`).MatchString, "a whole number above 0"}
	period   = values{func(value string) bool { _, ok := parseInterval(value); return ok }, "an interval, such as 'interval 30 days'"}
)

// settable holds the properties under delta. that users may set, besides those of upkeep and of features.
var settable = map[string]values{
	features[appendOnly].property: truth, features[changeDataFeed].property: truth, features[deletionVectors].property: truth,
	features[inCommitTimestamp].property: truth, features[typeWidening].property: truth, rowTrackingProperty: truth,
	mappingModeProperty: oneOf("none", "name", "id"), isolationProperty: oneOf("WriteSerializable", "Serializable"),
	features[icebergCompat].property: truth, uniformProperty: oneOf("iceberg", ""),
	checkpointsProperty:   oneOf("classic", "v2"),
	readerVersionProperty: oneOf("1", "2", "3"), writerVersionProperty: oneOf("1", "2", "3", "4", "5", "6", "7"),

	// The rest are advice on layout, which Tarn keeps for the table's other writers.
	"delta.autoOptimize": truth, "delta.autoOptimize.optimizeWrite": truth, "delta.tuneFileSizesForRewrites": truth,
	"delta.checkpoint.writeStatsAsJson": truth, "delta.checkpoint.writeStatsAsStruct": truth, "delta.checkpointInterval": positive,
	"delta.checkpointRetentionDuration": period, "delta.setTransactionRetentionDuration": period,
	"delta.randomizeFilePrefixes": truth, "delta.randomPrefixLength": positive, "delta.enableVariantShredding": truth,
	"delta.dataSkippingNumIndexedCols": {regexp.MustCompile(`^(-1|\d{1,9})$`).MatchString, "a whole number from -1"},
	"delta.dataSkippingStatsColumns":   {func(string) bool { return true }, ""},
	"delta.parquet.compression.codec":  {regexp.MustCompile(`^(?i:uncompressed|none|snappy|gzip|lz4|lz4_raw|zstd)$`).MatchString, "a codec, such as zstd"},
}

func checkProperty(key, value string) error {
	if known, err := checkUpkeepProperty(key, value); known {
		return err
	}
	allowed, known := settable[key]
	if name, ok := strings.CutPrefix(key, FeaturePrefix); ok {
		if _, known = features[name]; !known || name == catalogManaged || name == clustering { // those two need more than their name
			return unsupportedFeature(name)
		}
		allowed = oneOf("supported", "enabled")
	}
	switch {
	case !known && reserved(key):
		return errs.Unsupportedf("The table property %q", key)
	case known && !allowed.allows(value):
		return errs.BadValuef("The property %s must be %s, not %.100q.", key, allowed.description, value)
	}
	return nil
}

// withAsked takes the properties that stand for the protocol out of properties, and raises p to what they ask for.
// The versions that mean a list of features ask for nothing by themselves.
func (p Protocol) withAsked(properties map[string]string) Protocol {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if name, ok := strings.CutPrefix(key, FeaturePrefix); ok {
			p = p.with(name)
			delete(properties, key)
		}
	}
	writer, _ := strconv.Atoi(properties[writerVersionProperty]) // zero if it is not asked for
	if p.MinWriterVersion < featureWriterVersion && writer < featureWriterVersion {
		p.MinWriterVersion = max(p.MinWriterVersion, writer)
	}
	if properties[readerVersionProperty] == strconv.Itoa(mappingReaderVersion) {
		p = p.with(columnMapping)
	}
	delete(properties, readerVersionProperty)
	delete(properties, writerVersionProperty)
	return p
}

// setLasting applies what a definition asks of the properties that outlive it.
func setLasting(properties, asked map[string]string, empty bool) error {
	for _, key := range []string{features[inCommitTimestamp].property, checkpointsProperty, rowTrackingProperty} {
		value, isAsked := asked[key]
		switch {
		case !isAsked || value == properties[key]:
			continue
		case strings.EqualFold(properties[key], "true"):
			return errs.Unsupportedf("Turning off %s", key)
		case key == rowTrackingProperty && value == "true" && !empty:
			return errs.Unsupportedf("Turning on %s in a table that has rows", key)
		case key == rowTrackingProperty && value == "true":
			for key, prefix := range map[string]string{"RowId": "_row-id-col-", "RowCommitVersion": "_row-commit-version-col-"} {
				properties["delta.rowTracking.materialized"+key+"ColumnName"] = prefix + uuid.NewString()
			}
		}
		properties[key] = value
	}
	return nil
}
