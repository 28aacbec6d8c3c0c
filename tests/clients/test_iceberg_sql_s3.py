"""Tarn's SQL and PyIceberg take turns with a table on S3-compatible storage."""

import pytest
from iceberg_client import connect
from test_pyiceberg_s3 import admin, endpoint, write_and_read

__all__ = ["admin", "endpoint"]


@pytest.mark.parametrize("version", [2, 3])
def test_sql_goes_on_with_a_table_on_s3(admin, version):
    table, name = write_and_read(connect(admin, "c"), f"s.sql{version}", None), f"c.s.sql{version}"
    admin.sql(
        f"ALTER TABLE {name} SET TBLPROPERTIES ('format-version' = {version}, 'write.update.mode' = 'merge-on-read')",
        f"UPDATE {name} SET id = 4 WHERE id = 3",
    )
    for _ in range(2):
        assert admin.sql(f"SELECT sum(id), count(region) FROM {name}") == [["12", "2"]]
        assert sorted(table.refresh().scan().to_arrow()["id"].to_pylist()) == [2, 2, 4, 4]
        assert admin.sql(f"OPTIMIZE {name} FULL", f"VACUUM {name} RETAIN 0 HOURS")
