"""NaN is the greatest number, although other writers leave it out of a file's maximum."""

import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake

GROUP = 3000
# The NaN, in row 1, hides in the row group with the least maximum.
VALUES = [math.nan if number == 1 else float(1 + number // GROUP) for number in range(4 * GROUP)]
ROWS = pa.table(
    {"id": range(len(VALUES)), "d": VALUES, "f": pa.array(VALUES, pa.float32()), "s": [{"x": v} for v in VALUES]}
)
ANSWERS = {
    "SELECT id FROM {t} WHERE {c} > 9": 1,
    "SELECT id FROM {t} WHERE {c} >= 9": 1,
    "SELECT id FROM {t} WHERE {c} <> 1 AND id < 9": 1,
    "SELECT id FROM {t} WHERE NOT {c} <= 9": 1,
    "SELECT id FROM {t} WHERE {c} = float('NaN')": 1,
    "SELECT id FROM {t} WHERE {c} <=> float('NaN')": 1,
    "SELECT id FROM {t} WHERE {c} IN (9, float('NaN'))": 1,
    "SELECT id FROM {t} WHERE {c} NOT IN (1, 2, 3, 4)": 1,
    "SELECT id FROM {t} WHERE {c} NOT BETWEEN 0 AND 9": 1,
    "SELECT id FROM {t} WHERE isnan({c})": 1,
    "SELECT count(*) FROM {t} WHERE {c} < 2": GROUP - 1,
    "SELECT count(*) FROM {t} WHERE {c} = 1": GROUP - 1,
    "SELECT id FROM {t} JOIN (VALUES (float('NaN')), (float(9))) AS k(v) ON {c} = v": 1,
    "SELECT id FROM {t} JOIN (VALUES (float(8)), (float(9))) AS k(v) ON {c} > v AND v > 8": 1,
    "SELECT id FROM {t} ORDER BY {c} DESC LIMIT 1": 1,
    "SELECT id FROM {t} ORDER BY {c} DESC NULLS FIRST LIMIT 1": 1,
    "SELECT max({c}) FROM {t}": "NaN",
    "SELECT min({c}) FROM {t}": 1.0,
}


@pytest.mark.parametrize("kind", ["parquet", "converted", "deltalake", "loaded", "iceberg"])
def test_nan_is_found(server, admin, schema, kind):
    folder, table = server.lake / schema, f"{schema}.t"
    folder.mkdir()
    admin.sql(f"CREATE EXTERNAL LOCATION {schema.split('.')[0]} URL '{folder}'")
    if kind == "deltalake":
        for start in range(0, len(VALUES), GROUP):
            write_deltalake(folder, ROWS.slice(start, GROUP), mode="append")
        admin.sql(f"CREATE TABLE {table} LOCATION '{folder}'")
    else:
        pq.write_table(ROWS, folder / "a.parquet", row_group_size=GROUP)
    if kind == "loaded":
        admin.cli("load", folder / "a.parquet", table)
    elif kind == "iceberg":
        admin.sql(f"CREATE TABLE {table} USING ICEBERG AS SELECT * FROM parquet.`{folder}`")
    elif kind != "deltalake":
        columns = "id BIGINT, d DOUBLE, f FLOAT, s STRUCT<x: DOUBLE>"
        admin.sql(f"CREATE TABLE {table} ({columns}) USING PARQUET LOCATION '{folder}'")
    if kind == "converted":
        admin.sql(f"CONVERT TO DELTA {table}")

    expected = {q.format(t=table, c=c): [[str(a)]] for q, a in ANSWERS.items() for c in ("d", "f", "s.x")}
    assert {query: admin.sql(query) for query in expected} == expected
    if kind != "parquet":
        assert admin.sql(f"DELETE FROM {table} WHERE d > 9") == [["1"]]
