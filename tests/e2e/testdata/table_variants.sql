admin> CREATE CATALOG main; CREATE SCHEMA main.default;
CREATE TABLE t (id INT, v VARIANT, s STRUCT<a: VARIANT, b: STRUCT<c: INT>>, l ARRAY<ARRAY<VARIANT>>, m MAP<STRING, VARIANT>)
TBLPROPERTIES ('delta.columnMapping.mode' = 'id', 'delta.enableChangeDataFeed' = 'true');
INSERT INTO t SELECT id, v, named_struct('a', v, 'b', named_struct('c', id)), array(array(v)), map('k', v) FROM (SELECT id, parse_json(j) AS v FROM VALUES
(1, '{"b": [1, 2.50, 3e0, null], "a": "x\\/y"}'), (2, 'null'), (3, NULL), (4, '"\\/AAAA"') AS r(id, j));
INSERT INTO t (id) VALUES (5);
SELECT * FROM t ORDER BY id
----
1 | {"a":"x/y","b":[1,2.5,3.0,null]} | {"a":"{\"a\":\"x/y\",\"b\":[1,2.5,3.0,null]}","b":{"c":"1"}} | [["{\"a\":\"x/y\",\"b\":[1,2.5,3.0,null]}"]] | {"k":"{\"a\":\"x/y\",\"b\":[1,2.5,3.0,null]}"}
2 | null | {"a":"null","b":{"c":"2"}} | [["null"]] | {"k":"null"}
3 | NULL | {"a":null,"b":{"c":"3"}} | [[null]] | {"k":null}
4 | "/AAAA" | {"a":"\"/AAAA\"","b":{"c":"4"}} | [["\"/AAAA\""]] | {"k":"\"/AAAA\""}
5 | NULL | NULL | NULL | NULL

# The JSON value null is not NULL.
admin> SELECT id, v IS NULL, is_variant_null(v), v:b[1]::DECIMAL(3,2), v:b[2]::STRING, v:b::STRING, to_json(s) FROM t WHERE id < 4 ORDER BY id
----
1 | false | false | 2.50 | 3.0 | [1,2.5,3.0,null] | {"a":{"a":"x/y","b":[1,2.5,3.0,null]},"b":{"c":1}}
2 | false | true | NULL | NULL | NULL | {"a":null,"b":{"c":2}}
3 | true | false | NULL | NULL | NULL | {"b":{"c":3}}

admin> SELECT id FROM t WHERE v IS NULL ORDER BY id
----
3
5

admin> UPDATE t SET v = v:b, s.a = CAST(1.5F AS VARIANT) WHERE v:a::STRING = 'x/y';
DELETE FROM t WHERE is_variant_null(v);
MERGE INTO t USING (VALUES (3, '[true]'), (6, '12345678901234567890.25')) AS r(id, j) ON t.id = r.id
WHEN MATCHED THEN UPDATE SET v = parse_json(j) WHEN NOT MATCHED THEN INSERT (id, v) VALUES (r.id, parse_json(j));
OPTIMIZE t; CREATE TABLE copy CLONE t; SELECT id, v, s.a, s.b.c FROM copy ORDER BY id
----
1 | [1,2.5,3.0,null] | 1.5 | 1
3 | [true] | NULL | 3
4 | "/AAAA" | "/AAAA" | 4
5 | NULL | NULL | NULL
6 | 12345678901234567890.25 | NULL | NULL

admin> SELECT _change_type, v FROM table_changes('t', 3, 4) ORDER BY _commit_version, 1
----
update_postimage | [1,2.5,3.0,null]
update_preimage | {"a":"x/y","b":[1,2.5,3.0,null]}
delete | null

admin> CREATE VIEW shown AS SELECT id, v FROM t; SELECT pos, value FROM shown, LATERAL variant_explode(v) WHERE id = 1 ORDER BY pos DESC
----
3 | null
2 | 3.0
1 | 2.5
0 | 1

admin> CREATE TABLE plain (id INT); ALTER TABLE plain ADD COLUMN v VARIANT; INSERT INTO plain VALUES (1, parse_json('{}')); SELECT * FROM plain
----
1 | {}

admin> INSERT INTO plain SELECT 2, parse_json(repeat('[', 1001) || repeat(']', 1001))
----
error [VARIANT_SIZE_LIMIT] A VARIANT cannot be stored: it has a key twice in one object, over 1000 levels, or over 128 MiB of keys.

admin> CREATE TABLE parted (id INT, v VARIANT) PARTITIONED BY (v)
----
error [INVALID_PARTITION_COLUMN_DATA_TYPE] A partition column cannot have the type VARIANT.

admin> CREATE TABLE keyed (m MAP<VARIANT, INT>)
----
error [UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE] Delta cannot store the column m of type MAP<VARIANT,INT>. Cast it to another type.
