package metastore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	maxSourceFiles = 1000
	maxSourceTotal = 16 * MaxSourceBytes
)

// Source is a file of SQL that a job or pipeline runs.
type Source struct {
	Path    string
	Content []byte

	key string
}

// approval is one version of a source file.
type approval struct {
	file   string
	digest [sha256.Size]byte
}

func (s Source) approval() approval { return approval{s.key, sha256.Sum256(s.Content)} }

// approver is whose rights the files that the caller writes may run with.
func (v *view) approver() catalog.ID {
	if v.subject.IsAdmin() {
		return catalog.MetastoreAdmins
	}
	return v.subject.Principal.ID
}

func approve(ctx context.Context, tx pgx.Tx, principal catalog.ID, approvals ...approval) error {
	var batch pgx.Batch
	for _, a := range approvals {
		batch.Queue(`INSERT INTO approved_sources VALUES ($1, $2, $3) ON CONFLICT (file, principal) DO UPDATE SET digest = $3`, a.file, principal, a.digest[:])
	}
	return tx.SendBatch(ctx, &batch).Close()
}

func (m *Metastore) isApproved(ctx context.Context, version approval, principal catalog.ID) (bool, error) {
	return m.queryRow(ctx, `SELECT FROM approved_sources WHERE file = $1 AND digest = $2 AND principal IN ($3, $4)`,
		[]any{version.file, version.digest[:], principal, catalog.MetastoreAdmins})
}

// IsSQLFile reports whether a file's name ends as that of a source does.
func IsSQLFile(name string) bool { return strings.EqualFold(path.Ext(name), ".sql") }

// IsOtherCode reports whether a file is code that Databricks would run, so that a folder of sources must not pass over it.
func IsOtherCode(name string) bool {
	return slices.Contains([]string{".py", ".ipynb", ".scala", ".r"}, strings.ToLower(path.Ext(name)))
}

// putSource has put write a file of SQL, and notes who wrote that version.
func (c *Call) putSource(ctx context.Context, file storage.Location, content io.Reader, put func(io.Reader) error) error {
	digest := sha256.New()
	if err := put(io.TeeReader(content, digest)); err != nil {
		return err
	}
	return c.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		return approve(ctx, tx, c.approver(), approval{file.String(), [sha256.Size]byte(digest.Sum(nil))})
	})
}

// readNewSources reads the sources that a workflow names for the first time. Whoever names one must be able to read it,
// and approves it as it is now. It may also be written later.
func (c *Call) readNewSources(ctx context.Context, paths, known []string) (approvals []approval, _ error) {
	seen := map[string]bool{}
	for _, text := range known {
		seen[text] = true
	}
	for _, text := range paths {
		if seen[text] {
			continue
		}
		seen[text] = true
		find, err := c.openSource(ctx, text, false)
		if err != nil {
			return nil, err
		}
		sources, err := find()
		if errs.Ignore(err, errs.NotFound) != nil {
			return nil, err
		}
		for _, source := range sources {
			approvals = append(approvals, source.approval())
		}
	}
	return approvals, nil
}

// Sources reads the SQL at a path in the workspace or in a volume: a file, whose .sql may be left out, or all .sql files and
// notebooks under a folder, which may end in /**. Background work gets only versions that its principal or an admin wrote, or
// that were there when one of them named the path. So writing to a folder gives nobody the rights of what runs from it.
func (c *Call) Sources(ctx context.Context, text string) ([]Source, error) {
	delegation, delegated := c.request.credential.(identity.Delegation)
	named := false
	if delegated {
		body, err := c.m.body(ctx, c.snapshot.Object(delegation.On))
		if err != nil {
			return nil, err
		}
		named = slices.Contains(body.Sources, text)
	}
	find, err := c.openSource(ctx, text, named)
	if err != nil {
		return nil, err
	}
	sources, err := find()
	if err != nil || !delegated {
		return sources, err
	}
	for _, source := range sources {
		approved, err := c.m.isApproved(ctx, source.approval(), delegation.Principal)
		if err != nil {
			return nil, err
		}
		if !approved {
			return nil, c.record(workspaceAction("run", source.Path), errs.New(errs.Denied, "SOURCE_NOT_APPROVED",
				"%s was written by someone else, so it does not run with the rights of %q. To approve it, that principal or a metastore admin uploads it again.",
				source.Path, c.Caller().Name))
		}
	}
	return sources, nil
}

