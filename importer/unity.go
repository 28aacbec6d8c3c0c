package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"tarn/format"
	"tarn/format/iceberg"
	"tarn/internal/client"
	api "tarn/openapi/importingapi"
	"tarn/storage"
)

// Unity is a Unity Catalog server or a Databricks workspace. Its objects come with their owners, grants, comments and tags.
type Unity struct {
	URL, Token string
	// Target renames the one catalog that is selected.
	Target string
	// Principals gives the names in Tarn that differ from the source's.
	Principals map[string]string
}

// unityObject is a catalog, a schema or a table, as a listing has it.
type unityObject struct {
	Name, Comment, Owner string
	CatalogType          string `json:"catalog_type"`
	TableType            string `json:"table_type"`
	Format               string `json:"data_source_format"`
	Location             string `json:"storage_location"`
	BrowseOnly           bool   `json:"browse_only"`
	RowFilter            any    `json:"row_filter"`
	Columns              []unityColumn
}

type unityColumn struct {
	Name, Comment  string
	Position       int
	TypeText       string `json:"type_text"`
	PartitionIndex *int   `json:"partition_index"`
	Mask           any
}

// unityPage is a page of any listing.
type unityPage struct {
	Catalogs, Schemas, Tables []unityObject
	Policies                  []struct{ Name string }
	Grants                    []struct {
		Principal  string
		Privileges []string
	} `json:"privilege_assignments"`
	Tags []struct {
		Key   string `json:"tag_key"`
		Value string `json:"tag_value"`
	} `json:"tag_assignments"`
	Next string `json:"next_page_token"`
}

// noSuchRoute comes with the status 500 from a Unity Catalog OSS that checks grants.
const noSuchRoute = "Couldn't unwrap service."

// pages visits a listing. The query must end in ? or &.
func (u Unity) pages(ctx context.Context, query string, visit func(unityPage)) error {
	for token := ""; ; {
		var page unityPage
		err := persevere(ctx, func() error {
			request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(u.URL+client.Unity+query+token, "?&"), nil)
			if err != nil {
				return err
			}
			if u.Token != "" {
				request.Header.Set("Authorization", "Bearer "+u.Token)
			}
			err = exchange(request, &page)
			if refused, ok := errors.AsType[*refusal](err); ok && refused.Message == noSuchRoute {
				refused.status = http.StatusNotFound
			}
			return err
		})
		if err != nil {
			return err
		}
		if visit(page); page.Next == "" {
			return nil
		}
		token = "page_token=" + url.QueryEscape(page.Next)
	}
}

// contents lists what is selected of the catalogs, of a catalog's schemas, or of a schema's tables.
func (u Unity) contents(ctx context.Context, selection Selection, name ...string) (objects []unityObject, _ error) {
	query := []string{"/catalogs?", "/schemas?", "/tables?"}[len(name)]
	for i, part := range name {
		query += []string{"catalog_name=", "schema_name="}[i] + url.QueryEscape(part) + "&"
	}
	err := u.pages(ctx, query, func(page unityPage) { objects = slices.Concat(objects, page.Catalogs, page.Schemas, page.Tables) })
	return slices.DeleteFunc(objects, func(o unityObject) bool {
		return !selection.wants(slices.Concat(name, []string{o.Name})...) || o.CatalogType == "SYSTEM_CATALOG" || len(name) == 1 && o.Name == "information_schema"
	}), err
}

func (u Unity) find(ctx context.Context, options Options, found func(*Object)) error {
	u.URL = strings.TrimSuffix(strings.TrimRight(u.URL, "/"), client.Unity)
	catalogs, err := u.contents(ctx, options.Select)
	if err != nil {
		return fmt.Errorf("list the catalogs at %s, with the token in UNITY_TOKEN: %w", u.URL, err)
	}
	if u.Target != "" && len(catalogs) > 1 {
		return fmt.Errorf("--target renames one catalog, but %d are selected: choose one with --include", len(catalogs))
	}
	for _, catalog := range catalogs {
		if err := u.findInCatalog(ctx, catalog, options, found); err != nil {
			return err
		}
	}
	return nil
}

