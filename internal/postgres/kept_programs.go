package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// Only its own major version can read a cluster, and upgrading a system or an image removes that. So a copy of the
// server program, with what it loads, is kept beside the cluster.

var (
	linkedLibrary = regexp.MustCompile(`=> (/.*) \(0x`)
	// The C library must be the system's, and runs older programs.
	partOfLibc = regexp.MustCompile(`^(ld-|lib(c|m|dl|rt|pthread|resolv)\.)`)
)

func keptPrograms(dir string, major int) string { return fmt.Sprintf("%s-%d.tar", dir, major) }

// KeepPrograms makes the copy that lets a newer Postgres take over, unless it exists.
func (p *Private) KeepPrograms(ctx context.Context) error {
	archive := keptPrograms(p.dir.Name(), p.plan.Major)
	if _, err := os.Stat(archive); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	files, err := p.programFiles(ctx)
	if err != nil {
		return err
	}
	draft, err := os.OpenFile(archive+".new", os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	err = run(exec.CommandContext(ctx, "tar", append([]string{"--create", "--dereference", "--force-local", "--file", draft.Name()}, files...)...))
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), archive)
}

// programFiles lists what Postgres needs to start and be dumped.
func (p *Private) programFiles(ctx context.Context) ([]string, error) {
	conn, err := pgx.Connect(ctx, p.URL())
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	var modules, shared string
	err = conn.QueryRow(ctx, `SELECT modules.setting, shared.setting FROM pg_config modules, pg_config shared
		WHERE modules.name = 'PKGLIBDIR' AND shared.name = 'SHAREDIR'`).Scan(&modules, &shared)
	if err != nil {
		return nil, err
	}
	server := filepath.Join(p.plan.Programs, "postgres")
	files := []string{server, filepath.Join(modules, "plpgsql.so"), filepath.Join(shared, "timezonesets")}
	linked, err := exec.CommandContext(ctx, "ldd", server).Output()
	for _, match := range linkedLibrary.FindAllStringSubmatch(string(linked), -1) {
		if !partOfLibc.MatchString(filepath.Base(match[1])) {
			files = append(files, filepath.Clean(match[1]))
		}
	}
	return files, err
}

// onKeptPrograms is the cluster as the copy runs it. That is unpacked in a temporary folder, since Postgres' account may
// have no way to the cluster's by its path.
func (p *Private) onKeptPrograms(ctx context.Context) (_ *Private, discard func(), err error) {
	archive, err := os.Open(keptPrograms(p.dir.Name(), p.plan.Stored))
	if err != nil {
		return nil, nil, err
	}
	defer archive.Close()
	root, err := os.MkdirTemp("", "tarn-postgres-")
	if err != nil {
		return nil, nil, err
	}
	discard = func() { _ = os.RemoveAll(root) } // it holds nothing of value
	unpack := exec.CommandContext(ctx, "tar", "--extract", "--file", "-")
	unpack.Dir, unpack.Stdin, unpack.SysProcAttr = root, archive, &syscall.SysProcAttr{Credential: p.account}
	old := *p
	var libraries []string
	err = errors.Join(p.giveToAccount(root), run(unpack), filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.IsDir():
			libraries = append(libraries, path)
		case entry.Name() == "postgres":
			old.plan.Programs = filepath.Dir(path)
		}
		return err
	}))
	if err != nil {
		discard()
		return nil, nil, err
	}
	old.env = []string{"LD_LIBRARY_PATH=" + strings.Join(libraries, ":")}
	// The cluster's own settings name a time zone, whose file may be gone.
	old.settings = []string{"--config_file=/dev/null", "--autovacuum=off"}
	return &old, discard, nil
}
