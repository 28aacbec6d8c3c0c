package metastore

import (
	"context"
	"crypto/sha256"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const (
	// MaxSourceBytes bounds a workspace file, and a source file anywhere.
	MaxSourceBytes    = 4 << 20
	maxWorkspacePath  = 1024
	maxWorkspaceBytes = 1 << 30 // for each author
	workspaceService  = "workspace"
	workspaceRoot     = "/Workspace"
	homes             = "/Users"
)

// WorkspaceFile is a file or folder under /Workspace, where the sources of jobs and pipelines are kept. /Users/NAME is for
// that principal and for admins. Elsewhere anyone may read and add, and only its author or an admin may replace or delete a file.
type WorkspaceFile struct {
	// Path starts as the caller's did.
	Path            string
	IsDir, Notebook bool
	Size            int64
	Modified        time.Time
	// Content is set only where it was asked for. Foreign then marks one that neither the caller nor an admin has written.
	Content []byte
	Foreign bool

	key string
}

// workspacePath is a path as it was given, and as it is stored: without /Workspace, and with a home's id for its name.
type workspacePath struct {
	text, key string
	home      catalog.ID
}

func (v *view) parseWorkspacePath(text string) (workspacePath, error) {
	p := workspacePath{text: strings.TrimRight(text, "/")}
	p.key = strings.TrimSuffix(strings.TrimPrefix(p.text+"/", workspaceRoot+"/"), "/")
	parts := strings.Split(strings.TrimPrefix(p.key, "/"), "/")
	if !strings.HasPrefix(text, "/") || len(text) > maxWorkspacePath || parts[0] == "Volumes" {
		return p, errs.Invalidf("INVALID_PATH", "%.300q is no workspace path. One starts as /Workspace/Users/NAME or /Workspace/Shared does, and has at most %d bytes.", text, maxWorkspacePath)
	}
	if p.key == "" {
		return p, nil
	}
	for _, part := range parts {
		if part == "." || part == ".." || catalog.CheckName("file", part, "") != nil {
			return p, errs.Invalidf("INVALID_PATH", "The path %.300q may not have the part %.100q.", text, part)
		}
	}
	if len(parts) > 1 && "/"+parts[0] == homes {
		principal := v.snapshot.PrincipalNamed(parts[1])
		if principal == nil {
			return p, p.missing()
		}
		p.home, parts[1] = principal.ID, string(principal.ID)
	}
	p.key = "/" + strings.Join(parts, "/")
	return p, nil
}

func (v *view) openWorkspacePath(text string) (workspacePath, error) {
	p, err := v.parseWorkspacePath(text)
	if err == nil && p.home != "" && !v.subject.Is(p.home) && !v.subject.IsAdmin() {
		unseen := p.missing()
		unseen.Concealed = true
		return p, unseen
	}
	return p, err
}

func (p workspacePath) missing() *errs.Error {
	return errs.New(errs.NotFound, "PATH_NOT_FOUND", "There is no file or folder %s, or you may not see it.", p.text)
}

// isFixed reports whether p is a folder that always exists.
func (p workspacePath) isFixed() bool {
	return slices.Contains([]string{"", homes, "/Shared", homes + "/" + string(p.home)}, p.key)
}

func workspaceAction(verb, text string, params ...string) action {
	return action{workspaceService, verb + "WorkspaceFile", append([]string{"path", text}, params...)}
}

// workspaceFiles returns, by path, the rows that a condition on the path $1 picks.
func (m *Metastore) workspaceFiles(ctx context.Context, p workspacePath, condition string, content bool) ([]WorkspaceFile, error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	rows, _ := m.config.Pool.Query(ctx, `
		SELECT path, content IS NULL, notebook, coalesce(octet_length(content), 0), updated_at, CASE WHEN $2 THEN content END
		FROM workspace_files WHERE `+condition+` ORDER BY path`, p.key, content) // CollectRows returns the error
	files, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (f WorkspaceFile, _ error) {
		err := row.Scan(&f.key, &f.IsDir, &f.Notebook, &f.Size, &f.Modified, &f.Content)
		f.Path = p.text + strings.TrimPrefix(f.key, p.key)
		return f, err
	})
	return files, postgres.Translate(err)
}

