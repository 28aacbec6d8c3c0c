package metastore

import (
	"cmp"
	"context"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"tarn/catalog"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	metadataFolder = "metadata"
	// maxRivals bounds the files that are read to learn whether two tables have shared a folder.
	maxRivals = 16
)

// A catalog's writers call a version 00003-UUID, and those that need no catalog v3.
var metadataFileName = regexp.MustCompile(`^(?:v(\d{1,18})|(\d{1,18})-[^.]*)(?:\.gz)?\.metadata\.json(?:\.gz)?$`)

// icebergFileName gives away a table whose metadata is numbered otherwise, lies elsewhere or is lost.
var icebergFileName = regexp.MustCompile(`\.metadata\.json(\.gz)?$|^snap-.*\.avro$|-m\d+\.avro$`)

func metadataNumber(file string) (number int64, numbered bool) {
	match := metadataFileName.FindStringSubmatch(file)
	if match != nil {
		number, _ = strconv.ParseInt(match[1]+match[2], 10, 64) // 18 digits fit
	}
	return number, match != nil
}

// newestMetadata returns the path of the metadata file with the highest version, or none. Only a catalog knows which
// of two writers won, so it refuses where the folder shows that there was a choice.
func (c *Call) newestMetadata(ctx context.Context, store storage.Store, root storage.Location) (string, error) {
	entries, err := store.List(ctx, root.Child(metadataFolder))
	versions := map[int64][]storage.Location{}
	for _, entry := range entries {
		if version, numbered := metadataNumber(entry.Location.Name()); numbered && !entry.IsDir {
			versions[version] = append(versions[version], entry.Location)
		}
	}
	isIceberg := func(entry storage.Entry) bool { return icebergFileName.MatchString(entry.Location.Name()) }
	if err == nil && len(versions) == 0 && slices.ContainsFunc(entries, isIceberg) {
		err = errs.Invalidf("ICEBERG_AMBIGUOUS_METADATA",
			"It is an Iceberg table without a numbered metadata file, and its data files alone would give wrong rows. Import it from its catalog.")
	}
	if err != nil || len(versions) == 0 {
		return "", err
	}
	ambiguous := func(a, b storage.Location) error {
		return errs.Invalidf("ICEBERG_AMBIGUOUS_METADATA",
			"The folder does not tell which metadata is current: see %s and %s. Import the table from its catalog.", a.Name(), b.Name())
	}
	order := slices.Sorted(maps.Keys(versions))
	newest := versions[order[len(order)-1]]
	if len(newest) > 1 {
		return "", ambiguous(newest[0], newest[1])
	}
	var rivals []storage.Location
	for _, version := range order {
		if len(versions[version]) > 1 {
			rivals = append(rivals, versions[version]...)
		}
	}
	first := ""
	for i, file := range rivals[:min(len(rivals), maxRivals)] {
		document, err := c.readMetadataFile(ctx, file)
		if err != nil {
			return "", err
		}
		if id := gjson.GetBytes(document.JSON, "table-uuid").String(); i == 0 {
			first = id
		} else if id != first {
			return "", ambiguous(rivals[0], file)
		}
	}
	return iceberg.Path(newest[0]), nil
}

// importedMetadata reads the metadata of the table at a folder that the caller has been authorized for.
func (c *Call) importedMetadata(ctx context.Context, im *Import) (*metadata.Table, error) {
	folder, err := c.icebergFolder(ctx, im.Placement.Location)
	path := im.MetadataFile
	if err == nil && path == "" {
		path, err = c.newestMetadata(ctx, folder.Store, folder.Root)
	}
	if err != nil || path == "" {
		return nil, cmp.Or(err, error(errs.Invalidf("PATH_NOT_FOUND", "%s holds no Iceberg metadata.", folder.Root)))
	}
	file, err := folder.Locate(path)
	if err != nil {
		return nil, err
	}
	state, root, err := c.readForeign(ctx, file, path)
	if !root.IsZero() && root != folder.Root {
		return nil, errs.Invalidf("ICEBERG_PATH_OUTSIDE_TABLE", "The metadata says that the table is at %s. Iceberg's paths are absolute, "+
			"so a table that was copied or moved must have them rewritten.", root)
	}
	if err != nil {
		return nil, err
	}
	return state, state.CheckLocations(root)
}

