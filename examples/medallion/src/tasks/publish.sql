-- Databricks notebook source
-- MAGIC %md
-- MAGIC Notes the totals that each run has published.

-- COMMAND ----------

USE CATALOG IDENTIFIER(:catalog);
USE SCHEMA IDENTIFIER(:schema);
CREATE TABLE IF NOT EXISTS published (run BIGINT, orders BIGINT, revenue DECIMAL(20, 2))

-- COMMAND ----------

INSERT INTO published SELECT CAST(:run AS BIGINT), sum(orders), sum(revenue) FROM gold_daily_sales
