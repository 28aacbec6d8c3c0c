admin> CREATE CATALOG main; CREATE SCHEMA main.default; GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG main TO ana;
CREATE TABLE t (id INT, f FLOAT, d DATE, name VARCHAR(2), s STRUCT<a: TINYINT>, l ARRAY<STRUCT<x: INT>>, m MAP<INT, DECIMAL(3,1)>);
INSERT INTO t VALUES (1, 1.1, '2024-01-31', 'ab', struct(1), array(struct(1), NULL), map(1, 1.5)), (2, NULL, NULL, NULL, NULL, NULL, NULL);
ALTER TABLE t ALTER COLUMN id TYPE BIGINT
----
error [DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP] Changing a column's type needs type widening, which some older readers lack. Turn it on with ALTER TABLE … SET TBLPROPERTIES ('delta.enableTypeWidening' = 'true').

admin> ALTER TABLE t ALTER COLUMN name TYPE VARCHAR(4); ALTER TABLE t SET TBLPROPERTIES ('delta.enableTypeWidening' = 'true');
ALTER TABLE t ALTER COLUMN id TYPE BIGINT; ALTER TABLE t ALTER COLUMN f TYPE DOUBLE; ALTER TABLE t ALTER d TYPE TIMESTAMP_NTZ;
ALTER TABLE t ALTER COLUMN s.a TYPE DECIMAL(12,2); ALTER TABLE t ALTER COLUMN l.element.x TYPE DOUBLE;
ALTER TABLE t ALTER COLUMN m.key TYPE BIGINT; ALTER TABLE t ALTER COLUMN m.value TYPE DECIMAL(6,3);
INSERT INTO t VALUES (5000000000, 1e300, '2024-02-01 10:00:00', 'abcd', struct(1234.56), array(struct(0.5)), map(5000000000, 100.125))
----
1 | 1

admin types> SELECT * FROM t ORDER BY id
----
bigint | double | timestamp_ntz | string | struct<a:decimal(12,2)> | array<struct<x:double>> | map<bigint,decimal(6,3)>
1 | 1.100000023841858 | 2024-01-31T00:00:00.000000 | ab | {"a":"1.00"} | [{"x":"1.0"},null] | {"1":"1.500"}
2 | NULL | NULL | NULL | NULL | NULL | NULL
5000000000 | 1.0E300 | 2024-02-01T10:00:00.000000 | abcd | {"a":"1234.56"} | [{"x":"0.5"}] | {"5000000000":"100.125"}

# The old file's statistics still hold.
admin> SELECT id FROM t WHERE f > 1.1D AND d >= TIMESTAMP_NTZ'2024-01-31 00:00:00' AND s.a = 1
----
1

admin types> SELECT id, s FROM t@v1 ORDER BY id
----
int | struct<a:tinyint>
1 | {"a":"1"}
2 | NULL

admin> SELECT count(*) FROM t@20000101000000000
----
error [DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION] The timestamp is before the table's oldest version.

admin> ALTER TABLE t ALTER COLUMN id TYPE INT
----
error [DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP] The column id cannot be changed from BIGINT to INT, which is no widening that Delta has.

admin> ALTER TABLE t ALTER COLUMN id TYPE DECIMAL(19,0)
----
error [DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP] The column id cannot be changed from BIGINT to DECIMAL(19,0), which is no widening that Delta has.

admin> ALTER TABLE t ALTER COLUMN name TYPE VARCHAR(3)
----
error [DELTA_UNSUPPORTED_ALTER_TABLE_CHANGE_COL_OP] The column name cannot be changed from VARCHAR(4) to VARCHAR(3), which is no widening that Delta has.

admin> ALTER TABLE t ALTER COLUMN l TYPE ARRAY<STRING>
----
error [NOT_SUPPORTED_CHANGE_COLUMN] l cannot be changed from array<struct<x:double>> to ARRAY<STRING>. Change a nested type part by part, as in column.field, column.element or column.value.