// Conditions on a row's path. "0" is the character after "/".
const (
	atPath    = `path = $1`
	underPath = `path > $1 || '/' AND path < $1 || '0'`
	inFolder  = underPath + ` AND strpos(substr(path, length($1) + 2), '/') = 0`
)

func (m *Metastore) workspaceFile(ctx context.Context, p workspacePath, content bool) (WorkspaceFile, error) {
	if p.isFixed() {
		return WorkspaceFile{Path: p.text, IsDir: true, key: p.key}, nil
	}
	files, err := m.workspaceFiles(ctx, p, atPath, content)
	if len(files) == 0 {
		if err == nil {
			err = p.missing()
		}
		return WorkspaceFile{}, err
	}
	return files[0], nil
}

// WorkspaceFile describes a file or folder.
func (c *Call) WorkspaceFile(ctx context.Context, text string, content bool) (WorkspaceFile, error) {
	return read(c, workspaceAction("get", text, "content", strconv.FormatBool(content)), func() (WorkspaceFile, error) {
		p, err := c.openWorkspacePath(text)
		if err != nil {
			return WorkspaceFile{}, err
		}
		file, err := c.m.workspaceFile(ctx, p, content)
		if err != nil || !content {
			return file, err
		}
		approved, err := c.m.isApproved(ctx, approval{p.key, sha256.Sum256(file.Content)}, c.Caller().ID)
		file.Foreign = !approved
		return file, err
	})
}

// ListWorkspace describes what is directly in a folder, or else the file.
func (c *Call) ListWorkspace(ctx context.Context, text string) ([]WorkspaceFile, error) {
	return read(c, workspaceAction("list", text), func() ([]WorkspaceFile, error) {
		p, err := c.openWorkspacePath(text)
		if err != nil {
			return nil, err
		}
		if file, err := c.m.workspaceFile(ctx, p, false); err != nil || !file.IsDir {
			return []WorkspaceFile{file}, err
		}
		files, err := c.m.workspaceFiles(ctx, p, inFolder, false)
		if p.key != homes {
			return files, err
		}
		var seen []WorkspaceFile
		for _, home := range files {
			if id := catalog.ID(path.Base(home.key)); c.snapshot.Principal(id) != nil && (c.subject.Is(id) || c.subject.IsAdmin()) {
				home.Path = p.text + "/" + c.snapshot.PrincipalName(id)
				seen = append(seen, home)
			}
		}
		return seen, err
	})
}

// changeWorkspace runs step in the change's transaction. The version lock keeps files and folders from racing.
func (c *Call) changeWorkspace(attempted action, text string, step func(context.Context, pgx.Tx, *view, workspacePath) error) error {
	var v *view
	var p workspacePath
	defer func() { c.lastStep = nil }()
	c.lastStep = func(ctx context.Context, tx pgx.Tx) error {
		return pgx.BeginFunc(ctx, tx, func(tx pgx.Tx) error { return step(ctx, tx, v, p) })
	}
	return c.change(attempted, func(_ context.Context, e *edit) (err error) {
		v = &e.view
		p, err = v.openWorkspacePath(text)
		return err
	})
}