func (u Unity) findInCatalog(ctx context.Context, catalog unityObject, options Options, found func(*Object)) error {
	top := u.object(catalog, catalog.Name)
	defer found(top)
	if catalog.CatalogType != "" && catalog.CatalogType != "MANAGED_CATALOG" {
		top.skip("It is a %s, which has no files of its own. Reach its source with a connection.", strings.ToLower(strings.ReplaceAll(catalog.CatalogType, "_", " ")))
		return nil
	}
	features, err := u.probe(ctx, catalog.Name)
	var schemas []unityObject
	if err == nil {
		schemas, err = u.contents(ctx, options.Select, catalog.Name)
	}
	if top.complete = features.reader(catalog.Name); err != nil {
		top.end(Failed, "The source did not describe it: %s", err)
		return ctx.Err()
	}
	return each(ctx, options.Parallel, schemas, func(ctx context.Context, schema unityObject) error {
		object := u.object(schema, catalog.Name, schema.Name)
		defer found(object)
		tables, err := u.contents(ctx, options.Select, catalog.Name, schema.Name)
		if object.complete = features.reader(catalog.Name, schema.Name); err != nil {
			object.end(Failed, "The source did not list its tables: %s", err)
		}
		for _, table := range tables {
			inner := u.object(table, catalog.Name, schema.Name, table.Name)
			inner.complete = features.reader(catalog.Name, schema.Name, table.Name)
			found(table.describe(inner))
		}
		return nil
	})
}

func (u Unity) principal(name string) string { return cmp.Or(u.Principals[name], name) }

func (u Unity) object(source unityObject, name ...string) *Object {
	object := container(slices.Concat([]string{cmp.Or(u.Target, name[0])}, name[1:])...)
	if object.Comment, object.Owner = source.Comment, u.principal(source.Owner); object.IsContainer() {
		object.Origin = u.URL + " " + strings.Join(name, ".")
	}
	return object
}

const protectedAreSkipped = "It has %s, which is not imported, and without it its readers would see more. Register it by hand, with the same protection."

func (t unityObject) describe(object *Object) *Object {
	object.Format, object.Location = strings.ToUpper(t.Format), t.Location
	switch {
	case strings.HasSuffix(t.TableType, "VIEW"):
		return object.skip(viewsAreSkipped)
	case t.BrowseOnly:
		return object.end(Failed, "The source's token may only browse it.")
	case t.RowFilter != nil:
		return object.skip(protectedAreSkipped, "a row filter")
	case slices.ContainsFunc(t.Columns, func(column unityColumn) bool { return column.Mask != nil }):
		return object.skip(protectedAreSkipped, "a column mask")
	}
	object.place(func(text string) (storage.Location, error) {
		if at, err := storage.ParseLocation(text); err == nil {
			return at, nil
		}
		return iceberg.ParsePath(text) // Unity Catalog stores a URL as it is given, escaped or not
	})
	slices.SortStableFunc(t.Columns, func(a, b unityColumn) int { return cmp.Compare(a.Position, b.Position) })
	for _, column := range t.Columns {
		if object.Format != format.Parquet { // the table's own metadata is right, where a catalog's copy may be old
			column.TypeText = ""
		}
		object.Columns = append(object.Columns, api.ImportColumn{Name: column.Name, TypeText: column.TypeText, Comment: column.Comment})
	}
	keys := slices.DeleteFunc(t.Columns, func(column unityColumn) bool { return column.PartitionIndex == nil || *column.PartitionIndex < 0 })
	slices.SortStableFunc(keys, func(a, b unityColumn) int { return cmp.Compare(*a.PartitionIndex, *b.PartitionIndex) })
	for _, key := range keys {
		object.PartitionBy = append(object.PartitionBy, key.Name)
	}
	return object
}
