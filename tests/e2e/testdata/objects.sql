admin> CREATE CATALOG shop COMMENT 'The shop'; CREATE SCHEMA shop.sales; USE shop.sales;
CREATE TABLE orders (id INT NOT NULL, Email STRING COMMENT 'Where receipts go') TBLPROPERTIES (tier = 'gold');
INSERT INTO orders VALUES (1, 'a@example.com');
GRANT USE CATALOG, USE SCHEMA ON CATALOG shop TO `account users`
----
ok

admin> SHOW SCHEMAS
----
information_schema
sales

admin> COMMENT ON TABLE orders IS 'One row a sale'; COMMENT ON COLUMN orders.id IS 'Key'; DESCRIBE orders
----
id | int | Key
Email | string | Where receipts go

admin> SHOW FUNCTIONS LIKE 'upper|ucase'
----
ucase
upper

admin> SHOW COLUMNS IN orders
----
id
Email

admin> SHOW PARTITIONS orders
----
error [UNSUPPORTED_FEATURE] SHOW PARTITIONS is not supported. (line 1, column 6)

# Properties and columns are for writers, the comment for managers.
admin> GRANT SELECT, MODIFY ON orders TO ana
----
ok

ana> USE shop.sales; ALTER TABLE orders SET TBLPROPERTIES ('a.b' = 1); ALTER TABLE orders UNSET TBLPROPERTIES (tier); SHOW TBLPROPERTIES orders
----
a.b | 1

ana> COMMENT ON TABLE orders IS NULL
----
error [INSUFFICIENT_PERMISSIONS] ana lacks MANAGE on TABLE shop.sales.orders. A manager can run: GRANT MANAGE ON TABLE shop.sales.orders TO ana;

ana> ALTER TABLE orders SET TBLPROPERTIES ('delta.enableRowTracking' = true)
----
error [UNSUPPORTED_FEATURE] Turning on delta.enableRowTracking in a table that has rows is not supported.

ana> ALTER TABLE orders SET TAGS ('pii')
----
error [INSUFFICIENT_PERMISSIONS] ana lacks APPLY TAG on TABLE shop.sales.orders. A manager can run: GRANT APPLY TAG ON TABLE shop.sales.orders TO ana;

admin> ALTER TABLE orders ALTER COLUMN email SET TAGS ('pii' = 'email'); ALTER TABLE orders ALTER COLUMN id SET TAGS ('key');
SELECT column_name, tag_name, tag_value FROM information_schema.column_tags
----
id | key | 
Email | pii | email

admin> ALTER TABLE orders ALTER COLUMN nothing SET TAGS ('a' = 'b')
----
error [COLUMN_NOT_FOUND] TABLE shop.sales.orders has no column nothing.

# Replacing keeps the grants, and the tags of columns that keep their name.
admin> CREATE OR REPLACE TABLE orders AS SELECT 'b@example.com' AS EMAIL; SELECT column_name, tag_name FROM information_schema.column_tags
----
EMAIL | pii

ana> SELECT * FROM orders
----
b@example.com

admin> CREATE TABLE secret (x INT); CREATE VOLUME files
----
ok

ana> SELECT table_name, table_type, table_owner FROM system.information_schema.tables WHERE table_schema <> 'information_schema'
----
orders | MANAGED | admin

ben> SELECT count(*) FROM shop.information_schema.columns WHERE table_schema = 'sales'
----
0

admin> GRANT SELECT ON SCHEMA shop.information_schema TO ben
----
error [UNSUPPORTED_FEATURE] Granting on an information schema, which is open to all who see its catalog, is not supported.

admin> DROP SCHEMA shop.information_schema CASCADE
----
error [INSUFFICIENT_PERMISSIONS] SCHEMA shop.information_schema is built in and read-only.

admin> CREATE SCHEMA shop.information_schema
----
error [SCHEMA_ALREADY_EXISTS] The schema shop.information_schema already exists.

admin> DROP VIEW orders
----
error [WRONG_COMMAND_FOR_OBJECT_TYPE] shop.sales.orders is a table, not a view.

admin> GRANT SELECT ON ALL TABLES IN SCHEMA sales TO ben UNTIL '2999-01-01'; CREATE TABLE later (x INT)
----
ok

ben> SHOW TABLES IN shop.sales
----
sales | orders | false
sales | secret | false

admin> GRANT SELECT ON later TO ben UNTIL '2001-01-01'
----
error [INVALID_PARAMETER_VALUE] The grant's expiry, 2001-01-01T00:00:00Z, is in the past.

# UNDROP restores the latest drop of the name, if the name is free.
admin> DROP TABLE orders; CREATE TABLE orders (x INT); UNDROP TABLE orders
----
error [TABLE_OR_VIEW_ALREADY_EXISTS] The table shop.sales.orders already exists.

admin> DROP TABLE orders PURGE; UNDROP TABLE orders; SELECT * FROM orders
----
b@example.com

admin> DROP TABLE orders
----
ok

ana> SHOW TABLES DROPPED
----
ok

ana> UNDROP TABLE orders
----
error [TABLE_OR_VIEW_NOT_FOUND] No table shop.sales.orders that you may restore was dropped recently.

admin> DROP TABLE later PURGE; UNDROP TABLE later
----
error [TABLE_OR_VIEW_NOT_FOUND] No table shop.sales.later that you may restore was dropped recently.

admin> CREATE SCHEMA archive; ALTER TABLE secret RENAME TO archive.old; SHOW TABLES IN archive
----
archive | old | false

admin> CREATE CATALOG other; CREATE SCHEMA other.s; ALTER TABLE archive.old RENAME TO other.s.old
----
error [UNSUPPORTED_FEATURE] Moving a table to another catalog is not supported.

# A schema that holds only a volume is not empty.
admin> DROP SCHEMA shop.sales
----
error [SCHEMA_NOT_EMPTY] The schema shop.sales is not empty. Drop what it holds first, or use CASCADE (force=true over REST).

# A creator sees their schema without any other grant.
admin> GRANT USE CATALOG, CREATE SCHEMA ON CATALOG other TO cy
----
ok

cy> CREATE SCHEMA other.mine; SHOW SCHEMAS IN other
----
information_schema
mine
