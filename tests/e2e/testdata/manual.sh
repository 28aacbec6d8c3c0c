# What the examples of the page $PAGE take for granted. $LAKE stands for the bucket s3://lake.

sql() {
	tarn sql "CREATE CATALOG main; CREATE SCHEMA main.default; CREATE CATALOG shop; CREATE SCHEMA shop.sales;
		CREATE EXTERNAL LOCATION lake URL 'file://$LAKE'; $1"
}
# put TEXT PATH writes a file in a volume.
put() { echo "$1" >file && tarn fs cp file "/Volumes/$2"; }
# delta FOLDER leaves an unregistered Delta table in the lake.
delta() { echo "CREATE TABLE gone LOCATION 'file://$LAKE/$1' AS SELECT 1 AS id; DROP TABLE gone"; }

orders="(id BIGINT, region STRING, seller STRING, card STRING, placed DATE, notes STRING, items ARRAY<STRUCT<sku: STRING, price: INT>>)"

case $PAGE in
docs/concepts.md | docs/sql-statements.md | docs/audit.md | docs/identity.md | docs/guardrails.md) ;;
docs/access.md)
	tarn group create analysts
	sql "CREATE TABLE shop.sales.orders $orders"
	;;
docs/iceberg-planning.md) sql "CREATE TABLE shop.sales.orders $orders; $(delta clicks)" ;;
docs/ingestion.md)
	sql "CREATE SCHEMA shop.bronze; CREATE VOLUME shop.bronze.landing"
	put '{"id": 1}' shop/bronze/landing/orders/2025-01.json
	mkdir "$LAKE/events" && echo '{"at": "2025-01-01T00:00:00Z"}' >"$LAKE/events/a.json"
	;;
docs/jobs.md)
	sql "CREATE SCHEMA shop.raw; CREATE VOLUME shop.raw.code; CREATE TABLE shop.raw.loads (day DATE)"
	put 'SELECT 1' shop/raw/code/load.sql
	;;
docs/lineage.md)
	sql "CREATE SCHEMA shop.bronze; CREATE SCHEMA shop.gold; CREATE TABLE shop.bronze.customers AS SELECT 'ada@example.com' AS email;
		CREATE TABLE shop.gold.revenue AS SELECT * FROM shop.bronze.customers"
	;;
docs/loading.md)
	sql "CREATE SCHEMA shop.web; $(delta orders)"
	cp "$LAKE"/orders/*.parquet orders.parquet
	printf 'day;amount\n01/02/2024;1.234,5\n02/02/2024;n/a\n' >export.csv
	echo '{"id": 1}' | gzip >events.jsonl.gz
	;;
docs/moving-in.md)
	sql "CREATE SCHEMA shop.raw; CREATE TABLE shop.raw.orders (customer INT, amount INT); CREATE TABLE shop.raw.customers (id INT, email STRING);
		CREATE SCHEMA shop.marts; CREATE TABLE shop.marts.revenue (email STRING, revenue INT)"
	;;
docs/pipelines.md)
	sql "CREATE SCHEMA shop.raw; CREATE VOLUME shop.raw.orders;
		CREATE TABLE shop.sales.customer_changes AS SELECT 1 AS id, 'Ada' AS name, current_date() AS last_seen, 'insert' AS op, 1 AS changed_at"
	put '{"id": 1, "customer": 1, "amount": 5}' shop/raw/orders/a.json
	;;
docs/policies.md)
	tarn group create auditors
	sql "CREATE TABLE orders $orders; CREATE TABLE shop.sales.orders $orders; CREATE SCHEMA rules; CREATE TABLE rules.regions (who STRING, region STRING)"
	;;
docs/spark.md) sql "CREATE TABLE shop.sales.events (id INT)" ;;
docs/statements.md)
	sql "CREATE TABLE shop.sales.orders $orders"
	echo 'SELECT 1' >setup.sql
	;;
docs/streams.md) sql "CREATE TABLE orders (id INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true'); INSERT INTO orders VALUES (1)" ;;
docs/tables.md)
	sql "CREATE VOLUME inbox; $(delta sales); $(delta scratch/trial)"
	put '{"id": 1}' main/default/inbox/orders/a.json
	;;
docs/upkeep.md) sql "CREATE TABLE sales (customer INT, year INT) PARTITIONED BY (year); CREATE TABLE people AS SELECT 7 AS id" ;;
*) sql "CREATE TABLE orders $orders; CREATE TABLE shop.sales.orders $orders" ;;
esac
