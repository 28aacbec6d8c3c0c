"""Unmodified Spark and Delta share tables with Tarn's own engine, through each commit API.

Unity Catalog's Spark connector is replaced by the stand-in in tests/jvm/spark, unless $SPARK_CONNECTOR is
the path of its jar.
"""

import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest
from conftest import TarnError
from iceberg_client import connect
from spark import SparkError, build_classpath, run_spark


@pytest.fixture(scope="module")
def classpath(tmp_path_factory):
    return build_classpath(tmp_path_factory.mktemp("classes"))


@pytest.fixture(scope="module", params=[True, False], ids=["delta_api", "preview_api"])
def spark(request, admin, classpath, tmp_path_factory):
    """Spark as a user who may create tables in the schema s of a new catalog."""
    name, folder = f"spark_{uuid.uuid4().hex[:8]}", tmp_path_factory.mktemp("spark")
    user = admin.new_user(name)
    admin.sql(
        f"CREATE CATALOG {name}",
        f"CREATE SCHEMA {name}.s",
        f"GRANT USE CATALOG, USE SCHEMA, CREATE TABLE, EXTERNAL USE SCHEMA ON CATALOG {name} TO {name}",
        f"GRANT SELECT, MODIFY ON CATALOG {name} TO admin",
    )
    settings = user.cli("connect", "spark", name)
    if not request.param:
        settings += f"spark.sql.catalog.{name}.deltaRestApi.enabled false\n"
    with run_spark(settings, classpath, folder, user=name, catalog=name, delta_api=request.param) as running:
        yield running


def both(spark, admin, query):
    """The rows of a query, on which Spark and Tarn agree."""
    rows = spark.sql(query)
    assert admin.sql(query) == rows
    return rows


def test_both_engines_write_a_table_that_spark_made(spark, admin):
    table = f"{spark.catalog}.s.orders"
    spark.sql(
        f"""CREATE TABLE {table} USING delta TBLPROPERTIES (
        'delta.enableDeletionVectors' = 'true', 'delta.checkpointPolicy' = 'v2', 'delta.checkpointInterval' = '3')
        AS SELECT id, 'spark' AS writer, array(id) AS ids FROM range(3)"""
    )
    admin.sql(f"INSERT INTO {table} VALUES (10, 'tarn', array(10)), (11, 'tarn', array(11))")
    spark.sql(f"DELETE FROM {table} WHERE id IN (1, 10)", f"INSERT INTO {table} VALUES (20, 'spark', array(20))")
    admin.sql(f"INSERT INTO {table} VALUES (30, 'tarn', NULL)")
    assert both(spark, admin, f"SELECT id, writer, ids[0] FROM {table} ORDER BY id") == [
        ["0", "spark", "0"],
        ["2", "spark", "2"],
        ["11", "tarn", "11"],
        ["20", "spark", "20"],
        ["30", "tarn", None],
    ]
    described = admin.http("GET", f"/api/2.1/unity-catalog/tables/{table}").json()
    folder = Path(described["storage_location"].removeprefix("file://"))
    assert (described["table_type"], described["owner"]) == ("MANAGED", spark.user)
    assert list(folder.glob("**/deletion_vector_*.bin")) and list(folder.glob("_delta_log/*3.checkpoint.*.json"))

    admin.sql(f"UPDATE {table} SET writer = 'both' WHERE id IN (2, 11)", f"DELETE FROM {table} WHERE id = 20")
    spark.sql(f"UPDATE {table} SET id = 12 WHERE id = 11")
    assert both(spark, admin, f"SELECT id FROM {table} WHERE writer = 'both' OR id = 20 ORDER BY id") == [["2"], ["12"]]
    admin.sql(f"INSERT OVERWRITE {table} VALUES (40, 'tarn', NULL)")
    assert both(spark, admin, f"SELECT id FROM {table}") == [["40"]]
    assert spark.sql(f"SELECT count(*) FROM {table} VERSION AS OF 1") == [["5"]]


