"""Tarn patches large files that deltalake wrote, here and in S3, and deltalake reads the result."""

import datetime
import decimal

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake
from test_s3_scans import endpoint, s3, tarn  # noqa: F401

ROWS = 12_000
CHANGES = [
    "DELETE FROM {} WHERE id % 50 = 0",
    "UPDATE {} SET rare = NULL, price = -price, amount = amount + 1 WHERE id % 7 = 1",
    "MERGE INTO {} t USING range(100, 200) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET note = 'merged'",
]


def row(number):
    return {
        "id": number,
        "note": f"note {number}.",
        "rare": "secret" if number % 70 == 1 else None,
        "price": number / 4,
        "amount": decimal.Decimal(number % 800).scaleb(-2),
        "moment": datetime.datetime.fromtimestamp(number, datetime.UTC),
    }


def changed(number):
    after = row(number)
    if number % 7 == 1:
        after |= {"rare": None, "price": -after["price"], "amount": after["amount"] + 1}
    return after | ({"note": "merged"} if 100 <= number < 200 else {})


def change_and_check(admin, name, url, read_file, **options):
    for start in (0, ROWS):
        rows = pa.Table.from_pylist([row(number) for number in range(start, start + ROWS)])
        write_deltalake(url, rows, mode="append", storage_options=options)
    admin.sql(f"CREATE TABLE {name} LOCATION '{url}'", *(change.format(name) for change in CHANGES))

    table = DeltaTable(url, storage_options=options)
    expected = [changed(number) for number in range(2 * ROWS) if number % 50]
    assert table.to_pyarrow_table().sort_by("id").to_pylist() == expected
    assert table.to_pyarrow_table(filters=[("price", "<", 0)]).num_rows == sum(row["price"] < 0 for row in expected)
    assert len(table.file_uris()) == 2
    for content in map(read_file, table.file_uris()):
        assert pq.read_metadata(pa.BufferReader(content)).created_by.startswith("delta-rs")  # so it was patched
        assert b"secret" not in content


def test_local_files(server, admin, schema):
    def read_file(path):
        return pa.OSFile(path.removeprefix("file://")).read()

    folder = server.lake / schema
    admin.sql(f"CREATE EXTERNAL LOCATION {schema.split('.')[0]} URL '{folder}'")
    change_and_check(admin, f"{schema}.t", str(folder / "t"), read_file)


def test_files_in_s3(tarn, s3, endpoint):  # noqa: F811
    def read_file(url):
        return s3.open_input_file(url.removeprefix("s3://")).read()

    options = {"access_key_id": "test", "secret_access_key": "test", "region": "us-east-1", "allow_http": "true"}
    change_and_check(tarn.admin, "c.s.patched", "s3://lake/all/patched", read_file, endpoint=endpoint, **options)
