package authz

import (
	"errors"

	"tarn/catalog"
	"tarn/storage"
)

// FilesPermit proves that a subject may read, and perhaps write, the files at one path. Only
// [Subject.Files] makes one; the zero value grants nothing.
type FilesPermit struct {
	Claim
	path  storage.Location
	write bool
}

var filePrivileges = map[catalog.Kind]struct{ read, write catalog.Privilege }{
	catalog.Volume:           {catalog.ReadVolume, catalog.WriteVolume},
	catalog.Table:            {catalog.Select, catalog.Modify},
	catalog.ExternalLocation: {catalog.ReadFiles, catalog.WriteFiles},
}

// Files issues a permit for a path under the volume, external table or external location that governs it.
func (s *Subject) Files(governor *catalog.Object, path storage.Location, write bool) (FilesPermit, error) {
	needed := []catalog.Privilege{filePrivileges[governor.Kind].read}
	if write {
		needed = append(needed, filePrivileges[governor.Kind].write)
	}
	if err := s.Require(governor, needed...); err != nil {
		return FilesPermit{}, err
	}
	if err := s.requireOpenFiles(governor, "Access by path"); err != nil {
		return FilesPermit{}, err
	}
	return FilesPermit{s.claim(governor, needed[0]), path, write}, nil
}

// ReadsFiles reports whether the subject's grants open the files under a volume or external location.
func (s *Subject) ReadsFiles(governor *catalog.Object) bool {
	return s.Missing(governor, filePrivileges[governor.Kind].read) == nil
}

// Path returns what the permit opens, for reading or for writing.
func (p FilesPermit) Path(write bool) (storage.Location, error) {
	if p.path.IsZero() || write && !p.write {
		return storage.Location{}, errors.New("no such files permit was issued")
	}
	return p.path, nil
}
