admin> CREATE CATALOG main; CREATE SCHEMA main.default
----
ok

# A table's statistics let decimals be computed in fewer digits. Larger values widen them again.
admin types> CREATE TABLE prices (p DECIMAL(30, 2), q DECIMAL(15, 2)); INSERT INTO prices VALUES (1.25, 2), (9.99, 9.99); SELECT sum(p * q), max(p * q * p), min(p - q) FROM prices
----
decimal(38,4) | decimal(38,6) | decimal(31,2)
102.3001 | 997.002999 | -0.75

admin types> INSERT INTO prices VALUES (999999999999999999999.99, 9999999999999.99); SELECT p * q, p + q, q * q FROM prices ORDER BY p
----
decimal(38,4) | decimal(31,2) | decimal(31,4)
2.5000 | 3.25 | 4.0000
99.8001 | 19.98 | 99.8001
9999999999999989999999900000000000.0001 | 1000000009999999999999.98 | 99999999999999800000000000.0001

admin types> SELECT a.q * b.q, coalesce(a.p, b.q) + 1 FROM (SELECT * FROM prices WHERE q < 3) a JOIN (SELECT max(q) q FROM prices) b
----
decimal(31,4) | decimal(31,2)
19999999999999.9800 | 2.25

# INSERT converts as a cast does, and a failure stores nothing.
admin types> CREATE TABLE t (i INT NOT NULL, d DECIMAL(4, 1), s VARCHAR(3), c CHAR(3), ts TIMESTAMP, n STRUCT<a: BIGINT, b: ARRAY<DOUBLE>>); INSERT INTO t VALUES (1.9, 1.25, 12, 'a', DATE '2024-01-01', struct(1, array(2))), ('2', '3', 'ab   ', NULL, '2024-01-01 01:00:00+01:00', NULL); SELECT * FROM t ORDER BY i
----
int | decimal(4,1) | string | string | timestamp | struct<a:bigint,b:array<double>>
1 | 1.3 | 12 | a   | 2024-01-01T00:00:00.000000Z | {"a":"1","b":["2.0"]}
2 | 3.0 | ab  | NULL | 2024-01-01T00:00:00.000000Z | NULL

admin types> SELECT i, length(c) FROM t WHERE c = 'a'
----
int | int
1 | 3

admin types> INSERT INTO t (i) VALUES (3), (NULL)
----
error [DELTA_NOT_NULL_CONSTRAINT_VIOLATED] The column `i` cannot be NULL.

admin types> INSERT INTO t (i, d) SELECT 3, id * 1000 FROM range(2)
----
error [NUMERIC_VALUE_OUT_OF_RANGE] A value has too many digits for its DECIMAL type.

admin types> INSERT INTO t (i, s) VALUES (3, 'long')
----
error [DELTA_EXCEED_CHAR_VARCHAR_LIMIT] A value is too long for the column `s` of type VARCHAR(3).

admin types> INSERT INTO t (i) VALUES (3000000000)
----
error [CAST_OVERFLOW] A value is out of the range of the type that it is cast to. Use try_cast to get NULL instead.

admin types> INSERT INTO t (i) VALUES (DATE '2024-01-01')
----
error [INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST] The column `i` is INT, and cannot take a value of type DATE.

admin types> INSERT INTO t (i, i) VALUES (1, 2)
----
error [COLUMN_ALREADY_EXISTS] The column `i` is given twice.

admin types> INSERT INTO t VALUES (1)
----
error [INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS] There are 1 values for 6 columns.

admin types> INSERT INTO t BY NAME SELECT named_struct('b', array(1), 'a', 5) AS n, 3 AS I; SELECT count(*), max(n) FROM t
----
bigint | struct<a:bigint,b:array<double>>
3 | {"a":"5","b":["1.0"]}

# CREATE TABLE AS keeps Spark's types.
admin types> CREATE TABLE made AS SELECT 1 / 2 AS half, sum(i) AS total, avg(d) AS mean, split('a,b', ',') AS parts, map('k', 1.5) AS m FROM t; SELECT * FROM made
----
double | bigint | decimal(8,5) | array<string> | map<string,decimal(2,1)>
0.5 | 6 | 2.15000 | ["a","b"] | {"k":"1.5"}

# Names and strings stay text on their way through files.
admin types> CREATE TABLE odd (`a"b` STRING, `$0` STRUCT<`x'y`: INT>, file_row_number INT); INSERT INTO odd VALUES ('\'); DROP TABLE odd; --', struct(1), 7); SELECT `a"b`, `$0`.`x'y`, file_row_number FROM odd
----
string | int | int
'); DROP TABLE odd; -- | 1 | 7

# The engine's own functions are out of reach.
admin types> SELECT current_setting('temp_directory')
----
error [UNRESOLVED_ROUTINE] The function `current_setting` is not built in, and does not exist or is hidden from you. (line 1, column 8)

admin types> SELECT tarn_format(1, 1)
----
error [UNRESOLVED_ROUTINE] The function `tarn_format` is not built in, and does not exist or is hidden from you. (line 1, column 8)

admin types> SELECT * FROM duckdb_settings()
----
error [UNRESOLVABLE_TABLE_VALUED_FUNCTION] The function `duckdb_settings` is not built in, and does not exist or is hidden from you. (line 1, column 15)
