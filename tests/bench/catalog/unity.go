package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"

	"tarn/internal/client"
	"tarn/tests/databases"
	"tarn/tests/harness"
)

const (
	// unityProject is relative to the module's root.
	unityProject = "tests/jvm/unity"
	unityUser    = "analyst@example.com"
	unityStart   = 3 * time.Minute
	// quickStart is for its one-off commands.
	quickStart = "-XX:TieredStopAtLevel=1"
)

// unity is Unity Catalog OSS on Postgres, with authorization on, and no audit log or request log.
type unity struct {
	server
	dir     string
	process *exec.Cmd
	exited  chan struct{}
}

func (b *bench) startUnity(ctx context.Context) (_ *unity, err error) {
	u := &unity{server: server{name: "Unity Catalog", iceberg: client.Unity + "/iceberg", peer: true}, dir: filepath.Join(b.dir, "unity")}
	project, err := filepath.Abs(unityProject)
	if err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(project, "target/dependency")); err != nil {
		return nil, fmt.Errorf("find Unity Catalog's jars, which make bench-catalog fetches: %w", err)
	}
	port, portErr := harness.ReservePort()
	_, databaseErr := b.postgres.NewDatabase(ctx, "unity")
	if err := errors.Join(portErr, databaseErr, u.configure(b.postgres.Port)); err != nil {
		return nil, err
	}
	if printed, err := u.java(ctx, project, quickStart, "io.unitycatalog.server.UnityCatalogServer", "--upgrade-schema").CombinedOutput(); err != nil {
		return nil, fmt.Errorf("create Unity Catalog's schema: %w\n%s", err, printed)
	}
	u.URL, u.admin.URL = "http://127.0.0.1:"+port, "http://127.0.0.1:"+port
	log, err := os.Create(u.dir + ".log")
	if err != nil {
		return nil, err
	}
	defer log.Close()
	u.process, u.exited = u.java(ctx, project, "-Xms3g", "-Xmx3g", "-XX:+UseParallelGC", filepath.Join(project, "LoopbackServer.java"), port), make(chan struct{})
	u.process.Stdout, u.process.Stderr = log, log
	if err := u.process.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = u.process.Wait() // it only ends by being killed, or with its reason in the log
		close(u.exited)
	}()
	u.pid = u.process.Process.Pid
	if err = u.await(ctx); err == nil {
		err = u.enroll(ctx, project)
	}
	if err == nil {
		err = errors.Join(u.furnish(ctx, unityUser), u.grant(ctx, "schema/"+catalogName+"."+readSchema, unityUser, "USE SCHEMA", "SELECT"))
	}
	if err != nil {
		u.stop()
		printed, _ := os.ReadFile(log.Name()) // it only adds to the message
		return nil, fmt.Errorf("start Unity Catalog: %w\n%.5000s", err, printed)
	}
	return u, nil
}

func (u *unity) configure(postgresPort string) error {
	conf := filepath.Join(u.dir, "etc/conf")
	err := errors.Join(os.MkdirAll(conf, 0o700), os.Mkdir(filepath.Join(u.dir, "tables"), 0o700))
	for name, lines := range map[string][]string{
		"server.properties": {
			"server.env=dev", "server.authorization=enable", "server.managed-table.enabled=true", "server.iceberg-table.enabled=true",
			"server.storage-credential-cache.enabled=true", "storage-root.tables=file://" + filepath.Join(u.dir, "tables"),
		},
		"hibernate.properties": {
			"hibernate.connection.driver_class=org.postgresql.Driver",
			"hibernate.connection.url=jdbc:postgresql://127.0.0.1:" + postgresPort + "/unity?sslmode=disable",
			"hibernate.connection.user=" + databases.Owner, "hibernate.connection.password=" + strings.ReplaceAll(databases.Password, `\`, `\\`),
			fmt.Sprint("hibernate.connection.pool_size=", connections), "hibernate.default_batch_fetch_size=64",
		},
		"server.log4j2.properties": {"rootLogger.level=off"},
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(conf, name), []byte(strings.Join(lines, "\n")), 0o600))
	}
	return err
}

func (u *unity) java(ctx context.Context, project string, args ...string) *exec.Cmd {
	common := []string{"-Djava.io.tmpdir=" + u.dir, "-cp", filepath.Join(project, "target/dependency/*")}
	cmd := exec.CommandContext(ctx, "java", append(common, args...)...)
	cmd.Dir, cmd.Env = u.dir, []string{"AWS_EC2_METADATA_DISABLED=true", "OTEL_SDK_DISABLED=true", "LC_ALL=C.UTF-8"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	return cmd
}

func (u *unity) await(ctx context.Context) error {
	for timeout := time.After(unityStart); ; {
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", strings.TrimPrefix(u.URL, "http://")); err == nil {
			return conn.Close()
		}
		select {
		case <-u.exited:
			return errors.New("it exited")
		case <-timeout:
			return errors.New("it does not listen")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// enroll adds the user, and signs the token that the server would after a login.
func (u *unity) enroll(ctx context.Context, project string) error {
	printed, err := u.java(ctx, project, quickStart, "io.unitycatalog.server.security.AdminTokenCommand").Output()
	words := strings.Fields(string(printed))
	if err != nil || len(words) == 0 {
		return errors.Join(errors.New("it gave no admin token"), err)
	}
	u.admin.Token = words[len(words)-1]
	token, tokenErr := jwt.ParseSigned(u.admin.Token, []jose.SignatureAlgorithm{jose.RS512})
	encoded, readErr := os.ReadFile(filepath.Join(u.dir, "etc/conf/private_key.der"))
	key, keyErr := x509.ParsePKCS8PrivateKey(encoded)
	if err := errors.Join(tokenErr, readErr, keyErr); err != nil {
		return err
	}
	var claims object
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.RS512, Key: jose.JSONWebKey{Key: key, KeyID: token.Headers[0].KeyID}}, nil)
	if err := errors.Join(err, token.UnsafeClaimsWithoutVerification(&claims)); err != nil {
		return err
	}
	claims["sub"] = unityUser
	u.Token, err = jwt.Signed(signer).Claims(claims).Serialize()
	return errors.Join(err, u.administer(ctx, "/api/1.0/unity-control/scim2/Users",
		object{"displayName": "analyst", "emails": []object{{"value": unityUser, "primary": true}}}))
}

func (u *unity) stop() {
	_ = u.process.Process.Kill() // fails only if it has exited
	<-u.exited
}
