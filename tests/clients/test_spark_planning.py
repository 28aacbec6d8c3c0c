"""Unmodified Spark and Iceberg read Delta tables and protected tables on S3-compatible storage."""

import pytest
import seaweed
from protected import PEOPLE, protect, serve_on_s3, visible
from spark import SparkError, build_classpath, run_spark

UNIFORM = "'delta.universalFormat.enabledFormats' = 'iceberg'"


@pytest.fixture(scope="module")
def admin(start_server, tmp_path_factory):
    with seaweed.serve(tmp_path_factory.mktemp("weed")) as endpoint:
        yield serve_on_s3(start_server, endpoint, tmp_path_factory.mktemp("s3"))


@pytest.fixture(scope="module")
def spark(admin, tmp_path_factory):
    """Spark has the catalog c once for each user. In that of the admin, planned, it always has Tarn plan."""
    settings = "spark.sql.catalog.planned.scan-planning-mode server\n"
    for name, client in {"ana": admin.new_user("ana"), "bo": admin.new_user("bo"), "planned": admin}.items():
        settings += client.cli("connect", "spark", "--iceberg", "c").replace("catalog.c", f"catalog.{name}")
    settings += "spark.sql.defaultCatalog spark_catalog\n"
    classpath = build_classpath(tmp_path_factory.mktemp("classes"), "iceberg")
    with run_spark(settings, classpath, tmp_path_factory.mktemp("spark")) as running:
        yield running


@pytest.mark.parametrize("mapping", ["none", "name"])
def test_spark_reads_a_delta_table_as_tarn_does(admin, spark, mapping):
    table = f"s.mapped_{mapping}"
    admin.sql(
        f"""CREATE TABLE c.{table} PARTITIONED BY (day, price, hour) TBLPROPERTIES ({UNIFORM},
            'delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = '{mapping}') AS
            SELECT id, CAST(id AS TINYINT) AS tiny, array(named_struct('n', id)) AS items, map('k', id) AS pairs,
                timestamp_micros(id * 1001) AS moment, if(id < 80, DATE'2024-02-29', NULL) AS day,
                CAST(id % 2 AS DECIMAL(5, 2)) AS price, TIMESTAMP'2024-01-01 01:00:00' AS hour FROM range(100)"""
    )
    queries = [
        "SELECT count(*), sum(id), sum(tiny), sum(items[0].n), sum(pairs['k']), count(day), sum(price) FROM {}",
        "SELECT count(*), min(id), max(id) FROM {}",
        "SELECT unix_micros(last) FROM (SELECT max(moment) AS last FROM {})",
        "SELECT id, unix_micros(hour) FROM {} WHERE day = DATE'2024-02-29' AND price = 1 AND id > 70 ORDER BY id",
    ]
    for change in ("SELECT 1", f"DELETE FROM c.{table} WHERE id % 3 = 0"):
        admin.sql(change)
        for catalog in ("ana", "planned"):
            spark.sql(f"REFRESH TABLE {catalog}.{table}")
            for query in queries:
                assert spark.sql(query.format(f"{catalog}.{table}")) == admin.sql(query.format(f"c.{table}"))
    with pytest.raises(SparkError):
        spark.sql(f"DELETE FROM planned.{table}")
    assert admin.sql(f"SELECT count(*) FROM c.{table}") == [["66"]]


@pytest.mark.parametrize("kind", ["delta", "iceberg"])
def test_two_users_of_one_spark_see_different_rows_and_values(admin, spark, kind):
    engine, table = (spark, "planned.s.iceberg") if kind == "iceberg" else (admin, "c.s.delta")
    values = ", ".join(repr(tuple(row.values())) for row in PEOPLE.to_pylist())
    engine.sql(
        f"CREATE TABLE {table} (id BIGINT, owner STRING, ssn STRING) USING {kind} PARTITIONED BY (owner)",
        f"INSERT INTO {table} VALUES {values}",
    )
    protect(admin, f"c.s.{kind}")
    for user in ("ana", "bo"):
        table, rows = f"{user}.s.{kind}", [[str(value) for value in row.values()] for row in visible(user)]
        assert spark.sql(f"SELECT * FROM {table} ORDER BY id") == rows
        assert spark.sql(f"SELECT count(*), max(ssn) FROM {table}") == [["2", rows[-1][2]]]
        assert spark.sql(f"SELECT id FROM {table} WHERE ssn IN ('111', '222')") == ([["1"]] if user == "ana" else [])
        with pytest.raises(SparkError, match="protected--read-it-with-server-side-scan-planning"):
            spark.sql(f"SELECT * FROM {table}.files")


@pytest.mark.parametrize("version", [2, 3])
def test_plans_carry_partitions_and_delete_files(spark, version):
    table = f"s.thinned{version}"
    spark.sql(
        f"""CREATE TABLE planned.{table} USING iceberg PARTITIONED BY (days(moment), bucket(2, id), ratio)
            TBLPROPERTIES ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read')
            AS SELECT id, timestamp_seconds(id * 3600) AS moment, 1D AS ratio FROM range(40)""",
        f"DELETE FROM planned.{table} WHERE id % 5 = 0",
    )
    assert spark.sql(f"SELECT count(*) > 0 FROM ana.{table}.delete_files") == [["true"]]
    query = f"SELECT count(*), sum(id), sum(ratio) FROM planned.{table} WHERE moment >= TIMESTAMP'1970-01-02'"
    assert spark.sql(query) == [["13", "414", "13.0"]]
