package catalog

import (
	"reflect"
	"sync"
	"time"
	"unique"
	"weak"

	"tarn/storage"
)

// packedTable stands in a snapshot for a table that uses only the most common fields, in a quarter of the memory.
// Nothing outside this package meets one: a snapshot unpacks what it hands out.
type packedTable struct {
	common unique.Handle[tableCommon]
	// These four are one piece of memory.
	id, revision, metadata ID
	spelling               string

	createdNanos, updatedNanos, version int64
	grants                              []Grant
	location                            *storage.Location

	unpacking sync.Mutex
	// unpacked gives everyone the same pointer, for as long as anyone has it.
	unpacked weak.Pointer[Securable]
}

// tableCommon is what many tables have alike.
type tableCommon struct {
	parent, owner                ID
	createdBy, updatedBy, format string
	external, catalogManaged     bool
}

// Pack returns what a snapshot should hold for a record that was just decoded. That is only for [Load] and [Draft.Put].
func Pack(record Record) Record {
	s, ok := record.(*Securable)
	if !ok || s.Kind != Table {
		return record
	}
	own := string(s.ID) + string(s.Revision) + string(s.Metadata) + s.Spelling
	take := func(length int) (part string) {
		part, own = own[:length], own[length:]
		return part
	}
	p := &packedTable{
		common: unique.Make(tableCommon{s.Parent, s.Owner, s.Created.By, s.Updated.By, s.Format, s.External, s.CatalogManaged}),
		id:     ID(take(len(s.ID))), revision: ID(take(len(s.Revision))), metadata: ID(take(len(s.Metadata))), spelling: take(len(s.Spelling)),
		createdNanos: s.Created.At.UnixNano(), updatedNanos: s.Updated.At.UnixNano(), version: s.Version, grants: s.Grants,
	}
	if !s.Location.IsZero() {
		p.location = new(s.Location)
	}
	if !p.holdsAllOf(s) {
		return record
	}
	return p
}

// holdsAllOf is false for a record with any other field set, also one that is added later.
func (p *packedTable) holdsAllOf(s *Securable) bool {
	whole := *s
	defer func() { *s = whole }() // a copy to edit would be a million allocations
	if s.Name != Fold(s.Spelling) || !s.Created.At.Equal(time.Unix(0, p.createdNanos)) || !s.Updated.At.Equal(time.Unix(0, p.updatedNanos)) {
		return false
	}
	s.ID, s.Kind, s.Parent, s.Name, s.Spelling, s.Owner, s.Revision, s.Metadata, s.Format = "", "", "", "", "", "", "", "", ""
	s.Created, s.Updated, s.Grants, s.Location, s.Version, s.External, s.CatalogManaged = Stamp{}, Stamp{}, nil, storage.Location{}, 0, false, false
	return reflect.ValueOf(s).Elem().IsZero()
}

func (p *packedTable) expand() Securable {
	common := p.common.Value()
	s := Securable{
		ID: p.id, Kind: Table, Parent: common.parent, Name: Fold(p.spelling), Spelling: p.spelling, Owner: common.owner,
		Created: Stamp{time.Unix(0, p.createdNanos).UTC(), common.createdBy}, Updated: Stamp{time.Unix(0, p.updatedNanos).UTC(), common.updatedBy},
		Grants: p.grants, Revision: p.revision, Metadata: p.metadata, Format: common.format, Version: p.version,
		External: common.external, CatalogManaged: common.catalogManaged,
	}
	if p.location != nil {
		s.Location = *p.location
	}
	return s
}

// unpack returns a snapshot's entry, which may be nil, as its readers know it.
func unpack(record Record) Record {
	p, ok := record.(*packedTable)
	if !ok {
		return record
	}
	p.unpacking.Lock()
	defer p.unpacking.Unlock()
	s := p.unpacked.Value()
	if s == nil {
		s = new(p.expand())
		p.unpacked = weak.Make(s)
	}
	return s
}

func (p *packedTable) RecordID() ID { return p.id }

func (p *packedTable) recordType() string { return (*Securable)(nil).recordType() }

func (p *packedTable) keys() []string {
	s := p.expand()
	return s.keys()
}
