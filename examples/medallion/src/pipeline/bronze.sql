-- Each file is taken once, as it is.

CREATE OR REFRESH STREAMING TABLE bronze_orders
COMMENT 'Orders as they were exported.'
AS SELECT *, _metadata.file_name AS source_file
FROM STREAM read_files('${landing}/orders', format => 'json', schemaHints => 'amount DECIMAL(10, 2), ordered_at TIMESTAMP');

CREATE OR REFRESH STREAMING TABLE bronze_customer_changes
COMMENT 'Inserts, updates and deletes of customers, in any order.'
AS SELECT * FROM STREAM read_files('${landing}/customers', format => 'csv', header => true);