// openSource authorizes and audits a path, and returns what reads it. A workspace path that was named in a workflow has
// been authorized then.
func (c *Call) openSource(ctx context.Context, text string, named bool) (func() ([]Source, error), error) {
	text = strings.TrimSuffix(text, "/**")
	if strings.HasPrefix(strings.TrimPrefix(text, "dbfs:"), "/Volumes/") {
		volume, err := c.OpenPath(ctx, text, false)
		return func() ([]Source, error) { return volume.sources(ctx) }, err
	}
	open := c.openWorkspacePath
	if named {
		open = c.parseWorkspacePath
	}
	p, err := read(c, workspaceAction("get", text, "content", "true"), func() (workspacePath, error) { return open(text) })
	return func() ([]Source, error) { return c.m.workspaceSources(ctx, p) }, err
}

// sourceList collects sources within their limits.
type sourceList struct {
	sources []Source
	bytes   int64
}

// add takes a file that was named or, if it is SQL, one that lay in a named folder.
func (l *sourceList) add(name, key string, size int64, isSQL, named bool, load func() ([]byte, error)) error {
	switch {
	case !isSQL && (named || IsOtherCode(name)):
		return errs.Unsupportedf("Running %s, which is not a .sql file,", name)
	case !isSQL:
		return nil
	}
	if l.bytes += size; size > MaxSourceBytes || l.bytes > maxSourceTotal || len(l.sources) == maxSourceFiles {
		return errs.Limitf("With %s the sources are too large. A file may have %d bytes, and a folder %d bytes in %d files.", name, MaxSourceBytes, maxSourceTotal, maxSourceFiles)
	}
	content, err := load()
	l.sources = append(l.sources, Source{name, content, key})
	return err
}

func (m *Metastore) workspaceSources(ctx context.Context, p workspacePath) ([]Source, error) {
	if p.key == "" || p.key == homes {
		return nil, errs.Invalidf("INVALID_PATH", "%s/ holds everyone's files. Name something inside it.", p.text)
	}
	files, err := m.workspaceFiles(ctx, p, atPath+` OR `+underPath, false)
	if err == nil && len(files) == 0 {
		files, err = m.workspaceFiles(ctx, p, `path = $1 || '.sql' AND content IS NOT NULL`, false)
	}
	if err == nil && len(files) == 0 {
		err = p.missing()
	}
	var list sourceList
	for _, file := range files {
		if err == nil && !file.IsDir {
			err = list.add(file.Path, file.key, file.Size, file.Notebook || IsSQLFile(file.key), file.key == p.key, func() ([]byte, error) {
				file, err := m.workspaceFile(ctx, workspacePath{text: file.Path, key: file.key}, true)
				return file.Content, err
			})
		}
	}
	return list.sources, err
}

func (p Path) sources(ctx context.Context) ([]Source, error) {
	var list sourceList
	var visit func(name string, entry storage.Entry, named bool) error
	visit = func(name string, entry storage.Entry, named bool) error {
		if !entry.IsDir {
			return list.add(name, entry.Location.String(), entry.Size, IsSQLFile(name), named, func() ([]byte, error) {
				file, err := p.Store.Open(ctx, entry.Location)
				if err != nil {
					return nil, err
				}
				defer file.Close()
				var content bytes.Buffer
				_, err = content.ReadFrom(io.LimitReader(file, MaxSourceBytes+1))
				return content.Bytes(), err
			})
		}
		entries, err := p.Store.List(ctx, entry.Location)
		for _, inner := range entries {
			if err == nil && !inner.Special {
				err = visit(name+"/"+inner.Location.Name(), inner, false)
			}
		}
		return err
	}
	name := p.Name
	entry, err := p.Stat(ctx, false)
	if errs.Is(err, errs.NotFound) {
		entry, err = p.Stat(ctx, true)
	}
	if errs.Is(err, errs.NotFound) {
		location, _ := p.Permit.Path(false) // Stat has had it
		name += ".sql"
		entry, err = p.Store.Stat(ctx, location.Parent().Child(location.Name()+".sql"))
	}
	if err == nil {
		err = visit(name, entry, true)
	}
	return list.sources, p.explain(err)
}
