package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/internal/client"
	"tarn/tests/harness"
)

const (
	invalidValue    = `"type":"InvalidParameterValueException"`
	versionConflict = `"type":"CommitVersionConflictException"`
)

func TestOutsideCommits(t *testing.T) {
	t.Parallel()
	server, user := serveEngines(t)
	admin := server.Admin
	admin.SQL("CREATE TABLE c.s.seven AS SELECT 7 AS n")
	seven := folderOf(t, admin, "/tables/c.s.seven")

	t.Run("one order for both engines", func(t *testing.T) {
		o := createOutside(t, user, "shared")
		etag := o.load().is(http.StatusOK, `"delta.feature.catalogManaged":"supported"`, `"latest-table-version":0`).Metadata.Etag
		first := o.stage(1, commitText(o.add(seven)))
		o.update(etag, first).is(http.StatusOK, `"latest-table-version":1`, `"commits":[]`, etag)
		admin.SQL("INSERT INTO c.s.shared VALUES (1)")
		o.update(etag, first).is(http.StatusOK, `"latest-table-version":2`)
		o.update("", o.stage(1, commitText()), `{"action":"set-latest-backfilled-version","latest-published-version":2}`).
			is(http.StatusConflict, versionConflict)
		o.commit(4, o.add(seven)).is(http.StatusBadRequest, "next version is 3")
		o.update("", `{"action":"set-latest-backfilled-version","latest-published-version":3}`).is(http.StatusBadRequest, "latest is 2")

		o.commit(3, o.metadata(twoColumns, `,"team":"blue","fs.s3a.endpoint":"elsewhere"`)).
			is(http.StatusOK, `"element-type":"string"`, `"metadata":{"elementType":9007199254740993}`, `"team":"blue"`)
		o.update(etag, o.stage(4, commitText())).is(http.StatusConflict, "UpdateRequirementConflictException")
		admin.SQL("INSERT INTO c.s.shared VALUES (2, array('x'))")
		admin.Expect("SELECT n, tags[0] FROM c.s.shared ORDER BY n", "1 | NULL\n2 | x\n7 | NULL")
		for _, shown := range []deltaAnswer{o.load(), o.send("GET", client.Unity+"/tables/c.s.shared", "")} {
			if shown.is(http.StatusOK, "blue", "catalogManaged"); strings.Contains(shown.body, "elsewhere") {
				t.Errorf("engines are told a writer's file system settings: %s", shown.body)
			}
		}
		o.update("", `{"action":"set-table-comment","comment":"Told"}`).is(http.StatusOK, `"latest-table-version":5`)
		admin.Expect("SELECT comment FROM c.information_schema.tables WHERE table_name = 'shared'", "Told")
		admin.Expect(`SELECT request_params['version'], response.status_code FROM system.access.audit WHERE user_identity.email = 'eng' AND
			request_params['full_name_arg'] = 'c.s.shared' AND request_params['operation'] = 'WRITE' ORDER BY 1, 2`,
			"1 | 200\n1 | 200\n1 | 409\n3 | 200\n4 | 400\n4 | 409")
	})

	t.Run("racing writers on two replicas", func(t *testing.T) {
		o, replica := createOutside(t, user, "raced"), server.Replica(t)
		var writers sync.WaitGroup
		for _, writer := range []*outsider{o, o.as(user.At(replica)), o, o.as(user.At(replica))} {
			writers.Go(func() {
				for won := 0; won < 3; {
					answer := writer.commit(*writer.load().is(http.StatusOK).LatestTableVersion+1, writer.add(seven))
					if answer.status == http.StatusOK {
						won++
					} else {
						answer.is(http.StatusConflict, versionConflict)
					}
				}
			})
		}
		for range 3 {
			admin.SQL("INSERT INTO c.s.raced VALUES (1)")
		}
		writers.Wait()
		admin.Expect("SELECT n, count(*) FROM c.s.raced GROUP BY n ORDER BY n", "1 | 3\n7 | 12")
		o.load().is(http.StatusOK, `"latest-table-version":15`)
	})

	t.Run("bad commits change nothing", func(t *testing.T) {
		o := createOutside(t, user, "strict")
		vector := `{"add":{"path":"a","deletionVector":{"storageType":"p","pathOrInlineDv":"file://` + seven + `/v.bin"}}}`
		for action, cause := range map[string]string{
			`{"add":{"path":"../other/a.parquet"}}`:                                  "DELTA_PATH_OUTSIDE_TABLE",
			`{"add":{"path":"%2E%2E/other/a.parquet"}}`:                              "DELTA_PATH_OUTSIDE_TABLE",
			`{"add":{"path":"file://` + o.folder + `2/a"}}`:                          "DELTA_PATH_OUTSIDE_TABLE",
			`{"remove":{"path":"` + seven + `/a"}}`:                                  "DELTA_PATH_OUTSIDE_TABLE",
			`{"cdc":{"path":"s3://bucket/a"}}`:                                       "DELTA_PATH_OUTSIDE_TABLE",
			vector:                                                                   "DELTA_PATH_OUTSIDE_TABLE",
			`{"add":{"path":"a"},"remove":{"path":"b"}}`:                             "several actions",
			`{"add":{"path":"a","size":"big"}}`:                                      "not a Delta action",
			`{"add":`:                                                                "not a Delta action",
			managedProtocol + "\n" + managedProtocol:                                 "more than one",
			strings.Replace(managedProtocol, `"catalogManaged",`, "", 1):             "must have the feature catalogManaged",
			strings.Replace(managedProtocol, `"catalogM`, `"teleport","catalogM`, 1): "teleport",
			strings.ReplaceAll(o.metadata(oneColumn, ""), o.id, "other"):             "io.unitycatalog.tableId",
			o.metadata(strings.Replace(oneColumn, "integer", "hologram", 1), ""):     "hologram",
		} {
			o.commit(1, action).is(http.StatusBadRequest, invalidValue, cause)
		}
		good := o.stage(1, commitText())
		for update, cause := range map[string]string{
			o.stage(1, `{"commitInfo":{"inCommitTimestamp":5}}`):          "before that of version 0",
			o.stage(1, `{"commitInfo":{}}`):                               "inCommitTimestamp",
			strings.Replace(good, `"file-name":"`, `"file-name":"../`, 1): "must be named",
			strings.Replace(good, `"file-size":`, `"file-size":1`, 1):     "bytes",
			good + "," + good: "twice",
			good + `,{"action":"set-properties","updates":{"a":"b"}}`: "the staged commit does not",
			`{"action":"set-columns","columns":` + oneColumn + `}`:    "only with a commit",
			`{"action":"set-fire"}`:                                   "set-fire",
			"":                                                        "no updates",
		} {
			o.update("", update).is(http.StatusBadRequest, invalidValue, cause)
		}
		o.send("POST", deltaSchema+"/tables/strict", `{"updates":[`+good+`]}`).is(http.StatusBadRequest, "assert-table-uuid")
		o.send("POST", deltaSchema+"/tables/strict", `[`).is(http.StatusBadRequest, "BadRequestException")
		o.as(user.WithToken("stale")).load().is(http.StatusUnauthorized, "NotAuthorizedException")
		o.load().is(http.StatusOK, `"latest-table-version":0`)

		o.write(fmt.Sprintf("_delta_log/%020d.json", 1), commitText())
		o.update("", good).is(http.StatusBadRequest, "the catalog did not commit")
	})

	t.Run("a commit that could not be published", func(t *testing.T) {
		o := createOutside(t, user, "held")
		// As after a crash between the decision and the write, Postgres holds a commit that the log lacks.
		content := commitText(o.add(seven))
		o.update("", o.stage(1, content)).is(http.StatusOK)
		published := filepath.Join(o.folder, fmt.Sprintf("_delta_log/%020d.json", 1))
		harness.Must(t, os.Remove(published))
		execSQL(t, server.Database, "INSERT INTO unpublished_commits VALUES ($1, 1, $2)", o.id, []byte(content))
		o.load().is(http.StatusOK, `"latest-table-version":1`)
		if found, err := os.ReadFile(published); string(found) != content {
			t.Errorf("after a load, the log has %q, %v", found, err)
		}
	})

	t.Run("who may commit", func(t *testing.T) {
		admin.SQL("GRANT SELECT, MODIFY ON TABLE c.s.seven TO eng; CREATE VIEW c.s.v AS SELECT 1 AS n; GRANT SELECT ON VIEW c.s.v TO eng")
		closed := &outsider{User: user, t: t, name: "seven", folder: seven}
		closed.id = closed.load().is(http.StatusOK, "ThisTableIsReadOnly").Metadata.TableUUID
		closed.commit(1).is(http.StatusForbidden, "Only Tarn writes")
		closed.send("GET", deltaSchema+"/tables/seven/credentials?operation=READ_WRITE", "").is(http.StatusOK, `"operation":"READ"`)
		closed.send("GET", deltaSchema+"/tables/v", "").is(http.StatusBadRequest, "UnsupportedTableFormatException")
		admin.SQL("ALTER TABLE c.s.seven SET " + openToEngines)
		closed.send("GET", deltaSchema+"/tables/seven/credentials?operation=READ_WRITE", "").is(http.StatusOK, `"operation":"READ_WRITE"`)
		closed.commit(2).is(http.StatusOK)
		for _, shorter := range []string{`,"delta.deletedFileRetentionDuration":"interval 1 day"`, `,"delta.logRetentionDuration":"interval 8 days"`} {
			closed.commit(3, closed.metadata(oneColumn, shorter)).is(http.StatusForbidden, "MANAGE")
		}
		closed.commit(3, strings.Replace(closed.metadata(oneColumn, ""), `"format"`, `"description":"Mine","format"`, 1)).is(http.StatusForbidden, "MANAGE")
		closed.update("", closed.stage(3, `{"commitInfo":{"inCommitTimestamp":9000000000000,"operation":"REPLACE TABLE"}}`)).is(http.StatusForbidden, "MANAGE")

		admin.SQL(`CREATE FUNCTION c.s.small(n INT) RETURN n < 5;
			CREATE POLICY p ON TABLE c.s.seven ROW FILTER c.s.small TO eng FOR TABLES MATCH COLUMNS has_tag('key') AS k USING COLUMNS (k);
			ALTER TABLE c.s.seven ALTER COLUMN n SET TAGS ('key' = '')`)
		closed.commit(3).is(http.StatusForbidden, "row filter")
		closed.load().is(http.StatusForbidden, "row filter")
		closed.as(admin).commit(3, closed.metadata(strings.Replace(oneColumn, `"n"`, `"m"`, 1), "")).is(http.StatusBadRequest, "COLUMN_USED_BY_POLICY")
	})

	t.Run("external tables", func(t *testing.T) {
		admin.SQL("CREATE EXTERNAL LOCATION lake URL 'file://" + server.Lake + "'")
		o := &outsider{User: admin, t: t, name: "ext", folder: server.Lake + "/ext"}
		created := o.send("POST", deltaSchema+"/tables", `{"name":"ext","table-type":"EXTERNAL","location":"file://`+o.folder+`","columns":`+oneColumn+
			`,"protocol":{"min-reader-version":1,"min-writer-version":7,"writer-features":["appendOnly"]},"properties":{"option.fs.token":"secret"}}`).
			is(http.StatusOK, "delta.feature.appendOnly")
		o.id = created.Metadata.TableUUID
		admin.Expect("SHOW TBLPROPERTIES c.s.ext", "delta.feature.appendOnly | supported\ndelta.minReaderVersion | 1\ndelta.minWriterVersion | 7")
		o.commit(1).is(http.StatusBadRequest, "is external")
		o.update(created.Metadata.Etag, `{"action":"set-partition-columns","partition-columns":["n"]}`,
			`{"action":"set-columns","columns":`+strings.NewReplacer(`"elementType":"s`, `"element-type":"s`).Replace(twoColumns)+`}`,
			`{"action":"update-metadata-snapshot-version","last-commit-version":4,"last-commit-timestamp-ms":5}`).
			is(http.StatusOK, `"element-type":"string"`, `"partition-columns":["n"]`, `"last-commit-version":4`)
		o.update(created.Metadata.Etag, `{"action":"remove-properties","removals":["a"]}`).is(http.StatusConflict)
		o.send("POST", deltaSchema+"/tables/ext/rename", `{"new-name":"seven"}`).is(http.StatusConflict, "AlreadyExistsException")
		o.send("DELETE", deltaSchema+"/tables/ext", "").is(http.StatusNoContent)
		o.load().is(http.StatusNotFound, "NoSuchTableException")
	})
}

