admin> CREATE CATALOG main; CREATE SCHEMA main.default;
CREATE TABLE t (id INT NOT NULL COMMENT 'key', name VARCHAR(5), at STRUCT<x: INT, y: TINYINT>, seen TIMESTAMP) USING ICEBERG
PARTITIONED BY (bucket(4, id), days(seen)) COMMENT 'sightings' TBLPROPERTIES ('write.delete.mode' = 'merge-on-read');
INSERT INTO t VALUES (1, 'a', struct(1, 1), '2024-01-01 10:00:00'), (2, 'b', NULL, NULL), (3, 'c', struct(3, 3), '1969-12-31 23:59:59.999999');
UPDATE t SET name = upper(name), at.y = id * 10 WHERE id > 1; DELETE FROM t WHERE id = 1; SELECT * FROM t ORDER BY id
----
2 | B | {"x":null,"y":"20"} | NULL
3 | C | {"x":"3","y":"30"} | 1969-12-31T23:59:59.999999Z

admin> DESCRIBE t
----
id | int | key
name | string | NULL
at | struct<x:int,y:int> | NULL
seen | timestamp | NULL

admin> SELECT data_source_format, comment FROM information_schema.tables WHERE table_name = 't'
----
ICEBERG | sightings

admin> INSERT INTO t VALUES (NULL, 'a', NULL, NULL)
----
error [DELTA_NOT_NULL_CONSTRAINT_VIOLATED] The column `id` cannot be NULL.

# A column is its id: a name that comes back does not bring its values back.
admin> ALTER TABLE t RENAME COLUMN name TO label; ALTER TABLE t DROP COLUMN at; ALTER TABLE t ADD COLUMNS (name STRING, at INT);
ALTER TABLE t RENAME COLUMN seen TO noted; INSERT INTO t VALUES (4, 'd', '2024-02-02', 'new', 4); SELECT * FROM t ORDER BY id
----
2 | B | NULL | NULL | NULL
3 | C | 1969-12-31T23:59:59.999999Z | NULL | NULL
4 | d | 2024-02-02T00:00:00.000000Z | new | 4

admin> SELECT * FROM t VERSION AS OF 'main' WHERE noted < '2000-01-01'
----
3 | C | 1969-12-31T23:59:59.999999Z | NULL | NULL

admin> ALTER TABLE t DROP COLUMN noted
----
error [UNSUPPORTED_FEATURE.DROP_PARTITION_COLUMN] The table is partitioned by day(noted). Drop that partition field first.

admin> ALTER TABLE t REPLACE PARTITION FIELD days(noted) WITH truncate(1, label); ALTER TABLE t DROP COLUMN noted;
ALTER TABLE t DROP PARTITION FIELD bucket(4, id); ALTER TABLE t ADD PARTITION FIELD name;
INSERT INTO t VALUES (5, 'ee', '', 5); DELETE FROM t WHERE id = 2; OPTIMIZE t FULL; SELECT * FROM t ORDER BY id
----
3 | C | NULL | NULL
4 | d | new | 4
5 | ee |  | 5

admin> SELECT id FROM t WHERE name = ''
----
5

admin> ALTER TABLE t DROP PARTITION FIELD hours(id)
----
error [PARTITION_FIELD_NOT_FOUND] The table is not partitioned by hour(id). DESCRIBE DETAIL says by what it is.

admin> ALTER TABLE t ADD PARTITION FIELD hours(id)
----
error [INVALID_PARTITION_COLUMN_DATA_TYPE] A table cannot be partitioned by hour(id) of the type INT.

admin> ALTER TABLE t ADD PARTITION FIELD bucket(0, id)
----
error [INVALID_PARTITION_TRANSFORM] A width, or a number of buckets, is a positive INT. (line 1, column 42)

admin> ALTER TABLE t ADD PARTITION FIELD name
----
error [COLUMN_ALREADY_EXISTS] The partition field name appears twice.

