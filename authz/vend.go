package authz

import (
	"errors"
	"time"

	"tarn/catalog"
)

// Use is what an outside engine wants to do with files.
type Use int

// The uses.
const (
	Reading Use = iota
	Writing
	// CreatingTable is writing the files of an external table that is not registered yet.
	CreatingTable
)

// VendPermit proves that a subject may take a credential for an object's files out of Tarn. Only
// [Subject.Vend] makes one; the zero value grants nothing.
type VendPermit struct{ terms VendTerms }

// VendTerms is what a permit allows.
type VendTerms struct {
	Object *catalog.Object
	Write  bool
	// Until is when a grant or a membership that the permit rests on expires, or zero.
	Until time.Time
	// Shelf, if set, names the folder of the subject's copies of a table. The permit is for that, and not for the table's own.
	Shelf string
	// Converted is set if the permit also opens the Iceberg metadata that Tarn makes of a Delta table.
	Converted bool
}

var vendPrivileges = map[catalog.Kind][3][]catalog.Privilege{
	catalog.Table:            {{catalog.Select}, {catalog.Select, catalog.Modify}, {catalog.Select, catalog.Modify}},
	catalog.Volume:           {{catalog.ReadVolume}, {catalog.ReadVolume, catalog.WriteVolume}, {catalog.ReadVolume, catalog.WriteVolume}},
	catalog.Model:            {{catalog.Execute}, {catalog.Execute}, {catalog.Execute}},
	catalog.ExternalLocation: {{catalog.ReadFiles}, {catalog.ReadFiles, catalog.WriteFiles}, {catalog.CreateExternalTable}},
}

// Vend issues a permit for the files of a table, a volume, a model or an external location. A managed
// table's is for reading whatever is asked, unless it is catalog-managed: its commits are Tarn's alone, and
// several clients that only read ask to write.
func (s *Subject) Vend(object *catalog.Object, use Use) (VendPermit, error) {
	permit, err := s.vendUnprotected(object, use)
	if err == nil {
		err = s.requireOpenFiles(object, "Direct access to files")
	}
	if err != nil {
		return VendPermit{}, err
	}
	return permit, nil
}

// vendUnprotected leaves row filters and masks to its caller.
func (s *Subject) vendUnprotected(object *catalog.Object, use Use) (VendPermit, error) {
	privileges, hasFiles := vendPrivileges[object.Kind]
	if !hasFiles || object.Builtin || object.Foreign {
		return VendPermit{}, s.Refuse(object, "%s has no files for an outside engine to reach. Query it with SQL.", object.SQL())
	}
	if object.Kind == catalog.Table && !object.External && !object.CatalogManaged {
		use = Reading
	}
	outside := Need{catalog.ExternalUseLocation, object}
	if schema := object.Ancestor(catalog.Schema); schema != nil {
		outside = Need{catalog.ExternalUseSchema, schema}
	}
	if err := s.Require(object, privileges[use]...); err != nil {
		return VendPermit{}, err
	}
	if err := s.Require(outside.Object, outside.Privilege); err != nil {
		return VendPermit{}, err
	}
	until := earlier(s.Until(object, privileges[use]...), s.Until(outside.Object, outside.Privilege))
	if object.Kind == catalog.Model && use != Reading {
		if err := s.RequireManager(object); err != nil {
			return VendPermit{}, err
		}
		until = earlier(until, s.Until(s.authority(object), catalog.Manage))
	}
	return VendPermit{VendTerms{Object: object, Write: use != Reading, Until: until}}, nil
}

// Terms returns what the permit allows.
func (p VendPermit) Terms() (VendTerms, error) {
	if p.terms.Object == nil {
		return VendTerms{}, errors.New("the vending permit was never issued")
	}
	return p.terms, nil
}
