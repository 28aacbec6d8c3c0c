package metastore

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage"
)

// managedFolder holds the managed assets in a container's managed location.
const managedFolder = "__unitystorage"

// Placement says where a new object's files are. The zero value leaves that to Tarn.
type Placement struct {
	// Location is an external location's URL, a container's managed location, or an external asset's folder.
	Location storage.Location
	// Credential names an external location's storage credential.
	Credential string
	// Format is an external table's.
	Format string
}

// ParsePlacement reads a placement whose location may be empty.
func ParsePlacement(location, credential, format string) (placement Placement, err error) {
	if placement.Credential = credential; location != "" {
		placement.Format = strings.ToUpper(format)
		placement.Location, err = storage.ParseLocation(location)
	}
	return placement, err
}

var placementPrivileges = map[catalog.Kind]catalog.Privilege{
	catalog.Catalog: catalog.CreateManagedStorage, catalog.Schema: catalog.CreateManagedStorage,
	catalog.Table: catalog.CreateExternalTable, catalog.Volume: catalog.CreateExternalVolume,
}

// place authorizes and validates a placement, and gives it to an object that is not in the snapshot yet.
func (m *Metastore) place(v *view, object *catalog.Object, placement Placement) error {
	path := placement.Location
	switch {
	case object.Kind == catalog.ExternalLocation:
		return m.placeLocation(v, object, placement)
	case path.IsZero():
		placeManaged(object)
		return nil
	case placementPrivileges[object.Kind] == 0:
		return errs.BadValuef("A %s takes no location.", object.Kind.Lower())
	}
	location := v.snapshot.Covering(catalog.AsLocation, path)
	if location == nil {
		return pathDenied(path)
	}
	if err := v.subject.Require(v.snapshot.Object(location.ID), placementPrivileges[object.Kind]); err != nil {
		return concealPath(path, err)
	}
	object.Location = path
	if object.External = assetFolders[object.Kind] != ""; object.External {
		object.Format = placement.Format
		return v.requireBare(path)
	}
	// Containers may share a managed location, since the assets in it are named by id.
	if v.snapshot.Overlapping(catalog.AsAsset, path) != nil || strings.Contains(path.Path()+"/", "/"+managedFolder+"/") {
		return errOverlap(path)
	}
	return nil
}

// placeManaged puts a managed asset into the nearest managed location above it, if there is one.
func placeManaged(object *catalog.Object) {
	folder := assetFolders[object.Kind]
	for above := object.Container; above != nil && folder != "" && object.Location.IsZero(); above = above.Container {
		if !above.Location.IsZero() {
			object.Location = above.Location.Child(managedFolder, folder, string(object.ID))
		}
	}
}

// ManagedStorage is the folder of the managed assets in a container's own managed location, if it has one.
func (i Info) ManagedStorage() storage.Location {
	if i.Storage.IsZero() {
		return i.Storage
	}
	return i.Storage.Child(managedFolder)
}

// placeLocation sets the URL and credential of an external location, new or not.
func (m *Metastore) placeLocation(v *view, object *catalog.Object, placement Placement) error {
	path, local := placement.Location, placement.Location.Scheme() == "file"
	switch {
	case path.IsZero():
		return errs.BadValuef("An external location needs a URL.")
	case !local && placement.Credential == "":
		return errs.BadValuef("An external location at %s needs a storage credential.", path)
	case local && !containsPath(m.config.Storage.AllowedPaths, path):
		return errs.Invalidf("PATH_NOT_ALLOWED", "%s is not inside a folder that the server opens with --allow-path.", path)
	case path.Overlaps(m.config.StorageRoot) || overlapsPath(m.config.Storage.Private, path):
		return errs.Invalidf("LOCATION_OVERLAP", "%s overlaps Tarn's own files.", path)
	}
	object.Location, object.Credential = path, ""
	if placement.Credential != "" {
		credential, err := v.find(catalog.StorageCredential, catalog.Name{placement.Credential})
		if err != nil {
			return err
		}
		if err := v.subject.Require(credential, catalog.CreateExternalLocation); err != nil {
			return err
		}
		object.Credential = credential.ID
	}
	others := append(slices.Collect(v.snapshot.Within(catalog.AsLocation, path)), v.snapshot.Overlapping(catalog.AsLocation, path))
	if slices.ContainsFunc(others, func(other *catalog.Securable) bool { return other != nil && other.ID != object.ID }) {
		return errs.Invalidf("LOCATION_OVERLAP", "%s overlaps another external location.", path)
	}
	return nil
}

func containsPath(folders []storage.Location, path storage.Location) bool {
	return slices.ContainsFunc(folders, func(folder storage.Location) bool { return folder.Contains(path) })
}

func overlapsPath(folders []storage.Location, path storage.Location) bool {
	return slices.ContainsFunc(folders, path.Overlaps)
}

// relocate changes an external location's URL or credential, whichever the placement gives.
func (m *Metastore) relocate(v *view, object *catalog.Object, placement Placement) error {
	if placement == (Placement{}) {
		return nil
	}
	if object.Kind != catalog.ExternalLocation {
		return errs.Unsupportedf("Changing the location of a %s", object.Kind.Lower())
	}
	if placement.Location.IsZero() {
		placement.Location = object.Location
	}
	if credential := v.snapshot.Securable(object.Credential); credential != nil && placement.Credential == "" {
		placement.Credential = credential.Name
	}
	// A new URL reaches files that the old one did not, so it takes what creating a location takes.
	if placement.Location != object.Location {
		if err := v.subject.RequireCreate(object.Container, object.Kind); err != nil {
			return err
		}
	}
	for _, user := range v.usersOf(object) {
		if !placement.Location.Contains(user.Location) {
			return errInUse(object)
		}
	}
	return m.placeLocation(v, object, placement)
}

// usersOf returns what depends on an external location, a connection or a storage credential.
func (v *view) usersOf(object *catalog.Object) (users []*catalog.Securable) {
	switch object.Kind {
	case catalog.ExternalLocation:
		users = slices.Collect(v.snapshot.Within(catalog.AsAsset, object.Location))
		users = slices.AppendSeq(users, v.snapshot.Within(catalog.AsManaged, object.Location))
	case catalog.Connection:
		users = v.catalogsOn(object)
	case catalog.StorageCredential:
		for location := range v.snapshot.Children(object.Container, catalog.ExternalLocation, "") {
			if location.Credential == object.ID {
				users = append(users, location.Securable)
			}
		}
	}
	return users
}

func errInUse(object *catalog.Object) error {
	users := "tables, volumes or managed storage, which may be dropped but not yet purged"
	switch object.Kind {
	case catalog.StorageCredential:
		users = "an external location"
	case catalog.Connection:
		users = "a foreign catalog"
	}
	return errs.Invalidf(object.Kind.Spec().ErrorNoun+"_IN_USE", "%s is still used by %s.", object.SQL(), users)
}
