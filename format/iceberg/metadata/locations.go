package metadata

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"tarn/format/iceberg"
	"tarn/internal/errs"
	"tarn/storage"
)

const fileSuffix = ".metadata.json"

// ParseRoot reads the location of a table or view. An empty one is zero.
func ParseRoot(text string) (storage.Location, error) {
	if text == "" {
		return storage.Location{}, nil
	}
	if strings.ContainsAny(text, "?#") { // some engines cut the path there
		return storage.Location{}, errs.Invalidf("INVALID_PATH", "The location %.300q holds a ? or a #, which Iceberg's engines disagree on.", text)
	}
	return iceberg.ParsePath(text)
}

func requireInside(root storage.Location, what, text string) error {
	at, err := iceberg.ParsePath(text)
	if err == nil && !root.Contains(at) {
		return errs.Invalidf("ICEBERG_PATH_OUTSIDE_TABLE", "%s, %.300q, is not inside %s.", what, text, iceberg.Path(root))
	}
	return err
}

// checkRoot refuses another location than root, and properties that send writers out of it.
func checkRoot(root storage.Location, location string, properties map[string]string) error {
	if at, err := ParseRoot(location); err != nil || at != root {
		return cmp.Or(err, error(errs.Invalidf("ICEBERG_PATH_OUTSIDE_TABLE", "The location must be %s, not %.300q.", iceberg.Path(root), location)))
	}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		if strings.HasPrefix(key, "write.") && strings.HasSuffix(key, ".path") {
			if err := requireInside(root, fmt.Sprintf("The property %.100s", key), properties[key]); err != nil {
				return err
			}
		}
	}
	return nil
}

// CheckLocations refuses metadata that names a file outside root. What manifests name is checked as they are read.
func (t *Table) CheckLocations(root storage.Location) error {
	err := checkRoot(root, t.Location(), t.Properties())
	inside := func(what, text string) {
		if err == nil {
			err = requireInside(root, what, text)
		}
	}
	snapshots := t.history().snapshots
	for _, snapshot := range snapshots[t.inside.Load():] {
		if snapshot.ManifestList != "" || snapshot.ManifestLocations == nil {
			inside("A snapshot's manifest list", snapshot.ManifestList)
		}
		for _, manifest := range snapshot.ManifestLocations {
			inside("A snapshot's manifest", manifest)
		}
	}
	for file := range t.Statistics() {
		inside("A statistics file", file.StatisticsPath)
	}
	for file := range t.PartitionStatistics() {
		inside("A partition statistics file", file.StatisticsPath)
	}
	if err == nil {
		t.inside.Store(int64(len(snapshots)))
	}
	return err
}

// CheckForeign refuses, in metadata that no commit has led to, what a commit could not have put there.
func (t *Table) CheckForeign(root storage.Location) error {
	for range t.EncryptionKeys() {
		return errs.Unsupportedf("Iceberg's table encryption")
	}
	for earlier := range t.PreviousFiles() {
		if err := requireInside(root, "An earlier metadata file", earlier.MetadataFile); err != nil {
			return err
		}
	}
	return requireInside(root, "The metadata file", t.File)
}

// NewFile names the metadata file of a version.
func NewFile(location string, properties map[string]string, version int64) string {
	folder := cmp.Or(properties[table.WriteMetadataPathKey], strings.TrimRight(location, "/")+"/metadata")
	id := uuid.New()
	id[6] = id[6]&0x0f | 0x80 // version 8, which is for private use
	return fmt.Sprintf("%s/%05d-%s%s", strings.TrimRight(folder, "/"), version, id, fileSuffix)
}

var ownFile = regexp.MustCompile(`^\d+-[0-9a-f]{8}-[0-9a-f]{4}-8`)

// IsOwnFile tells a name from [NewFile] from those that other catalogs give.
func IsOwnFile(name string) bool { return ownFile.MatchString(name) }

// Expired lists the metadata files that have left the log since base, if the table asks for them to be deleted.
func (t *Table) Expired(base *Table) (files []string) {
	if base == nil || !t.Properties().GetBool(table.MetadataDeleteAfterCommitEnabledKey, false) {
		return nil
	}
	kept := map[string]bool{t.File: true}
	for entry := range t.PreviousFiles() {
		kept[entry.MetadataFile] = true
	}
	for entry := range base.PreviousFiles() {
		if !kept[entry.MetadataFile] && strings.HasSuffix(entry.MetadataFile, fileSuffix) {
			files = append(files, entry.MetadataFile)
		}
	}
	return files
}
