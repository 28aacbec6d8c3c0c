// Package databases runs PostgreSQL, MariaDB, Kafka and an S3 store on loopback, as the foreign sources of tests and benchmarks.
package databases

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"database/sql"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	_ "github.com/go-sql-driver/mysql" // the drivers of Server.Admin
	_ "github.com/jackc/pgx/v5/stdlib"

	"tarn/internal/postgres"
	"tarn/tests/harness"
)

// Password is that of the user reader, who may log in over TCP. It needs every kind of quoting.
const Password = `p'a ss"w@rd/:?\x`

// Server is one server. A database speaks TLS with a certificate for 127.0.0.1, but does not insist on it.
type Server struct {
	Port, Certificate string
	// Admin may do anything, and run several statements at once.
	Admin *sql.DB

	dir     string
	account *syscall.Credential
	command []string
	stop    syscall.Signal
	ready   func(context.Context) error
	running *exec.Cmd
}

// Postgres starts a server with the database postgres, whose collation is not the order of bytes, in a zone that is not UTC.
// Settings are as in wal_level=logical.
func Postgres(ctx context.Context, settings ...string) (*Server, error) {
	s, programs, err := prepare(ctx)
	if err != nil {
		return nil, err
	}
	s.stop, s.command = syscall.SIGINT, []string{filepath.Join(programs, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", s.Port, "-k", s.dir,
		"-c", "fsync=off", "-c", "timezone=Asia/Kolkata", "-c", "ssl=on", "-c", "ssl_cert_file=../tls.pem", "-c", "ssl_key_file=../tls.pem"}
	for _, setting := range settings {
		s.command = append(s.command, "-c", setting)
	}
	return s, s.begin(ctx, "pgx", fmt.Sprintf("host=%s port=%s user=admin dbname=postgres", s.dir, s.Port),
		[]string{filepath.Join(programs, "initdb"), "-D", "data", "--no-sync", "--username=admin", "--auth-local=trust", "--auth-host=scram-sha-256",
			"--encoding=UTF8", "--locale=C"},
		`CREATE USER reader PASSWORD $$`+Password+`$$; GRANT pg_read_all_data TO reader`)
}

// MariaDB starts a server, with the programs that scripts/install-mariadb installs, in a zone that is not UTC.
func MariaDB(ctx context.Context) (*Server, error) {
	s, _, err := prepare(ctx)
	if err != nil {
		return nil, err
	}
	data, socket, pem := "--datadir="+filepath.Join(s.dir, "data"), filepath.Join(s.dir, "socket"), filepath.Join(s.dir, "tls.pem")
	small := []string{"--innodb-log-file-size=8M", "--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0"}
	s.stop, s.command = syscall.SIGTERM, append([]string{"/usr/sbin/mariadbd", "--no-defaults", data, "--socket=" + socket, "--bind-address=127.0.0.1",
		"--port=" + s.Port, "--skip-name-resolve", "--ssl-cert=" + pem, "--ssl-key=" + pem, "--default-time-zone=+05:30", "--character-set-server=utf8mb4"}, small...)
	return s, s.begin(ctx, "mysql", "root@unix("+socket+")/?multiStatements=true",
		append([]string{"mariadb-install-db", "--no-defaults", data, "--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"}, small...),
		fmt.Sprintf("CREATE USER reader IDENTIFIED BY %q; GRANT SELECT ON *.* TO reader; SET GLOBAL sql_select_limit = 1000", Password))
}

// prepare makes a folder with a certificate, for an account that is not root.
func prepare(ctx context.Context) (_ *Server, postgresPrograms string, err error) {
	s := &Server{}
	if postgresPrograms, s.account, err = postgres.Programs(ctx); err != nil {
		return nil, "", err
	}
	if s.Port, err = harness.ReservePort(); err != nil {
		return nil, "", err
	}
	if s.dir, err = os.MkdirTemp("", "tarn-source-"); err != nil {
		return nil, "", err
	}
	certificate, key, err := NewCertificate()
	file := filepath.Join(s.dir, "tls.pem")
	if s.Certificate, err = certificate, errors.Join(err, os.WriteFile(file, []byte(certificate+key), 0o600)); s.account != nil {
		uid, gid := int(s.account.Uid), int(s.account.Gid)
		err = errors.Join(err, os.Chown(s.dir, uid, gid), os.Chown(file, uid, gid))
	}
	return s, postgresPrograms, err
}

// NewCertificate returns one for 127.0.0.1 that signs itself, and its key, as PEM.
func NewCertificate() (certificate, key string, _ error) {
	private, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return "", "", err
	}
	template := &x509.Certificate{
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	}
	template.Subject.CommonName = "loopback"
	signed, signErr := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	encoded, keyErr := x509.MarshalPKCS8PrivateKey(private)
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})),
		string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})), errors.Join(signErr, keyErr)
}

func (s *Server) program(ctx context.Context, command []string) *exec.Cmd {
	cmd := exec.CommandContext(context.WithoutCancel(ctx), command[0], command[1:]...)
	cmd.Dir, cmd.Env = s.dir, []string{"LC_ALL=C", "PATH=/usr/sbin:/usr/bin:/bin", "TMPDIR=" + s.dir}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.account, Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (s *Server) begin(ctx context.Context, driver, address string, initialize []string, setUp string) (err error) {
	if output, err := s.program(ctx, initialize).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", initialize[0], err, output)
	}
	if s.Admin, err = sql.Open(driver, address); err != nil {
		return err
	}
	s.ready = s.Admin.PingContext
	if err = s.Start(ctx); err == nil {
		_, err = s.Admin.ExecContext(ctx, setUp)
	}
	return err
}

// Start runs the server again after [Server.Stop], and waits until it answers.
func (s *Server) Start(ctx context.Context) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	s.running = s.program(ctx, s.command)
	s.running.Stdout, s.running.Stderr = log, log
	if err := s.running.Start(); err != nil {
		return err
	}
	for deadline := time.Now().Add(2 * time.Minute); s.ready(ctx) != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			content, _ := os.ReadFile(log.Name()) // it only adds to the message
			return fmt.Errorf("%s does not answer: %s", s.command[0], content)
		}
	}
	return nil
}

// Stop shuts the server down.
func (s *Server) Stop() error { return errors.Join(s.running.Process.Signal(s.stop), s.running.Wait()) }

// Close stops the server and deletes its files.
func (s *Server) Close() (err error) {
	if s.Admin != nil {
		err = s.Admin.Close()
	}
	return errors.Join(err, s.Stop(), os.RemoveAll(s.dir))
}
