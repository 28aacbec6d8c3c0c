admin> CREATE CATALOG c; CREATE SCHEMA c.s; GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO `account users`; GRANT CREATE TABLE ON SCHEMA c.s TO analysts;
CREATE TABLE c.s.sales AS SELECT * FROM VALUES (1, 'north', 10), (2, 'south', 20) AS t(id, region, amount); GRANT SELECT ON c.s.sales TO analysts
----
ok

ana> USE c.s; CREATE MATERIALIZED VIEW totals (region COMMENT 'Where', amount) COMMENT 'By region' SCHEDULE EVERY 1 WEEK
AS SELECT region, sum(amount) FROM sales GROUP BY region; SELECT * FROM totals ORDER BY 1
----
north | 10
south | 20

ana> CREATE STREAMING TABLE big (CONSTRAINT large EXPECT (amount > 10) ON VIOLATION DROP ROW) USING ICEBERG AS SELECT * FROM STREAM sales; SELECT * FROM big
----
2 | south | 20

ana> SELECT table_name, table_type, data_source_format, comment FROM c.information_schema.tables WHERE table_schema = 's' ORDER BY 1
----
big | STREAMING_TABLE | ICEBERG | NULL
sales | MANAGED | DELTA | NULL
totals | MATERIALIZED_VIEW | DELTA | By region

ana> SELECT * FROM c.information_schema.views WHERE table_schema = 's' ORDER BY 3
----
c | s | totals | SELECT region, sum(amount) FROM sales GROUP BY region

ana> SHOW VIEWS
----
s | totals | false | true

ana> SHOW CREATE TABLE big
----
CREATE STREAMING TABLE big (CONSTRAINT large EXPECT (amount > 10) ON VIOLATION DROP ROW) USING ICEBERG AS SELECT * FROM STREAM sales

ana> DESCRIBE MATERIALIZED VIEW totals
----
region | string | Where
amount | bigint | NULL

# They are granted like views, plus REFRESH, and are refreshed with their owner's rights.
ben> REFRESH MATERIALIZED VIEW c.s.totals
----
error [TABLE_OR_VIEW_NOT_FOUND] The table c.s.totals does not exist, or you may not see it.

ana> GRANT MODIFY ON totals TO ben
----
error [PRIVILEGE_NOT_APPLICABLE] MODIFY does not apply to a materialized view, which takes ALL PRIVILEGES, APPLY TAG, MANAGE, REFRESH, SELECT.

admin> GRANT REFRESH ON TABLE c.s.sales TO ben
----
error [PRIVILEGE_NOT_APPLICABLE] REFRESH does not apply to a table, which takes ALL PRIVILEGES, APPLY TAG, MANAGE, MODIFY, SELECT.

ana> GRANT SELECT ON MATERIALIZED VIEW totals TO ben; GRANT ALL PRIVILEGES ON STREAMING TABLE big TO ben
----
ok

ben> REFRESH MATERIALIZED VIEW c.s.totals
----
error [INSUFFICIENT_PERMISSIONS] ben lacks REFRESH on TABLE c.s.totals. A manager can run: GRANT REFRESH ON TABLE c.s.totals TO ben;

ben> SELECT count(*) FROM event_log(TABLE(c.s.totals))
----
error [INSUFFICIENT_PERMISSIONS] ben lacks REFRESH on TABLE c.s.totals. A manager can run: GRANT REFRESH ON TABLE c.s.totals TO ben;

admin> INSERT INTO c.s.sales VALUES (3, 'north', 30); GRANT REFRESH ON c.s.totals TO ben
----
ok

ben> REFRESH MATERIALIZED VIEW c.s.totals; REFRESH MATERIALIZED VIEW c.s.totals; SELECT * FROM c.s.totals ORDER BY 1
----
north | 40
south | 20

ben> SELECT details:flow_progress.metrics.num_output_rows, details:flow_progress.technique FROM event_log(TABLE(c.s.totals))
WHERE details:flow_progress.status = 'COMPLETED' ORDER BY timestamp
----
2 | NULL
2 | NULL
NULL | NO_OP

ben> REFRESH STREAMING TABLE c.s.big; SELECT id FROM c.s.big ORDER BY 1
----
2
3

