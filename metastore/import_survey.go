package metastore

import (
	"context"
	"fmt"
	"slices"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/folder"
	"tarn/internal/errs"
	"tarn/storage"
)

// Finding is a table, something that cannot be one, or, with neither a format nor a problem, a folder to look into.
type Finding struct {
	Location             storage.Location
	Format, MetadataFile string
	// Table is the name under which it is registered already.
	Table   catalog.Name
	Problem string
}

// Survey tells whether a folder is a table, and else what it holds. As in a listing, the tables that the
// caller does not see, volumes and managed storage are left out.
func (c *Call) Survey(ctx context.Context, url string) ([]Finding, error) {
	at, err := storage.ParseLocation(url)
	if err != nil {
		return nil, err
	}
	if table := c.seenTableAt(at); table != nil {
		return []Finding{registered(table)}, c.note(objectAction("get", catalog.Table, table.FullName(), "path", url), nil)
	}
	path, err := c.OpenPath(ctx, at.String(), false)
	if err != nil {
		return nil, err
	}
	entries, err := path.Store.List(ctx, at)
	if err == nil && len(entries) == 0 {
		_, err = path.Stat(ctx, true)
	}
	if err != nil {
		return nil, path.explain(err)
	}
	var findings []Finding
	entries = slices.DeleteFunc(entries, func(entry storage.Entry) bool {
		if table := c.seenTableAt(entry.Location); table != nil {
			findings = append(findings, registered(table))
		}
		return path.hides(entry.Location)
	})
	contents, err := folder.Recognize(ctx, path.Store, entries)
	switch {
	case err != nil:
		return nil, err
	case contents.Format != "":
		return []Finding{{Location: at, Format: contents.Format}}, nil
	case contents.Other != "":
		return []Finding{{Location: at, Problem: fmt.Sprintf("It is %s, whose files alone would give wrong rows.", contents.Other)}}, nil
	case slices.Contains(contents.Folders, at.Child(metadataFolder)):
		file, err := c.newestMetadata(ctx, path.Store, at)
		if errs.Is(err, errs.Invalid) {
			return []Finding{{Location: at, Format: format.Iceberg, Problem: err.Error()}}, nil
		} else if err != nil || file != "" {
			return []Finding{{Location: at, Format: format.Iceberg, MetadataFile: file}}, err
		}
	}
	return append(findings, looseFindings(at, contents)...), nil
}

func looseFindings(at storage.Location, contents folder.Contents) (findings []Finding) {
	if files := contents.Files; len(files) > 0 {
		reason := "are not Parquet"
		if len(contents.Folders) > 0 {
			reason = "lie beside other folders, and so are no table"
		}
		findings = append(findings, Finding{Location: at, Problem: fmt.Sprintf("Its files (%d, such as %s) %s.", len(files), files[0].Name(), reason)})
	}
	if partitions := contents.Partitions; len(partitions) > 0 {
		findings = append(findings, Finding{Location: at, Problem: fmt.Sprintf("Its key=value folders (%d, such as %s) lie beside others, such as %s, "+
			"and so are no table. Move the others away, or import each by its own URL.", len(partitions), partitions[0].Name(), contents.Folders[0].Name())})
	}
	for _, link := range contents.Links {
		findings = append(findings, Finding{Location: link, Problem: "It is a symbolic link, device or pipe, which Tarn does not follow."})
	}
	for _, inner := range contents.Folders {
		findings = append(findings, Finding{Location: inner})
	}
	return findings
}

// seenTableAt returns the external table whose folder this is, if the caller sees it.
func (v *view) seenTableAt(at storage.Location) *catalog.Object {
	asset := v.snapshot.Covering(catalog.AsAsset, at)
	if asset == nil || asset.Kind != catalog.Table || asset.Location != at {
		return nil
	}
	if table := v.snapshot.Object(asset.ID); table != nil && v.subject.Sees(table) {
		return table
	}
	return nil
}

func registered(table *catalog.Object) Finding {
	return Finding{Location: table.Location, Format: table.Format, Table: table.FullName()}
}