func TestStagingTables(t *testing.T) {
	t.Parallel()
	server, user := serveEngines(t)
	o, rival := stageTable(t, user, "t"), stageTable(t, user, "t")
	server.Admin.Expect("SHOW TABLES IN c.s", "")
	server.Admin.Expect("SHOW TABLES DROPPED IN c.s", "")
	server.Admin.Fails("UNDROP TABLE c.s.t", "TABLE_OR_VIEW_NOT_FOUND")
	o.create().is(http.StatusBadRequest, "does not exist")
	o.writeFirst(`{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`, o.metadata(oneColumn, ""))
	o.create().is(http.StatusBadRequest, "must have the feature")
	o.writeFirst(managedProtocol, o.metadata(oneColumn, ""), `{"add":{"path":"`+rival.folder+`/a"}}`)
	o.create().is(http.StatusBadRequest, "DELTA_PATH_OUTSIDE_TABLE")
	o.writeFirst(managedProtocol, o.metadata(oneColumn, ""))
	o.as(server.Admin).create().is(http.StatusNotFound, "NoSuchTableException")
	o.create().is(http.StatusOK, o.id)
	rival.writeFirst(managedProtocol, rival.metadata(oneColumn, ""))
	rival.create().is(http.StatusConflict, "AlreadyExistsException")
	o.name = "again"
	o.create().is(http.StatusNotFound, "STAGING_TABLE_NOT_FOUND")

	// Both staging tables' time runs out. Only the abandoned one goes.
	harness.Must(t, server.Stop(syscall.SIGTERM))
	execSQL(t, server.Database, "UPDATE river_job SET scheduled_at = now(), state = 'available' WHERE kind = 'purge'")
	server.Flags = append(server.Flags, "--undrop-window", "1ms")
	harness.Must(t, server.Start(t.Context()))
	admin := server.Admin.At(server.Process)
	rival.name = "late"
	rival.as(user.At(server.Process)).create().is(http.StatusNotFound, "may have expired")
	for deadline := time.Now().Add(time.Minute); admin.SQL("SELECT 1 FROM system.access.audit WHERE action_name = 'purgeTable'") == ""; {
		if time.Sleep(100 * time.Millisecond); time.Now().After(deadline) {
			t.Fatal("the abandoned staging table was not purged")
		}
	}
	if !isGone(rival.folder) || isGone(o.folder) {
		t.Errorf("gone: the abandoned folder %t, the table's %t", isGone(rival.folder), isGone(o.folder))
	}
	admin.Expect("SELECT count(*) FROM c.s.t", "0")
}

func execSQL(t *testing.T, url, statement string, args ...any) {
	database, err := pgx.Connect(t.Context(), url)
	harness.Must(t, err)
	defer database.Close(t.Context())
	_, err = database.Exec(t.Context(), statement, args...)
	harness.Must(t, err)
}
