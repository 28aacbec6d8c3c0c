CREATE OR REFRESH MATERIALIZED VIEW gold_daily_sales
AS SELECT day, count(*) AS orders, sum(amount) AS revenue
FROM silver_orders
GROUP BY day;

CREATE OR REFRESH MATERIALIZED VIEW gold_sales_by_country
COMMENT 'By where each customer lives now.'
AS SELECT coalesce(c.country, 'unknown') AS country, sum(o.amount) AS revenue
FROM silver_orders o
LEFT JOIN silver_customers c ON c.customer_id = o.customer_id AND c.__END_AT IS NULL
GROUP BY 1;
