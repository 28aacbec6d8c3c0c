package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"tarn/internal/client"
)

const (
	readTables = 100
	// pageSize is the most that Unity Catalog's API document allows.
	pageSize        = 50
	loadedSnapshots = 20
)

// columns are those of every table: TPC-H's lineitem. Delta and Iceberg spell their types alike, but for integer.
var columns = func() (columns [][2]string) {
	for column := range strings.FieldsSeq(`orderkey:long partkey:long suppkey:long linenumber:long quantity:decimal(15,2) extendedprice:decimal(15,2)
		discount:decimal(15,2) tax:decimal(15,2) returnflag:string linestatus:string shipdate:date commitdate:date receiptdate:date
		shipinstruct:string shipmode:string comment:string`) {
		name, kind, _ := strings.Cut(column, ":")
		columns = append(columns, [2]string{"l_" + name, kind})
	}
	return columns
}()

func tableName(n int) string { return fmt.Sprintf("orders_%04d", n) }

func tablePath(schema, table string) string {
	return client.Unity + "/tables/" + catalogName + "." + schema + "." + table
}

func listingPath(schema string, size int) string {
	return fmt.Sprintf("%s/tables?catalog_name=%s&schema_name=%s&max_results=%d", client.Unity, catalogName, schema, size)
}

func (b *bench) reading(name string, requests func(*server) []string) workload {
	return workload{name: name, prepare: func(ctx context.Context, s *server, length time.Duration) (trial, error) {
		return trial{run: func() (work, error) { return b.hammer(ctx, *s, connections, length, requests(s)) }}, nil
	}}
}

// readWorkloads gives each server the same tables, and checks what it says of them.
func (b *bench) readWorkloads(ctx context.Context, servers []*server) ([]workload, error) {
	gets, vends, loads := make([]string, readTables), map[*server][]string{}, map[*server][]string{}
	for n := range gets {
		gets[n] = tablePath(readSchema, tableName(n))
	}
	for _, s := range servers {
		vends[s], loads[s] = make([]string, readTables), make([]string, writers)
		err := errors.Join(
			each(readTables, func(n int) (err error) {
				vends[s][n], err = s.prepareRead(ctx, n)
				return err
			}),
			s.checkListing(ctx, readSchema, pageSize),
			each(writers, func(n int) (err error) {
				loads[s][n], err = s.prepareLoad(ctx, n)
				return err
			}),
		)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return []workload{
		b.reading("Get table", func(*server) []string { return gets }),
		b.reading(fmt.Sprintf("List %d tables", pageSize), func(*server) []string { return []string{listingPath(readSchema, pageSize)} }),
		b.reading("Vend credentials", func(s *server) []string { return vends[s] }),
		b.reading("Iceberg load table", func(s *server) []string { return loads[s] }),
	}, nil
}

// each does count things, as many at once as there are writers.
func each(count int, do func(int) error) error {
	var group errgroup.Group
	group.SetLimit(writers)
	for n := range count {
		group.Go(func() error { return do(n) })
	}
	return group.Wait()
}

// prepareRead has the admin make a table, checks the user's answers about it, and returns the request for its credentials.
func (s *server) prepareRead(ctx context.Context, n int) (string, error) {
	table, err := createDelta(ctx, s.admin, readSchema, tableName(n))
	if err != nil {
		return "", err
	}
	const path = client.Unity + "/temporary-table-credentials"
	described, getErr := s.get(ctx, tablePath(readSchema, tableName(n)))
	vended, vendErr := s.post(ctx, path, object{"table_id": table.id, "operation": "READ"})
	if err := errors.Join(getErr, vendErr, checkTable(described, tableName(n))); err != nil {
		return "", err
	}
	if described.Get("table_id").String() != table.id || localPath(vended.Get("url").String()) != table.folder {
		return "", fmt.Errorf("the table %s in %s is described as %.300s, and vended as %s", table.id, table.folder, described, vended)
	}
	return fmt.Sprintf(`%s {"table_id":%q,"operation":"READ"}`, path, table.id), nil
}

// prepareLoad makes an Iceberg table with a short history, and returns its path.
func (s *server) prepareLoad(ctx context.Context, n int) (string, error) {
	table, err := s.createIceberg(ctx, fmt.Sprint("loaded_", n))
	if err == nil {
		_, err = table.append(ctx, head{}, loadedSnapshots)
	}
	if err != nil {
		return "", err
	}
	return table.path, table.check(ctx, loadedSnapshots)
}

func checkTable(described gjson.Result, name string) error {
	same := slices.EqualFunc(described.Get("columns").Array(), columns, func(got gjson.Result, want [2]string) bool {
		return got.Get("name").String() == want[0] && gjson.Get(got.Get("type_json").String(), "type").String() == want[1]
	})
	if !same || described.Get("name").String() != name {
		return fmt.Errorf("the table %s is described as %.1000s", name, described)
	}
	return nil
}

// checkListing requires the first page to hold the first tables, in order.
func (s *server) checkListing(ctx context.Context, schema string, size int) error {
	page, err := s.get(ctx, listingPath(schema, size))
	listed := page.Get("tables").Array()
	if err == nil && len(listed) != size {
		err = fmt.Errorf("a page of %d tables has %d", size, len(listed))
	}
	for n := 0; err == nil && n < size; n++ {
		if name := listed[n].Get("name").String(); name != tableName(n) {
			err = fmt.Errorf("%s is listed in the place of %s", name, tableName(n))
		}
	}
	if err != nil {
		return err
	}
	return checkTable(listed[size-1], tableName(size-1))
}