ben> REFRESH STREAMING TABLE c.s.big FULL
----
error [INSUFFICIENT_PERMISSIONS] ben lacks MANAGE on TABLE c.s.big. A manager can run: GRANT MANAGE ON TABLE c.s.big TO ben;

ben> INSERT INTO c.s.big VALUES (9, 'x', 99)
----
error [INSUFFICIENT_PERMISSIONS] c.s.big is a streaming table, so only its pipeline writes it. Change its definition, or run REFRESH.

ben> CREATE OR REPLACE MATERIALIZED VIEW c.s.totals AS SELECT 1 AS n
----
error [INSUFFICIENT_PERMISSIONS] TABLE c.s.totals runs with its owner's rights, so only its owner may change its definition.

ana> ALTER MATERIALIZED VIEW totals OWNER TO ben
----
error [INSUFFICIENT_PERMISSIONS] A materialized view acts with its owner's rights, so only a metastore admin may give it to someone else. You may give it to yourself or to one of your groups.

ana> ALTER MATERIALIZED VIEW totals OWNER TO analysts; ALTER MATERIALIZED VIEW totals SET TAGS ('tier' = 'gold'); REFRESH totals FULL
----
ok

ana> ALTER MATERIALIZED VIEW totals RENAME TO sums
----
error [UNSUPPORTED_FEATURE] Renaming a materialized view is not supported.

admin> REVOKE SELECT ON c.s.sales FROM analysts
----
ok

ben> REFRESH MATERIALIZED VIEW c.s.totals
----
error [TABLE_OR_VIEW_NOT_FOUND] The update has failed. Only "analysts" and metastore admins are told why.

ana> REFRESH MATERIALIZED VIEW totals
----
error [TABLE_OR_VIEW_NOT_FOUND] The table c.s.sales does not exist, or you may not see it.

admin> GRANT SELECT ON c.s.sales TO analysts; CREATE FUNCTION c.s.north(region STRING) RETURN region = 'north'; ALTER TABLE c.s.sales SET ROW FILTER c.s.north ON (region)
----
ok

ana> REFRESH STREAMING TABLE big
----
error [INSUFFICIENT_PERMISSIONS] Reading a source in a pipeline is refused while a row filter or column mask on c.s.sales binds ana.

admin> ALTER TABLE c.s.sales DROP ROW FILTER; GRANT EXECUTE ON FUNCTION c.s.north TO analysts
----
ok

# A statement that fails changes nothing.
ana> CREATE OR REPLACE MATERIALIZED VIEW totals AS SELECT 1 / (id - 3) AS n FROM sales
----
error [DIVIDE_BY_ZERO] Division by zero. Use try_divide to get NULL instead.

ana> CREATE MATERIALIZED VIEW broken (CONSTRAINT small EXPECT (amount < 30) ON VIOLATION FAIL UPDATE) AS SELECT * FROM sales
----
error [EXPECTATION_VIOLATION] 1 of 3 rows fail the expectation small of c.s.broken. None of them was written.

ana> REFRESH totals; SELECT (SELECT sum(amount) FROM totals), count(*) FROM c.information_schema.tables WHERE table_name = 'broken'
----
60 | 0

ana> CREATE OR REPLACE MATERIALIZED VIEW totals (region STRING NOT NULL PRIMARY KEY, n DECIMAL(5, 1)) WITH ROW FILTER north ON (region) PARTITIONED BY (region)
AS SELECT count(*) AS n, region FROM sales GROUP BY region
----
ok

admin> INSERT INTO c.s.sales VALUES (4, 'north', 40)
----
1 | 1

ben> REFRESH c.s.totals; SELECT * FROM c.s.totals
----
north | 3.0

ana> CREATE MATERIALIZED VIEW totals AS SELECT 1 AS n
----
error [TABLE_OR_VIEW_ALREADY_EXISTS] The table c.s.totals already exists.

ana> CREATE MATERIALIZED VIEW IF NOT EXISTS totals AS SELECT 1 AS n
----
ok

ana> CREATE OR REPLACE MATERIALIZED VIEW sales AS SELECT 1 AS n
----
error [TABLE_OR_VIEW_ALREADY_EXISTS] c.s.sales already exists, and is an ordinary table. Drop it, or choose another name.

