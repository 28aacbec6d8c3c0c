"""Spark and Tarn each read, and go on with, what the other has written with Delta's later features."""

import json

import pytest
from test_spark import both, classpath, spark

__all__ = ["classpath", "spark"]

pytestmark = pytest.mark.parametrize("spark", [True], indirect=True)

TYPED = (
    "to_variant_object(named_struct('d', DATE'2020-01-02', 't', TIMESTAMP'2020-01-02 03:04:05.5', 'b', X'00FF', "
    "'n', TIMESTAMP_NTZ'2020-01-02 03:04:05', 'f', 1.1F, 'g', 3.0D, 'x', 1.50, 'nan', double('nan')))"
)
VARIANTS = f"""SELECT id, v, named_struct('a', v) AS s, array(v) AS l, map('k', v) AS m FROM (
    SELECT id, CASE id WHEN 0 THEN parse_json('null') WHEN 1 THEN NULL WHEN 2 THEN {TYPED}
    ELSE parse_json(concat('{{"a": [{{"c": "x"}}, null, {{"c": ', id, '}}], "z": null, "k', id, '": 1e0}}')) END AS v
    FROM range(6))"""


@pytest.fixture(scope="module")
def lake(spark, admin, server):
    folder = server.lake / spark.catalog
    admin.sql(
        f"CREATE EXTERNAL LOCATION {spark.catalog} URL 'file://{folder}'",
        f"GRANT CREATE EXTERNAL TABLE, EXTERNAL USE LOCATION ON EXTERNAL LOCATION {spark.catalog} TO {spark.user}",
        f"GRANT SELECT, MODIFY ON CATALOG {spark.catalog} TO {spark.user}",
    )
    return folder


@pytest.mark.parametrize("shredded", [False, True])
def test_variants_keep_their_types_through_a_rewrite(spark, admin, lake, shredded):
    path, table = lake / f"variants_{shredded}", f"{spark.catalog}.s.variants_{shredded}"
    properties = "TBLPROPERTIES ('delta.enableVariantShredding' = 'true', 'delta.columnMapping.mode' = 'id')"
    spark.sql(f"CREATE TABLE delta.`{path}` USING delta {properties if shredded else ''} AS {VARIANTS}")
    admin.sql(f"CREATE TABLE {table} LOCATION 'file://{path}'")
    values = f"SELECT id, v IS NULL, to_json(v), to_json(s), to_json(l), to_json(m) FROM {table} ORDER BY id"
    types = f"SELECT schema_of_variant(v), schema_of_variant(l[0]) FROM {table} ORDER BY id"
    before = both(spark, admin, values), spark.sql(types)
    admin.sql(f"OPTIMIZE {table} FULL", f"UPDATE {table} SET s.a = v WHERE id IN (0, 2)")
    assert (both(spark, admin, values), spark.sql(types)) == before
    text = """{"a": [1, 2.50, 3e0, 12345678901234567890], "b": "x/y"}"""
    admin.sql(f"INSERT INTO {table} (id, v) VALUES (9, parse_json('{text}'))")
    spark.sql(f"INSERT INTO {table} (id, v) VALUES (9, parse_json('{text}'))")
    assert len(spark.sql(f"SELECT DISTINCT to_json(v), schema_of_variant(v) FROM {table} WHERE id = 9")) == 1


def test_spark_follows_changed_types_and_fields(spark, admin, lake):
    table = f"{spark.catalog}.s.evolved"
    admin.sql(
        f"""CREATE TABLE {table} LOCATION 'file://{lake}/evolved' TBLPROPERTIES ('delta.enableTypeWidening' = 'true',
        'delta.columnMapping.mode' = 'id', 'delta.enableChangeDataFeed' = 'true', 'delta.enableRowTracking' = 'true')
        AS SELECT 1 AS id, named_struct('a', 1, 'b', 'x') AS s, array(1.5F) AS l, parse_json('[1]') AS v""",
        f"ALTER TABLE {table} ALTER COLUMN id TYPE BIGINT",
        f"ALTER TABLE {table} ALTER COLUMN l.element TYPE DOUBLE",
        f"ALTER TABLE {table} ALTER COLUMN s.a TYPE DECIMAL(12, 2)",
        f"ALTER TABLE {table} RENAME COLUMN s.a TO k",
        f"ALTER TABLE {table} DROP COLUMN s.b",
        f"ALTER TABLE {table} ADD COLUMN s.b INT FIRST",
        f"INSERT INTO {table} VALUES (5000000000, struct(7, 0.25), array(0.1D), NULL)",
        f"REORG TABLE {table} APPLY (CHECKPOINT)",
    )
    for commit in sorted(lake.glob("evolved/_delta_log/*.json"))[:-1]:
        commit.unlink()
    spark.sql(f"UPDATE {table} SET id = 2 WHERE id = 1")
    assert both(spark, admin, f"SELECT id, s.b, s.k, l[0], to_json(v) FROM {table} ORDER BY id") == [
        ["2", None, "1.00", "1.5", "[1]"],
        ["5000000000", "7", "0.25", "0.1", None],
    ]
    changes = admin.sql(f"SELECT _change_type, id, s.k FROM table_changes('{table}', 8) ORDER BY id")
    assert changes == [["update_preimage", "1", "1.00"], ["update_postimage", "2", "1.00"]]


def test_both_engines_cluster_a_table(spark, admin, lake):
    path, table = lake / "clustered", f"{spark.catalog}.s.clustered"
    spark.sql(f"CREATE TABLE delta.`{path}` USING delta CLUSTER BY (id) AS SELECT id, -id AS k FROM range(4)")
    spark.sql(f"INSERT INTO delta.`{path}` VALUES (4, -4)", f"OPTIMIZE delta.`{path}`")
    admin.sql(f"CREATE TABLE {table} LOCATION 'file://{path}'", f"ALTER TABLE {table} CLUSTER BY (k)")
    admin.sql(f"INSERT INTO {table} VALUES (5, -5)", f"INSERT INTO {table} VALUES (6, -6)")
    assert admin.sql(f"OPTIMIZE {table}")[0][:2] == ["1", "2"]  # what Spark has clustered is left alone
    last = [json.loads(line) for line in max(path.glob("_delta_log/*.json")).read_text().splitlines()]
    assert [action["add"]["clusteringProvider"] for action in last if "add" in action] == ["tarn"]
    assert any("(k)" in cell for cell in spark.sql(f"DESCRIBE DETAIL delta.`{path}`")[0] if cell)
    admin.sql(f"DELETE FROM {table} WHERE id = 0")
    assert both(spark, admin, f"SELECT count(*), sum(k) FROM {table}") == [["6", "-21"]]
