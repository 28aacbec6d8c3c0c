"""Old dates in Spark's legacy calendar are refused, since they would be read as other days."""

from datetime import UTC, date, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TarnError
from deltalake import write_deltalake

SPARK = "org.apache.spark."
LEGACY = {SPARK + "version": "3.5.0", SPARK + "legacyDateTime": "", SPARK + "legacyINT96": ""}


@pytest.mark.parametrize(
    ("oldest", "notes", "refused"),
    [
        (date(1, 1, 1), LEGACY, True),
        (date(1582, 10, 14), {SPARK + "version": "2.4.8"}, True),
        (datetime(1899, 1, 1, tzinfo=UTC), LEGACY, True),
        (date(1582, 10, 15), LEGACY, False),
        (date(1, 1, 1), {SPARK + "version": "3.5.0"}, False),
    ],
)
def test_only_what_would_be_misread_is_refused(server, admin, schema, oldest, notes, refused):
    folder, rows = server.lake / schema, pa.table({"id": [1], "at": [oldest]})
    admin.sql(f"CREATE EXTERNAL LOCATION {schema.split('.')[0]} URL '{folder}'")
    write_deltalake(folder / "log", rows)
    [file], [log] = folder.glob("log/*.parquet"), folder.glob("log/_delta_log/*.json")
    size, marked = file.stat().st_size, rows.replace_schema_metadata(notes)
    pq.write_table(marked, file, use_deprecated_int96_timestamps=True)
    log.write_text(log.read_text().replace(f'"size":{size}', f'"size":{file.stat().st_size}'))
    (folder / "plain").mkdir()
    pq.write_table(marked, folder / "plain" / "0.parquet")

    admin.sql(f"CREATE TABLE {schema}.t LOCATION '{folder / 'log'}'")
    assert admin.sql(f"SELECT id FROM {schema}.t") == [["1"]]
    for source in (f"{schema}.t", f"parquet.`{folder / 'plain'}`"):
        if refused:
            with pytest.raises(TarnError, match="LEGACY_CALENDAR"):
                admin.sql(f"SELECT `at` FROM {source}")
        else:
            assert admin.sql(f"SELECT `at` FROM {source}") == [[oldest.isoformat()]]
    if refused:
        with pytest.raises(TarnError, match="LEGACY_CALENDAR"):
            admin.sql(f"CREATE TABLE {schema}.copy CLONE {schema}.t")
