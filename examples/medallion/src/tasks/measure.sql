USE CATALOG IDENTIFIER(:catalog);
USE SCHEMA IDENTIFIER(:schema);

-- Later tasks can refer to the rows of a task's last statement.
SELECT 1 - (SELECT count(*) FROM silver_orders) / greatest(count(*), 1) AS dropped_share FROM bronze_orders;
