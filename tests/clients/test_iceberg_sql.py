"""PyIceberg and Tarn's own SQL read and change each other's Iceberg tables."""

import uuid
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TarnError
from iceberg_client import connect
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent, ManifestWriterV2
from pyiceberg.schema import Schema
from pyiceberg.table.update.snapshot import _FastAppendFiles
from pyiceberg.transforms import BucketTransform, DayTransform, IdentityTransform, TruncateTransform
from pyiceberg.typedef import Record
from pyiceberg.types import (
    DateType,
    IntegerType,
    ListType,
    LongType,
    NestedField,
    StringType,
    StructType,
    TimestampNanoType,
    UUIDType,
)


@pytest.fixture
def catalog(admin, schema):
    name = schema.split(".")[0]
    admin.sql(f"GRANT EXTERNAL USE SCHEMA ON CATALOG {name} TO admin")
    return connect(admin, name)


def ids(table, **options):
    return sorted(table.refresh().scan(**options).to_arrow()["id"].to_pylist())


def local(location):
    return Path(location.removeprefix("file://"))


@pytest.mark.parametrize(("version", "mode"), [(1, "copy-on-write"), (2, "merge-on-read"), (3, "merge-on-read")])
def test_pyiceberg_reads_what_sql_wrote(admin, schema, catalog, version, mode):
    modes = ", ".join(f"'write.{verb}.mode' = '{mode}'" for verb in ("delete", "update", "merge"))
    admin.sql(
        f"""CREATE TABLE {schema}.t USING ICEBERG PARTITIONED BY (bucket(2, id), year(at), `the name`)
        TBLPROPERTIES ('format-version' = {version}, {modes}) AS SELECT id, 'né/' || id % 2 AS `the name`,
        TIMESTAMP '1969-12-31 23:59:59.999999' AS at, CAST(-id AS DECIMAL(20,2)) AS price, X'00FF' AS raw,
        array(named_struct('x', id)) AS path, map('k', id / 2) AS tags FROM range(40)""",
        f"DELETE FROM {schema}.t WHERE id >= 6",
        f"UPDATE {schema}.t SET price = 0.01 WHERE id = 3",
        f"""MERGE INTO {schema}.t t USING (VALUES (0), (50)) s(id) ON t.id = s.id
        WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)""",
    )
    table = catalog.load_table("s.t")
    for _ in range(2):
        assert ids(table) == [1, 2, 3, 4, 5, 50]
        assert table.scan(row_filter="id = 3 AND price > 0.00").to_arrow().to_pylist() == [
            {
                "id": 3,
                "the name": "né/1",
                "at": datetime(1969, 12, 31, 23, 59, 59, 999999, UTC),
                "price": Decimal("0.01"),
                "raw": b"\x00\xff",
                "path": [{"x": 3}],
                "tags": [("k", 1.5)],
            }
        ]
        admin.sql(f"OPTIMIZE {schema}.t FULL")
    assert table.refresh().current_snapshot().summary["total-delete-files"] == "0"


def test_partition_values_are_those_that_pyiceberg_computes(admin, schema, catalog):
    admin.sql(
        f"""CREATE TABLE {schema}.t (i INT, l BIGINT, d DECIMAL(9,2), s STRING, b BINARY, day DATE, at TIMESTAMP,
        ntz TIMESTAMP_NTZ) USING ICEBERG PARTITIONED BY (bucket(99, i), bucket(99, l), bucket(99, d), bucket(99, s),
        bucket(99, b), bucket(99, day), bucket(99, at), truncate(10, i), truncate(10, l), truncate(50, d),
        truncate(2, s), truncate(2, b), month(day), hour(at), day(ntz), b, ntz)""",
        f"""INSERT INTO {schema}.t VALUES (34, 34, 14.20, 'iceberg', X'00010203', '2017-11-16', '2017-11-16 22:31:08',
        '2017-11-16 22:31:08'), (-1, -11, -0.01, 'é😀é', X'', '1969-12-31', '1969-12-31 23:59:59.999999',
        '1969-12-31 00:00:00'), (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)""",
    )
    table = catalog.load_table("s.t")
    files = [task.file for task in table.scan().plan_files()]
    assert len(files) == 3
    for file in files:
        row = pq.read_table(local(file.file_path))
        for position, field in enumerate(table.spec().fields):
            source = table.schema().find_field(field.source_id)
            column = row[source.name]
            if pa.types.is_temporal(column.type):
                column = column.cast(pa.int32() if source.name == "day" else pa.int64())
            assert file.partition[position] == field.transform.transform(source.field_type)(column[0].as_py()), field


