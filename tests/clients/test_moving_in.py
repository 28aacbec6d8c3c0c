"""A team moves in: it imports its lake, builds its dbt project on two days, and its analysts read a masked model."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import write_deltalake
from drivers import Dbt, java, printed, rows, secure_server

# On the second day, order 2 changes, 3 is new, and 1 is not mentioned.
ORDERS = {"day": [1, 1, 2, 2], "id": [1, 2, 2, 3], "customer": [1, 2, 2, 2], "amount": [10, 20, 25, 30]}
CUSTOMERS = {"id": [1, 2], "email": ["ada@example.com", "bo@example.com"], "code": ["n", "s"]}
LATEST = [(1, 10), (2, 25), (3, 30)]


@pytest.fixture(scope="module")
def server(start_server, tmp_path_factory):
    with secure_server(start_server, tmp_path_factory.mktemp("tls")) as server:
        yield server


@pytest.fixture(scope="module")
def people(server):
    people = {name: server.admin.new_user(name) for name in ("builder", "ana", "sam")}
    for group, members in {"analysts": ["ana", "sam"], "support": ["sam"]}.items():
        server.admin.cli("group", "create", group)
        for member in members:
            server.admin.cli("group", "add", group, member)
    return people


@pytest.fixture(scope="module")
def dbt(server, people, tmp_path_factory):
    write_deltalake(server.lake / "orders", pa.table(ORDERS))
    (server.lake / "customers").mkdir()
    pq.write_table(pa.table(CUSTOMERS), server.lake / "customers" / "part-0.parquet")
    server.admin.sql(f"CREATE EXTERNAL LOCATION lake URL '{server.lake.as_uri()}'")
    server.admin.cli("import", "path", server.lake.as_uri(), "--target", "shop.raw")
    server.admin.sql(
        "GRANT USE CATALOG, CREATE SCHEMA ON CATALOG shop TO builder",
        "GRANT USE SCHEMA, SELECT ON SCHEMA shop.raw TO builder",
        "GRANT CREATE EXTERNAL TABLE ON EXTERNAL LOCATION lake TO builder",
    )
    project = shutil.copytree(Path(__file__).with_name("dbt_project"), tmp_path_factory.mktemp("dbt") / "shop")
    dbt = Dbt(project, people["builder"], "shop.marts")
    for day in (1, 2):
        batches = ["--event-time-start", "2024-01-02", "--event-time-end", f"2024-01-0{day + 2}"]
        results = dbt("build", "--vars", f"{{day: {day}, exports: {server.lake}/exports}}", *batches)
        assert {result["status"] for result in results.values()} == {"success", "pass"}
    server.admin.sql(
        "GRANT USE CATALOG ON CATALOG shop TO analysts", "GRANT USE SCHEMA ON SCHEMA shop.marts TO analysts"
    )
    return dbt


@pytest.fixture(scope="module")
def cursor(dbt, people):
    with printed(people["builder"], "python", "shop.marts") as connection, connection.cursor() as cursor:
        yield cursor


def test_two_analysts_see_different_values(dbt, people):
    seen = {"ana": ["***", "***"], "sam": CUSTOMERS["email"]}
    for name, emails in seen.items():
        with printed(people[name], "python", "shop.marts") as connection, connection.cursor() as cursor:
            found = rows(cursor, "SELECT email, revenue FROM revenue WHERE revenue > ? ORDER BY region", [0])
            assert found == list(zip(emails, [10, 55], strict=True))
    urls = "".join(people[name].cli("connect", "jdbc") for name in seen)
    assert java("Dashboard.java", "shop.marts.revenue", stdin=urls).splitlines() == [
        "shop; information_schema marts; revenue; email region revenue; *** ***",
        "shop; information_schema marts; appended revenue; email region revenue; " + " ".join(seen["sam"]),
    ]


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("merged", [(1, 1, 10, None), (2, 2, 25, 2), (3, 2, 30, 2)]),
        ("synced", [(1, None), (2, 25), (3, 30)]),
        ("appended", [(1, 10), (2, 20), (2, 25), (3, 30)]),
        ("overwritten", [(1, 10, 1), (2, 25, 2), (3, 30, 2)]),
        ("exported", LATEST[1:]),
        ("largest", LATEST),
        ("streamed", [(1, 10), (2, 20), (2, 25), (3, 30)]),
        ("replaced", LATEST),
        ("reinserted", LATEST),
        ("(SELECT id, amount FROM batched)", [(1, 10), (2, 20), (2, 25), (3, 30)]),
        ("(SELECT id, amount FROM contracted)", LATEST),
        ("(SELECT id, amount FROM by_time WHERE dbt_valid_to IS NULL)", LATEST),
        ("(SELECT id, amount FROM by_check WHERE dbt_valid_to IS NOT NULL)", [(1, 10), (2, 20)]),
        ("(SELECT region, share FROM regions)", [("Nord d'Europe", 0.25), ("Süd, 100% \\ warm", None)]),
    ],
)
def test_rows_after_two_builds(cursor, model, expected):
    assert rows(cursor, f"SELECT * FROM {model} ORDER BY ALL") == expected


def test_grants_tags_and_keys_follow_the_project(cursor):
    assert rows(cursor, "SHOW GRANTS ON appended") == [("support", "SELECT", "TABLE", "shop.marts.appended")]
    assert rows(cursor, "SELECT table_name, tag_value FROM information_schema.table_tags") == [("customers", "gold")]
    assert rows(cursor, "SELECT column_name, tag_name FROM information_schema.column_tags") == [("email", "pii")]
    keys = "SELECT table_name, constraint_type FROM information_schema.table_constraints ORDER BY ALL"
    assert rows(cursor, keys) == [
        ("contracted", "FOREIGN KEY"),
        ("contracted", "PRIMARY KEY"),
        ("customers", "PRIMARY KEY"),
    ]


def test_docs_and_freshness(dbt, cursor):
    dbt("docs", "generate", "--no-compile")
    catalog = dbt.artifact("catalog")
    revenue = catalog["nodes"]["model.shop.revenue"]
    assert revenue["metadata"]["comment"] == "What each customer has spent.\nIt's masked: ask support."
    assert (revenue["metadata"]["owner"], revenue["metadata"]["type"]) == ("builder", "table")
    assert [column["type"] for column in revenue["columns"].values()] == ["string", "string", "bigint"]
    assert catalog["nodes"]["model.shop.orders_so_far"]["metadata"]["type"] == "view"
    assert list(catalog["sources"]["source.shop.raw.customers"]["columns"]) == list(CUSTOMERS)
    comments = "SELECT table_name, comment FROM information_schema.columns WHERE comment IS NOT NULL ORDER BY ALL"
    assert rows(cursor, comments) == [
        ("orders_so_far", "In euros"),
        ("regions", "The region's letter"),
        ("revenue", "Who paid"),
    ]
    dbt("source", "freshness")
    assert [result["status"] for result in dbt.artifact("sources")["results"]] == ["pass"]


def test_models_show_in_lineage(server, dbt):
    sources = """SELECT DISTINCT target_table_name, source_table_full_name, source_column_name
        FROM system.access.column_lineage WHERE target_column_name IN ('amount', 'revenue')
        AND target_table_name IN ('orders_so_far', 'merged', 'overwritten', 'revenue') ORDER BY ALL"""
    assert server.admin.sql(sources) == [
        ["merged", "shop.marts.orders_so_far", "amount"],
        ["orders_so_far", "shop.raw.orders", "amount"],
        ["overwritten", "shop.marts.orders_so_far", "amount"],
        ["revenue", "shop.marts.orders_so_far", "amount"],
    ]
