admin> CREATE CATALOG main; CREATE SCHEMA main.default;
CREATE TABLE t (id INT NOT NULL, name VARCHAR(5), at STRUCT<x: INT, y: INT>);
INSERT INTO t VALUES (1, 'a', struct(1, 1)), (2, 'b', NULL); INSERT INTO t VALUES (3, 'c', struct(3, 3)), (4, NULL, struct(4, 4));
UPDATE t AS u SET u.name = upper(name), at.y = id * 10 WHERE id BETWEEN 2 AND 3
----
2

admin> SELECT * FROM t ORDER BY id
----
1 | a | {"x":"1","y":"1"}
2 | B | {"x":null,"y":"20"}
3 | C | {"x":"3","y":"30"}
4 | NULL | {"x":"4","y":"4"}

# A condition that is NULL keeps its row.
admin> DELETE FROM t WHERE name <> 'B' AND id IN (SELECT max(id) - 1 FROM t UNION SELECT 4); SELECT id FROM t ORDER BY id
----
1
2
4

admin> UPDATE t SET id = NULL WHERE id = 1
----
error [DELTA_NOT_NULL_CONSTRAINT_VIOLATED] The column `id` cannot be NULL.

admin> UPDATE t SET name = 'too long'
----
error [DELTA_EXCEED_CHAR_VARCHAR_LIMIT] A value is too long for the column `name` of type VARCHAR(5).

admin> UPDATE t SET at = NULL, at.x = 1
----
error [DELTA_CONFLICT_SET_COLUMN] `at`.`x` is assigned twice. (line 1, column 25)

admin> UPDATE t SET nme = 'x'
----
error [UNRESOLVED_COLUMN.WITH_SUGGESTION] There is no column `nme`. Did you mean one of `name`, `at`, `id`? (line 1, column 14)

admin> UPDATE t SET id = sum(id)
----
error [UNSUPPORTED_EXPR_FOR_OPERATOR] An assignment cannot use aggregate or window functions. (line 1, column 19)

admin> UPDATE t SET id = 1 / (id - 4)
----
error [DIVIDE_BY_ZERO] Division by zero. Use try_divide to get NULL instead.

admin> DELETE FROM t WHERE false
----
0

admin> MERGE INTO t USING (VALUES (1, 'gone'), (2, 'new'), (5, 'five'), (6, NULL)) s(id, name) ON t.id = s.id
WHEN MATCHED AND s.name = 'gone' THEN DELETE
WHEN MATCHED THEN UPDATE SET name = s.name, at = named_struct('y', 8, 'x', 7)
WHEN NOT MATCHED AND name IS NOT NULL THEN INSERT (id, name) VALUES (id, name)
WHEN NOT MATCHED BY SOURCE AND id > 3 THEN UPDATE SET name = 'alone'
----
4 | 2 | 1 | 1

admin> SELECT * FROM t ORDER BY id
----
2 | new | {"x":"7","y":"8"}
4 | alone | {"x":"4","y":"4"}
5 | five | NULL

admin> MERGE INTO t USING (VALUES (2, 'x'), (2, 'y')) s(id, name) ON t.id = s.id WHEN MATCHED THEN UPDATE SET name = s.name
----
error [DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE] Several source rows would change the same row of the table. Remove the duplicates from the source.

# Several matches are no error if only one changes the row, or if all delete it.
admin> MERGE INTO t USING (VALUES (2, 'x'), (2, 'y')) s(id, name) ON t.id = s.id WHEN MATCHED AND s.name = 'y' THEN UPDATE SET name = s.name
----
1 | 1 | 0 | 0

admin> MERGE INTO t USING (VALUES (5), (5)) s(id) ON t.id = s.id WHEN MATCHED THEN DELETE
----
1 | 0 | 1 | 0

admin> MERGE INTO t USING (SELECT 2 AS id) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET *
----
error [DELTA_MERGE_UNRESOLVED_EXPRESSION] * needs the column `name` in the source. (line 1, column 54)

