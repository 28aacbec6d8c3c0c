CREATE OR REFRESH STREAMING TABLE silver_orders (
  CONSTRAINT has_id EXPECT (order_id IS NOT NULL) ON VIOLATION FAIL UPDATE,
  CONSTRAINT positive_amount EXPECT (amount > 0) ON VIOLATION DROP ROW,
  CONSTRAINT known_customer EXPECT (customer_id IS NOT NULL)
)
COMMENT 'Orders with an amount that makes sense.'
AS SELECT order_id, customer_id, product, amount, to_date(ordered_at) AS day
FROM STREAM bronze_orders;

CREATE OR REFRESH STREAMING TABLE silver_customers
COMMENT 'Every version of each customer, with the changes between which it held.';

CREATE FLOW customer_history AS AUTO CDC INTO silver_customers
FROM STREAM bronze_customer_changes
KEYS (customer_id)
APPLY AS DELETE WHEN operation = 'DELETE'
SEQUENCE BY change_number
COLUMNS customer_id, name, country
STORED AS SCD TYPE 2;
