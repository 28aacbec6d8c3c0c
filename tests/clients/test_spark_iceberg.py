"""Unmodified Spark with Iceberg, and Tarn's own SQL, read and change each other's tables."""

import pytest
from spark import build_classpath, run_spark
from test_spark import both

MERGE_ON_READ = ", ".join(f"'write.{verb}.mode' = 'merge-on-read'" for verb in ("delete", "update", "merge"))
ROWS = """SELECT id, concat('né', id % 2) AS name, timestamp_micros(-id) AS at, CAST(id / 4 AS DECIMAL(9,2)) AS price,
    named_struct('x', CAST(id AS INT), 'l', array(named_struct('y', id))) AS s, map('k', id) AS m FROM range(40)"""


@pytest.fixture(scope="module")
def spark(admin, tmp_path_factory):
    name, folder = "spark_iceberg", tmp_path_factory.mktemp("spark")
    user = admin.new_user(name)
    admin.sql(
        f"CREATE CATALOG {name}",
        f"CREATE SCHEMA {name}.s",
        f"GRANT ALL PRIVILEGES, EXTERNAL USE SCHEMA ON CATALOG {name} TO {name}",
        f"GRANT SELECT, MODIFY, MANAGE ON CATALOG {name} TO admin",
    )
    settings = user.cli("connect", "spark", "--iceberg", name)
    settings += f"spark.sql.catalog.{name}.cache-enabled false\n"
    classpath = build_classpath(tmp_path_factory.mktemp("classes"), "iceberg")
    with run_spark(settings, classpath, folder, user=name, catalog=name) as running:
        yield running


@pytest.mark.parametrize(("version", "creator"), [(2, "spark"), (2, "tarn"), (3, "spark"), (3, "tarn")])
def test_both_engines_take_turns(spark, admin, version, creator):
    table = f"{spark.catalog}.s.turns_{version}_{creator}"
    first, second = (spark, admin) if creator == "spark" else (admin, spark)
    everything = f"SELECT id, name, unix_micros(at), price, s.x, s.l[0].y, m['k'] FROM {table} ORDER BY id"
    first.sql(
        f"""CREATE TABLE {table} USING iceberg PARTITIONED BY (bucket(2, name), days(at))
        TBLPROPERTIES ('format-version' = '{version}', {MERGE_ON_READ}) AS {ROWS}""",
        f"DELETE FROM {table} WHERE id BETWEEN 8 AND 38",
    )
    assert len(both(spark, admin, everything)) == 9
    second.sql(f"DELETE FROM {table} WHERE id = 1", f"UPDATE {table} SET price = -price WHERE id IN (2, 3)")
    first.sql(
        f"""MERGE INTO {table} t USING (SELECT * FROM ({ROWS}) WHERE id IN (3, 4, 9)) u ON t.id = u.id
        WHEN MATCHED AND u.id = 4 THEN DELETE WHEN MATCHED THEN UPDATE SET name = 'new'
        WHEN NOT MATCHED THEN INSERT *"""
    )
    rows = both(spark, admin, everything)
    assert [row[0] for row in rows] == ["0", "2", "3", "5", "6", "7", "9", "39"]
    assert rows[2] == ["3", "new", "-3", "-0.75", "3", "3", "3"]
    found = f"SELECT id FROM {table} WHERE name = 'né1' AND at < '1970-01-01' AND price > 1.5 ORDER BY id"
    assert both(spark, admin, found) == [["7"], ["9"], ["39"]]
    admin.sql(f"OPTIMIZE {table} FULL", f"VACUUM {table} RETAIN 0 HOURS")
    assert both(spark, admin, everything) == rows
    assert spark.sql(f"SELECT count(*) FROM {table}.delete_files") == [["0"]]


def test_rows_keep_their_lineage_when_tarn_moves_them(spark, admin):
    table = f"{spark.catalog}.s.lineage"
    admin.sql(f"CREATE TABLE {table} USING iceberg TBLPROPERTIES ('format-version' = '3') AS SELECT id FROM range(5)")
    spark.sql(f"INSERT INTO {table} VALUES (5), (6)", f"UPDATE {table} SET id = 7 WHERE id = 6")
    admin.sql(f"INSERT INTO {table} VALUES (8)")
    lineage = f"SELECT id, _row_id, _last_updated_sequence_number FROM {table} ORDER BY id"
    before = spark.sql(lineage)
    assert len({row[1] for row in before}) == 8
    admin.sql(f"DELETE FROM {table} WHERE id = 0", f"OPTIMIZE {table} FULL", f"OPTIMIZE {table} ZORDER BY (id)")
    assert spark.sql(lineage) == before[1:]


def test_each_engine_follows_the_others_definition(spark, admin):
    table = f"{spark.catalog}.s.evolved"
    spark.sql(
        f"CREATE TABLE {table} USING iceberg PARTITIONED BY (s.x) AS SELECT * FROM ({ROWS}) WHERE id < 2",
        f"ALTER TABLE {table} ALTER COLUMN s.x TYPE BIGINT",
        f"ALTER TABLE {table} RENAME COLUMN s.l.element.y TO z",
        f"ALTER TABLE {table} ALTER COLUMN price TYPE DECIMAL(20,2)",
    )
    admin.sql(
        f"ALTER TABLE {table} REPLACE PARTITION FIELD s.x WITH truncate(2, name)",
        f"ALTER TABLE {table} RENAME COLUMN name TO label",
        f"ALTER TABLE {table} DROP COLUMN at",
        f"INSERT INTO {table} (id, label) VALUES (2, 'abc')",
        f"DELETE FROM {table} WHERE s.x = 0",
    )
    query = f"SELECT id, label, price, s.x, s.l[0].z FROM {table} ORDER BY id"
    assert both(spark, admin, query) == [["1", "né1", "0.25", "1", "1"], ["2", "abc", None, None, None]]
    admin.sql(f"CREATE OR REPLACE TABLE {table} USING iceberg PARTITIONED BY (k) AS SELECT 1 AS k, 2 AS v")
    spark.sql(f"INSERT INTO {table} VALUES (3, 4)")
    assert both(spark, admin, f"SELECT * FROM {table} ORDER BY k") == [["1", "2"], ["3", "4"]]
