package postgres

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
)

const oldestMajor = 14

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPrograms returns the folder of the server programs of the preferred major version, or else of the newest, and their version.
func findPrograms(ctx context.Context, preferred int) (string, int, error) {
	var candidates []string
	if onPath, err := exec.LookPath("postgres"); err == nil {
		candidates = append(candidates, onPath)
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/postgres", "/usr/pgsql-*/bin/postgres"} {
		matches, _ := filepath.Glob(pattern) // fails only for a malformed pattern
		candidates = append(candidates, matches...)
	}
	installed := map[int]string{}
	for _, program := range slices.Backward(candidates) {
		banner, err := exec.CommandContext(ctx, program, "--version").Output()
		if match := majorVersion.FindSubmatch(banner); err == nil && match != nil {
			major, _ := strconv.Atoi(string(match[1])) // the pattern admits digits only
			installed[major] = program
		}
	}
	major := preferred
	if installed[major] == "" {
		major = slices.Max(slices.AppendSeq([]int{0}, maps.Keys(installed)))
	}
	if major < oldestMajor {
		return "", 0, fmt.Errorf("no PostgreSQL %d or later was found: install it (apt-get install postgresql, "+
			"dnf install postgresql-server), or serve with --database-url", oldestMajor)
	}
	resolved, err := filepath.EvalSymlinks(installed[major])
	return filepath.Dir(resolved), major, err
}

// RunTool runs a client program such as pg_dump on a database. It takes the one of the server's major version if it can,
// since a newer one writes SQL that the server may refuse.
func RunTool(ctx context.Context, database, program string, args ...string) error {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	var major int
	if err := errors.Join(conn.QueryRow(ctx, `SELECT current_setting('server_version_num')::int / 10000`).Scan(&major), conn.Close(ctx)); err != nil {
		return err
	}
	programs, _, err := findPrograms(ctx, major)
	if err != nil {
		return err
	}
	if parsed, err := url.Parse(database); err == nil && parsed.User != nil { // others can read a command line
		parsed.User = url.User(parsed.User.Username())
		database = parsed.String()
	}
	cmd := exec.CommandContext(ctx, filepath.Join(programs, program), append([]string{"--no-password", "--dbname", database}, args...)...)
	cmd.Env = append(os.Environ(), "PGPASSWORD="+conn.Config().Password)
	return run(cmd)
}

func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, output)
	}
	return nil
}

// serverAccount returns who runs Postgres, which refuses to be root. Nil means the current user.
func serverAccount() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	for _, name := range []string{"postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(account.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(account.Gid, 10, 32)
		return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
	}
	return nil, errors.New("PostgreSQL cannot run as root, and there is no user named postgres or nobody")
}

// Programs returns the folder of the newest server programs, and who must run them: nil for the current user.
func Programs(ctx context.Context) (dir string, account *syscall.Credential, err error) {
	if account, err = serverAccount(); err == nil {
		dir, _, err = findPrograms(ctx, 0)
	}
	return dir, account, err
}
