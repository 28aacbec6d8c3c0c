"""Times Thrift against Flight SQL, and the share of a dbt build that waits for metadata."""

import re
import statistics
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from urllib.parse import urlsplit

import adbc_driver_flightsql.dbapi as flightsql
import pytest
from adbc_driver_flightsql import DatabaseOptions
from drivers import Dbt, printed, secure_server

TABLES = {
    "narrow": "id, id * 0.5D AS x",
    "mixed": """id, CAST(id % 1000 AS INT) AS shop, rand() AS x, md5(CAST(id AS STRING)) AS text,
        DATE '2024-01-01' + CAST(id % 365 AS INT) AS day, timestamp_seconds(id) AS at, id % 2 = 0 AS even""",
}
# dbt's log has each statement, then perhaps the opening of a session, and then the statement's end.
ENTRY = re.compile(r"^(\d\d:\d\d:[\d.]+) \[\w+ ?\] \[.*?\]: ", re.MULTILINE)
METADATA = re.compile(r"\*/\s*(show|describe|use)\b|information_schema|where false\s+limit 0", re.IGNORECASE)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tls")


@pytest.fixture(scope="module")
def admin(start_server, folder):
    with secure_server(start_server, folder) as server:
        yield server.admin


@pytest.mark.parametrize("shape", TABLES)
def test_a_million_rows_to_pandas(admin, folder, schema, shape):
    admin.sql(f"CREATE TABLE {schema}.t AS SELECT {TABLES[shape]} FROM range(1000000)")
    address = urlsplit(admin.cli("connect", "jdbc").removeprefix("jdbc:")).netloc
    options = {
        DatabaseOptions.AUTHORIZATION_HEADER.value: f"Bearer {admin.token}",
        DatabaseOptions.TLS_ROOT_CERTS.value: (folder / "ca.pem").read_text(),
    }
    query, times = f"SELECT * FROM {schema}.t", {"Thrift": [], "Flight SQL": []}
    with (
        printed(admin, "python") as thrift,
        flightsql.connect(f"grpc+tls://{address}", db_kwargs=options, autocommit=True) as flight,
    ):
        for _ in range(8):
            for name, connection in {"Thrift": thrift, "Flight SQL": flight}.items():
                start = time.perf_counter()
                with connection.cursor() as cursor:
                    cursor.execute(query)
                    frame = (cursor.fetchall_arrow() if name == "Thrift" else cursor.fetch_arrow_table()).to_pandas()
                times[name].append(time.perf_counter() - start)
                assert len(frame) == 1000000
    over_thrift, over_flight = (statistics.median(taken[1:]) * 1000 for taken in times.values())
    print(f"\n{shape}: Thrift {over_thrift:.0f} ms, Flight SQL {over_flight:.0f} ms: {over_thrift / over_flight:.2f}x")


def waits(log):
    """Gives each statement with the seconds that the driver took over it."""
    parts = ENTRY.split(log)
    statement, before = "", None
    for clock, message in zip(parts[1::2], parts[2::2], strict=True):
        now = datetime.strptime(clock, "%H:%M:%S.%f")
        if message.startswith("On ") and "*/" in message:
            statement = message
        elif message.startswith("SQL status"):
            yield statement, (now - before).total_seconds()
        before = now


def test_a_hundred_models_beside_3000_tables(admin, schema, tmp_path):
    columns = ", ".join(f"c{i} STRING" for i in range(20))
    admin.sql(
        f"CREATE SCHEMA {schema}_lake", f"CREATE TABLE {schema}_lake.source AS SELECT id, id AS n FROM range(1000)"
    )
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(admin.sql, (f"CREATE TABLE {schema}_lake.t{i} ({columns})" for i in range(3000))))
    (tmp_path / "dbt_project.yml").write_text(
        "name: bench\nprofile: tarn\n"
        "models: {+persist_docs: {relation: true, columns: true}, +grants: {select: [admin]}}"
    )
    (tmp_path / "models").mkdir()
    for i in range(100):
        kind = ["view", "view", "table", "table", "incremental"][i % 5]
        source = f"{{{{ ref('m{i - 1}') }}}}" if i % 10 else f"{schema}_lake.source"
        config = f"{{{{ config(materialized='{kind}', unique_key='id') }}}}"
        (tmp_path / "models" / f"m{i}.sql").write_text(f"{config} select id, n + 1 AS n from {source}")
    described = (
        f"{{name: m{i}, description: Model {i}, columns: [{{name: n, description: A count}}]}}" for i in range(100)
    )
    (tmp_path / "models" / "schema.yml").write_text(f"models: [{', '.join(described)}]")

    dbt, log = Dbt(tmp_path, admin, schema), tmp_path / "logs" / "dbt.log"
    for build in ("first", "second"):
        log.unlink(missing_ok=True)
        # With one thread, no wait overlaps another.
        assert len(dbt("build", "--threads", "1", "--log-file-max-bytes", str(2**30))) == 100
        seconds, counts = Counter(), Counter()
        for statement, taken in waits(log.read_text()):
            kind = "metadata" if METADATA.search(statement) else "other"
            seconds[kind] += taken
            counts[kind] += 1
        total = dbt.artifact("run_results")["elapsed_time"]
        assert counts["metadata"] >= 100 and counts["other"] >= 100
        print(f"\n{build} build: {total:.1f} s, not counting dbt's start")
        for kind, taken in seconds.items():
            print(f"  {counts[kind]} {kind} statements: {taken:.2f} s, {taken / total:.0%}")
