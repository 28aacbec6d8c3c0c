"""Parquet's nanoseconds are cut to microseconds, and never rounded, wherever files are read by path."""

from datetime import datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TarnError

LAST_OF_A_DAY = 86_400 * 10**9 - 1
NANOS = [-(2**63) + 1, -(2**63) + 2, -1500, -1000, -999, -1, 0, 1, 999, 1500, LAST_OF_A_DAY, 2**63 - 2, 2**63 - 1, None]
MICROS = [None if nanos is None else str(nanos // 1000) for nanos in NANOS]
PLACES = ["v", "s.at", "a[0]", "m['k'][0].at", "map_keys(k)[0]"]


@pytest.fixture
def folder(server, admin, schema):
    admin.sql(f"CREATE EXTERNAL LOCATION {schema.split('.')[0]} URL '{server.lake / schema}'")
    (server.lake / schema / "day=1").mkdir(parents=True)
    return server.lake / schema


def write(file, zone, values=NANOS, **options):
    stamp = pa.timestamp("ns", zone)
    struct = pa.struct({"far": pa.timestamp("us", zone), "at": stamp})
    structs = [None if value is None else {"far": datetime(9999, 12, 31), "at": value} for value in values]
    columns = {
        "id": range(len(values)),
        "v": pa.array(values, stamp),
        "s": pa.array(structs, struct),
        "a": pa.array([[value] for value in values], pa.list_(stamp)),
        "m": pa.array([[("k", [value])] for value in structs], pa.map_(pa.string(), pa.list_(struct))),
        "k": pa.array([None if value is None else [(value, 1)] for value in values], pa.map_(stamp, pa.int32())),
    }
    pq.write_table(pa.table(columns), file, **options)


def micros(admin, source, places=PLACES):
    items = ", ".join(f"unix_micros(CAST({place} AS TIMESTAMP))" for place in places)
    return [list(column) for column in zip(*admin.sql(f"SELECT {items} FROM {source} ORDER BY id"), strict=True)]


@pytest.mark.parametrize("zone", [None, "UTC"])
def test_every_way_in(admin, schema, folder, zone):
    write(folder / "day=1" / "a.parquet", zone)
    admin.sql(
        f"CREATE TABLE {schema}.folder USING PARQUET LOCATION '{folder}'",
        f"CREATE TABLE {schema}.copied",
        f"COPY INTO {schema}.copied FROM '{folder}' FILEFORMAT = PARQUET COPY_OPTIONS ('mergeSchema' = 'true')",
        f"CREATE STREAMING TABLE {schema}.streamed AS SELECT * FROM STREAM read_files('{folder}')",
    )
    for source in [f"read_files('{folder}')", f"{schema}.folder", f"{schema}.copied", f"{schema}.streamed"]:
        assert micros(admin, source) == [MICROS] * len(PLACES), source
    where = "v >= '1970-01-01' AND v < '1970-01-02'"
    assert admin.sql(f"SELECT count(*), max(year(s.far)) FROM {schema}.folder WHERE {where}") == [["5", "9999"]]
    with pytest.raises(TarnError, match="in nanoseconds"):
        admin.sql(f"CONVERT TO DELTA {schema}.folder")


@pytest.mark.parametrize("zone", [None, "UTC"])
@pytest.mark.parametrize("declared", ["TIMESTAMP", "TIMESTAMP_NTZ"])
def test_a_declared_schema(admin, folder, zone, declared):
    write(folder / "a.parquet", zone)
    columns = f"id INT, V {declared}, s STRUCT<other: INT, AT: {declared}>"
    for options in ["", ", rescuedDataColumn => 'r'"]:
        assert micros(admin, f"read_files('{folder}', schema => '{columns}'{options})", PLACES[:2]) == [MICROS] * 2
    rescued = f"read_files('{folder}', schema => 'id INT', rescuedDataColumn => 'r')"
    [[last]] = admin.sql(f"SELECT r:v FROM {rescued} WHERE id = {NANOS.index(LAST_OF_A_DAY)}")
    assert last.startswith("1970-01-01T23:59:59.999999")


def test_int96_beside_other_files(admin, folder):
    write(folder / "a.parquet", "UTC", NANOS[2:-3], use_deprecated_int96_timestamps=True)
    assert micros(admin, f"read_files('{folder}')") == [MICROS[2:-3]] * len(PLACES)
    assert admin.sql(f"SELECT max(year(s.far)), max(year(m['k'][0].far)) FROM read_files('{folder}')") == [["9999"] * 2]

    far = pa.array([datetime(9999, 12, 31)], pa.timestamp("us", "UTC"))
    near = pa.array([-1], pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"v": far}), folder / "day=1" / "a.parquet", use_deprecated_int96_timestamps=True)
    pq.write_table(pa.table({"v": near}), folder / "day=1" / "b.parquet")
    pq.write_table(pa.table({"v": far}), folder / "day=1" / "c.parquet")
    rows = admin.sql(f"SELECT v FROM read_files('{folder}/day=1') ORDER BY _metadata.file_name")
    assert rows == [["9999-12-31T00:00:00.000000Z"], ["1969-12-31T23:59:59.999999Z"], ["9999-12-31T00:00:00.000000Z"]]