admin> MERGE INTO t USING (SELECT 2 AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE WHEN MATCHED AND true THEN DELETE
----
error [NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION] An earlier clause without a condition leaves no rows for this one. (line 1, column 79)

admin> MERGE INTO t USING (SELECT 9 AS id) s ON t.id = s.id WHEN NOT MATCHED THEN INSERT (id) VALUES (t.id)
----
error [UNRESOLVED_COLUMN.WITH_SUGGESTION] There is no column `t`.`id`. Did you mean one of `id`? (line 1, column 96)

admin> MERGE WITH SCHEMA EVOLUTION INTO t USING (VALUES (2, 1.5), (7, 2.5)) s(id, score) ON t.id = s.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
SELECT * FROM t ORDER BY id
----
2 | y | {"x":"7","y":"8"} | 1.5
4 | alone | {"x":"4","y":"4"} | NULL
7 | NULL | NULL | 2.5

admin> SELECT id FROM t VERSION AS OF 2 EXCEPT SELECT old.id FROM t VERSION AS OF 1 + 3 old
----
3

admin> SELECT * FROM t VERSION AS OF 99
----
error [DELTA_VERSION_NOT_FOUND] The table has no version 99. It has those from 0 to 8.

admin> SELECT * FROM t TIMESTAMP AS OF '2001-01-01'
----
error [DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION] The timestamp is before the table's oldest version.

admin> SELECT * FROM t TIMESTAMP AS OF current_timestamp() + INTERVAL 1 DAY
----
error [DELTA_TIMESTAMP_GREATER_THAN_COMMIT] The timestamp is after the table's last commit. Ask for version 8 instead.

admin> RESTORE TABLE t TO VERSION AS OF 1; SELECT * FROM t ORDER BY id
----
1 | a | {"x":"1","y":"1"}
2 | b | NULL

admin> DESCRIBE t
----
id | int | NULL
name | varchar(5) | NULL
at | struct<x:int,y:int> | NULL

admin> CREATE TABLE twin DEEP CLONE t VERSION AS OF 2; TRUNCATE TABLE t; SELECT (SELECT count(*) FROM t), count(*) FROM twin
----
0 | 4

admin> INSERT INTO twin (name) VALUES ('x')
----
error [DELTA_NOT_NULL_CONSTRAINT_VIOLATED] The column `id` cannot be NULL.

# Partitions
admin> CREATE TABLE p (day DATE, n INT, place STRING) PARTITIONED BY (place, day);
INSERT INTO p VALUES ('2024-01-01', 1, 'a/b=%c'), ('2024-01-02', 2, 'NULL'), (NULL, 3, NULL), ('2024-01-01', 4, 'é');
UPDATE p SET place = 'moved' WHERE n = 3;
INSERT INTO p REPLACE WHERE day = '2024-01-01' VALUES ('2024-01-01', 5, 'é');
SELECT * FROM p ORDER BY n
----
2024-01-02 | 2 | NULL
NULL | 3 | moved
2024-01-01 | 5 | é

admin> INSERT INTO p REPLACE WHERE day = '2024-01-01' VALUES ('2024-01-02', 6, 'x')
----
error [DELTA_REPLACE_WHERE_MISMATCH] A new row does not meet the condition of REPLACE WHERE.

admin> INSERT INTO p VALUES (NULL, 7, '')
----
error [DELTA_INVALID_PARTITION_VALUE] The partition column place cannot hold an empty string, which Delta would turn into NULL.

admin> CREATE TABLE whole (n INT) PARTITIONED BY (n)
----
error [ALL_PARTITION_COLUMNS_NOT_ALLOWED] A table needs a column besides its partition columns.

# Columns and constraints
admin> ALTER TABLE p ADD COLUMNS (tags ARRAY<STRUCT<k: STRING>> FIRST, note STRING AFTER n); ALTER TABLE p RENAME COLUMN n TO m
----
error [DELTA_UNSUPPORTED_COLUMN_CHANGE] Renaming or dropping a column needs column mapping, which some older readers lack. Turn it on with ALTER TABLE … SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name').

admin> ALTER TABLE p SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name'); ALTER TABLE p ALTER COLUMN n SET TAGS ('k' = 'v');
ALTER TABLE p RENAME COLUMN n TO m; ALTER TABLE p RENAME COLUMN place TO spot; UPDATE p SET note = 'old';
ALTER TABLE p DROP COLUMN note; ALTER TABLE p ADD COLUMNS (note STRING, n STRUCT<a: MAP<INT, STRUCT<b: INT>>>);
ALTER TABLE p ALTER COLUMN note SET DEFAULT 'none';
INSERT INTO p (m, tags, n) VALUES (8, array(struct('k')), struct(map(1, struct(2))));
SELECT * FROM p WHERE m > 2 ORDER BY m
----
NULL | NULL | 3 | moved | NULL | NULL
NULL | 2024-01-01 | 5 | é | NULL | NULL
[{"k":"k"}] | NULL | 8 | NULL | none | {"a":{"1":{"b":"2"}}}

admin> SELECT column_name, tag_name FROM system.information_schema.column_tags
----
m | k

admin> ALTER TABLE p DROP COLUMN day
----
error [DELTA_UNSUPPORTED_DROP_PARTITION_COLUMN] The partition column day cannot be dropped.

admin> ALTER TABLE p SET TBLPROPERTIES ('delta.columnMapping.mode' = 'none')
----
error [UNSUPPORTED_FEATURE] Changing the column mapping mode from "name" to "none" is not supported.

admin> ALTER TABLE p ADD CONSTRAINT big CHECK (m > 2)
----
error [DELTA_NEW_CHECK_CONSTRAINT_VIOLATION] Some rows violate the new constraint big.

admin> ALTER TABLE p ADD CONSTRAINT known CHECK (m IN (SELECT id FROM t))
----
error [UNSUPPORTED_FEATURE] In the constraint `known`: A subquery is not supported.

admin> ALTER TABLE p ALTER COLUMN day SET NOT NULL
----
error [DELTA_NEW_NOT_NULL_VIOLATION] The column day has NULL in some rows.

admin> ALTER TABLE p ADD CONSTRAINT positive CHECK (m > 0); UPDATE p SET m = m - 2
----
error [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] A row violates the CHECK constraint `positive` (m > 0).

admin> INSERT INTO p (m) VALUES (NULL)
----
error [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] A row violates the CHECK constraint `positive` (m > 0).

admin> ALTER TABLE p DROP COLUMN m
----
error [UNRESOLVED_COLUMN.WITH_SUGGESTION] In the constraint `positive`: There is no column `m`. Did you mean one of `n`, `day`, `note`, `spot`, `tags`? (line 1, column 1)

admin> ALTER TABLE p UNSET TBLPROPERTIES ('delta.constraints.positive')
----
error [UNSUPPORTED_FEATURE] Removing the table property "delta.constraints.positive" is not supported.

admin> COMMENT ON COLUMN p.m IS 'kept'; ALTER TABLE p DROP CONSTRAINT positive; UPDATE p SET m = -m, note = DEFAULT WHERE m = 2;
SELECT m, note, spot FROM p ORDER BY m
----
-2 | none | NULL
3 | NULL | moved
5 | NULL | é
8 | none | NULL

# Deletion vectors and the change feed
admin> CREATE TABLE f TBLPROPERTIES ('delta.enableDeletionVectors' = true, 'delta.enableChangeDataFeed' = true) AS SELECT id, id AS n FROM range(4);
DELETE FROM f WHERE id = 0; UPDATE f SET n = 9 WHERE id = 1;
MERGE INTO f USING (VALUES (2), (2), (7)) s(id) ON f.id = s.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id);
RESTORE f VERSION AS OF 2;
SELECT * EXCEPT (_commit_timestamp) FROM table_changes('f', 1) ORDER BY _commit_version, id, n
----
0 | 0 | delete | 1
1 | 1 | update_preimage | 2
1 | 9 | update_postimage | 2
2 | 2 | delete | 3
7 | NULL | insert | 3
2 | 2 | insert | 4
7 | NULL | delete | 4

