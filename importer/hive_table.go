package importer

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/iceberg"
	api "tarn/openapi/importingapi"
	"tarn/storage"
)

// warehouse is a catalog in Hive's shape, which Glue has too. The fields of its types are named as in Glue's JSON.
type warehouse interface {
	databases(ctx context.Context) ([]database, error)
	tables(ctx context.Context, database string, visit func(hiveTable)) error
	partitions(ctx context.Context, database, table string, visit func(partition)) error
}

type database struct {
	Name, Description string
	// TargetDatabase is set for a link to another account's.
	TargetDatabase any
}

type hiveTable struct {
	Name, TableType, Description string
	Parameters                   map[string]string
	PartitionKeys                []hiveColumn
	StorageDescriptor            storageDescriptor
	TargetTable                  any
}

type hiveColumn struct{ Name, Type, Comment string }

type storageDescriptor struct {
	Location, InputFormat string
	Columns               []hiveColumn
	SerdeInfo             serde
}

type serde struct{ Parameters map[string]string }

type partition struct {
	Values            []string
	StorageDescriptor storageDescriptor
}

// findInWarehouse makes a schema of each database.
func findInWarehouse(ctx context.Context, source warehouse, target string, options Options, found func(*Object)) error {
	databases, err := source.databases(ctx)
	if err != nil {
		return err
	}
	databases = slices.DeleteFunc(databases, func(d database) bool { return !options.Select.wants(d.Name) })
	if len(databases) > 0 {
		found(container(target))
	}
	return each(ctx, options.Parallel, databases, func(ctx context.Context, d database) error {
		schema := container(target, d.Name)
		defer found(schema)
		if schema.Comment = d.Description; d.TargetDatabase != nil {
			schema.skip("It is a link. Import the database that it points to.")
			return nil
		}
		err := source.tables(ctx, d.Name, func(table hiveTable) {
			if options.Select.wants(d.Name, table.Name) {
				found(table.object(source, target, d.Name))
			}
		})
		if err != nil {
			schema.end(Failed, "The source did not list its tables: %s", err)
		}
		return nil
	})
}

const sparkPrefix = "spark.sql.sources."

// format is in capitals, and may be one that Tarn does not import.
func (t hiveTable) format() string {
	if declared := cmp.Or(t.Parameters[sparkPrefix+"provider"], t.Parameters["table_type"]); declared != "" && !strings.EqualFold(declared, "hive") {
		return strings.ToUpper(declared)
	}
	if t.Parameters["storage_handler"] == "io.delta.hive.DeltaStorageHandler" || strings.EqualFold(t.Parameters["classification"], format.Delta) {
		return format.Delta
	}
	return cmp.Or(t.Parameters["storage_handler"], t.StorageDescriptor.format())
}

// format goes by the input format, since Hudi and symlink tables use Parquet's serializer too.
func (d storageDescriptor) format() string {
	class := d.InputFormat[strings.LastIndexByte(d.InputFormat, '.')+1:]
	if class == "MapredParquetInputFormat" || class == "DeprecatedParquetInputFormat" {
		return format.Parquet
	}
	return strings.ToUpper(strings.TrimSuffix(class, "InputFormat"))
}

func (t hiveTable) object(source warehouse, target, database string) *Object {
	descriptor := t.StorageDescriptor
	object := &Object{ImportRequest: api.ImportRequest{
		Name: []string{target, database, t.Name}, Format: t.format(), Comment: cmp.Or(t.Parameters["comment"], t.Description),
		Location: descriptor.Location,
	}}
	if t.Parameters[sparkPrefix+"provider"] != "" { // Spark may give Hive only a placeholder
		object.Location = cmp.Or(descriptor.SerdeInfo.Parameters["path"], object.Location)
	}
	if object.Format == format.Iceberg {
		object.MetadataFile = t.Parameters["metadata_location"]
		if at := strings.LastIndex(object.MetadataFile, "/metadata/"); object.Location == "" && at > 0 {
			object.Location = object.MetadataFile[:at]
		}
	}
	switch {
	case t.TargetTable != nil:
		return object.skip("It is a link. Import the table that it points to.")
	case strings.HasSuffix(t.TableType, "VIEW"):
		object.Format = ""
		return object.skip(viewsAreSkipped)
	case strings.EqualFold(t.Parameters["transactional"], "true"):
		return object.skip("It is a transactional Hive table, whose files alone would give wrong rows.")
	}
	// Hadoop spells paths as Iceberg does.
	root := object.place(iceberg.ParsePath)
	if object.ended() || object.Format != format.Parquet {
		return object
	}
	t.describeParquet(object)
	// Spark lists a table's folders itself, unless it has left that to the catalog.
	if len(t.PartitionKeys) > 0 && t.Parameters["projection.enabled"] != "true" &&
		(t.Parameters[sparkPrefix+"provider"] == "" || t.Parameters["spark.sql.partitionProvider"] == "catalog") {
		object.complete = func(ctx context.Context, object *Object) error {
			object.PartitionFolders = &[]string{}
			return source.partitions(ctx, database, t.Name, func(p partition) { t.addPartition(object, root, p) })
		}
	}
	return object
}