admin> ALTER TABLE t ADD CONSTRAINT positive CHECK (id > 0); ALTER TABLE t ALTER COLUMN id TYPE DECIMAL(20,0)
----
error [DELTA_CONSTRAINT_DEPENDENT_COLUMN_CHANGE] A constraint or a generated column uses the column id, so its type cannot be changed.

admin> CREATE TABLE n (id INT, s STRUCT<a: INT, b: STRUCT<c: INT, kept: INT>>, l ARRAY<STRUCT<x: INT>>) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true');
INSERT INTO n VALUES (1, struct(1, struct(2, 2)), array(struct(3))), (2, NULL, NULL);
ALTER TABLE n ADD COLUMNS (s.z STRING FIRST, s.b.d DATE, l.element.y INT AFTER x); ALTER TABLE n ALTER COLUMN id AFTER s; SELECT * FROM n ORDER BY id
----
{"z":null,"a":"1","b":{"c":"2","kept":"2","d":null}} | 1 | [{"x":"3","y":null}]
NULL | 2 | NULL

admin> ALTER TABLE n RENAME COLUMN s.a TO k
----
error [DELTA_UNSUPPORTED_COLUMN_CHANGE] Renaming or dropping a column needs column mapping, which some older readers lack. Turn it on with ALTER TABLE … SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name').

admin> ALTER TABLE n SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name'); ALTER TABLE n DROP COLUMN l.element.x
----
error [DELTA_UNSUPPORTED_COLUMN_CHANGE] Some files may have no other field of l.element than the oldest, which this would drop. Run OPTIMIZE … FULL first.

# A field that is dropped and added again does not get its values back.
admin> OPTIMIZE n FULL; ALTER TABLE n RENAME COLUMN S.a TO k;
ALTER TABLE n DROP COLUMNS (s.b.c, l.element.y); ALTER TABLE n ADD COLUMN s.b.c INT; SELECT * FROM n ORDER BY id
----
{"z":null,"k":"1","b":{"kept":"2","d":null,"c":null}} | 1 | [{"x":"3"}]
NULL | 2 | NULL

admin> ALTER TABLE n DROP COLUMN l.element.x
----
error [UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] Delta cannot store the column l of type array<struct<>>. Cast it to another type.

admin> ALTER TABLE n ADD COLUMN id.x INT
----
error [INVALID_FIELD_NAME] id is INT, not a struct.

admin> ALTER TABLE n ADD COLUMN s.K INT
----
error [COLUMN_ALREADY_EXISTS] The column K appears twice.

admin> MERGE WITH SCHEMA EVOLUTION INTO n
USING (SELECT id, named_struct('extra', 'e', 'k', id * 10) AS s, array(named_struct('x', 1, 'w', true)) AS l FROM range(2, 4)) AS r ON n.id = r.id
WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *;
MERGE WITH SCHEMA EVOLUTION INTO n USING (SELECT 1 AS id, 7 AS more) AS r ON n.id = r.id WHEN MATCHED THEN UPDATE SET s.b.more = r.more;
SELECT id, to_json(s), to_json(l) FROM n ORDER BY id
----
1 | {"k":1,"b":{"kept":2,"more":7}} | [{"x":3}]
2 | {"k":20,"extra":"e"} | [{"x":1,"w":true}]
3 | {"k":30,"extra":"e"} | [{"x":1,"w":true}]

admin> SELECT _change_type, id, to_json(s) FROM table_changes('n', 1) WHERE id = 1 ORDER BY _commit_version, 1
----
insert | 1 | {"k":1,"b":{"kept":2}}
update_postimage | 1 | {"k":1,"b":{"kept":2,"more":7}}
update_preimage | 1 | {"k":1,"b":{"kept":2}}

admin> CREATE FUNCTION blank(s STRUCT<a: INT>) RETURN named_struct('a', 0); CREATE TABLE masked (s STRUCT<a: INT> MASK blank)
----
ok

ana> ALTER TABLE masked ADD COLUMN s.b INT FIRST
----
error [COLUMN_USED_BY_POLICY] The table's mask of s uses the column s, so it cannot be dropped, renamed or given another type.