// followSource tells a manager if the source has committed to an imported Iceberg table since, and with Update takes those
// commits over, provided that they continue what Tarn has.
func (c *Call) followSource(ctx context.Context, im *Import, table *catalog.Object, outcome *Imported) error {
	var ours, theirs *metadata.Table
	attempted := objectAction("update", catalog.Table, im.Name, "metadata_location", im.MetadataFile)
	err := c.rehearse(objectAction("get", catalog.Table, im.Name), func() (err error) {
		if ours, err = c.m.icebergState(ctx, table.Securable); err == nil && ours.File != im.MetadataFile {
			theirs, err = c.importedMetadata(ctx, im)
		}
		return err
	})
	switch {
	case errs.Is(err, errs.Invalid):
		outcome.notef("Tarn keeps its own metadata. The source's cannot be compared with it: %s", err)
		return nil
	case err != nil || theirs == nil || continues(ours, theirs):
		return err
	case !continues(theirs, ours):
		outcome.notef("The source has the metadata %s, which does not continue Tarn's. Tarn keeps its own.", theirs.File)
		return nil
	case !im.Update:
		outcome.notef("The source has committed to it since. Tarn shows those commits after a run with --update.")
		return nil
	}
	commit := &icebergCommit{table: table}
	commit.next = func(base *metadata.Table) (*metadata.Table, error) {
		if !continues(theirs, base) {
			return nil, errs.New(errs.Conflict, metadata.RequirementClass, "The table changed in Tarn during the import.")
		}
		return theirs, nil
	}
	commit.decide = func(_ context.Context, e *edit) (*catalog.Object, error) {
		current, err := e.again(table)
		if err != nil {
			return nil, err
		}
		edited := &catalog.Object{Securable: current.Clone(), Container: current.Container}
		return edited, cmp.Or(e.subject.RequireManager(current), e.subject.RequireWrite(current))
	}
	if outcome.Updated = true; im.DryRun {
		return c.settle(ctx, im, attempted, func(ctx context.Context, e *edit) error { _, err := commit.decide(ctx, e); return err })
	}
	return c.commitIceberg(ctx, attempted, commit)
}

// continues reports whether later is earlier, or has it in its log.
func continues(later, earlier *metadata.Table) bool {
	wanted, _ := iceberg.ParsePath(earlier.File) // it was checked when it was read
	is := func(path string) bool {
		file, err := iceberg.ParsePath(path)
		return err == nil && file == wanted
	}
	for entry := range later.PreviousFiles() {
		if is(entry.MetadataFile) {
			return true
		}
	}
	return is(later.File)
}

// requireSoleCatalog refuses a table to whose folder another catalog has committed since Tarn last followed it.
// VACUUM would take the files of those commits for orphans.
func requireSoleCatalog(ctx context.Context, store storage.Store, table *iceberg.Snapshot) error {
	known := []string{table.File}
	for entry := range table.Metadata.PreviousFiles() {
		known = append(known, entry.MetadataFile)
	}
	oldest, followed := int64(math.MaxInt64), int64(-1)
	for _, file := range known {
		if number, numbered := metadataNumber(path.Base(file)); numbered && metadata.IsOwnFile(path.Base(file)) {
			oldest = min(oldest, number)
		} else if numbered {
			followed = max(followed, number)
		}
	}
	if followed < 0 { // the other's files have left the log
		followed = oldest - 1
	}
	entries, err := store.List(ctx, table.Root.Child(metadataFolder))
	for _, entry := range entries {
		name := entry.Location.Name()
		if number, _ := metadataNumber(name); number > max(followed, 0) && !metadata.IsOwnFile(name) {
			return errs.Invalidf("ICEBERG_AMBIGUOUS_METADATA", "Another catalog has written %s, whose files VACUUM would delete. Take its commits over with "+
				"tarn import --update, or remove its later metadata files to give them up.", name)
		}
	}
	return err
}