# A deleted row causes no error.
admin> SELECT id, 6 div id FROM f WHERE 6 div id > 0 ORDER BY id
----
1 | 6
2 | 3
3 | 2

admin> SELECT * FROM table_changes('t', 1)
----
error [DELTA_MISSING_CHANGE_DATA] Version 1 has no change feed. It starts once delta.enableChangeDataFeed is true.

admin> ALTER TABLE f SET TBLPROPERTIES ('delta.appendOnly' = true); DELETE FROM f
----
error [DELTA_CANNOT_MODIFY_APPEND_ONLY] The table allows appends only: delta.appendOnly is true.

# Defaults, generated columns and identities
admin> CREATE TABLE r (
id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY -2), at TIMESTAMP DEFAULT '2024-01-31 23:00:00' NOT NULL,
day DATE NOT NULL GENERATED ALWAYS AS (CAST(at AS DATE)), n INT DEFAULT 1 + 1, CONSTRAINT early CHECK (day < '2030-01-01')) PARTITIONED BY (day);
INSERT INTO r (n) VALUES (1), (DEFAULT); INSERT INTO r VALUES (DEFAULT, '2025-01-01 01:00:00', DEFAULT, 3); INSERT INTO r (id) VALUES (DEFAULT);
MERGE INTO r USING (VALUES (1, '2026-01-01'), (5, '2027-01-01')) s(n, at) ON r.n = s.n WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
INSERT INTO r (n, at, day) SELECT 6, '2028-01-01 12:00:00', '2028-01-01';
SELECT if(n = 5, id IN (2, 0), id % 2 = 0), count(*) OVER (PARTITION BY id), day, n FROM r ORDER BY id DESC, n
----
true | 1 | 2026-01-01 | 1
true | 1 | 2024-01-31 | 2
true | 1 | 2025-01-01 | 3
true | 1 | 2024-01-31 | 2
true | 1 | 2027-01-01 | 5
true | 1 | 2028-01-01 | 6

