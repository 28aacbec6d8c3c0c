"""A file that contradicts its checksums or its log entry is named, and no change builds on it."""

import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TarnError
from deltalake import write_deltalake

ROWS = pa.table({"id": range(12_000), "s": [f"v{number}" for number in range(12_000)]})


@pytest.fixture
def folder(server, admin, schema):
    admin.sql(f"CREATE EXTERNAL LOCATION {schema.split('.')[0]} URL '{server.lake / schema}'")
    return server.lake / schema


def create(admin, table, folder, rows=ROWS, extra_bytes=0, pages="1.0", **options):
    """Makes a table whose log counts ROWS, and whose one file pyarrow has written."""
    write_deltalake(folder, ROWS)
    [file], [log] = folder.glob("*.parquet"), folder.glob("_delta_log/*.json")
    pq.write_table(rows, file, compression="none", data_page_size=4000, data_page_version=pages, **options)
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    next(action["add"] for action in actions if "add" in action)["size"] = file.stat().st_size + extra_bytes
    log.write_text("\n".join(map(json.dumps, actions)))
    admin.sql(f"CREATE TABLE {table} LOCATION '{folder}'")
    return file


@pytest.mark.parametrize("dictionary", [True, False])
@pytest.mark.parametrize("change", ["UPDATE {} SET s = 'new' WHERE id = 3", "DELETE FROM {} WHERE id = 3"])
def test_a_patch_keeps_checksums_and_lasting_metadata(admin, schema, folder, change, dictionary):
    lasting = {b"org.apache.spark.legacyDateTime": b"", b"org.apache.spark.version": b"3.5.0"}
    rows = ROWS.replace_schema_metadata(lasting | {b"greatest": b"v3"})
    old = create(admin, f"{schema}.t", folder, rows, write_page_checksum=True, use_dictionary=dictionary)
    admin.sql(change.format(f"{schema}.t"))
    [new] = set(folder.glob("*.parquet")) - {old}
    assert pq.read_metadata(new).metadata == lasting
    assert "v3" not in pq.read_table(new, page_checksum_verification=True)["s"].to_pylist()
    content = new.read_bytes()
    for value in (b"v55\x03", b"v5000"):  # in the page that was edited, and in a later one
        new.write_bytes(content.replace(value, b"X" + value[1:]))
        with pytest.raises(OSError, match="CRC"):
            pq.read_table(new, page_checksum_verification=True)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("change", ["UPDATE {} SET id = -1 WHERE id = 3", "DELETE FROM {} WHERE id = 3"])
def test_a_patch_verifies_checksums(admin, schema, folder, change, version):
    file = create(admin, f"{schema}.t", folder, write_page_checksum=True, pages=version)
    file.write_bytes(file.read_bytes().replace(b"v5000", b"X5000"))
    with pytest.raises(TarnError, match=f"{file.name}.*checksum"):
        admin.sql(change.format(f"{schema}.t"))


def test_another_size(admin, schema, folder):
    file = create(admin, f"{schema}.t", folder, extra_bytes=1)
    with pytest.raises(TarnError, match=f"{file.name}.*bytes, and the table says"):
        admin.sql(f"SELECT max(s) FROM {schema}.t")
    assert admin.sql(f"SELECT s FROM {schema}.t WHERE id < 0") == []  # it is skipped


@pytest.mark.parametrize("rows", [ROWS.slice(0, 11_000), pa.concat_tables([ROWS, ROWS.slice(11_000)])])
def test_another_row_count(admin, schema, folder, rows):
    file = create(admin, f"{schema}.t", folder, rows)
    for change in ("UPDATE {} SET id = -1 WHERE id = 3", "DELETE FROM {} WHERE id < 9000", "OPTIMIZE {} FULL"):
        with pytest.raises(TarnError, match=f"{file.name}.*{len(rows)} rows, and the table says 12000"):
            admin.sql(change.format(f"{schema}.t"))
    assert len(list(folder.glob("_delta_log/*.json"))) == 1


@pytest.mark.parametrize("extra_bytes", [0, 1])
def test_a_filtered_caller_is_not_told_the_file(admin, schema, folder, extra_bytes):
    file = create(admin, f"{schema}.t", folder, ROWS.slice(0, 11_000), extra_bytes)
    admin.sql(
        f"CREATE FUNCTION {schema}.odd(id BIGINT) RETURN id % 2 = 1",
        f"ALTER TABLE {schema}.t SET ROW FILTER {schema}.odd ON (id)",
    )
    for change in ["DELETE FROM {} WHERE id = 3", "OPTIMIZE {} FULL"] + ["SELECT max(s) FROM {}"] * extra_bytes:
        with pytest.raises(TarnError, match="FAILED_READ_FILE") as failure:
            admin.sql(change.format(f"{schema}.t"))
        assert file.name not in str(failure.value) and "11000" not in str(failure.value)
