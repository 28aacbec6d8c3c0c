package catalog

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"tarn/storage"
)

// ID identifies a record or a revision for ever. It is a UUID in text form.
type ID string

// NewID returns an id that was never used.
func NewID() ID { return ID(uuid.NewString()) }

// Stamp says who did something, and when.
type Stamp struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
}

// Securable is what access decisions need to know of an object. The rest is in its [Body].
type Securable struct {
	ID     ID   `json:"id"`
	Kind   Kind `json:"kind"`
	Parent ID   `json:"parent,omitempty"`
	// Name is folded. Spelling is the name as it was given.
	Name     string  `json:"name"`
	Spelling string  `json:"spelling"`
	Owner    ID      `json:"owner"`
	Created  Stamp   `json:"created"`
	Updated  Stamp   `json:"updated"`
	Grants   []Grant `json:"grants,omitempty"`
	// Revision names the current body.
	Revision ID `json:"revision,omitempty"`
	// Metadata names the body that holds the metadata of an Iceberg table or view.
	Metadata ID `json:"metadata,omitempty"`
	// Builtin objects belong to Tarn: nobody can change, drop or create inside them.
	Builtin bool `json:"builtin,omitempty"`
	// Virtual marks an information schema and its views, which are never stored.
	Virtual bool `json:"-"`
	Tags    Tags `json:"tags,omitempty"`
	// ColumnTags is keyed by folded column name.
	ColumnTags map[string]Tags `json:"column_tags,omitempty"`
	// RetiredTags are those of an Iceberg table's dropped columns, by field id, since a later schema can bring a column back.
	RetiredTags map[int]Tags `json:"retired_tags,omitempty"`
	// Bindings are a table's own row filter and masks.
	Bindings []Binding `json:"bindings,omitempty"`
	Policies []Policy  `json:"policies,omitempty"`
	Keys     []Key     `json:"keys,omitempty"`
	// Seals close what a table held under filters and masks that it has lost with their columns.
	Seals []Seal `json:"seals,omitempty"`
	// Location is where an asset's files are, an external location's URL, or a container's managed location.
	// It is zero for assets under the metastore's storage root, so that the root can move.
	Location storage.Location `json:"location,omitzero"`
	// External marks a table or volume whose files are not Tarn's.
	External bool `json:"external,omitempty"`
	// Format is in capitals. It is empty for a managed Delta table, and for a view that is not Iceberg's.
	Format string `json:"format,omitempty"`
	// Credential opens an external location. One on this machine has none.
	Credential ID `json:"credential,omitempty"`
	// Foreign marks a catalog that shows another system's schemas and tables, and marks those. Connection is that catalog's.
	Foreign    bool `json:"foreign,omitempty"`
	Connection ID   `json:"connection,omitempty"`
	// Gone marks a foreign schema or table that its source no longer has. The record keeps its grants, tags and masks for a successor.
	Gone bool `json:"gone,omitempty"`
	// Version is a managed table's latest commit.
	Version int64 `json:"version,omitempty"`
	// Vacuumed says which versions of a Delta table have lost files, or are about to.
	Vacuumed Vacuumed `json:"vacuumed,omitzero"`
	// Dataset is set for a streaming table or materialized view.
	Dataset *Dataset `json:"dataset,omitempty"`
	// Loans are those of a shallow clone.
	Loans []Loan `json:"loans,omitempty"`
	// CatalogManaged marks a managed table that outside engines may commit to.
	CatalogManaged bool `json:"catalog_managed,omitempty"`
	// Staged marks a table that an outside engine has yet to create. Until then it counts as dropped.
	Staged bool `json:"staged,omitempty"`
	// Title is what people call a job or pipeline. RunAs is the principal whose rights its work has.
	Title string `json:"title,omitempty"`
	RunAs ID     `json:"run_as,omitempty"`
	// Monitor is a table's, or nil.
	Monitor *Monitor `json:"monitor,omitempty"`
	// Admission is a recipient's.
	Admission Admission `json:"admission,omitzero"`
	// DroppedAt is set while a dropped object waits for its files to be purged.
	DroppedAt time.Time `json:"dropped_at,omitzero"`
	// Purging is set once it can no longer be restored.
	Purging bool `json:"purging,omitempty"`
}

// Vacuumed stands for the versions before one, in the log with the given id. Others may replace an external table's log.
type Vacuumed struct {
	Log    string `json:"log"`
	Before int64  `json:"before"`
}

// Tags maps keys, which are case-sensitive, to values.
type Tags map[string]string

// Grant gives one privilege on the securable that holds it.
type Grant struct {
	Principal ID        `json:"principal"`
	Privilege Privilege `json:"privilege"`
	Grantor   string    `json:"grantor"`
	// Expires is zero for a grant that lasts.
	Expires time.Time `json:"expires,omitzero"`
}

// Live reports whether something that ends at expires, or never if that is zero, still holds at now.
func Live(expires, now time.Time) bool { return expires.IsZero() || now.Before(expires) }

// RecordID implements [Record].
func (s *Securable) RecordID() ID { return s.ID }

func (s *Securable) recordType() string { return "securable" }

func (s *Securable) keys() []string {
	if s.Gone {
		return []string{key("gone", string(s.Parent), s.Name)}
	}
	if !s.DroppedAt.IsZero() {
		return append(slices.Concat(s.pathKeys(), s.loanKeys()), key("dropped", string(s.Parent), s.Name, string(s.ID)))
	}
	keys := append(slices.Concat(s.pathKeys(), s.loanKeys()), key("child", string(s.Parent), string(s.Kind.Namespace()), s.Name))
	if s.Dataset != nil {
		keys = append(keys, key("dataset", string(s.Dataset.Pipeline), string(s.ID)))
	}
	if len(s.Policies) > 0 {
		keys = append(keys, key("policies", string(s.ID)))
	}
	return append(keys, s.Admission.keys()...)
}

// Clone returns a copy to edit. Its grants are its own; replace its maps and other slices instead of changing them.
func (s *Securable) Clone() *Securable {
	clone := *s
	clone.Grants = slices.Clone(s.Grants)
	return &clone
}

// Object is a securable with its containers, as one snapshot has them.
type Object struct {
	*Securable
	// Container is nil for the metastore.
	Container *Object
}

// FullName is o's name from its catalog down.
func (o *Object) FullName() Name {
	if o.Container == nil {
		return nil
	}
	return o.Container.FullName().Child(o.Name)
}

// Ancestor is o or the container of the given kind, or nil.
func (o *Object) Ancestor(kind Kind) *Object {
	for o != nil && o.Kind != kind {
		o = o.Container
	}
	return o
}

// Contains reports whether other is o or lies inside it.
func (o *Object) Contains(other *Object) bool {
	above := other.Ancestor(o.Kind)
	return above != nil && above.ID == o.ID
}

// SQL names o as GRANT does, such as "TABLE shop.sales.orders".
func (o *Object) SQL() string {
	if o.Kind == Metastore {
		return string(Metastore)
	}
	return string(o.Kind) + " " + o.FullName().SQL()
}
