// Package federation reads the tables of other systems: PostgreSQL and Redshift, MySQL, Iceberg REST
// catalogs, and Delta shares. It also reads two kinds of stream: Kafka's topics ([Cluster]), and PostgreSQL's log ([Replication]).
//
// A [Connection] says where a system is, and opens as a [Source], which lists and describes its tables. A
// database's [Table] runs queries, and any other gives its files. Every connection goes through the [Guard].
// Nothing here decides access: package metastore mirrors what a source describes, and governs that.
package federation

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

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
	// Unreadable has, by position, the source's type of each column that Tarn has none for. Such a one stands as a STRING.
	Unreadable map[int]string
	// Err says why this table alone cannot be read. It has no columns then.
	Err error
	// Files is nil for a table in a database.
	Relation *Relation
	Files    func(context.Context) (*format.Table, storage.Store, error)
}

// SameAs reports whether the table has not been changed or replaced between two descriptions.
func (t *Table) SameAs(other *Table) bool {
	return t.Origin.Equal(other.Origin) && slices.EqualFunc(t.Columns, other.Columns, func(a, b datatype.Field) bool {
		return a.Name == b.Name && a.Type.Equal(b.Type)
	})
}

func (t *Table) cannotRead(column int, sourceType string) {
	if t.Unreadable == nil {
		t.Unreadable = map[int]string{}
	}
	t.Unreadable[column] = sourceType
}

// RequireReadable refuses a scan that uses a column whose type Tarn lacks.
func (t *Table) RequireReadable(used []bool) error {
	for _, i := range slices.Sorted(maps.Keys(t.Unreadable)) {
		if used[i] {
			return errs.New(errs.Unsupported, "UNSUPPORTED_DATA_TYPE", "The column %s of the foreign table %s has the type %s, which Tarn cannot "+
				"read. Leave it out, or cast it in a view at the source.", datatype.QuoteName(t.Columns[i].Name), datatype.QuoteName(t.Name), t.Unreadable[i])
		}
	}
	return nil
}

// describeBy takes the columns from a table of files.
func (t *Table) describeBy(id string, files *format.Table) {
	t.Columns, t.Origin = files.Fields(), catalog.Origin{ID: id}
	for i, column := range files.Columns {
		t.Origin.Columns = append(t.Origin.Columns, catalog.ColumnOrigin{ID: column.ID, Type: cmp.Or(t.Unreadable[i], column.Type.String())})
	}
}

// checked says in a column's comment that it cannot be read, and gives a table whose columns the catalog cannot hold its Err.
func (t *Table) checked() *Table {
	if t.Err == nil && len(t.Columns) == 0 {
		t.Err = errs.Unsupportedf("A table without columns")
	}
	if t.Err == nil {
		for i, sourceType := range t.Unreadable {
			t.Columns[i].Comment = strings.TrimSpace(t.Columns[i].Comment + " (Tarn cannot read the type " + sourceType + ".)")
		}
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
	case IcebergREST:
		return openIceberg(link), nil
	case DeltaSharing:
		return openShare(link), nil
	}
	return openPostgres(link)
}