admin> ALTER TABLE t ADD PARTITION FIELD shuffle(id)
----
error [PARSE_SYNTAX_ERROR] Syntax error at or near 'shuffle': expected a column, or 'bucket', 'truncate', 'year', 'month', 'day' or 'hour'. (line 1, column 35)

admin> ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3', 'team' = 'birds'); COMMENT ON TABLE t IS 'new';
ALTER TABLE t UNSET TBLPROPERTIES ('write.delete.mode'); UPDATE t SET at = 0 WHERE id = 3; SHOW TBLPROPERTIES t
----
team | birds

admin> ALTER TABLE t SET TBLPROPERTIES ('format-version' = '2')
----
error [ICEBERG_INVALID_METADATA] Iceberg does not allow this definition: invalid argument: downgrading format version from 3 to 2 is not allowed.

admin> ALTER TABLE t SET TBLPROPERTIES ('write.merge.mode' = 'lazy')
----
error [INVALID_PARAMETER_VALUE] The property write.merge.mode must be copy-on-write or merge-on-read, not "lazy".

admin> ALTER TABLE t SET TBLPROPERTIES ('delta.enableChangeDataFeed' = true)
----
error [INVALID_PARAMETER_VALUE] The property delta.enableChangeDataFeed is Delta's, and means nothing to an Iceberg table.

admin> ALTER TABLE t SET TBLPROPERTIES ('write.data.path' = '$LAKE/elsewhere')
----
error [ICEBERG_PATH_OUTSIDE_TABLE] The table names the file "$LAKE/elsewhere", which is not inside its folder.

admin> ALTER TABLE t SET TBLPROPERTIES ('schema.name-mapping.default' = '[]')
----
error [UNSUPPORTED_FEATURE] Changing schema.name-mapping.default with SQL is not supported.

admin> ALTER TABLE t ADD CONSTRAINT positive CHECK (id > 0)
----
error [UNSUPPORTED_FEATURE] A constraint, default or generated column in an Iceberg table is not supported.

admin> ALTER TABLE t CLUSTER BY (id)
----
error [UNSUPPORTED_FEATURE] CLUSTER BY on an Iceberg table is not supported.

admin> SELECT * FROM t VERSION AS OF 7
----
error [ICEBERG_SNAPSHOT_NOT_FOUND] The table has no snapshot 7. DESCRIBE HISTORY lists those that it has.

admin> SELECT * FROM t VERSION AS OF 'audit'
----
error [ICEBERG_SNAPSHOT_NOT_FOUND] The table has no branch or tag "audit".

admin> SELECT * FROM t TIMESTAMP AS OF '2001-01-01'
----
error [ICEBERG_SNAPSHOT_NOT_FOUND] The timestamp is before the table's oldest snapshot.

admin> SELECT * FROM table_changes('t', 0)
----
error [UNSUPPORTED_FEATURE] The change feed of an Iceberg table is not supported.

admin> CREATE TABLE copy CLONE t; TRUNCATE TABLE t; SELECT (SELECT count(*) FROM t), (SELECT count(*) FROM copy), data_source_format
FROM information_schema.tables WHERE table_name = 'copy'
----
0 | 3 | ICEBERG

admin> CREATE OR REPLACE TABLE t USING ICEBERG PARTITIONED BY (years(day), s.k) AS
SELECT DATE '1969-06-01' AS day, named_struct('k', 1.5) AS s, map('k', array(named_struct('z', 1))) AS m; SELECT * FROM t WHERE s.k = 1.5
----
1969-06-01 | {"k":"1.5"} | {"k":[{"z":"1"}]}

admin> CREATE OR REPLACE TABLE t USING DELTA AS SELECT 1 AS id
----
error [UNSUPPORTED_FEATURE] Replacing a table in the format ICEBERG by one in the format DELTA is not supported.

admin> CREATE TABLE plain (id INT); ALTER TABLE plain ADD PARTITION FIELD id
----
error [UNSUPPORTED_FEATURE] Changing the partitioning of a table that is not Iceberg is not supported.

