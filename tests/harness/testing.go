package harness

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"tarn/internal/client"
	"tarn/internal/postgres/pgtest"
	"tarn/openapi/tarnapi"
)

// Server is a server that lasts as long as a test.
type Server struct {
	*Process
	Admin *User
	// Database is its Postgres. Lake is a folder that is open to external locations.
	Database, Lake string
	// Storage is the folder of its managed tables.
	Storage string
}

// Serve starts a server on a new database. The package's TestMain must call [pgtest.Main].
func Serve(t *testing.T, flags ...string) *Server {
	t.Helper()
	dir := t.TempDir()
	s := &Server{Database: pgtest.NewDatabase(t), Lake: filepath.Join(dir, "lake"), Storage: filepath.Join(dir, "storage")}
	Must(t, os.Mkdir(s.Lake, 0o700))
	s.Process = Launch(t, append([]string{
		"--database-url", s.Database, "--storage-root", s.Storage, "--key-file", filepath.Join(dir, "key"), "--allow-path", s.Lake,
	}, flags...)...)
	s.Admin = AdminOf(t, s.Process)
	return s
}

// Launch starts a server with a new data folder and exactly the given flags.
func Launch(t *testing.T, flags ...string) *Process {
	t.Helper()
	p := &Process{DataDir: filepath.Join(t.TempDir(), "data"), Flags: flags}
	Must(t, p.Start(t.Context()))
	t.Cleanup(func() {
		if err := errors.Join(p.Stop(syscall.SIGTERM), p.Races()); err != nil || t.Failed() {
			t.Errorf("the server's exit: %v; its log:\n%s", err, p.Log())
		}
	})
	return p
}

// Replica starts another server on the same database, storage and key. Flags override the first one's.
func (s *Server) Replica(t *testing.T, flags ...string) *Process {
	t.Helper()
	return Launch(t, slices.Concat(s.Flags, flags)...)
}

// AdminOf is the admin of the server that created the metastore.
func AdminOf(t *testing.T, p *Process) *User {
	t.Helper()
	token, err := p.AdminToken()
	Must(t, err)
	return &User{&client.Client{URL: p.URL, Token: token}, t}
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// User is a principal's client. Methods that return no error fail the test on one.
type User struct {
	*client.Client
	t *testing.T
}

// At is the same user on another replica.
func (u *User) At(p *Process) *User { return &User{&client.Client{URL: p.URL, Token: u.Token}, u.t} }

// WithToken is whoever holds token, on the same server.
func (u *User) WithToken(token string) *User {
	return &User{&client.Client{URL: u.URL, Token: token}, u.t}
}

// Call makes a request that must succeed.
func (u *User) Call(method, path string, in, out any) {
	u.t.Helper()
	if err := u.Do(u.t.Context(), method, path, in, out); err != nil {
		u.t.Fatalf("%s %s: %v", method, path, err)
	}
}

// Refused makes a request that must fail with the status, and a message that holds text.
func (u *User) Refused(method, path string, in any, status int, text string) {
	u.t.Helper()
	err := u.Do(u.t.Context(), method, path, in, nil)
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Status != status || !strings.Contains(refusal.Message, text) {
		u.t.Errorf("%s %s: got %#v, want %d with %q", method, path, err, status, text)
	}
}

// NewUser creates a user with a token.
func (u *User) NewUser(name string) *User {
	u.t.Helper()
	var token tarnapi.Token
	u.Call("POST", client.Tarn+"/principals/users", tarnapi.NewPrincipal{Name: name}, nil)
	u.Call("POST", client.Tarn+"/tokens", tarnapi.NewToken{Principal: name}, &token)
	return u.WithToken(token.Secret)
}

// NewGroup creates a group with its members.
func (u *User) NewGroup(name string, members ...string) {
	u.t.Helper()
	u.Call("POST", client.Tarn+"/principals/groups", tarnapi.NewPrincipal{Name: name}, nil)
	for _, member := range members {
		u.Call("PUT", client.Path(client.Tarn, "groups", name, "members", member), nil, nil)
	}
}

// Try runs a script, and returns the last statement's rows: a line each, with " | " between cells.
// A script of several statements has a session.
func (u *User) Try(script string) (string, error) {
	session := &client.Session{Client: u.Client, Alone: !strings.Contains(script, ";")}
	defer session.Close(u.t.Context())
	rows, _, err := RunScript(u.t.Context(), session, script)
	return rows, err
}

// SQL is [User.Try] for a script that must succeed.
func (u *User) SQL(script string) string {
	u.t.Helper()
	rows, err := u.Try(script)
	if err != nil {
		u.t.Fatalf("%.300s: %v", script, err)
	}
	return rows
}

// Expect checks a script's last rows.
func (u *User) Expect(script, want string) {
	u.t.Helper()
	if got := u.SQL(script); got != want {
		u.t.Errorf("%.300s:\ngot  %q\nwant %q", script, got, want)
	}
}

// Fails checks that a script fails with a message that holds text.
func (u *User) Fails(script, text string) {
	u.t.Helper()
	if rows, err := u.Try(script); err == nil || !strings.Contains(err.Error(), text) {
		u.t.Errorf("%.300s: got %q, %v; want an error with %q", script, rows, err, text)
	}
}

// CLI runs the tarn program, and returns its standard output, or its standard error as an error.
func (u *User) CLI(args ...string) (string, error) { return u.Pipe("", args...) }

// Pipe is [User.CLI] with a standard input.
func (u *User) Pipe(stdin string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(u.t.Context(), Binary(), args...)
	cmd.Env, cmd.Stderr = []string{"TARN_URL=" + u.URL, "TARN_TOKEN=" + u.Token}, &stderr
	cmd.Stdin = strings.NewReader(stdin)
	stdout, err := cmd.Output()
	if err != nil {
		err = errors.Join(err, errors.New(stderr.String()))
	}
	return string(stdout), err
}
