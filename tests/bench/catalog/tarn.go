package main

import (
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"strconv"
	"syscall"

	"tarn/internal/client"
	"tarn/tests/harness"
)

// tarn is a metastore with the catalog, and a user who has its grants through two nested groups.
type tarn struct {
	server
	database string
	replicas []*harness.Process
}

func (b *bench) startTarn(ctx context.Context, name string) (_ *tarn, err error) {
	t := &tarn{server: server{name: "Tarn", iceberg: client.Iceberg}}
	if t.database, err = b.postgres.NewDatabase(ctx, name); err != nil {
		return nil, err
	}
	dir := filepath.Join(b.dir, name)
	first := &harness.Process{
		DataDir: dir, Env: []string{"TARN_DATABASE_URL=" + t.database},
		Flags: []string{"--storage-root", dir + "-storage", "--key-file", dir + ".key"},
	}
	if err := first.Start(ctx); err != nil {
		return nil, err
	}
	t.replicas, t.pid, t.URL, t.admin.URL = []*harness.Process{first}, first.PID(), first.URL, first.URL
	if t.admin.Token, err = first.AdminToken(); err == nil {
		err = errors.Join(t.enroll(ctx), t.furnish(ctx, "staff", "EXTERNAL USE SCHEMA"), t.grant(ctx, "catalog/"+catalogName, "admin", "EXTERNAL USE SCHEMA"))
	}
	if err != nil {
		return nil, errors.Join(err, t.stop())
	}
	return t, nil
}

func (t *tarn) enroll(ctx context.Context) error {
	err := errors.Join(
		t.administer(ctx, client.Tarn+"/principals/users", object{"name": "analyst"}),
		t.administer(ctx, client.Tarn+"/principals/groups", object{"name": "analysts"}, object{"name": "staff"}),
		t.admin.Do(ctx, http.MethodPut, client.Tarn+"/groups/analysts/members/analyst", nil, nil),
		t.admin.Do(ctx, http.MethodPut, client.Tarn+"/groups/staff/members/analysts", nil, nil),
	)
	token, tokenErr := call(ctx, t.admin, http.MethodPost, client.Tarn+"/tokens", object{"principal": "analyst"})
	t.Token = token.Get("secret").String()
	return errors.Join(err, tokenErr)
}

func (t *tarn) addReplica(ctx context.Context) error {
	first := t.replicas[0]
	replica := &harness.Process{DataDir: first.DataDir + strconv.Itoa(len(t.replicas)), Flags: first.Flags, Env: first.Env}
	err := replica.Start(ctx)
	if err == nil {
		t.replicas = append(t.replicas, replica)
	}
	return err
}

func (t *tarn) stop() (err error) {
	for _, replica := range t.replicas {
		err = errors.Join(err, replica.Stop(syscall.SIGTERM))
	}
	return err
}