// PutWorkspaceFile writes a file, or makes a folder if IsDir is set, with the folders above it.
func (c *Call) PutWorkspaceFile(file WorkspaceFile, overwrite bool) error {
	if len(file.Content) > MaxSourceBytes {
		return errs.Limitf("A workspace file may be at most %d bytes long.", MaxSourceBytes)
	}
	return c.changeWorkspace(workspaceAction("put", file.Path), file.Path, func(ctx context.Context, tx pgx.Tx, v *view, p workspacePath) error {
		var folders []string
		for above := path.Dir(p.key); len(above) > 1; above = path.Dir(above) {
			folders = append(folders, above)
		}
		if file.IsDir && p.key != "" {
			folders = append(folders, p.key)
		}
		var blocked, exists, isDir, foreign bool
		var used int64
		author := v.subject.Principal.ID
		err := tx.QueryRow(ctx, `
			SELECT EXISTS (SELECT FROM workspace_files WHERE path = ANY($2) AND content IS NOT NULL),
				count(*) > 0, count(*) > count(content), count(*) FILTER (WHERE author <> $3) > 0,
				(SELECT coalesce(sum(octet_length(content)), 0) FROM workspace_files WHERE author = $3 AND path <> $1)
			FROM workspace_files WHERE path = $1`, p.key, folders, author).Scan(&blocked, &exists, &isDir, &foreign, &used)
		switch {
		case err != nil:
			return err
		case blocked:
			return errs.New(errs.Exists, "PATH_ALREADY_EXISTS", "A file stands where %s needs a folder.", p.text)
		case file.IsDir:
		case isDir || p.isFixed() || exists && !overwrite:
			return errs.New(errs.Exists, "PATH_ALREADY_EXISTS", "%s already exists.", p.text)
		case foreign && p.home == "" && !v.subject.IsAdmin():
			return errs.Deniedf("Only its author or a metastore admin may replace %s.", p.text)
		case used+int64(len(file.Content)) > maxWorkspaceBytes:
			return errs.Limitf("One principal's workspace files may hold at most %d bytes.", maxWorkspaceBytes)
		}
		_, err = tx.Exec(ctx, `INSERT INTO workspace_files (path, author) SELECT unnest($1::text[]), $2 ON CONFLICT DO NOTHING`, folders, author)
		if err != nil || file.IsDir {
			return err
		}
		_, err = tx.Exec(ctx, `
			INSERT INTO workspace_files VALUES ($1, coalesce($2, ''::bytea), $3, $4)
			ON CONFLICT (path) DO UPDATE SET (content, notebook, author, updated_at) = (excluded.content, $3, $4, now())`,
			p.key, file.Content, file.Notebook, author)
		if err != nil {
			return err
		}
		return approve(ctx, tx, v.approver(), approval{p.key, sha256.Sum256(file.Content)})
	})
}

// DeleteWorkspaceFile removes a file or an empty folder, or with recursive a folder and all that it holds.
func (c *Call) DeleteWorkspaceFile(text string, recursive bool) error {
	attempted := workspaceAction("delete", text, "recursive", strconv.FormatBool(recursive))
	return c.changeWorkspace(attempted, text, func(ctx context.Context, tx pgx.Tx, v *view, p workspacePath) error {
		if p.isFixed() {
			return errs.Invalidf("INVALID_PATH", "%s/ is a top folder. Name something inside it.", p.text)
		}
		var rows, foreign int
		err := tx.QueryRow(ctx, `
			WITH gone AS (DELETE FROM workspace_files WHERE `+atPath+` OR `+underPath+` RETURNING path, author, content IS NOT NULL AS is_file),
			forgotten AS (DELETE FROM approved_sources WHERE file IN (SELECT path FROM gone))
			SELECT count(*), count(*) FILTER (WHERE is_file AND author <> $2) FROM gone`, p.key, v.subject.Principal.ID).Scan(&rows, &foreign)
		switch {
		case err != nil:
			return err
		case rows == 0:
			return p.missing()
		case rows > 1 && !recursive:
			return errs.Invalidf("DIRECTORY_NOT_EMPTY", "The folder %s is not empty.", p.text)
		case foreign > 0 && p.home == "" && !v.subject.IsAdmin():
			return errs.Deniedf("Only their author or a metastore admin may delete the files at %s.", p.text)
		}
		return nil
	})
}