def test_sql_follows_pyicebergs_changes_of_rows_columns_and_partitions(admin, schema, catalog):
    point = pa.struct([("x", pa.int32()), ("y", pa.string())])
    columns = [
        ("id", pa.int32()),
        ("day", pa.date32()),
        ("kind", pa.string()),
        ("at", point),
        ("path", pa.list_(point)),
    ]
    table = catalog.create_table("s.t", pa.schema(columns))
    with table.update_spec() as spec:
        spec.add_field("kind", IdentityTransform())
    spot = {"x": 1, "y": "a"}
    rows = [
        {"id": i, "day": date(2024, 1, 1 + i), "kind": "a b/%" * (i % 2), "at": spot, "path": [spot]} for i in range(4)
    ]
    table.append(pa.Table.from_pylist(rows, table.schema().as_arrow()))
    first = table.current_snapshot()
    table.manage_snapshots().create_tag(first.snapshot_id, "first").create_branch(first.snapshot_id, "side").commit()
    table.delete("id = 0")
    with table.update_schema() as update:
        update.update_column("id", LongType()).rename_column("at.x", "z").delete_column("at.y")
        update.rename_column("path.element.y", "label").update_column("path.element.x", LongType())
    with table.update_schema() as update:
        update.add_column(("at", "y"), StringType()).move_first("kind")
    with table.update_spec() as spec:
        spec.remove_field("kind")

    assert admin.sql(f"SELECT kind, id, at, path FROM {schema}.t WHERE kind = 'a b/%' AND id < 3") == [
        ["a b/%", "1", '{"z":"1","y":null}', '[{"x":"1","label":"a"}]']
    ]
    assert admin.sql(f"SELECT id FROM {schema}.t WHERE kind = '' AND at.y IS NULL AND at.z = 1") == [["2"]]
    moment = f"timestamp_millis({first.timestamp_ms})"
    for past in (f"VERSION AS OF {first.snapshot_id}", "VERSION AS OF 'first'", f"TIMESTAMP AS OF {moment}"):
        assert admin.sql(f"SELECT count(*), max(at.y) FROM {schema}.t {past}") == [["4", "a"]]
    assert admin.sql(f"SELECT count(*), max(at.z) FROM {schema}.t VERSION AS OF 'side'") == [["4", "1"]]
    assert [row[3] for row in admin.sql(f"DESCRIBE HISTORY {schema}.t")] == ["OVERWRITE", "APPEND"]
    assert admin.sql(f"DESCRIBE DETAIL {schema}.t")[0][0] == "iceberg"

    admin.sql(f"UPDATE {schema}.t SET id = 9 WHERE id = 1", f"VACUUM {schema}.t RETAIN 0 HOURS")
    assert ids(table) == [2, 3, 9]
    assert ids(table, snapshot_id=first.snapshot_id) == [0, 1, 2, 3]


def test_sql_skips_by_pyicebergs_transforms(admin, schema, catalog):
    table = catalog.create_table("s.t", pa.schema([("id", pa.int64()), ("s", pa.string()), ("at", pa.timestamp("us"))]))
    with table.update_spec() as spec:
        spec.add_field("id", BucketTransform(4)).add_field("s", TruncateTransform(1)).add_field("at", DayTransform())
    for i in range(-2, 3):
        row = {"id": i, "s": f"{i}x", "at": datetime(1970 + i, 1, 1, 12)}
        values = Record(
            BucketTransform(4).transform(LongType())(i), row["s"][0], (row["at"] - datetime(1970, 1, 1)).days
        )
        add(table, pa.Table.from_pylist([row], table.schema().as_arrow()), partition=values)
    for i in range(-2, 3):
        assert admin.sql(
            f"SELECT id FROM {schema}.t WHERE id = {i} AND s = '{i}x' AND at = '{1970 + i}-01-01 12:00'"
        ) == [[str(i)]]


def test_added_files_are_read_by_the_name_mapping(admin, schema, catalog):
    rows = pa.table({"a": [1, 2], "b": [10, 20], "at": [{"x": 1, "y": 2}] * 2})
    table = catalog.create_table("s.t", rows.schema)
    pq.write_table(rows, local(table.location()) / "added.parquet")
    table.add_files([f"{table.location()}/added.parquet"])
    with table.update_schema() as update:
        update.rename_column("a", "id").delete_column("b").rename_column("at.x", "z")
    admin.sql(
        f"ALTER TABLE {schema}.t ADD COLUMNS (b STRING)", f"INSERT INTO {schema}.t VALUES (3, struct(3, 4), 'new')"
    )
    assert admin.sql(f"SELECT id, at.z, b FROM {schema}.t ORDER BY id") == [
        ["1", "1", None],
        ["2", "1", None],
        ["3", "3", "new"],
    ]
    admin.sql(f"DELETE FROM {schema}.t WHERE id IN (1, 3)")
    assert table.refresh().scan().to_arrow().to_pylist() == [{"id": 2, "at": {"z": 1, "y": 2}, "b": None}]


