package importer

import (
	"tarn/storage"
)

// skipRivals settles which of the tables that want one name or one folder are imported. The server would give
// it to whichever came first, and a dry run would not notice. The objects are sorted by name.
func skipRivals(objects []*Object) {
	byName, byFolder := map[string]*Object{}, map[storage.Location]*Object{}
	for _, object := range objects {
		if object.ended() || object.IsContainer() {
			continue
		}
		if other := byName[object.FullName()]; other != nil {
			const clash = "%s would get the same name. Import one of them into another schema."
			if !object.registered {
				object.skip(clash, other.Location)
			}
			if !other.registered {
				other.skip(clash, object.Location)
			}
		}
		byName[object.FullName()] = object
	}
	for _, object := range objects {
		if folder, err := storage.ParseLocation(object.Location); err == nil && !object.ended() {
			if first := byFolder[folder.Folded()]; first != nil {
				object.skip("Its files are those of %s, and a folder can be only one table.", first.FullName())
			} else {
				byFolder[folder.Folded()] = object
			}
		}
	}
	for _, inner := range objects {
		folder, _ := storage.ParseLocation(inner.Location)
		if byFolder[folder.Folded()] != inner {
			continue
		}
		for folder = folder.Folded(); folder != folder.Parent(); {
			if folder = folder.Parent(); byFolder[folder] != nil {
				byFolder[folder].skip("Its folder holds the table %s.", inner.FullName())
			}
		}
	}
}
