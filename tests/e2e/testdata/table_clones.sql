admin> CREATE CATALOG main; CREATE SCHEMA main.default; CREATE SCHEMA main.other; GRANT USE CATALOG, USE SCHEMA, CREATE TABLE ON CATALOG main TO staff;
CREATE TABLE t (id BIGINT, part INT, CONSTRAINT small CHECK (id < 100)) PARTITIONED BY (part)
TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name');
INSERT INTO t SELECT id, id % 2 FROM range(6); DELETE FROM t WHERE id = 0
----
1

admin> CREATE TABLE other.c SHALLOW CLONE t; CREATE TABLE other.early SHALLOW CLONE t VERSION AS OF 1 TBLPROPERTIES ('note' = 'x');
UPDATE other.c SET id = 10 WHERE id = 1; INSERT INTO t VALUES (20, 0); CREATE TABLE other.cc SHALLOW CLONE other.c;
SELECT 't', array_sort(collect_list(id)) FROM t UNION ALL SELECT 'c', array_sort(collect_list(id)) FROM other.c
UNION ALL SELECT 'cc', array_sort(collect_list(id)) FROM other.cc UNION ALL SELECT 'early', array_sort(collect_list(id)) FROM other.early ORDER BY 1
----
c | ["2","3","4","5","10"]
cc | ["2","3","4","5","10"]
early | ["0","1","2","3","4","5"]
t | ["1","2","3","4","5","20"]

admin> INSERT INTO other.c VALUES (100, 0)
----
error [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] A row violates the CHECK constraint `small` (id < 100).

admin> CREATE OR REPLACE TABLE t SHALLOW CLONE other.cc
----
error [DELTA_CLONE_AMBIGUOUS_TARGET] A table cannot be a shallow clone of itself, or of a clone of itself. Use RESTORE.

ana> CREATE TABLE mine SHALLOW CLONE t
----
error [TABLE_OR_VIEW_NOT_FOUND] The table main.default.t does not exist, or you may not see it.

admin> GRANT SELECT ON SCHEMA main.other TO ana; GRANT SELECT ON TABLE t TO ben
----
ok

ana> SELECT count(*) FROM other.cc
----
5

admin> CREATE FUNCTION even(id BIGINT) RETURN id % 2 = 0; ALTER TABLE t SET ROW FILTER even ON (id)
----
ok

ana> SELECT count(*) FROM other.cc
----
error [INSUFFICIENT_PERMISSIONS] main.other.cc is a shallow clone, and cannot be read while a row filter or column mask on its source binds ana.

admin> OPTIMIZE other.c FULL
----
error [INSUFFICIENT_PERMISSIONS] main.other.c is a shallow clone, and cannot be read while a row filter or column mask on its source binds admin.

admin> REORG TABLE other.c APPLY (PURGE)
----
error [INSUFFICIENT_PERMISSIONS] main.other.c is a shallow clone, and cannot be read while a row filter or column mask on its source binds admin.

ben> CREATE TABLE mine SHALLOW CLONE t
----
error [INSUFFICIENT_PERMISSIONS] CLONE is refused while a row filter or column mask on main.default.t binds ben.

# A dropped source keeps its filter.
admin> DROP TABLE t; SELECT count(*) FROM other.c
----
error [INSUFFICIENT_PERMISSIONS] main.other.c is a shallow clone, and cannot be read while a row filter or column mask on its source binds admin.

admin> UNDROP TABLE t; ALTER TABLE t DROP ROW FILTER; CREATE OR REPLACE TABLE other.c SHALLOW CLONE t;
SELECT (SELECT sum(id) FROM other.c), (SELECT sum(id) FROM other.c@v1)
----
35 | 24

admin> CREATE EXTERNAL LOCATION lake URL '$LAKE';
CREATE TABLE placed PARTITIONED BY (part) LOCATION '$LAKE/placed' COMMENT 'made here' AS SELECT * FROM t; SELECT sum(id) FROM delta.`$LAKE/placed`
----
35

admin> CREATE TABLE shallow SHALLOW CLONE placed
----
error [UNSUPPORTED_FEATURE] A shallow clone of, or as, anything but a managed Delta table is not supported.

admin> CREATE TABLE deep CLONE t LOCATION '$LAKE/deep'; DROP TABLE deep; CREATE TABLE again LOCATION '$LAKE/deep' AS SELECT 1 AS id
----
error [DELTA_CREATE_TABLE_WITH_NON_EMPTY_LOCATION] file://$LAKE/deep already holds files. A table with new rows or rules needs an empty folder.

admin> SELECT sum(id) FROM delta.`$LAKE/deep`
----
35

# A creation that fails leaves the folder free.
admin> CREATE TABLE ruled LOCATION '$LAKE/ruled' AS SELECT 1 / (id - 1) AS id FROM range(2)
----
error [DIVIDE_BY_ZERO] Division by zero. Use try_divide to get NULL instead.

admin> CREATE TABLE ruled (id INT DEFAULT 1, twice INT GENERATED ALWAYS AS (id * 2), CONSTRAINT positive CHECK (id > 0)) CLUSTER BY (id) LOCATION '$LAKE/ruled';
INSERT INTO ruled (id) VALUES (DEFAULT); REORG TABLE ruled APPLY (CHECKPOINT); SELECT * FROM ruled
----
1 | 2

admin> INSERT INTO ruled (id) VALUES (0)
----
error [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] A row violates the CHECK constraint `positive` (id > 0).

ana> CREATE TABLE outside LOCATION '$LAKE/ana' AS SELECT 1 AS id
----
error [INSUFFICIENT_PERMISSIONS] No external location, table or volume that you may use covers file://$LAKE/ana.
