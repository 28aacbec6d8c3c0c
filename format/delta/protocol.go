package delta

import (
	"encoding/json"
	"slices"
	"strings"

	"tarn/internal/errs"
)

const (
	mappingReaderVersion = 2
	featureReaderVersion = 3
	featureWriterVersion = 7
)

// The features that code asks for by name.
const (
	appendOnly        = "appendOnly"
	catalogManaged    = "catalogManaged"
	changeDataFeed    = "changeDataFeed"
	checkConstraints  = "checkConstraints"
	columnDefaults    = "allowColumnDefaults"
	columnMapping     = "columnMapping"
	deletionVectors   = "deletionVectors"
	generatedColumns  = "generatedColumns"
	icebergCompat     = "icebergCompatV2"
	identityColumns   = "identityColumns"
	inCommitTimestamp = "inCommitTimestamp"
	rowTracking       = "rowTracking"
	timestampNTZ      = "timestampNtz"
	variantType       = "variantType"
	clustering        = "clustering"
	vacuumCheck       = "vacuumProtocolCheck"
	domains           = "domainMetadata"
	v2Checkpoint      = "v2Checkpoint"
)

type feature struct {
	// forReaders is set if readers must know the feature too.
	forReaders bool
	// since is the writer version that implies it, if one does.
	since int
	// property turns it on, if it is not always on.
	property string
}

// features are those that Tarn reads and writes.
var features = map[string]feature{
	appendOnly:        {since: 2, property: "delta.appendOnly"},
	"invariants":      {since: 2},
	checkConstraints:  {since: 3},
	changeDataFeed:    {since: 4, property: "delta.enableChangeDataFeed"},
	generatedColumns:  {since: 4},
	columnMapping:     {since: 5, forReaders: true},
	identityColumns:   {since: 6},
	columnDefaults:    {},
	domains:           {},
	clustering:        {},
	rowTracking:       {},
	icebergCompat:     {property: "delta.enableIcebergCompatV2"},
	inCommitTimestamp: {property: "delta.enableInCommitTimestamps"},
	deletionVectors:   {forReaders: true, property: "delta.enableDeletionVectors"},
	catalogManaged:    {forReaders: true}, timestampNTZ: {forReaders: true},
	v2Checkpoint: {forReaders: true}, vacuumCheck: {forReaders: true},
	typeWidening: {forReaders: true, property: "delta.enableTypeWidening"}, "typeWidening-preview": {forReaders: true},
	variantType: {forReaders: true}, "variantType-preview": {forReaders: true},
	"variantShredding": {forReaders: true}, "variantShredding-preview": {forReaders: true},
}

// Protocol is what a table demands of its readers and writers.
type Protocol struct {
	MinReaderVersion int      `json:"minReaderVersion"`
	MinWriterVersion int      `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitempty"`
	WriterFeatures   []string `json:"writerFeatures,omitempty"`
}

// MarshalJSON writes a list of features exactly where the version calls for one. Readers refuse a table without, even if it is empty.
func (p Protocol) MarshalJSON() ([]byte, error) {
	fields := object{"minReaderVersion": p.MinReaderVersion, "minWriterVersion": p.MinWriterVersion}
	if p.MinReaderVersion >= featureReaderVersion {
		fields["readerFeatures"] = append([]string{}, p.ReaderFeatures...)
	}
	if p.MinWriterVersion >= featureWriterVersion {
		fields["writerFeatures"] = append([]string{}, p.WriterFeatures...)
	}
	return json.Marshal(fields)
}

// Features lists those that the protocol names or implies.
func (p Protocol) Features() []string {
	names := slices.Concat(p.ReaderFeatures, p.WriterFeatures)
	for name, known := range features {
		if known.since > 0 && known.since <= p.MinWriterVersion && p.MinWriterVersion < featureWriterVersion &&
			(name != columnMapping || p.mapsColumns()) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (p Protocol) has(name string) bool { return slices.Contains(p.Features(), name) }

func (p Protocol) mapsColumns() bool {
	return p.MinReaderVersion == mappingReaderVersion || slices.Contains(p.ReaderFeatures, columnMapping)
}

// with is the lowest protocol that has p's features and one more, so that as many programs as possible open the table.
func (p Protocol) with(name string) Protocol {
	if p.has(name) || p.has(name+"-preview") {
		return p
	}
	if name == rowTracking {
		p = p.with(domains)
	}
	added := features[name]
	if added.since > 0 && p.MinWriterVersion < featureWriterVersion {
		if p.MinWriterVersion = max(p.MinWriterVersion, added.since); added.forReaders {
			p.MinReaderVersion = mappingReaderVersion
		}
		return p
	}
	p.MinWriterVersion, p.WriterFeatures = featureWriterVersion, append(p.Features(), name)
	if added.forReaders {
		p.MinReaderVersion = featureReaderVersion
		p.ReaderFeatures = slices.DeleteFunc(slices.Clone(p.WriterFeatures), func(name string) bool { return !features[name].forReaders })
	}
	return p
}

func unsupportedFeature(name string) error {
	return errs.Unsupportedf("The Delta table feature %q", name)
}

func (p Protocol) checkReadable() error {
	if p.MinReaderVersion < 1 || p.MinReaderVersion > featureReaderVersion {
		return errs.Unsupportedf("Delta reader version %d", p.MinReaderVersion)
	}
	for _, name := range p.ReaderFeatures {
		if !features[name].forReaders {
			return unsupportedFeature(name)
		}
	}
	return nil
}

// enables reports whether a feature that has a property is supported and turned on.
func (s *Snapshot) enables(name string) bool {
	return strings.EqualFold(s.Metadata.Configuration[features[name].property], "true") && s.Protocol.has(name)
}

// CheckWritable refuses a table that asks of its writers what Tarn does not do.
func (s *Snapshot) CheckWritable() error {
	if s.Protocol.MinWriterVersion > featureWriterVersion {
		return errs.Unsupportedf("Delta writer version %d", s.Protocol.MinWriterVersion)
	}
	for _, name := range s.Protocol.WriterFeatures {
		if _, known := features[name]; !known {
			return errs.Unsupportedf("Writing to a table with the Delta feature %q", name)
		}
	}
	if strings.Contains(s.Metadata.SchemaString, `"delta.invariants"`) {
		return errs.Unsupportedf("Writing to a Delta table with column invariants")
	}
	return nil
}

// CheckDeletable refuses a table whose rows may not be changed or taken away.
func (s *Snapshot) CheckDeletable() error {
	if s.enables(appendOnly) {
		return errs.Invalidf("DELTA_CANNOT_MODIFY_APPEND_ONLY", "The table allows appends only: %s is true.", features[appendOnly].property)
	}
	return nil
}

// Sequenced reports whether even an append must know the version before it.
func (s *Snapshot) Sequenced() bool {
	return s.enables(inCommitTimestamp) || s.Protocol.has(rowTracking)
}