# Another query goes on from the rows so far. OR REPLACE starts afresh.
ana> CREATE OR REFRESH STREAMING TABLE big USING ICEBERG AS SELECT id, amount * 2 AS doubled FROM STREAM sales; SELECT * FROM big ORDER BY 1
----
2 | south | 20 | NULL
3 | north | 30 | NULL
4 | NULL | NULL | 80

ana> CREATE OR REPLACE STREAMING TABLE big USING ICEBERG AS SELECT id FROM STREAM sales; REFRESH big; SELECT * FROM big ORDER BY 1
----
1
2
3
4

ana> CREATE STREAMING TABLE latest FLOW AUTO CDC FROM STREAM sales KEYS (region) SEQUENCE BY id; SELECT * FROM latest ORDER BY 1
----
2 | south | 20
4 | north | 40

ana> CREATE STREAMING TABLE regions AS SELECT DISTINCT region FROM STREAM sales
----
ok

admin> INSERT INTO c.s.sales VALUES (5, 'north', 50), (6, 'west', 60)
----
2 | 2

ana> REFRESH regions; REFRESH latest; SELECT * FROM regions JOIN latest USING (region) ORDER BY 1
----
north | 5 | 50
south | 2 | 20
west | 6 | 60

ana> CREATE STREAMING TABLE counted AS SELECT count(*) AS n FROM STREAM sales WITH (skipChangeCommits = true)
----
error [STREAM_NEEDS_STATE] With an aggregate, the rows of a stream depend on each other, and the query cannot be computed anew, because the stream is not all the rows of a table. Stream the rows into a table first, and define a materialized view on that.

ana> CREATE MATERIALIZED VIEW clock AS SELECT now() AS at; REFRESH clock; SELECT count(*) FROM event_log(TABLE(clock)) WHERE details:flow_progress.technique = 'NO_OP'
----
0

ana> CREATE OR REPLACE MATERIALIZED VIEW clock AS SELECT * FROM clock
----
error [CYCLIC_DEPENDENCY] The datasets form a cycle: c.s.clock reads c.s.clock. (line 1, column 37)

ana> CREATE MATERIALIZED VIEW wrong AS SELECT * FROM STREAM sales
----
error [STREAM_OUTSIDE_FLOW] Only a streaming table or a flow can read a stream. Leave out STREAM to read all rows. (line 1, column 56)

ana> CREATE TEMPORARY VIEW passing AS SELECT 1 AS n; CREATE MATERIALIZED VIEW wrong AS SELECT * FROM passing
----
error [INVALID_TEMP_OBJ_REFERENCE] A materialized view cannot use the temporary view passing.

ana> CREATE FLOW f AS INSERT INTO big BY NAME SELECT 1 AS id
----
error [PIPELINE_ONLY_STATEMENT] A flow needs a pipeline. Put the statements in a file, and run: tarn pipeline run FILE --target CATALOG.SCHEMA

ana> CREATE MATERIALIZED VIEW wrong SCHEDULE CRON 'daily' AS SELECT 1 AS n
----
error [INVALID_CRON_EXPRESSION] The Quartz expression "daily" is not valid: it needs seconds, minutes, hours, day of month, month and day of week, and may have a year.

ana> ALTER STREAMING TABLE big ADD SCHEDULE CRON '0 0 3 * * ?' AT TIME ZONE 'Europe/Oslo'; ALTER MATERIALIZED VIEW clock DROP SCHEDULE
----
ok

ana> REFRESH TABLE sales; REFRESH STREAMING TABLE sales
----
error [WRONG_COMMAND_FOR_OBJECT_TYPE] c.s.sales is neither a streaming table nor a materialized view.

ana> DROP MATERIALIZED VIEW big
----
error [WRONG_COMMAND_FOR_OBJECT_TYPE] c.s.big is a streaming table, not a materialized view.

ana> DROP MATERIALIZED VIEW totals; DROP MATERIALIZED VIEW IF EXISTS totals; DROP TABLE latest; DROP STREAMING TABLE regions; UNDROP TABLE totals; REFRESH totals; SHOW TABLES
----
s | big | false
s | clock | false
s | sales | false
s | totals | false
 | passing | true

admin> CREATE STREAMING TABLE c.s.again FLOW AUTO CDC FROM STREAM c.s.sales KEYS (id) SEQUENCE BY id
----
ok

admin> DROP CATALOG c CASCADE
----
ok
