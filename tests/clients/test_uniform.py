"""PyIceberg reads Delta tables where they are, by their manifests and through scan planning."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from iceberg_client import connect
from pyiceberg.exceptions import BadRequestError, RESTError

FORMATS = "delta.universalFormat.enabledFormats"
UNIFORM = f"'{FORMATS}' = 'iceberg'"


@pytest.fixture(params=["client", "server"])
def catalog(request, admin, schema):
    name = schema.split(".")[0]
    admin.sql(f"GRANT EXTERNAL USE SCHEMA ON CATALOG {name} TO admin")
    return connect(admin, name, **{"scan-planning-mode": request.param})


def rows(catalog, name, *condition):
    return sorted(catalog.load_table(f"s.{name}").scan(*condition).to_arrow().to_pylist(), key=lambda row: row["id"])


def ids(catalog, name, *condition):
    return [row["id"] for row in rows(catalog, name, *condition)]


@pytest.mark.parametrize(
    "more", ["", ", 'delta.enableIcebergCompatV2' = 'true'", ", 'delta.columnMapping.mode' = 'id'"]
)
def test_every_type_and_partitions(admin, schema, catalog, more):
    admin.sql(
        f"""CREATE TABLE {schema}.t (id BIGINT NOT NULL, tiny TINYINT, price DECIMAL(9, 2), ratio FLOAT, ok BOOLEAN,
            raw BINARY, local TIMESTAMP_NTZ, tags ARRAY<STRING>,
            who STRUCT<name: STRING, scores: MAP<STRING, ARRAY<INT>>>,
            day DATE, `at` TIMESTAMP, place STRING NOT NULL)
            PARTITIONED BY (day, `at`, place) TBLPROPERTIES ({UNIFORM}{more})""",
        f"CREATE TABLE {schema}.plain (id INT)",
    )
    assert catalog.list_tables("s") == [("s", "t")] and rows(catalog, "t") == []
    admin.sql(
        f"""INSERT INTO {schema}.t SELECT 1, 2, 3.5, 0.25, true, X'00FF', TIMESTAMP_NTZ'2024-01-02 03:04:05.123456',
            array('a', NULL), named_struct('name', 'é', 'scores', map('k', array(1, 2))),
            DATE'2024-02-29', TIMESTAMP'2024-01-02 03:04:05.000006', 'a/b c%20'""",
        f"INSERT INTO {schema}.t (id, day, `at`, place) VALUES (2, DATE'1969-12-31', TIMESTAMP'1960-01-01', 'x')",
    )
    assert rows(catalog, "t", "day = '2024-02-29'") == [
        {
            **{"id": 1, "tiny": 2, "price": Decimal("3.50"), "ratio": 0.25, "ok": True, "raw": b"\0\xff"},
            "local": dt.datetime(2024, 1, 2, 3, 4, 5, 123456),
            "tags": ["a", None],
            "who": {"name": "é", "scores": [("k", [1, 2])]},
            "day": dt.date(2024, 2, 29),
            "at": dt.datetime(2024, 1, 2, 3, 4, 5, 6, dt.UTC),
            "place": "a/b c%20",
        }
    ]
    assert ids(catalog, "t") == [1, 2]
    for condition in ("local > '2024-01-02T03:04:05.123455'", "who.name = 'é'", "place like 'a/%'", "price = 3.50"):
        assert ids(catalog, "t", condition) == [1]
        assert len(list(catalog.load_table("s.t").scan(condition).plan_files())) == 1


def test_random_changes_show_at_once_and_deleted_rows_never_return(admin, schema, catalog):
    table, rng = f"{schema}.t", random.Random(6)
    admin.sql(
        f"""CREATE TABLE {table} (id BIGINT, name STRING, part INT) PARTITIONED BY (part)
            TBLPROPERTIES ({UNIFORM}, 'delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name')"""
    )
    thinned = False
    for step in range(12):
        start, rest = step * 100, rng.randrange(7)
        insert = f"INSERT INTO {table} SELECT id, 'n' || id, id % 3 FROM range({start}, {start + 100})"
        delete, update = (
            f"DELETE FROM {table} WHERE id % 7 = {rest}",
            f"UPDATE {table} SET id = -id WHERE id % 11 = {rest}",
        )
        admin.sql(insert, rng.choice([delete, delete, update, f"OPTIMIZE {table}"]))
        limit = rng.randrange(start + 100)
        for condition in ("true", f"id >= {limit} OR part = 1", f"NOT (name < 'n{limit}')"):
            want = admin.sql(f"SELECT id FROM {table} WHERE {condition} ORDER BY id")
            assert ids(catalog, "t", condition) == [int(id) for [id] in want]
        assert catalog.load_table("s.t").scan(condition).count() == len(want)
        thinned |= any(task.delete_files for task in catalog.load_table("s.t").scan().plan_files())
    assert thinned
    admin.sql(f"ALTER TABLE {table} RENAME COLUMN name TO label", f"ALTER TABLE {table} ADD COLUMN name STRING")
    last = rows(catalog, "t")[-1]
    assert last["name"] is None and last["label"] == f"n{abs(last['id'])}"
    before = ids(catalog, "t")
    admin.sql(f"VACUUM {table} RETAIN 0 HOURS")
    assert ids(catalog, "t") == before


def test_an_external_table_is_read_without_being_changed(server, admin, schema, catalog):
    folder = server.lake / schema
    write_deltalake(folder, pa.table({"id": [1, 2], "name": ["a" * 99, "b" * 99], "p": ["x", "y"]}), partition_by=["p"])
    admin.sql(
        f"CREATE EXTERNAL LOCATION {schema.split('.')[0]} URL '{folder.as_uri()}'",
        f"CREATE TABLE {schema}.t USING DELTA LOCATION '{folder.as_uri()}' TBLPROPERTIES ({UNIFORM})",
    )
    assert catalog.list_tables("s") == [("s", "t")] and ids(catalog, "t") == [1, 2]
    write_deltalake(folder, pa.table({"id": [3], "name": ["c"], "p": ["x"]}), mode="append")
    DeltaTable(folder).delete("id = 1")
    before = sorted(folder.rglob("*"))
    assert ids(catalog, "t") == [2, 3] and ids(catalog, "t", f"name = '{'b' * 99}'") == [2]
    assert sorted(folder.rglob("*")) == before


def test_what_readers_would_misread_is_refused_by_name(server, admin, schema, catalog):
    table = f"{schema}.t"
    admin.sql(
        f"CREATE TABLE {table} TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS SELECT 1 AS id, array(1) AS a",
        f"ALTER TABLE {table} SET TBLPROPERTIES ({UNIFORM})",
    )
    with pytest.raises(BadRequestError, match="UNIFORM_FILE_INCOMPATIBLE.*field ids"):
        catalog.load_table("s.t")
    admin.sql(f"INSERT OVERWRITE {table} SELECT * FROM {table}")
    assert rows(catalog, "t") == [{"id": 1, "a": [1]}]
    with pytest.raises(RESTError, match="never change a Delta table"):
        catalog.load_table("s.t").transaction().set_properties(a="b").commit_transaction()
    admin.sql(f"ALTER TABLE {table} UNSET TBLPROPERTIES ('{FORMATS}')")
    assert not catalog.table_exists("s.t")


def test_iceberg_compat_files_hold_their_partition_columns(admin, schema, catalog):
    admin.sql(
        f"""CREATE TABLE {schema}.t PARTITIONED BY (p) TBLPROPERTIES ({UNIFORM}, 'delta.enableIcebergCompatV2' = 'true')
            AS SELECT 'x' AS p, 1 AS id"""
    )
    [task] = catalog.load_table("s.t").scan().plan_files()
    assert list(pq.read_table(task.file.file_path.removeprefix("file://")).to_pylist()[0].values()) == [1, "x"]
    admin.sql(f"UPDATE {schema}.t SET id = 2", f"INSERT INTO {schema}.t VALUES ('x', 3)", f"OPTIMIZE {schema}.t")
    assert admin.sql(f"SELECT * FROM {schema}.t ORDER BY id") == [["x", "2"], ["x", "3"]] and ids(catalog, "t") == [
        2,
        3,
    ]