const viewsAreSkipped = "It is a view. Create it again with CREATE VIEW."

// place makes a table's location canonical, and skips a table that has no format or location for Tarn.
func (o *Object) place(parse func(string) (storage.Location, error)) storage.Location {
	root, err := parse(o.Location)
	switch {
	case !slices.Contains([]string{format.Delta, format.Iceberg, format.Parquet}, o.Format):
		o.skip("Its format is %s. Only Delta, Iceberg and Parquet tables are imported.", cmp.Or(o.Format, "not given"))
	case o.Location == "":
		o.skip("The source gives no location for it.")
	case err != nil:
		o.skip("%s", err)
	default:
		o.Location = root.String()
	}
	return root
}

func (t hiveTable) describeParquet(object *Object) {
	const byPosition = "parquet.column.index.access"
	if cmp.Or(t.Parameters[byPosition], t.StorageDescriptor.SerdeInfo.Parameters[byPosition]) == "true" {
		object.skip("It matches Parquet columns by position, and Tarn does by name.")
	}
	if t.Parameters["projection.enabled"] == "true" && t.Parameters["storage.location.template"] != "" {
		object.skip("Its partitions follow a location template, and Tarn finds them only in key=value folders.")
	}
	for _, key := range t.PartitionKeys {
		object.PartitionBy = append(object.PartitionBy, key.Name)
	}
	columns := slices.Concat(t.StorageDescriptor.Columns, t.PartitionKeys)
	for i := range columns {
		columns[i].Type = typeInSQL(columns[i].Type)
	}
	if t.Parameters[sparkPrefix+"provider"] != "" { // Hive's may be placeholders; with none, the files tell
		var err error
		if columns, err = t.sparkColumns(); err != nil {
			object.skip("Its Spark schema cannot be read: %s", err)
		}
	} else if len(t.StorageDescriptor.Columns) == 0 {
		columns = nil
	}
	for _, column := range columns {
		object.Columns = append(object.Columns, api.ImportColumn{Name: column.Name, TypeText: column.Type, Comment: column.Comment})
	}
}

var (
	bareFieldName = regexp.MustCompile("([<,])\\s*([^<>,:`]+?)\\s*:")
	innerVarchar  = regexp.MustCompile(`(?i)([<,:]\s*)varchar\(\d+\)`)
)

// typeInSQL quotes the names of a struct's fields, which Hive leaves bare whatever they hold, and drops the limits of inner strings.
func typeInSQL(hiveType string) string {
	if !strings.Contains(hiveType, "`") {
		hiveType = bareFieldName.ReplaceAllString(hiveType, "$1`$2`:")
	}
	return innerVarchar.ReplaceAllString(hiveType, "${1}string")
}

// sparkColumns reads the schema that Spark keeps in a property, or cut into several.
func (t hiveTable) sparkColumns() (columns []hiveColumn, err error) {
	text := t.Parameters[sparkPrefix+"schema"]
	for i := 0; t.Parameters[fmt.Sprint(sparkPrefix, "schema.part.", i)] != ""; i++ {
		text += t.Parameters[fmt.Sprint(sparkPrefix, "schema.part.", i)]
	}
	var schema datatype.Type
	if text != "" {
		err = json.Unmarshal([]byte(text), &schema)
	}
	for _, field := range schema.Fields {
		columns = append(columns, hiveColumn{field.Name, field.Type.String(), field.Comment})
	}
	return columns, err
}

// addPartition skips the table if Tarn, which goes by folders, would miss or misread the partition.
func (t hiveTable) addPartition(object *Object, root storage.Location, p partition) {
	at, err := iceberg.ParsePath(p.StorageDescriptor.Location)
	*object.PartitionFolders = append(*object.PartitionFolders, at.Inside(root))
	inPlace := err == nil && len(p.Values) == len(t.PartitionKeys)
	for i := len(p.Values) - 1; inPlace && i >= 0; i, at = i-1, at.Parent() {
		key, value, _ := strings.Cut(at.Name(), "=")
		if plain, err := url.PathUnescape(value); err == nil && value != p.Values[i] {
			value = plain
		}
		inPlace = strings.EqualFold(key, t.PartitionKeys[i].Name) && value == p.Values[i]
	}
	if !inPlace || at != root {
		object.skip("Its partition %s is at %s, and Tarn finds partitions only in the table's key=value folders.",
			strings.Join(p.Values, "/"), p.StorageDescriptor.Location)
	} else if other := p.StorageDescriptor.format(); other != format.Parquet && other != "" {
		object.skip("Its partition %s has the format %s.", strings.Join(p.Values, "/"), other)
	}
}
