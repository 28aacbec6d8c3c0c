package catalog

import (
	"iter"
	"slices"
	"strings"

	"tarn/internal/errs"
)

// Privilege is something that can be granted. It is stored by name, so the order here is free to change.
type Privilege uint8

// The privileges.
const (
	AllPrivileges Privilege = iota + 1
	ApplyTag
	Browse
	CreateCatalog
	CreateConnection
	CreateExternalLocation
	CreateExternalTable
	CreateExternalVolume
	CreateForeignCatalog
	CreateFunction
	CreateManagedStorage
	CreateModel
	CreateRecipient
	CreateSchema
	CreateShare
	CreateStorageCredential
	CreateTable
	CreateVolume
	Execute
	ExternalUseLocation
	ExternalUseSchema
	Manage
	Modify
	ReadFiles
	ReadVolume
	Refresh
	CanRun
	Select
	UseCatalog
	UseConnection
	UseSchema
	CanView
	WriteFiles
	WriteVolume
)

var privilegeNames = []string{
	AllPrivileges: "ALL PRIVILEGES", ApplyTag: "APPLY TAG", Browse: "BROWSE",
	CreateCatalog: "CREATE CATALOG", CreateConnection: "CREATE CONNECTION",
	CreateExternalLocation: "CREATE EXTERNAL LOCATION", CreateExternalTable: "CREATE EXTERNAL TABLE",
	CreateExternalVolume: "CREATE EXTERNAL VOLUME", CreateFunction: "CREATE FUNCTION",
	CreateManagedStorage: "CREATE MANAGED STORAGE", CreateModel: "CREATE MODEL", CreateRecipient: "CREATE RECIPIENT",
	CreateSchema: "CREATE SCHEMA", CreateShare: "CREATE SHARE", CreateStorageCredential: "CREATE STORAGE CREDENTIAL",
	CreateTable: "CREATE TABLE", CreateVolume: "CREATE VOLUME", Execute: "EXECUTE",
	ExternalUseLocation: "EXTERNAL USE LOCATION", ExternalUseSchema: "EXTERNAL USE SCHEMA",
	Manage: "MANAGE", Modify: "MODIFY", ReadFiles: "READ FILES", ReadVolume: "READ VOLUME", Select: "SELECT",
	CreateForeignCatalog: "CREATE FOREIGN CATALOG", UseConnection: "USE CONNECTION",
	UseCatalog: "USE CATALOG", UseSchema: "USE SCHEMA", WriteFiles: "WRITE FILES", WriteVolume: "WRITE VOLUME",
	Refresh: "REFRESH", CanRun: "RUN", CanView: "VIEW",
}

func (p Privilege) String() string { return privilegeNames[p] }

// ParsePrivilege reads a name in any case, with spaces or underscores.
func ParsePrivilege(name string) (Privilege, error) {
	index := slices.Index(privilegeNames, strings.ToUpper(strings.ReplaceAll(name, "_", " ")))
	if index < 1 {
		return 0, errs.Invalidf("UNKNOWN_PRIVILEGE", "There is no privilege %q.", name)
	}
	return Privilege(index), nil
}

// MarshalText implements [encoding.TextMarshaler].
func (p Privilege) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (p *Privilege) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePrivilege(string(text))
	return err
}

// Privileges is a set.
type Privileges uint64

// The sets that the rules single out.
const (
	// ExternalUse lets outside engines reach files. Not even owners hold it without a grant.
	ExternalUse Privileges = 1<<ExternalUseSchema | 1<<ExternalUseLocation
	// OutsideAll is what ALL PRIVILEGES neither gives nor revokes.
	OutsideAll = ExternalUse | 1<<Manage
)

// SetOf collects privileges.
func SetOf(privileges ...Privilege) Privileges {
	var set Privileges
	for _, privilege := range privileges {
		set |= 1 << privilege
	}
	return set
}

// ParsePrivileges reads names as [ParsePrivilege] does.
func ParsePrivileges(names []string) (set Privileges, _ error) {
	for _, name := range names {
		privilege, err := ParsePrivilege(name)
		if err != nil {
			return 0, err
		}
		set |= SetOf(privilege)
	}
	return set, nil
}

// Has reports whether privilege is in s.
func (s Privileges) Has(privilege Privilege) bool { return s&(1<<privilege) != 0 }

// All yields the members of s in alphabetical order.
func (s Privileges) All() iter.Seq[Privilege] {
	return func(yield func(Privilege) bool) {
		for privilege := range Privilege(len(privilegeNames)) {
			if s.Has(privilege) && !yield(privilege) {
				return
			}
		}
	}
}

func (s Privileges) String() string {
	var names []string
	for privilege := range s.All() {
		names = append(names, privilege.String())
	}
	return strings.Join(names, ", ")
}