admin> INSERT INTO r (id) VALUES (1)
----
error [DELTA_IDENTITY_COLUMNS_EXPLICIT_INSERT_NOT_SUPPORTED] The column `id` is GENERATED ALWAYS AS IDENTITY, and takes no values. Leave it out of the list of columns.

admin> UPDATE r SET id = 1
----
error [DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED] The identity column `id` cannot be updated. (line 1, column 14)

admin> UPDATE r SET day = '2000-01-01'
----
error [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] The column `day` is generated, and was given another value.

admin> UPDATE r SET at = '2031-01-01'
----
error [DELTA_VIOLATE_CONSTRAINT_WITH_VALUES] A row violates the CHECK constraint `early` (day < '2030-01-01').

admin> CREATE TABLE bad (n INT, m INT GENERATED ALWAYS AS (rand()))
----
error [UNSUPPORTED_FEATURE] In the generated column `m`: A subquery or a random value is not supported.

admin> CREATE TABLE bad (n INT DEFAULT array(1))
----
error [INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST] The column `n` is INT, and cannot take a value of type ARRAY<INT>.

# External tables
admin> CREATE EXTERNAL LOCATION lake URL 'file://$LAKE';
CREATE TABLE e (id INT, part STRING) PARTITIONED BY (part) LOCATION 'file://$LAKE/e';
INSERT INTO e VALUES (1, 'a'), (2, 'b'); ALTER TABLE e ADD COLUMN n INT; UPDATE e SET n = 5 WHERE part = 'b'; DELETE FROM e WHERE id = 1;
SELECT * FROM e UNION ALL SELECT *, NULL FROM delta.`file://$LAKE/e` VERSION AS OF 1 ORDER BY id, n
----
1 | a | NULL
2 | b | NULL
2 | b | 5