def test_concurrent_appends_all_arrive_in_a_table_that_tarn_made(spark, admin):
    table = f"{spark.catalog}.s.events"
    admin.sql(
        f"CREATE TABLE {table} (n INT, writer STRING) TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported')",
        f"GRANT SELECT, MODIFY ON TABLE {table} TO {spark.user}",
    )
    with ThreadPoolExecutor() as pool:
        appended = 0
        for n in range(2):
            append = pool.submit(spark.sql, f"INSERT INTO {table} VALUES ({n}, 'spark')")
            for _ in range(10):  # a bounded race, which Spark is sure to win in the end
                admin.sql(f"INSERT INTO {table} VALUES ({appended}, 'tarn')")
                appended += 1
                if wait([append], timeout=0.2).done:
                    break
            append.result()
    counts = both(spark, admin, f"SELECT writer, count(*), count(DISTINCT n) FROM {table} GROUP BY 1 ORDER BY 1")
    assert counts == [["spark", "2", "2"], ["tarn", str(appended), str(appended)]]


def test_the_catalog_follows_what_spark_alters(spark, admin):
    table = f"{spark.catalog}.s.people"
    spark.sql(
        f"CREATE TABLE {table} (id INT, land STRING) USING delta PARTITIONED BY (land) COMMENT 'Everyone'",
        f"INSERT INTO {table} VALUES (1, 'NZ')",
        f"ALTER TABLE {table} ADD COLUMN score DECIMAL(5, 2)",
        f"ALTER TABLE {table} SET TBLPROPERTIES ('team' = 'blue')",
    )
    admin.sql(f"INSERT INTO {table} VALUES (2, 'PE', 1.5)")
    assert both(spark, admin, f"SELECT * FROM {table} ORDER BY id") == [["1", "NZ", None], ["2", "PE", "1.50"]]
    described = admin.http("GET", f"/api/2.1/unity-catalog/tables/{table}").json()
    assert (described["comment"], described["properties"]["team"]) == ("Everyone", "blue")

    spark.sql(f"CREATE OR REPLACE TABLE {table} USING delta AS SELECT 'new' AS word")
    assert both(spark, admin, f"SELECT word FROM {table}") == [["new"]]
    spark.sql(f"DROP TABLE {table}")
    with pytest.raises(TarnError, match="TABLE_OR_VIEW_NOT_FOUND"):
        admin.sql(f"SELECT * FROM {table}")


def test_grants_bind_spark(spark, admin):
    table, user = f"{spark.catalog}.s.guarded", spark.user
    admin.sql(f"CREATE TABLE {table} TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported') AS SELECT 1 AS n")
    with pytest.raises(SparkError, match="TABLE_OR_VIEW_NOT_FOUND"):
        spark.sql(f"SELECT * FROM {table}")
    admin.sql(f"GRANT SELECT ON TABLE {table} TO {user}")
    assert spark.sql(f"SELECT * FROM {table}") == [["1"]]
    with pytest.raises(SparkError, match="ThisTableIsReadOnly" if spark.delta_api else "lacks MODIFY"):
        spark.sql(f"INSERT INTO {table} VALUES (2)")
    admin.sql(f"REVOKE EXTERNAL USE SCHEMA ON CATALOG {spark.catalog} FROM {user}")
    with pytest.raises(SparkError, match="lacks EXTERNAL USE SCHEMA"):
        spark.sql(f"SELECT * FROM {table}")
    admin.sql(f"GRANT EXTERNAL USE SCHEMA ON CATALOG {spark.catalog} TO {user}")
    assert admin.sql(f"SELECT * FROM {table}") == [["1"]]