class DeleteManifestWriter(ManifestWriterV2):
    def content(self):
        return ManifestContent.DELETES

    @property
    def _meta(self):
        return super()._meta | {"content": "deletes"}


class AppendDeletes(_FastAppendFiles):
    """PyIceberg writes no delete files by itself."""

    def new_manifest_writer(self, spec):
        return DeleteManifestWriter(spec, self.schema(), self.new_manifest_output(), self._snapshot_id, "deflate")


def add(table, rows, content=DataFileContent.DATA, partition=None, path=None, **fields):
    """Commits one file of any kind, with no statistics."""
    path = path or f"{table.location()}/{uuid.uuid4()}.parquet"
    pq.write_table(rows, local(path))
    file = DataFile.from_args(
        content=content,
        file_path=path,
        file_format=FileFormat.PARQUET,
        partition=partition or Record(),
        record_count=len(rows),
        file_size_in_bytes=local(path).stat().st_size,
        **fields,
    )
    with table.refresh().transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        if content != DataFileContent.DATA:
            append.__class__ = AppendDeletes
        append.append_data_file(file)
    return path


def test_equality_deletes_take_only_older_rows_of_their_partition(admin, schema, catalog):
    admin.sql(
        f"CREATE TABLE {schema}.t (id INT, at STRUCT<k: STRING>, part INT) USING ICEBERG PARTITIONED BY (part)",
        f"""INSERT INTO {schema}.t VALUES (1, struct('a'), 0), (1, struct('b'), 0), (2, NULL, 0), (3, struct('a'), 0),
        (1, struct('a'), 1), (4, struct('a'), 1)""",
    )
    table = catalog.load_table("s.t")
    with table.update_schema() as update:
        update.update_column("id", LongType())
    keys = table.schema().select("id", "at")
    rows = pa.Table.from_pylist([{"id": 1, "at": {"k": "a"}}, {"id": 2, "at": {"k": None}}], keys.as_arrow())
    add(table, rows, DataFileContent.EQUALITY_DELETES, Record(0), equality_ids=[1, keys.find_field("at.k").field_id])
    admin.sql(f"ALTER TABLE {schema}.t DROP PARTITION FIELD part")
    everywhere = pa.Table.from_pylist([{"id": 4}, {"id": 3}], keys.select("id").as_arrow())
    add(table, everywhere, DataFileContent.EQUALITY_DELETES, equality_ids=[1])
    admin.sql(f"INSERT INTO {schema}.t VALUES (3, struct('again'), 0)", f"ALTER TABLE {schema}.t DROP COLUMN at")
    query = f"SELECT id, part FROM {schema}.t ORDER BY ALL"
    assert admin.sql(query) == [["1", "0"], ["1", "1"], ["3", "0"]]
    assert admin.sql(f"UPDATE {schema}.t SET id = 7 WHERE part = 1") == [["1"]]
    admin.sql(f"REORG TABLE {schema}.t APPLY (PURGE)")
    assert admin.sql(query) == [["1", "0"], ["3", "0"], ["7", "1"]]
    assert ids(table) == [1, 3, 7]  # PyIceberg reads no table with equality deletes


def test_a_manifest_cannot_name_a_file_outside_the_table(admin, server, schema, catalog):
    table = catalog.create_table("s.t", pa.schema([("id", pa.int64())]))
    rows = pa.Table.from_pylist([{"id": 1}], table.schema().as_arrow())
    local(add(table, rows)).unlink()
    outside = server.lake / f"{uuid.uuid4()}.parquet"
    pq.write_table(rows, outside)
    local(next(iter(table.refresh().scan().plan_files())).file.file_path).symlink_to(outside)
    with pytest.raises(TarnError, match="link"):
        admin.sql(f"SELECT * FROM {schema}.t")
    add(table, rows, path=f"file://{outside}")
    for statement in ("SELECT * FROM {}", "DELETE FROM {}", "VACUUM {} RETAIN 0 HOURS"):
        with pytest.raises(TarnError, match="ICEBERG_PATH_OUTSIDE_TABLE"):
            admin.sql(statement.format(f"{schema}.t"))
    assert outside.exists()


def test_required_fields_inside_columns_stay_filled(admin, schema, catalog):
    point = StructType(NestedField(4, "x", IntegerType(), required=True))
    table = catalog.create_table(
        "s.t", Schema(NestedField(1, "id", LongType()), NestedField(2, "path", ListType(3, point)))
    )
    admin.sql(f"INSERT INTO {schema}.t VALUES (1, array(struct(1))), (2, NULL), (3, array())")
    for value in ("array(NULL)", "array(struct(NULL))"):
        with pytest.raises(TarnError, match="required inside path"):
            admin.sql(f"INSERT INTO {schema}.t VALUES (4, {value})")
    assert ids(table) == [1, 2, 3]


