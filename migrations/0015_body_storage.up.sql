-- Large bodies are Iceberg metadata, which is compressed already. Postgres would try again, under the version lock.
ALTER TABLE bodies ALTER COLUMN document SET STORAGE EXTERNAL, SET (toast_tuple_target = 8160);
