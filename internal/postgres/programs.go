package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
)

const oldestMajor = 14

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPrograms returns the folder of the server programs of one major version, or of the newest if
// want is zero.
func findPrograms(ctx context.Context, want int) (string, error) {
	var candidates []string
	if onPath, err := exec.LookPath("postgres"); err == nil {
		candidates = append(candidates, onPath)
	}
	for _, pattern := range []string{"/usr/lib/postgresql/*/bin/postgres", "/usr/pgsql-*/bin/postgres"} {
		matches, _ := filepath.Glob(pattern) // fails only for a malformed pattern
		candidates = append(candidates, matches...)
	}
	best, bestMajor := "", oldestMajor-1
	for _, program := range candidates {
		banner, err := exec.CommandContext(ctx, program, "--version").Output()
		match := majorVersion.FindSubmatch(banner)
		if err != nil || match == nil {
			continue
		}
		major, _ := strconv.Atoi(string(match[1])) // the pattern admits digits only
		if major == cmp.Or(want, major) && major > bestMajor {
			best, bestMajor = program, major
		}
	}
	switch {
	case best != "":
		resolved, err := filepath.EvalSymlinks(best)
		return filepath.Dir(resolved), err
	case want != 0:
		return "", fmt.Errorf("this data folder needs PostgreSQL %d: install it (apt-get install postgresql-%[1]d)", want)
	default:
		return "", fmt.Errorf("no PostgreSQL %d or later was found: install it (apt-get install postgresql, "+
			"dnf install postgresql-server), or pass --database-url", oldestMajor)
	}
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
		dir, err = findPrograms(ctx, 0)
	}
	return dir, account, err
}
