admin> USE c.s; SELECT table_name, table_type, data_source_format, comment FROM c.information_schema.tables WHERE table_schema = 's' ORDER BY 1
----
landed | STREAMING_TABLE | DELTA | NULL
notes | MANAGED | DELTA | NULL
orders | MANAGED | DELTA | Delta
people | MANAGED | ICEBERG | NULL
revenue | VIEW | NULL | NULL

admin> SELECT * FROM orders JOIN people USING (id), notes ORDER BY id
----
1 | 10 | Ada | private
3 | 30 | Cy | private

ana> SELECT * FROM c.s.people, c.s.notes, c.s.revenue
----
1 | *** | *** | 40

ana> SELECT * FROM c.s.orders
----
error [TABLE_OR_VIEW_NOT_FOUND] The table c.s.orders does not exist, or you may not see it.

admin> SELECT table_name, tag_name, tag_value FROM c.information_schema.table_tags
----
orders | domain | sales

admin> SELECT DISTINCT source_table_full_name FROM system.access.table_lineage WHERE target_table_full_name = 'c.s.revenue'
----
c.s.orders

admin> SELECT count(*) FROM system.access.audit WHERE action_name IN ('createCatalog', 'rotateMasterKey')
----
2

admin> SHOW CONNECTIONS
----
shop | POSTGRESQL | admin | NULL

# The pipeline has read one file, and finds another.
admin> REFRESH STREAMING TABLE landed; SELECT * FROM landed ORDER BY 1
----
1
2

admin> INSERT INTO orders VALUES (4, 40); UPDATE people SET id = 4 WHERE id = 3; SELECT * FROM orders JOIN people USING (id) ORDER BY id
----
1 | 10 | Ada
4 | 40 | Cy
