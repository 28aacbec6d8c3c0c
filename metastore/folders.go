package metastore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/folder"
	"tarn/format/record"
	"tarn/internal/errs"
	"tarn/storage"
)

// Surveyor runs [record.Survey] on the files of rows, outside the server's process. The job's files lack only their paths.
type Surveyor func(ctx context.Context, rows Rows, job record.Job) (*record.Findings, error)

// UseSurveyor comes before the first request. Without one, the columns of text files cannot be inferred.
func (m *Metastore) UseSurveyor(survey Surveyor) { m.scans.survey = survey }

// Folder is a file or folder that the caller may read as a table.
type Folder struct {
	folder.Folder
	// Missing says that nothing is at the path. Only [Call.OpenLanding] leaves it set.
	Missing     error
	rows        Rows
	storageRoot storage.Location
}

// OpenFolder authorizes and audits reading the file or folder at a path.
func (c *Call) OpenFolder(ctx context.Context, text string) (*Folder, error) {
	opened, err := c.OpenLanding(ctx, text)
	if err != nil {
		return nil, err
	}
	return opened, opened.Missing
}

// OpenLanding is [Call.OpenFolder] for a folder that may be gone: in an object store, one goes with its last file.
func (c *Call) OpenLanding(ctx context.Context, text string) (*Folder, error) {
	path, err := c.OpenPath(ctx, text, false)
	if err != nil {
		return nil, err
	}
	c.permits = append(c.permits, path.Permit.Claim)
	if err := path.RequireWhole(); err != nil {
		return nil, c.note(action{catalogService, "getPath", []string{"path", text}}, err)
	}
	root, err := path.Permit.Path(false)
	if err != nil {
		return nil, err
	}
	var missing error
	if _, err := path.Store.Stat(ctx, root); err != nil && root != path.root {
		if missing = path.explain(err); !errors.Is(err, fs.ErrNotExist) {
			return nil, missing
		}
	}
	var scope catalog.ID
	if location := c.snapshot.Covering(catalog.AsLocation, root); location != nil {
		scope = location.ID
	}
	opened := &Folder{Missing: missing, rows: c.m.rowsAt(path.Store, root, scope), storageRoot: c.m.config.StorageRoot}
	if opened.Folder = c.m.filesOf(opened.rows); strings.HasPrefix(strings.TrimPrefix(text, "dbfs:"), "/Volumes/") {
		opened.Shown = path.Name
	}
	return opened, nil
}

// ReadFiles is [Call.OpenFolder], and then all that is there.
func (c *Call) ReadFiles(ctx context.Context, text string, spec folder.Spec) (Rows, error) {
	opened, err := c.OpenFolder(ctx, text)
	if err != nil {
		return Rows{}, err
	}
	rows := opened.rows
	if spec.Format != format.Delta {
		rows.Table, rows.Reading, err = opened.Table(ctx, spec)
		return rows, err
	}
	err = c.m.externalRows(ctx, &rows, spec)
	return rows, cmp.Or(c.pinCurrent(ctx, rows), err)
}

// Rows describes some of the folder's files.
func (f *Folder) Rows(ctx context.Context, spec folder.Spec, files []storage.Entry) (_ Rows, err error) {
	rows := f.rows
	rows.Table, rows.Reading, err = f.Describe(ctx, spec, files)
	return rows, err
}

// Identity is the same for a file by whichever path it is reached, even after its volume is renamed or the storage root moved.
func (f *Folder) Identity(at storage.Location) string {
	if f.storageRoot.Contains(at) {
		return at.Path()[len(f.storageRoot.Path()):]
	}
	return at.Scheme() + "://" + at.Host() + at.Path()
}

func (m *Metastore) filesOf(rows Rows) folder.Folder {
	return folder.Folder{
		Store: rows.Store, Root: rows.root, Footers: m.scans.footers, Scope: rows.Scope,
		Survey: func(ctx context.Context, files []format.File, job record.Job) (*record.Findings, error) {
			if m.scans.survey == nil {
				return nil, errs.Unsupportedf("Inferring columns without an engine")
			}
			surveyed := rows
			surveyed.Table = &format.Table{Files: files}
			return m.scans.survey(ctx, surveyed, job)
		},
	}
}

// Mark returns a function that forgets what the call has noted since, so that a statement can start over. That reports
// false if something has been changed meanwhile.
func (c *Call) Mark() (forget func() bool) {
	recorded, permits, changed := len(c.unrecorded), c.permits, c.changed
	return func() bool {
		if c.changed != changed {
			return false
		}
		c.unrecorded, c.permits = c.unrecorded[:min(recorded, len(c.unrecorded))], slices.Clip(permits)
		return true
	}
}
