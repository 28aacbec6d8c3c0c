// Package federation reads the tables of other systems: PostgreSQL and Redshift, MySQL, Iceberg REST
// catalogs, and Delta shares.
//
// A [Connection] says where a system is, and opens as a [Source], which lists and describes its tables. A
// database's [Table] runs queries, and any other gives its files. Every connection goes through the [Guard].
// Nothing here decides access: package metastore mirrors what a source describes, and governs that.
package federation

import (
	"context"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// Source is what one foreign catalog shows. Names are spelled as the source has them. It is safe for concurrent use.
type Source interface {
	Schemas(ctx context.Context) ([]string, error)
	// Tables lists views too.
	Tables(ctx context.Context, schema string) ([]string, error)
	// Describe leaves out the tables that do not exist.
	Describe(ctx context.Context, schema string, names ...string) ([]*Table, error)
	// Close waits for the work that is under way.
	Close()
}

// Table is a source's table at one moment.
type Table struct {
	Schema, Name, Comment string
	Columns               []datatype.Field
	Origin                catalog.Origin
	// Err says why this table alone cannot be read. It has no columns then.
	Err error
	// A table has either a Relation or Files.
	Relation *Relation
	Files    func(context.Context) (*format.Table, storage.Store, error)
}

// SameAs reports whether the table has not been changed or replaced between two descriptions.
func (t *Table) SameAs(other *Table) bool {
	return t.Origin.Equal(other.Origin) && slices.EqualFunc(t.Columns, other.Columns, func(a, b datatype.Field) bool {
		return a.Name == b.Name && a.Type.Equal(b.Type)
	})
}

// checked gives a table whose columns the catalog cannot hold its Err.
func (t *Table) checked() *Table {
	if t.Err == nil && len(t.Columns) == 0 {
		t.Err = errs.Unsupportedf("A table without columns")
	}
	if t.Err == nil {
		t.Err = (&catalog.Body{Columns: t.Columns, Comment: t.Comment}).Check()
	}
	if t.Err != nil {
		return &Table{Schema: t.Schema, Name: t.Name, Err: t.Err}
	}
	return t
}

// Target is a foreign catalog as its source is opened.
type Target struct {
	Connection
	// Catalog is what errors call it, and CatalogOptions pick a part of the system.
	Catalog        string
	CatalogOptions map[string]string
}

// Open prepares a source. It contacts nothing until the source is used.
func Open(target Target, guard *Guard) (Source, error) {
	link, err := newLink(target, guard)
	if err != nil {
		return nil, err
	}
	switch target.Type {
	case MySQL:
		return openMySQL(link)
	case DeltaSharing:
		return openShare(link), nil
	}
	return openPostgres(link)
}
