package syntax

import (
	"tarn/catalog"
	"tarn/catalog/datatype"
)

// Statement is a [Query] or a command.
type Statement interface{ statement() }

// Securable names an object by its kind. The metastore has no name.
type Securable struct {
	Kind catalog.Kind
	Name *Name
}

// Create is CREATE for every kind of object.
type Create struct {
	Securable
	OrReplace, IfNotExists bool
	Comment                string
	Properties             map[string]string
	Columns                []datatype.Field
	Rules                  catalog.TableRules
	// Keys may name their parents in part.
	Keys []catalog.KeyDefinition
	// Format follows USING, in capitals.
	Format      string
	PartitionBy []string
	ClusterBy   []string
	Options     map[string]string
	// Location follows LOCATION, MANAGED LOCATION or URL. External is set if the statement says so.
	Location   string
	External   bool
	Credential string
	Query      *Query
	// Attachments are a table's row filter and masks.
	Attachments []Attachment
}

// Drop is DROP for every kind of object.
type Drop struct {
	Securable
	IfExists, Cascade, Purge bool
}

// Undrop is UNDROP TABLE.
type Undrop struct{ Securable }

// List is LIST.
type List struct{ Path string }

// ShowColumns is SHOW COLUMNS.
type ShowColumns struct{ Securable }

// ShowProperties is SHOW TBLPROPERTIES.
type ShowProperties struct {
	Securable
	// Key, if set, is the only one wanted.
	Key string
}

// Insert is INSERT INTO or INSERT OVERWRITE.
type Insert struct {
	Table     *Name
	Overwrite bool
	Columns   []string
	ByName    bool
	Query     *Query
}

// Grant is GRANT or REVOKE.
type Grant struct {
	Revoke     bool
	Privileges catalog.Privileges
	On         Securable
	// AllTables is set for ON ALL TABLES IN SCHEMA.
	AllTables  bool
	Principals []string
	// Until is when the grant ends, as a timestamp's text.
	Until string
}

// Alter is ALTER or COMMENT ON, with one change set.
type Alter struct {
	Securable
	RenameTo *Name
	Owner    string
	// Column is what the comment or tags are on, if not the object itself.
	Column  string
	Comment *string
	// Tags says that Set and Unset are tags, not properties.
	Tags                 bool
	Set                  map[string]string
	Unset                []string
	Location, Credential string
}

// ShowGrants is SHOW GRANTS, for one principal if it is named.
type ShowGrants struct {
	Principal string
	On        Securable
}

// Show lists objects of a kind, in the current container if none is named.
type Show struct {
	Kind    catalog.Kind
	In      *Name
	Pattern *string
	// Builtin also lists the functions that SQL itself has.
	Builtin bool
	// Dropped lists the tables that UNDROP can restore instead.
	Dropped bool
}

// Use is USE CATALOG or USE SCHEMA.
type Use struct{ Securable }

func (*Query) statement()          {}
func (*Create) statement()         {}
func (*Drop) statement()           {}
func (*Insert) statement()         {}
func (*Grant) statement()          {}
func (*Alter) statement()          {}
func (*ShowGrants) statement()     {}
func (*Show) statement()           {}
func (*Describe) statement()       {}
func (*Use) statement()            {}
func (*Undrop) statement()         {}
func (*List) statement()           {}
func (*ShowProperties) statement() {}
func (*ShowColumns) statement()    {}
