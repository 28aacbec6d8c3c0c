"""Tarn keeps, and obeys, what deltalake has put into a table's schema, and the other way round."""

import json

import pyarrow as pa
import pytest
from conftest import TarnError
from deltalake import DeltaTable, write_deltalake
from deltalake.exceptions import DeltaError
from test_delta_writes import own_server
from test_deltalake import query

__all__ = ["own_server"]


def test_a_check_in_another_case_binds_deltalake(own_server):
    path = own_server.lake / "cased"
    own_server.admin.sql(
        f"CREATE TABLE c.s.cased (amount BIGINT, Price BIGINT, CONSTRAINT a CHECK (AMOUNT > 0)) LOCATION '{path}'",
        "ALTER TABLE c.s.cased ADD CONSTRAINT b CHECK (price > 0)",
    )
    write_deltalake(path, pa.table({"amount": [1], "Price": [1]}), mode="append")
    with pytest.raises(DeltaError, match="failed validation"):
        write_deltalake(path, pa.table({"amount": [1], "Price": [0]}), mode="append")


def test_a_void_column_outlives_a_change_of_columns(own_server):
    path = own_server.lake / "void"
    write_deltalake(path, pa.table({"id": [1]}))
    first = path / "_delta_log" / f"{0:020}.json"
    void = json.dumps('{"name":"nothing","type":"void","nullable":true,"metadata":{}},')[1:-1]
    first.write_text(first.read_text().replace(r"\"fields\":[", r"\"fields\":[" + void))
    own_server.admin.sql(f"CREATE TABLE c.s.voided LOCATION '{path}'", "ALTER TABLE c.s.voided ADD COLUMN n INT")
    actions = [json.loads(line) for line in first.with_name(f"{1:020}.json").read_text().splitlines()]
    (schema,) = [json.loads(action["metaData"]["schemaString"]) for action in actions if "metaData" in action]
    assert [field["name"] for field in schema["fields"]] == ["nothing", "id", "n"]


def test_arrays_and_maps_that_forbid_null(own_server):
    def required(name, kind):
        return pa.field(name, kind, nullable=False)

    path, admin = own_server.lake / "solid", own_server.admin
    points = pa.list_(required("element", pa.struct([required("x", pa.int64())])))
    names = pa.map_(pa.string(), required("value", pa.string()))
    schema = pa.schema([("id", pa.int64()), ("points", points), ("s", pa.struct([("names", names)]))])
    write_deltalake(path, pa.Table.from_pylist([{"id": 1, "points": [{"x": 1}], "s": {"names": [("a", "b")]}}], schema))
    admin.sql(
        f"CREATE TABLE c.s.solid LOCATION '{path}'",
        "INSERT INTO c.s.solid VALUES (2, array(struct(2)), struct(map('c', 'd'))), (3, NULL, NULL)",
        "ALTER TABLE c.s.solid ADD COLUMN n INT",
        "UPDATE c.s.solid SET n = 1",
    )
    for change in ("points = array(NULL)", "points = array(struct(NULL))", "s.names = map('a', NULL)"):
        with pytest.raises(TarnError, match="DELTA_NOT_NULL_CONSTRAINT_VIOLATED"):
            admin.sql(f"UPDATE c.s.solid SET {change} WHERE id = 1")
    with pytest.raises(TarnError, match="DELTA_NOT_NULL_CONSTRAINT_VIOLATED"):
        admin.sql("INSERT INTO c.s.solid (points) VALUES (array(NULL))")
    rows = query(DeltaTable(path), "SELECT points FROM t ORDER BY id")
    assert [row["points"] for row in rows] == [[{"x": 1}], [{"x": 2}], None]