admin> ALTER TABLE e SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name'); ALTER TABLE e RENAME COLUMN n TO m; SELECT m FROM e
----
5

admin> SHOW COLUMNS IN e
----
id
part
m

admin> CREATE TABLE raw (id INT) USING PARQUET LOCATION 'file://$LAKE/raw'; INSERT INTO raw VALUES (1)
----
error [UNSUPPORTED_FEATURE] Writing to an external table in the format PARQUET is not supported.

# Row filters and masks
admin> CREATE TABLE g (id INT, code STRING, secret STRUCT<a: INT, b: INT>) TBLPROPERTIES ('delta.enableChangeDataFeed' = true, 'delta.columnMapping.mode' = 'name');
INSERT INTO g VALUES (1, '10', struct(1, 2)), (2, 'hidden', struct(3, 4)), (3, '30', struct(5, 6));
CREATE FUNCTION odd(id INT) RETURNS BOOLEAN RETURN id % 2 = 1;
CREATE FUNCTION blank(s STRUCT<a: INT, b: INT>) RETURNS STRUCT<a: INT, b: INT> RETURN named_struct('a', 0, 'b', 0);
ALTER TABLE g SET ROW FILTER odd ON (id); ALTER TABLE g ALTER COLUMN secret SET MASK blank;
UPDATE g SET secret.a = secret.b + CAST(code AS INT) WHERE CAST(code AS INT) < 20
----
1

admin> MERGE INTO g USING (VALUES (2), (2), (1)) s(id) ON g.id = s.id AND CAST(g.code AS INT) > 0
WHEN MATCHED AND secret.b > 0 THEN UPDATE SET code = 'saw' WHEN NOT MATCHED THEN INSERT (id) VALUES (id) WHEN NOT MATCHED BY SOURCE THEN DELETE
----
3 | 0 | 1 | 2

admin> SELECT * FROM table_changes('g', 1)
----
error [INSUFFICIENT_PERMISSIONS] Reading the change feed is refused while a row filter or column mask on main.default.g binds admin.

admin> SELECT * FROM g VERSION AS OF 1
----
error [INSUFFICIENT_PERMISSIONS] Time travel is refused while a row filter or column mask on main.default.g binds admin.

admin> INSERT INTO g REPLACE WHERE id = 1 VALUES (1, NULL, NULL)
----
error [INSUFFICIENT_PERMISSIONS] REPLACE WHERE is refused while a row filter or column mask on main.default.g binds admin.

admin> ALTER TABLE g ADD CONSTRAINT probe CHECK (code <> 'hidden')
----
error [INSUFFICIENT_PERMISSIONS] Adding a constraint is refused while a row filter or column mask on main.default.g binds admin.

admin> ALTER TABLE g ALTER COLUMN code SET NOT NULL
----
error [INSUFFICIENT_PERMISSIONS] Adding a constraint is refused while a row filter or column mask on main.default.g binds admin.

admin> ALTER TABLE g DROP COLUMN secret
----
error [COLUMN_USED_BY_POLICY] The table's mask of secret uses the column secret, so it cannot be dropped, renamed or given another type.

admin> ALTER TABLE g RENAME COLUMN id TO key
----
error [COLUMN_USED_BY_POLICY] The table's row filter uses the column id, so it cannot be dropped, renamed or given another type.

admin> ALTER TABLE g DROP ROW FILTER; ALTER TABLE g ALTER COLUMN secret DROP MASK; SELECT * FROM g ORDER BY id, code
----
1 | 10 | {"a":"10","b":"2"}
2 | NULL | NULL
2 | NULL | NULL
2 | hidden | {"a":"3","b":"4"}

admin> CREATE TABLE born (id INT, secret STRUCT<a: INT, b: INT> MASK blank) WITH ROW FILTER odd ON (id);
INSERT INTO born VALUES (1, struct(1, 1)), (2, struct(2, 2)); SELECT * FROM born
----
1 | {"a":"0","b":"0"}