admin> CREATE TABLE p (v INT DEFAULT 9, year INT, kind STRING) PARTITIONED BY (year, kind);
INSERT INTO p PARTITION (year = '2024', kind = 1) VALUES (1), (DEFAULT); INSERT INTO p PARTITION (year = 2024, kind) SELECT 2, '01';
INSERT INTO p PARTITION (kind, year) VALUES (3, 2025, 'x'); INSERT INTO p PARTITION (kind = NULL) (year) VALUES (2026);
INSERT OVERWRITE p PARTITION (year = 2024, kind = 1) SELECT 4; INSERT OVERWRITE TABLE p PARTITION (YEAR = 2025) BY NAME SELECT 'y' AS kind, 5 AS v;
SELECT * FROM p ORDER BY v
----
2 | 2024 | 01
4 | 2024 | 1
5 | 2025 | y
9 | 2026 | NULL

admin> INSERT INTO p PARTITION (v = 1) VALUES (2024, 'a')
----
error [NON_PARTITION_COLUMN] v is no partition column of the table, or is named twice.

admin> INSERT INTO p PARTITION (year = 1) (v, year) VALUES (1, 2)
----
error [COLUMN_ALREADY_EXISTS] The column `year` is given twice.

admin> CREATE TABLE g (id INT, at TIMESTAMP GENERATED ALWAYS AS (now()))
----
error [DELTA_NON_DETERMINISTIC_EXPRESSION_IN_GENERATED_COLUMN] The generated column `at` depends on the time or the user. A DEFAULT can.

admin> CREATE TABLE g (id INT DEFAULT 'many')
----
error [CAST_INVALID_INPUT] In the default of id: The value 'many' cannot be cast to INT because it is malformed. Use try_cast to get NULL instead.

admin> CREATE TABLE g (name VARCHAR(2) DEFAULT 'long')
----
error [DELTA_EXCEED_CHAR_VARCHAR_LIMIT] In the default of name: A value is too long for the column `name` of type VARCHAR(2).

admin> ALTER TABLE p ALTER COLUMN v SET DEFAULT 1 / 0
----
error [DIVIDE_BY_ZERO] In the default of v: Division by zero. Use try_divide to get NULL instead.

admin> CREATE TABLE c (Amount INT, s STRUCT<Inner: INT>, j STRING, CONSTRAINT ok CHECK (AMOUNT > 0 AND `S`.inner < amount AND j:AMOUNT = 'amount'))
TBLPROPERTIES ('delta.minReaderVersion' = '2', 'delta.minWriterVersion' = '5', 'delta.feature.timestampNtz' = 'supported',
'delta.autoOptimize.optimizeWrite' = 'true', 'delta.autoOptimize.autoCompact' = 'auto', 'delta.checkpointInterval' = '10');
SHOW TBLPROPERTIES c
----
delta.autoOptimize.autoCompact | auto
delta.autoOptimize.optimizeWrite | true
delta.checkpointInterval | 10
delta.constraints.ok | Amount > 0 AND `s`.Inner < Amount AND j:AMOUNT = 'amount'

admin> CREATE TABLE tracked (id INT) TBLPROPERTIES ('delta.enableRowTracking' = 'true', 'delta.checkpointPolicy' = 'v2'); INSERT INTO tracked VALUES (1);
ALTER TABLE tracked SET TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'true'); UPDATE tracked SET id = 2; SELECT * FROM tracked
----
2

admin> ALTER TABLE tracked SET TBLPROPERTIES ('delta.enableInCommitTimestamps' = 'false')
----
error [UNSUPPORTED_FEATURE] Turning off delta.enableInCommitTimestamps is not supported.

admin> ALTER TABLE p SET TBLPROPERTIES ('delta.enableRowTracking' = 'true')
----
error [UNSUPPORTED_FEATURE] Turning on delta.enableRowTracking in a table that has rows is not supported.

admin> ALTER TABLE p SET TBLPROPERTIES ('delta.feature.collations' = 'supported')
----
error [UNSUPPORTED_FEATURE] The Delta table feature "collations" is not supported.
