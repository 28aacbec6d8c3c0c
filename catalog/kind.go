package catalog

import (
	"cmp"
	"strings"

	"tarn/internal/errs"
)

// Kind is a kind of securable, spelled as in SQL.
type Kind string

// The kinds of securable.
const (
	Metastore         Kind = "METASTORE"
	Catalog           Kind = "CATALOG"
	Schema            Kind = "SCHEMA"
	Table             Kind = "TABLE"
	View              Kind = "VIEW"
	Volume            Kind = "VOLUME"
	Function          Kind = "FUNCTION"
	Model             Kind = "MODEL"
	StorageCredential Kind = "STORAGE CREDENTIAL"
	ExternalLocation  Kind = "EXTERNAL LOCATION"
	Share             Kind = "SHARE"
	Recipient         Kind = "RECIPIENT"
	Connection        Kind = "CONNECTION"
	Job               Kind = "JOB"
	Pipeline          Kind = "PIPELINE"
)

// Spec is all that tells one kind from another in naming, grants, listing and audit.
type Spec struct {
	Parent Kind
	// SharesNames is the kind whose namespace this kind lives in, if not its own.
	SharesNames Kind
	// Create, if set, is needed on the parent. Use is needed on a container to reach anything inside it.
	Create, Use Privilege
	// Grantable is what may be granted on the kind.
	Grantable Privileges
	// Noun ends audit action names, as in createTable.
	Noun string
	// ErrorNoun starts error classes, as in TABLE_OR_VIEW_NOT_FOUND.
	ErrorNoun string
	// OwnersRights marks kinds that run with, or vouch for, their owner's rights.
	OwnersRights bool
}

var (
	common   = SetOf(Manage, AllPrivileges)
	inSchema = common | SetOf(UseSchema, CreateTable, CreateVolume, CreateFunction, CreateModel, ExternalUseSchema,
		Select, Modify, Refresh, ApplyTag, ReadVolume, WriteVolume, Execute)
)

var specs = map[Kind]*Spec{
	Metastore: {
		Noun: "Metastore", ErrorNoun: "METASTORE",
		Grantable: SetOf(CreateCatalog, CreateConnection, CreateExternalLocation, CreateStorageCredential,
			CreateShare, CreateRecipient),
	},
	Catalog: {
		Parent: Metastore, Create: CreateCatalog, Use: UseCatalog, Noun: "Catalog", ErrorNoun: "CATALOG",
		Grantable: inSchema | SetOf(UseCatalog, CreateSchema, Browse),
	},
	Schema: {
		Parent: Catalog, Create: CreateSchema, Use: UseSchema, Noun: "Schema", ErrorNoun: "SCHEMA",
		Grantable: inSchema,
	},
	Table: {
		Parent: Schema, Create: CreateTable, Noun: "Table", ErrorNoun: "TABLE_OR_VIEW",
		Grantable: common | SetOf(Select, Modify, ApplyTag),
	},
	View: {
		Parent: Schema, SharesNames: Table, Create: CreateTable, Noun: "Table", ErrorNoun: "TABLE_OR_VIEW",
		Grantable: common | SetOf(Select, ApplyTag), OwnersRights: true,
	},
	Volume: {
		Parent: Schema, Create: CreateVolume, Noun: "Volume", ErrorNoun: "VOLUME",
		Grantable: common | SetOf(ReadVolume, WriteVolume, ApplyTag),
	},
	Function: {
		Parent: Schema, Create: CreateFunction, Noun: "Function", ErrorNoun: "ROUTINE",
		Grantable: common | SetOf(Execute), OwnersRights: true,
	},
	Model: {
		Parent: Schema, Create: CreateModel, Noun: "RegisteredModel", ErrorNoun: "MODEL",
		Grantable: common | SetOf(Execute, ApplyTag), OwnersRights: true,
	},
	Share:     {Parent: Metastore, Create: CreateShare, Noun: "Share", ErrorNoun: "SHARE", Grantable: SetOf(Select)},
	Recipient: {Parent: Metastore, Create: CreateRecipient, Noun: "Recipient", ErrorNoun: "RECIPIENT"},
	StorageCredential: {
		Parent: Metastore, Create: CreateStorageCredential, Noun: "StorageCredential", ErrorNoun: "STORAGE_CREDENTIAL",
		Grantable: common | SetOf(CreateExternalLocation),
	},
	Connection: {
		Parent: Metastore, Create: CreateConnection, Noun: "Connection", ErrorNoun: "CONNECTION",
		Grantable: common | SetOf(UseConnection, CreateForeignCatalog),
	},
	Job:      {Parent: Metastore, Noun: "Job", ErrorNoun: "JOB", Grantable: common | SetOf(CanView, CanRun)},
	Pipeline: {Parent: Metastore, Noun: "Pipeline", ErrorNoun: "PIPELINE", Grantable: common | SetOf(CanView, CanRun)},
	ExternalLocation: {
		Parent: Metastore, Create: CreateExternalLocation, Noun: "ExternalLocation", ErrorNoun: "EXTERNAL_LOCATION",
		Grantable: common | SetOf(ReadFiles, WriteFiles, CreateExternalTable, CreateExternalVolume,
			CreateManagedStorage, ExternalUseLocation, Browse),
	},
}

// Spec describes k.
func (k Kind) Spec() *Spec { return specs[k] }

// Namespace is the kind under which k's names are unique.
func (k Kind) Namespace() Kind { return cmp.Or(k.Spec().SharesNames, k) }

// Depth is the number of parts in a full name of this kind.
func (k Kind) Depth() int {
	if k == Metastore {
		return 0
	}
	return k.Spec().Parent.Depth() + 1
}

// Lower is k as prose spells it.
func (k Kind) Lower() string { return strings.ToLower(string(k)) }

var kindAliases = map[Kind]Kind{
	"DATABASE": Schema, "REGISTERED MODEL": Model, "CREDENTIAL": StorageCredential,
	Kind(MaterializedView): Table, Kind(StreamingTable): Table,
}

// ParseKind reads a kind in any case, with spaces or underscores.
func ParseKind(text string) (Kind, error) {
	kind := Kind(strings.ToUpper(strings.ReplaceAll(text, "_", " ")))
	kind = cmp.Or(kindAliases[kind], kind)
	if kind.Spec() == nil {
		return "", errs.BadValuef("There is no securable type %q.", text)
	}
	return kind, nil
}

// NotFound is the answer for an object that is missing or that the caller may not see.
func (k Kind) NotFound(name Name) *errs.Error {
	class := k.Spec().ErrorNoun + "_NOT_FOUND"
	if k == Function {
		class = "UNRESOLVED_ROUTINE"
	}
	return errs.New(errs.NotFound, class, "The %s %s does not exist, or you may not see it.", k.Namespace().Lower(), name.SQL())
}

// AlreadyExists is the answer for a name that is taken.
func (k Kind) AlreadyExists(name Name) *errs.Error {
	return errs.New(errs.Exists, k.Spec().ErrorNoun+"_ALREADY_EXISTS", "The %s %s already exists.", k.Namespace().Lower(), name.SQL())
}
