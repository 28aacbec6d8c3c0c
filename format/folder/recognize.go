package folder

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"tarn/format"
	"tarn/storage"
)

var (
	// otherTables have Parquet files too, which alone would give wrong rows. Each is known by its folders.
	otherTables = map[string][]string{
		"a Hudi table": {".hoodie"}, "the output of a Spark stream": {"_spark_metadata"}, "a Paimon table": {"schema", "snapshot", "manifest"},
	}
	transactionFolder = regexp.MustCompile(`^(base_\d+|(delete_)?delta_\d+_\d+)(_v?\d+)*$`)
)

// Contents is what one listing tells of a folder.
type Contents struct {
	// Format is Delta or Parquet if the folder is such a table. Other says what else it is known to be.
	Format, Other string
	// Of any other folder, Folders may be tables, Partitions and Files are loose, and Links are not followed.
	Folders, Partitions, Files, Links []storage.Location
}

// Recognize sorts a folder's entries. It knows no Iceberg table, which only its metadata folder gives away.
func Recognize(ctx context.Context, store storage.Store, entries []storage.Entry) (found Contents, err error) {
	folders := map[string]bool{}
	for _, entry := range entries {
		name := entry.Location.Name()
		folders[name] = entry.IsDir
		switch {
		case hidden(name):
		case entry.Special:
			found.Links = append(found.Links, entry.Location)
		case entry.IsDir && transactionFolder.MatchString(name):
			found.Other = "a transactional Hive table"
		case entry.IsDir && strings.Contains(name, "="):
			found.Partitions = append(found.Partitions, entry.Location)
		case entry.IsDir:
			found.Folders = append(found.Folders, entry.Location)
		case entry.Size > 0:
			found.Files = append(found.Files, entry.Location)
		}
	}
	for other, marks := range otherTables {
		if !slices.ContainsFunc(marks, func(mark string) bool { return !folders[mark] }) {
			found.Other = other
		}
	}
	isParquet := len(found.Partitions) > 0
	switch {
	case folders["_delta_log"]:
		return Contents{Format: format.Delta}, nil
	case found.Other != "":
		return Contents{Other: found.Other}, nil
	case len(found.Folders) > 0:
		return found, nil
	case !isParquet && len(found.Files) > 0:
		isParquet, err = holdsParquet(ctx, store, found.Files)
	}
	if isParquet {
		return Contents{Format: format.Parquet}, nil
	}
	return found, err
}

// holdsParquet looks into a file only if the names do not tell: Hive and Athena write none with an extension.
func holdsParquet(ctx context.Context, store storage.Store, files []storage.Location) (bool, error) {
	if slices.ContainsFunc(files, func(file storage.Location) bool { return FormatOfName(file.Name()) == format.Parquet }) {
		return true, nil
	}
	if FormatOfName(files[0].Name()) != "" {
		return false, nil
	}
	content, err := store.Open(ctx, files[0])
	if err != nil {
		return false, err
	}
	defer content.Close()
	const magic = "PAR1"
	head, err := io.ReadAll(io.LimitReader(content, int64(len(magic))))
	return string(head) == magic, err
}
