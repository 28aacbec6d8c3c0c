package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"syscall"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"tarn/catalog"
)

const (
	schemaSize     = 1000
	tablesPerUser  = 100
	tablesPerGrant = 10
	usersPerGroup  = 100
)

// filler makes records in the likeness of those that Tarn stored for one table, its schema and its user.
type filler struct {
	tables             int
	top, schema, table catalog.Securable
	user, group        catalog.Principal
	body               []byte
	// grantees are the users and groups that were made.
	grantees []catalog.ID
}

func schemaName(n int) string { return fmt.Sprint("s", n) }

// startFilled returns a stopped Tarn whose catalog has so many tables, a tenth as many grants, and a hundredth as many users.
// They are copied straight into the database, and have no files.
func (b *bench) startFilled(ctx context.Context, name string, tables int) (*tarn, error) {
	t, err := b.startTarn(ctx, name)
	if err != nil {
		return nil, err
	}
	_, err = createDelta(ctx, t.admin, readSchema, tableName(0))
	if err := errors.Join(err, t.replicas[0].Stop(syscall.SIGTERM)); err != nil {
		return nil, err
	}
	f := &filler{tables: tables}
	if err := f.readModels(ctx, t.database); err != nil {
		return nil, err
	}
	// Ids are random, as Tarn's are, so the indexes are quicker to build afterwards.
	parts := []func() error{
		func() error {
			return bulkLoad(ctx, t.database, "records", []string{"id", "type", "document"}, f.records())
		},
		func() error { return bulkLoad(ctx, t.database, "bodies", []string{"revision", "document"}, f.bodies()) },
	}
	return t, each(len(parts), func(n int) error { return parts[n]() })
}

func (f *filler) readModels(ctx context.Context, database string) error {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for name, model := range map[string]any{catalogName: &f.top, readSchema: &f.schema, tableName(0): &f.table, "analyst": &f.user, "analysts": &f.group} {
		if err := conn.QueryRow(ctx, `SELECT document FROM records WHERE document->>'name' = $1`, name).Scan(model); err != nil {
			return fmt.Errorf("read the record of %s: %w", name, err)
		}
	}
	if _, err := conn.Exec(ctx, `DELETE FROM records WHERE id IN ($1, $2, $3)`, f.top.ID, f.schema.ID, f.table.ID); err != nil {
		return err
	}
	return conn.QueryRow(ctx, `SELECT document FROM bodies WHERE revision = $1`, f.table.Revision).Scan(&f.body)
}

// revision is that of the nth table's body. It looks random.
func revision(n int) uuid.UUID { return uuid.NewSHA1(uuid.Nil, fmt.Append(nil, n)) }

func (f *filler) bodies() iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		for n := 0; n < f.tables && yield([]any{[16]byte(revision(n)), f.body}); {
			n++
		}
	}
}

func (f *filler) records() iter.Seq[[]any] {
	return func(yield func([]any) bool) {
		more := true
		put := func(record catalog.Record) {
			document, _ := json.Marshal(record) // plain data always encodes
			more = more && yield([]any{[16]byte(uuid.MustParse(string(record.RecordID()))), catalog.TypeOf(record), document})
		}
		f.principals(put)
		// Of a schema's hundred grants, nine are on the schema. One more is on the catalog, where every request meets it.
		for s := 0; more && s < f.tables/schemaSize; s++ {
			schema := f.schema
			schema.ID, schema.Name, schema.Spelling, schema.Revision = catalog.NewID(), schemaName(s), schemaName(s), ""
			schema.Grants, f.top.Grants = f.grants(9, catalog.UseSchema), append(f.top.Grants, f.grants(1, catalog.UseCatalog)...)
			put(&schema)
			for n := range schemaSize {
				table := f.table
				table.ID, table.Parent, table.Name, table.Spelling = catalog.NewID(), schema.ID, tableName(n), tableName(n)
				table.Revision, table.Owner = catalog.ID(revision(s*schemaSize+n).String()), f.grantees[s%len(f.grantees)]
				if n%tablesPerGrant == 0 && n >= 10*tablesPerGrant {
					table.Grants = f.grants(1, catalog.Select)
				}
				put(&table)
			}
		}
		put(&f.top)
	}
}

func (f *filler) principals(put func(catalog.Record)) {
	group := f.group
	for n := range f.tables / tablesPerUser {
		if n%usersPerGroup == 0 {
			group.ID, group.Name, group.Groups = catalog.NewID(), fmt.Sprint("team_", n/usersPerGroup), nil
			put(&group)
			f.grantees = append(f.grantees, group.ID)
		}
		user := f.user
		user.ID, user.Name, user.Groups = catalog.NewID(), fmt.Sprintf("user_%d@example.com", n), []catalog.Membership{{Group: group.ID}}
		put(&user)
		f.grantees = append(f.grantees, user.ID)
	}
}

func (f *filler) grants(count int, privilege catalog.Privilege) (grants []catalog.Grant) {
	for n, first := 0, rand.IntN(len(f.grantees)); n < count; n++ {
		grants = append(grants, catalog.Grant{Principal: f.grantees[(first+n)%len(f.grantees)], Privilege: privilege, Grantor: "admin"})
	}
	return grants
}

// bulkLoad adds rows to a table whose first column is its primary key. Other tables lose their foreign keys to it.
func bulkLoad(ctx context.Context, database, table string, columns []string, rows iter.Seq[[]any]) error {
	conn, err := pgx.Connect(ctx, database)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, fmt.Sprintf(`ALTER TABLE %[1]s DROP CONSTRAINT %[1]s_pkey CASCADE`, table)); err != nil {
		return err
	}
	next, stop := iter.Pull(rows)
	defer stop()
	source := pgx.CopyFromFunc(func() ([]any, error) {
		row, _ := next() // nil ends the copy
		return row, nil
	})
	if _, err := conn.CopyFrom(ctx, pgx.Identifier{table}, columns, source); err != nil {
		return err
	}
	for _, step := range []string{
		`SET maintenance_work_mem = '256MB'`, fmt.Sprintf(`ALTER TABLE %s ADD PRIMARY KEY (%s)`, table, columns[0]), `VACUUM ANALYZE ` + table,
	} {
		if _, err := conn.Exec(ctx, step); err != nil {
			return err
		}
	}
	return nil
}
