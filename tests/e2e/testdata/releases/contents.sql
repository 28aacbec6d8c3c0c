CREATE CATALOG c; CREATE SCHEMA c.s; USE c.s;
GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO analysts;
CREATE FUNCTION hide(text STRING) RETURN IF(is_member('analysts'), '***', text);
CREATE FUNCTION early(id INT) RETURN id < 3 OR NOT is_member('analysts');

CREATE TABLE orders (id INT, total INT) COMMENT 'Delta' TBLPROPERTIES ('delta.enableDeletionVectors' = true);
INSERT INTO orders VALUES (1, 10), (2, 20), (3, 30);
DELETE FROM orders WHERE id = 2;
ALTER TABLE orders SET TAGS ('domain' = 'sales');

CREATE TABLE people (id INT, name STRING) USING ICEBERG;
INSERT INTO people VALUES (1, 'Ada'), (2, 'Bo'), (3, 'Cy');
DELETE FROM people WHERE id = 2;
ALTER TABLE people ALTER COLUMN name SET MASK hide;
ALTER TABLE people SET ROW FILTER early ON (id);

CREATE TABLE notes (text STRING MASK hide);
INSERT INTO notes VALUES ('private');

CREATE VIEW revenue AS SELECT sum(total) AS total FROM orders;
GRANT SELECT ON people TO analysts; GRANT SELECT ON notes TO analysts; GRANT SELECT ON revenue TO ana;
CREATE VOLUME landing;

CREATE CONNECTION shop TYPE postgresql OPTIONS (host 'shop.invalid', user 'tarn', password 'sample');
CREATE SHARE sh; ALTER SHARE sh ADD TABLE orders; CREATE RECIPIENT acme; GRANT SELECT ON SHARE sh TO RECIPIENT acme
