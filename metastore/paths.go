package metastore

import (
	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

var assetFolders = map[catalog.Kind]string{catalog.Table: "tables", catalog.Volume: "volumes", catalog.Model: "models"}

// locate returns where a securable's files are. Managed paths are built from ids, never from names.
func (m *Metastore) locate(securable *catalog.Securable) storage.Location {
	if folder := assetFolders[securable.Kind]; folder != "" && securable.Location.IsZero() && !securable.Builtin && !securable.Foreign {
		return m.config.StorageRoot.Child(folder, string(securable.ID))
	}
	if securable.Kind == catalog.View && securable.Format == format.Iceberg {
		return m.config.StorageRoot.Child("views", string(securable.ID))
	}
	return securable.Location
}

// governor returns the object whose grants decide access by path: the external table or volume that holds
// the path, or else its external location. It refuses paths in managed storage and outside every location.
func (v *view) governor(path storage.Location) (*catalog.Object, error) {
	if asset := v.snapshot.Covering(catalog.AsAsset, path); asset != nil {
		return v.snapshot.Object(asset.ID), nil
	}
	location := v.snapshot.Covering(catalog.AsLocation, path)
	if location == nil || v.snapshot.Covering(catalog.AsManaged, path) != nil {
		return nil, pathDenied(path)
	}
	return v.snapshot.Object(location.ID), nil
}

// pathDenied says the same of every path that is closed to a caller, so that it reveals no object.
func pathDenied(path storage.Location) error {
	return errs.Deniedf("No external location, table or volume that you may use covers %s.", path)
}

// requireBare refuses a path that holds a table, a volume or managed storage, whose grants it would bypass.
func (v *view) requireBare(path storage.Location) error {
	if v.snapshot.Overlapping(catalog.AsAsset, path) != nil || v.snapshot.Overlapping(catalog.AsManaged, path) != nil {
		return errOverlap(path)
	}
	return nil
}

func errOverlap(path storage.Location) error {
	return errs.Invalidf("LOCATION_OVERLAP", "%s overlaps a table, a volume or managed storage.", path)
}

// concealPath keeps a refusal from naming an unseen object that the caller reached only by its path.
func concealPath(path storage.Location, refusal error) error {
	if errs.Is(refusal, errs.NotFound) {
		return pathDenied(path)
	}
	return refusal
}
