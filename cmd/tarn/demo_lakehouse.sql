-- A shop's made-up data, from raw to refined. It needs the groups analysts, engineers and support.
CREATE CATALOG shop COMMENT 'The web shop, from raw events to reports';
CREATE SCHEMA shop.bronze COMMENT 'Data as it arrived';
CREATE SCHEMA shop.silver COMMENT 'Cleaned and typed';
CREATE SCHEMA shop.gold COMMENT 'Ready for reports';
CREATE SCHEMA shop.rules COMMENT 'Functions behind masks and row filters';
CREATE VOLUME shop.bronze.landing COMMENT 'Files that suppliers send';

CREATE TABLE shop.bronze.signups COMMENT 'Sign-up forms, as people typed them' AS
SELECT id, concat(' ', given, ' ', family) AS full_name, upper(concat(given, '.', family, id, '@example.com')) AS mail,
  concat('+1 202 555 01', lpad(CAST(id % 100 AS STRING), 2, '0')) AS phone,
  element_at(array('us', 'de', 'us', 'jp', 'br', 'fr', 'de', 'us', 'in', 'gb', 'ca'), CAST(id % 11 AS INT) + 1) AS country,
  CAST(date_add(DATE '2025-01-01', CAST(id * 7 % 360 AS INT)) AS STRING) AS signed_up
FROM (
  SELECT id, element_at(array('Amber', 'Basil', 'Clover', 'Dale', 'Fern', 'Heath', 'Ivy'), CAST(id % 7 AS INT) + 1) AS given,
    element_at(array('Beck', 'Crag', 'Fell', 'Ghyll', 'Mere', 'Moss', 'Pike', 'Scree', 'Wold'), CAST(id % 9 AS INT) + 1) AS family
  FROM range(1, 501));

CREATE TABLE shop.bronze.order_events COMMENT 'Checkout events, with amounts in cents' AS
SELECT id AS event_id, pmod(hash(id), 500) + 1 AS customer, 500 + pmod(hash(id, 1), 20000) AS cents,
  date_add(DATE '2026-01-01', CAST(pow(id / 5001, 0.7) * 365 AS INT)) AS day, if(id % 25 = 0, 'canceled', 'paid') AS state
FROM range(1, 5001);

CREATE TABLE shop.silver.customers (
  customer_id BIGINT NOT NULL COMMENT 'The same in every system',
  name STRING COMMENT 'Given and family name',
  email STRING COMMENT 'Where receipts go',
  phone STRING COMMENT 'For the carrier',
  country STRING COMMENT 'ISO 3166 code',
  signed_up DATE
) COMMENT 'One row for each customer, with their contact details';
INSERT INTO shop.silver.customers
SELECT id, trim(full_name), lower(mail), phone, upper(country), CAST(signed_up AS DATE) FROM shop.bronze.signups;
UPDATE shop.silver.customers SET country = 'IE' WHERE customer_id % 50 = 0;

CREATE TABLE shop.silver.orders COMMENT 'Paid orders, in dollars' AS
SELECT event_id AS order_id, customer AS customer_id, CAST(cents / 100 AS DECIMAL(10, 2)) AS amount, day AS ordered_on
FROM shop.bronze.order_events WHERE state = 'paid';

CREATE TABLE shop.gold.customer_value COMMENT 'What each customer has spent' AS
SELECT c.customer_id, c.email AS contact, c.country, count(*) AS orders, sum(o.amount) AS spent
FROM shop.silver.customers c JOIN shop.silver.orders o ON o.customer_id = c.customer_id
GROUP BY c.customer_id, c.email, c.country;

CREATE TABLE shop.gold.monthly_revenue COMMENT 'Revenue by month' AS
SELECT trunc(ordered_on, 'month') AS month, count(*) AS orders, sum(amount) AS revenue FROM shop.silver.orders GROUP BY month;

CREATE VIEW shop.gold.top_countries COMMENT 'Where the money comes from' AS
SELECT country, count(*) AS customers, sum(spent) AS revenue FROM shop.gold.customer_value GROUP BY country;

ALTER TABLE shop.silver.customers SET TAGS ('domain' = 'sales', 'quality' = 'certified');
ALTER TABLE shop.silver.customers ALTER COLUMN email SET TAGS ('pii' = 'email');
ALTER TABLE shop.silver.customers ALTER COLUMN phone SET TAGS ('pii' = 'phone');
ALTER TABLE shop.gold.monthly_revenue SET TAGS ('quality' = 'certified');

CREATE FUNCTION shop.rules.redact(value STRING) COMMENT 'Keeps only the first two characters' RETURN concat(left(value, 2), '••••••');
CREATE POLICY hide_pii ON CATALOG shop COMMENT 'Only support sees contact details'
COLUMN MASK shop.rules.redact TO `account users` EXCEPT support FOR TABLES MATCH COLUMNS has_tag('pii') AS c ON COLUMN c;

GRANT USE CATALOG, BROWSE ON CATALOG shop TO `account users`;
GRANT USE SCHEMA, SELECT, MODIFY, READ VOLUME, WRITE VOLUME ON CATALOG shop TO engineers;
GRANT USE SCHEMA, SELECT ON SCHEMA shop.gold TO analysts;
GRANT USE SCHEMA ON SCHEMA shop.silver TO support;
GRANT SELECT ON TABLE shop.silver.customers TO support;

CREATE SHARE investor_figures COMMENT 'Monthly figures for investors';
ALTER SHARE investor_figures ADD TABLE shop.gold.monthly_revenue;
CREATE RECIPIENT investors;
GRANT SELECT ON SHARE investor_figures TO RECIPIENT investors;
