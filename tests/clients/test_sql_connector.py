"""Databricks' SQL connector, unmodified, runs statements in a session."""

import datetime
import decimal
from urllib.parse import urlsplit

import pytest
from databricks import sql

# The connector's ways to fetch: Arrow by links, Arrow inline while it is small, and inline JSON.
WAYS = [{}, {"use_hybrid_disposition": True}, {"use_cloud_fetch": False}]


def connect(client, **options):
    address = urlsplit(client.url)
    return sql.connect(
        server_hostname=f"http://{address.hostname}",
        _port=address.port,
        http_path="/sql/1.0/warehouses/any",
        access_token=client.token,
        use_sea=True,
        enable_telemetry=False,
        **options,
    )


def rows(cursor, statement, parameters=None):
    return [tuple(row) for row in cursor.execute(statement, parameters).fetchall()]


def test_a_session_lasts(admin, schema):
    catalog = schema.split(".")[0]
    with connect(admin, catalog=catalog, session_configuration={"timezone": "Asia/Tokyo"}) as db, db.cursor() as cursor:
        cursor.execute("USE s")
        cursor.execute("CREATE TABLE t AS SELECT id FROM range(5)")
        cursor.execute("CREATE TEMPORARY VIEW odd AS SELECT * FROM t WHERE id % 2 = 1")
        assert rows(cursor, "SELECT sum(id), current_timezone() FROM odd") == [(4, "Asia/Tokyo")]
        with connect(admin) as other, pytest.raises(sql.exc.ServerOperationError, match="TABLE_OR_VIEW_NOT_FOUND"):
            other.cursor().execute("SELECT * FROM odd")
        assert catalog in [row[0] for row in cursor.catalogs().fetchall()]
        assert [row.tableName for row in cursor.tables(catalog, "s").fetchall()] == ["t"]
        assert [row.col_name for row in cursor.columns(catalog, "s", "t").fetchall()] == ["id"]


@pytest.mark.parametrize("way", WAYS)
def test_parameters_come_back(admin, way):
    moment = datetime.datetime(2024, 1, 2, 3, 4, 5, 6, tzinfo=datetime.UTC)
    values = (1, 2**40, 1.5, "it's", True, None, decimal.Decimal("1.50"), moment.date(), moment)
    with connect(admin, **way) as db, db.cursor() as cursor:
        markers = ", ".join(f"? AS c{i}" for i in range(len(values)))
        assert rows(cursor, f"SELECT {markers}", list(values)) == [values]
        assert rows(cursor, "SELECT :a + :a AS n", {"a": 2}) == [(4,)]
        assert rows(cursor, "SELECT 1 AS n WHERE false") == []


@pytest.mark.parametrize("way", WAYS)
def test_a_large_result(admin, way):
    with connect(admin, **way) as db, db.cursor() as cursor:
        cursor.execute("SELECT id, repeat('x', 400) AS pad FROM range(30000) ORDER BY id")
        assert cursor.fetchall_arrow()["id"].to_pylist() == list(range(30000))


def test_async_and_cancel(admin):
    with connect(admin) as db, db.cursor() as cursor:
        cursor.execute_async("SELECT 7 AS n")
        assert cursor.get_async_execution_result().fetchone().n == 7
        cursor.execute_async("SELECT max(a.id * b.id) FROM range(1000000) a, range(1000000) b")
        assert cursor.is_query_pending()
        cursor.cancel()
        assert cursor.get_query_state().name == "CANCELLED"