def test_types_that_sql_lacks(admin, schema, catalog):
    key = uuid.UUID(int=7)
    table = catalog.create_table("s.keys", Schema(NestedField(1, "key", UUIDType())))
    table.append(pa.Table.from_pylist([{"key": key.bytes}], table.schema().as_arrow()))
    assert admin.sql(f"SELECT key FROM {schema}.keys WHERE key = '{key}'") == [[str(key)]]
    with pytest.raises(TarnError, match="has the type uuid"):
        admin.sql(f"DELETE FROM {schema}.keys")
    catalog.create_table(
        "s.fine", Schema(NestedField(1, "at", TimestampNanoType())), properties={"format-version": "3"}
    )
    with pytest.raises(TarnError, match="timestamp_ns"):
        admin.sql(f"SELECT * FROM {schema}.fine")


def test_defaults_fill_old_files_and_new_rows(admin, schema, catalog):
    admin.sql(
        f"""CREATE TABLE {schema}.t USING ICEBERG TBLPROPERTIES ('format-version' = 3)
        AS SELECT 1 AS id, named_struct('x', 1) AS at"""
    )
    with catalog.load_table("s.t").update_schema() as update:
        update.add_column("name", StringType(), default_value="it's")
        update.add_column("day", DateType(), default_value=date(2024, 2, 29))
        update.add_column(("at", "y"), IntegerType(), default_value=7)
    admin.sql(
        f"INSERT INTO {schema}.t (id) VALUES (2)", f"INSERT INTO {schema}.t VALUES (3, struct(3, NULL), NULL, NULL)"
    )
    for _ in range(2):
        assert admin.sql(f"SELECT id, at.y, name, day FROM {schema}.t ORDER BY id") == [
            ["1", "7", "it's", "2024-02-29"],
            ["2", None, "it's", "2024-02-29"],
            ["3", None, None, None],
        ]
        assert admin.sql(f"SELECT id FROM {schema}.t WHERE name IS NULL OR at.y = 7 ORDER BY id") == [["1"], ["3"]]
        admin.sql(f"OPTIMIZE {schema}.t FULL")


def test_large_files_keep_their_partition_and_bounds_through_a_change(admin, schema, catalog):
    admin.sql(
        f"""CREATE TABLE {schema}.t USING ICEBERG PARTITIONED BY (truncate(20000, id))
        AS SELECT id, 0 AS n FROM range(40000)""",
        f"UPDATE {schema}.t SET n = 9 WHERE id IN (5, 20005)",
        f"DELETE FROM {schema}.t WHERE id = 20005",
        f"UPDATE {schema}.t SET id = -1 WHERE id = 6",
    )
    table = catalog.load_table("s.t")
    assert ids(table, row_filter="n = 9 OR id < 0 OR id = 20006") == [-1, 5, 20006]
    assert sorted(task.file.partition[0] for task in table.scan().plan_files()) == [-20000, 0, 20000]


def test_many_commits_merge_their_manifests(admin, schema, catalog):
    admin.sql(
        f"""CREATE TABLE {schema}.t USING ICEBERG TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')
        AS SELECT id FROM range(2)""",
        f"DELETE FROM {schema}.t WHERE id = 0",
        *(f"INSERT INTO {schema}.t VALUES ({i})" for i in range(2, 103)),
    )
    table = catalog.load_table("s.t")
    assert len(table.current_snapshot().manifests(table.io)) < 10
    assert ids(table) == list(range(1, 103))
    assert admin.sql(f"SELECT count(*), min(id) FROM {schema}.t") == [["102", "1"]]


@pytest.mark.parametrize(
    ("version", "damaged"), [(2, "snap-*.avro"), (2, "*-m0.avro"), (2, "*-deletes.parquet"), (3, "*.puffin")]
)
def test_a_damaged_file_is_named_and_nothing_is_deleted(admin, schema, catalog, version, damaged):
    admin.sql(
        f"""CREATE TABLE {schema}.t USING ICEBERG
        TBLPROPERTIES ('format-version' = {version}, 'write.delete.mode' = 'merge-on-read')
        AS SELECT id FROM range(9)""",
        f"DELETE FROM {schema}.t WHERE id = 0",
    )
    folder = local(catalog.load_table("s.t").location())
    for file in folder.rglob(damaged):
        file.write_bytes(file.read_bytes()[:20])
    for statement in ("SELECT * FROM {}", "UPDATE {} SET id = 1", "OPTIMIZE {} FULL"):
        with pytest.raises(TarnError, match=rf"(ICEBERG_TABLE_CORRUPT|FAILED_READ_FILE).*{folder.name}"):
            admin.sql(statement.format(f"{schema}.t"))
    assert len(list(folder.rglob("tarn-*.parquet"))) == 1