admin> CREATE TABLE wrong (id INT, n INT) PARTITIONED BY (bucket(2, id))
----
error [COLUMN_NOT_DEFINED_IN_TABLE] The partition column `bucket(2, id)` is not a column of the table.

admin> CREATE TABLE wrong USING ICEBERG AS SELECT INTERVAL 1 DAY AS span
----
error [UNSUPPORTED_FEATURE] The type INTERVAL DAY in an Iceberg table is not supported.

admin> CREATE TABLE wrong (id INT) USING ICEBERG PARTITIONED BY (day(nothing))
----
error [COLUMN_NOT_DEFINED_IN_TABLE] The table has no column to partition by day(nothing).

admin> CREATE EXTERNAL LOCATION lake URL 'file://$LAKE';
CREATE TABLE far USING ICEBERG LOCATION 'file://$LAKE/a b' AS SELECT 1 AS id, array(named_struct('x', 1, 'y', 1.5F)) AS path;
ALTER TABLE far RENAME COLUMN path.element.x TO z; ALTER TABLE far ALTER COLUMN path.element.y TYPE DOUBLE;
ALTER TABLE far ADD COLUMNS (path.element.x STRING FIRST); ALTER TABLE far ALTER COLUMN id TYPE BIGINT;
INSERT INTO far VALUES (2, NULL); SELECT * FROM far WHERE id < 3 ORDER BY id
----
1 | [{"x":null,"z":"1","y":"1.5"}]
2 | NULL

admin> ALTER TABLE far ALTER COLUMN id TYPE DECIMAL(30,0)
----
error [NOT_SUPPORTED_CHANGE_COLUMN] Iceberg cannot change id from BIGINT to DECIMAL(30,0).

admin> CREATE TABLE wrong USING ICEBERG LOCATION 'file://$LAKE/a b' AS SELECT 1 AS id
----
error [LOCATION_OVERLAP] file://$LAKE/a%20b overlaps a table, a volume or managed storage.

admin> CREATE TABLE wrong (id INT) USING ICEBERG PARTITIONED BY (truncate(10, id)); INSERT INTO wrong VALUES (-2147483648)
----
error [INVALID_PARTITION_VALUE] A value of the partition field "id_trunc" is outside the range of its type.

# Filters and masks bind as on any table.
admin> CREATE TABLE people (id INT, secret STRING) USING ICEBERG TBLPROPERTIES ('format-version' = '3');
INSERT INTO people VALUES (1, '1'), (2, 'x'), (3, '3');
CREATE FUNCTION odd(id INT) RETURN id % 2 = 1 OR current_user() = 'admin';
CREATE FUNCTION hide(secret STRING) RETURN if(current_user() = 'admin', secret, '0');
ALTER TABLE people SET ROW FILTER odd ON (id); ALTER TABLE people ALTER COLUMN secret SET MASK hide;
GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG main TO ana
----
ok

ana> SELECT id, CAST(secret AS INT) FROM people WHERE secret = '0' ORDER BY id
----
1 | 0
3 | 0

ana> DELETE FROM people WHERE id < 3
----
1

admin> SELECT * FROM people ORDER BY id
----
2 | x
3 | 3

ana> SELECT * FROM people VERSION AS OF 'main'
----
error [INSUFFICIENT_PERMISSIONS] Time travel is refused while a row filter or column mask on main.default.people binds ana.

ana> ALTER TABLE people ADD PARTITION FIELD secret
----
error [INSUFFICIENT_PERMISSIONS] Changing the partitioning is refused while a row filter or column mask on main.default.people binds ana.

ana> ALTER TABLE people RENAME COLUMN secret TO open
----
error [COLUMN_USED_BY_POLICY] The table's mask of secret uses the column secret, so it cannot be dropped, renamed or given another type.

ben> SELECT * FROM people
----
error [TABLE_OR_VIEW_NOT_FOUND] The table main.default.people does not exist, or you may not see it.