admin> CREATE VIEW v AS SELECT * FROM g; DELETE FROM v
----
error [EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE] main.default.v is a view, and views are read-only.

admin> SELECT * FROM v VERSION AS OF 0
----
error [UNSUPPORTED_FEATURE.TIME_TRAVEL] Only a table has earlier versions, and `v` is none. (line 1, column 15)

admin> CREATE OR REPLACE TABLE v (id INT)
----
error [EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE] main.default.v is a view, and so cannot be replaced by a table.

# A rule must not be a way to ask about a masked value.
admin> CREATE FUNCTION star(v STRING) RETURNS STRING RETURN '*';
CREATE TABLE probe (id INT, n INT, other STRING, p STRING MASK star, start STRING GENERATED ALWAYS AS (substr(p, 1, n)) MASK star,
CONSTRAINT after CHECK (start > other)) TBLPROPERTIES ('delta.columnMapping.mode' = 'name');
INSERT INTO probe (id, n, other, p) VALUES (1, 1, 'a', 'secret'); UPDATE probe SET id = 2
----
1

admin> UPDATE probe SET n = 100
----
error [INSUFFICIENT_PERMISSIONS] The update would have the generated column `start` computed anew from the column `p`, which is masked for you. Assign that column too.

admin> UPDATE probe SET start = 's'
----
error [INSUFFICIENT_PERMISSIONS] The update would have the generated column `start` computed anew from the column `p`, which is masked for you. Assign that column too.

admin> MERGE INTO probe USING (SELECT 'm' AS guess) ON true WHEN MATCHED THEN UPDATE SET other = guess
----
error [INSUFFICIENT_PERMISSIONS] The update would have the constraint `after` computed anew from the column `p`, which is masked for you. Assign that column too.

admin> UPDATE probe SET n = 2, other = 'b', p = 'new'
----
1

admin> ALTER TABLE probe ADD COLUMNS (x STRING, y STRING); ALTER TABLE probe RENAME COLUMN x TO z; ALTER TABLE probe RENAME COLUMN y TO x;
CREATE POLICY unbound ON TABLE probe COLUMN MASK star TO ana FOR TABLES MATCH COLUMNS has_tag('pii') AS c ON COLUMN c;
ALTER TABLE probe ALTER COLUMN p DROP MASK; ALTER TABLE probe ALTER COLUMN start DROP MASK; ALTER TABLE probe ALTER COLUMN x SET TAGS ('pii');
RESTORE probe VERSION AS OF 4
----
error [COLUMN_USED_BY_POLICY] The name x has tags, a mask or a part in a filter, and was not the same column's at that version. Remove those first, and set them again afterwards.

admin> ALTER TABLE probe ADD COLUMN late STRING MASK star; SELECT start, late FROM probe
----
ne | *

admin> GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY, EXECUTE ON CATALOG main TO ben
----
ok

ben> ALTER TABLE probe ADD COLUMN later STRING MASK star
----
error [INSUFFICIENT_PERMISSIONS] ben lacks MANAGE on TABLE main.default.probe. A manager can run: GRANT MANAGE ON TABLE main.default.probe TO ben;

admin> CREATE TABLE pair (s STRUCT<a: INT, b: INT>); INSERT INTO pair VALUES (struct(0, 0)); UPDATE pair SET s = named_struct('b', 10, 'a', 20);
SELECT s.a, s.b FROM pair
----
20 | 10

admin> CREATE TABLE anew TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name') AS SELECT 1 AS id;
CREATE OR REPLACE TABLE anew TBLPROPERTIES (delta.enableChangeDataFeed = true, delta.columnMapping.mode = 'name') AS SELECT 'a' AS id;
SELECT * FROM table_changes('anew', 0)
----
error [DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA] The column id has been replaced since version 0. Read the changes before and after that separately.