def test_spark_only_reads_a_managed_table_until_it_is_opened(spark, admin):
    table = f"{spark.catalog}.s.closed"
    admin.sql(f"CREATE TABLE {table} AS SELECT 1 AS n", f"GRANT SELECT, MODIFY ON TABLE {table} TO {spark.user}")
    assert spark.sql(f"SELECT * FROM {table}") == [["1"]]
    with pytest.raises(SparkError, match="ThisTableIsReadOnly"):
        spark.sql(f"INSERT INTO {table} VALUES (2)")
    admin.sql(f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported')")
    spark.sql(f"INSERT INTO {table} VALUES (3)")
    assert both(spark, admin, f"SELECT n FROM {table} ORDER BY n") == [["1"], ["3"]]


def test_both_engines_write_an_external_table(spark, admin, server):
    table, lake = f"{spark.catalog}.s.outside", server.lake / spark.catalog
    admin.sql(
        f"CREATE EXTERNAL LOCATION {spark.catalog} URL 'file://{lake}'",
        f"GRANT CREATE EXTERNAL TABLE, EXTERNAL USE LOCATION ON EXTERNAL LOCATION {spark.catalog} TO {spark.user}",
    )
    spark.sql(f"CREATE TABLE {table} USING delta LOCATION 'file://{lake}/t' AS SELECT 1 AS n")
    admin.sql(f"INSERT INTO {table} VALUES (2)")
    spark.sql(f"INSERT INTO {table} VALUES (3)")
    assert both(spark, admin, f"SELECT n FROM {table} ORDER BY n") == [["1"], ["2"], ["3"]]
    assert admin.http("GET", f"/api/2.1/unity-catalog/tables/{table}").json()["table_type"] == "EXTERNAL"

    uniform = "TBLPROPERTIES ('delta.universalFormat.enabledFormats' = 'iceberg')"
    spark.sql(f"DROP TABLE {table}")
    admin.sql(
        f"CREATE TABLE {table} USING DELTA LOCATION 'file://{lake}/t' {uniform}",
        f"GRANT SELECT, MODIFY ON TABLE {table} TO {spark.user}",
        f"GRANT EXTERNAL USE SCHEMA ON CATALOG {spark.catalog} TO admin",
    )
    spark.sql(f"INSERT INTO {table} VALUES (4)")
    as_iceberg = connect(admin, spark.catalog).load_table("s.outside").scan().to_arrow()
    assert sorted(as_iceberg["n"].to_pylist()) == [1, 2, 3, 4]


@pytest.mark.parametrize("compatible", [False, True])
def test_iceberg_readers_see_what_spark_writes_to_a_managed_table(spark, admin, compatible):
    name, formats = f"both_formats_{compatible}".lower(), "delta.universalFormat.enabledFormats"
    table = f"{spark.catalog}.s.{name}"
    admin.sql(
        f"""CREATE TABLE {table} (n INT, ns ARRAY<INT>) TBLPROPERTIES ('delta.feature.catalogManaged' = 'supported',
        '{formats}' = 'iceberg', 'delta.enableIcebergCompatV2' = '{str(compatible).lower()}')""",
        f"GRANT SELECT, MODIFY ON TABLE {table} TO {spark.user}",
        f"GRANT EXTERNAL USE SCHEMA ON CATALOG {spark.catalog} TO admin",
        f"INSERT INTO {table} VALUES (1, array(1))",
    )
    spark.sql(
        f"INSERT INTO {table} VALUES (2, array(2)), (3, array(3))",
        f"ALTER TABLE {table} SET TBLPROPERTIES ('team' = 'blue')",
        f"DELETE FROM {table} WHERE n = 2",
    )
    as_iceberg = connect(admin, spark.catalog).load_table(f"s.{name}").scan().to_arrow().sort_by("n")
    assert as_iceberg.to_pylist() == [{"n": 1, "ns": [1]}, {"n": 3, "ns": [3]}]
    properties = dict(admin.sql(f"SHOW TBLPROPERTIES {table}"))
    assert {key: value for key, value in properties.items() if "universal" in key} == {formats: "iceberg"}


def test_spark_reads_files_whose_pages_tarn_has_replaced(spark, admin):
    table = f"{spark.catalog}.s.large"
    admin.sql(
        f"CREATE TABLE {table} AS SELECT id, id % 7 AS kind, 'no ' || id AS note, array(id) AS ids FROM range(300000)",
        f"GRANT SELECT ON TABLE {table} TO {spark.user}",
        f"UPDATE {table} SET kind = 99, note = NULL WHERE id % 1000 = 0",
        f"DELETE FROM {table} WHERE id BETWEEN 500 AND 2499",
    )
    totals = f"SELECT count(*), count(note), sum(id), sum(ids[0]), bit_xor(xxhash64(id, kind, note)) FROM {table}"
    assert both(spark, admin, totals)[0][:2] == ["298000", "297702"]
    assert both(spark, admin, f"SELECT count(*) FROM {table} WHERE kind = 99") == [["298"]]
