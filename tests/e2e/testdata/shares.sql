admin> CREATE CATALOG c; CREATE SCHEMA c.s; CREATE SCHEMA c.other; GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO `account users`;
CREATE TABLE c.s.t (id INT, region STRING, year INT) PARTITIONED BY (region, year); CREATE TABLE c.s.secret (id INT);
CREATE VIEW c.s.v AS SELECT id FROM c.s.t; GRANT SELECT ON c.s.t TO ana; GRANT SELECT ON c.s.v TO ana;
GRANT CREATE SHARE, CREATE RECIPIENT ON METASTORE TO ana; GRANT CREATE RECIPIENT ON METASTORE TO ben
----
ok

ben> CREATE SHARE sales
----
error [INSUFFICIENT_PERMISSIONS] ben lacks CREATE SHARE on METASTORE. A manager can run: GRANT CREATE SHARE ON METASTORE TO ben;

ana> CREATE SHARE sales COMMENT 'For partners'; CREATE SHARE IF NOT EXISTS sales; CREATE RECIPIENT acme PROPERTIES (region = 'eu');
ALTER SHARE sales ADD TABLE c.s.t COMMENT 'Orders' PARTITION (region = CURRENT_RECIPIENT('region'), year = 2026), (region LIKE 'u%') AS pub.Orders WITH HISTORY;
ALTER SHARE sales ADD VIEW c.s.v; GRANT SELECT ON SHARE sales TO RECIPIENT acme; SHOW GRANTS ON SHARE sales
----
acme | SELECT | SHARE | sales

ana> SHOW GRANTS TO RECIPIENT acme
----
sales | SELECT

ana> CREATE RECIPIENT ACME
----
error [RECIPIENT_ALREADY_EXISTS] The recipient acme already exists.

ana> CREATE RECIPIENT far USING ID 'aws:eu:1'
----
error [UNSUPPORTED_FEATURE] CREATE RECIPIENT … USING ID is not supported. (line 1, column 22)

# Only the owner adds, and only what they can read.
admin> ALTER SHARE sales ADD TABLE c.s.secret
----
error [INSUFFICIENT_PERMISSIONS] Recipients read with the rights of the share's owner, so only its owner may add to SHARE sales.

ana> ALTER SHARE sales ADD TABLE c.s.secret
----
error [TABLE_OR_VIEW_NOT_FOUND] The table c.s.secret does not exist, or you may not see it.

ana> ALTER SHARE sales ADD SCHEMA c.other
----
error [INSUFFICIENT_PERMISSIONS] ana lacks SELECT on SCHEMA c.other. A manager can run: GRANT SELECT ON SCHEMA c.other TO ana;

ana> ALTER SHARE sales ADD TABLE system.information_schema.tables
----
error [INSUFFICIENT_PERMISSIONS] VIEW system.information_schema.tables is built in, and cannot be shared. Share a view of it.

ana> ALTER SHARE sales ADD TABLE c.s.t AS pub.again
----
error [SHARED_OBJECT_ALREADY_EXISTS] The share already has this object or its name, as pub.orders.

admin> GRANT SELECT ON SCHEMA c.other TO ana
----
ok

ana> ALTER SHARE sales ADD SCHEMA c.other AS pub
----
error [SHARED_OBJECT_ALREADY_EXISTS] The share already has this object or its name, as pub.orders.

ana> ALTER SHARE sales ADD SCHEMA c.other; ALTER SHARE sales ALTER TABLE c.s.t AS three.part.name
----
error [INVALID_NAME] A table or view is shared as schema.table, and a schema under one name, not as three.part.name.

ana> ALTER SHARE sales ALTER TABLE c.s.t AS `a b`.t
----
error [INVALID_NAME] The table name "a b" may not contain ' '.

ana> ALTER SHARE sales ALTER TABLE c.s.t PARTITION (id = 1)
----
error [INVALID_PARTITION_COLUMN] id is not a partition column of the table. To share some rows by it, share a view.

ana> ALTER SHARE sales ALTER TABLE c.s.t PARTITION (year = 'soon')
----
error [INVALID_PARAMETER_VALUE] The partition value for year is no INT.

ana> ALTER SHARE sales ALTER VIEW c.s.v WITH HISTORY
----
error [DELTA_ONLY_OPERATION] Only a Delta table can be shared with its history.

ana> ALTER SHARE sales REMOVE TABLE pub.orders; ALTER SHARE sales REMOVE SCHEMA c.other; ALTER SHARE sales REMOVE TABLE c.s.t
----
error [SHARED_OBJECT_NOT_FOUND] The table c.s.t is not in the share.

admin> CREATE FUNCTION c.s.positive(id INT) RETURN id > 0; ALTER TABLE c.s.t SET ROW FILTER c.s.positive ON (id)
----
ok

ana> ALTER SHARE sales ADD TABLE c.s.t
----
error [INSUFFICIENT_PERMISSIONS] Sharing is refused while a row filter or column mask on c.s.t binds ana.

# A share is granted to recipients alone, by whoever owns both.
ben> CREATE RECIPIENT rival; SHOW SHARES
----
ok

ben> GRANT SELECT ON SHARE sales TO RECIPIENT rival
----
error [SHARE_NOT_FOUND] The share sales does not exist, or you may not see it.

ana> GRANT SELECT ON SHARE sales TO RECIPIENT rival
----
error [RECIPIENT_NOT_FOUND] The recipient rival does not exist, or you may not see it.

ana> GRANT SELECT ON SHARE sales TO ben
----
error [PARSE_SYNTAX_ERROR] Syntax error at or near 'ben': expected 'RECIPIENT'. (line 1, column 32)

ana> GRANT SELECT ON SHARE sales TO RECIPIENT ben
----
error [RECIPIENT_NOT_FOUND] The recipient ben does not exist, or you may not see it.

ana> GRANT ALL PRIVILEGES ON SHARE sales TO RECIPIENT acme
----
error [PRIVILEGE_NOT_APPLICABLE] ALL PRIVILEGES does not apply to a share, which takes SELECT.

ana> GRANT MANAGE ON RECIPIENT acme TO ben
----
error [PRIVILEGE_NOT_APPLICABLE] MANAGE does not apply to a recipient, which takes none.

admin> GRANT SELECT ON SHARE sales TO RECIPIENT rival; SHOW GRANTS rival ON SHARE sales
----
rival | SELECT | SHARE | sales

ana> REVOKE SELECT ON SHARE sales FROM RECIPIENT rival; ALTER RECIPIENT acme RENAME TO acme2; SHOW GRANTS ON SHARE sales
----
acme2 | SELECT | SHARE | sales

ana> DROP RECIPIENT acme2; CREATE RECIPIENT acme2; SHOW GRANTS ON SHARE sales
----
ok

ana> ALTER SHARE sales OWNER TO analysts
----
error [INSUFFICIENT_PERMISSIONS] Recipients read a share with its owner's rights, so only a metastore admin may change its owner.

admin> ALTER SHARE sales OWNER TO cy
----
ok

ana> DROP SHARE sales
----
error [SHARE_NOT_FOUND] The share sales does not exist, or you may not see it.

cy> DROP SHARE sales; DROP SHARE IF EXISTS sales
----
ok
