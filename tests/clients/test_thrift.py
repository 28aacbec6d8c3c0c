"""Databricks' SQL connector and SQLAlchemy dialect, unmodified and with their default backend."""

import datetime
import decimal
import http.server
import itertools
import json
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pandas as pd
import pytest
import sqlalchemy as sa
from conftest import TarnError
from databricks import sql
from databricks.sql.backend import thrift_backend
from databricks.sql.thrift_api.TCLIService import ttypes
from drivers import ENDLESS, printed, rows, secure_server
from sqlalchemy import orm

MOMENT = datetime.datetime(2024, 1, 2, 3, 4, 5, 6, tzinfo=datetime.UTC)
EVERY_TYPE = """SELECT true, 1Y, 2S, 3, 4L, 1.5F, 2.5D, 1.50, 'é', X'00FF', DATE '2024-01-02',
    TIMESTAMP '2024-01-02 03:04:05.000006', TIMESTAMP_NTZ '2024-01-02 03:04:05.000006', NULL, INTERVAL 2 DAYS,
    parse_json('{"a":1}'), array(1, NULL), map('k', 0.5D), named_struct('a', true, 'b', array())"""
SCALARS = (True, 1, 2, 3, 4, 1.5, 2.5, decimal.Decimal("1.50"), "é", b"\0\xff", MOMENT.date(), MOMENT)
SCALARS += (MOMENT.replace(tzinfo=None), None, "INTERVAL '2' DAY", '{"a":1}')
LARGE = "SELECT id, repeat('x', 400) AS pad, IF(id % 3 = 0, NULL, id) AS gap FROM range(70000) ORDER BY id"


@pytest.fixture(scope="module")
def admin(start_server, tmp_path_factory):
    with secure_server(start_server, tmp_path_factory.mktemp("tls")) as server:
        yield server.admin


@pytest.fixture
def cursor(admin, schema):
    with printed(admin, "python", schema) as connection, connection.cursor() as cursor:
        yield cursor


@pytest.fixture
def without_arrow(monkeypatch):
    """The connector as it is installed by default."""
    monkeypatch.setattr(thrift_backend, "pyarrow", None)


def test_every_type(cursor):
    row = cursor.execute(EVERY_TYPE).fetchall_arrow().to_pylist()[0]
    assert tuple(row.values()) == (*SCALARS, [1, None], [("k", 0.5)], {"a": True, "b": []})
    assert " ".join(column[1] for column in cursor.description) == (
        "boolean tinyint smallint int bigint float double decimal string binary date timestamp timestamp null "
        "interval_day_time variant array map struct"
    )
    assert cursor.execute(EVERY_TYPE + " WHERE false").fetchall_arrow().num_columns == 19


def test_every_type_without_arrow(cursor, without_arrow):
    row = rows(cursor, EVERY_TYPE)[0]
    assert row[:-3] == SCALARS
    assert [json.loads(text) for text in row[-3:]] == [[1, None], {"k": 0.5}, {"a": True, "b": []}]
    assert rows(cursor, EVERY_TYPE + " WHERE false") == []
    assert [row[2] for row in rows(cursor, LARGE)] == [i if i % 3 else None for i in range(70000)]


def test_parameters(cursor):
    values = (1, 2**40, 1.5, "it's'; --", True, None, decimal.Decimal("-1.50"), MOMENT.date(), MOMENT)
    assert rows(cursor, "SELECT " + ", ".join(f"? AS c{i}" for i in range(len(values))), list(values)) == [values]
    nested = {"ids": [1, None, 3], "lookup": {"a": [1.5]}, "none": []}
    assert rows(cursor, "SELECT :ids[2], :lookup['a'][0], size(:none)", nested) == [(3, 1.5, 0)]
    with pytest.raises(sql.exc.ServerOperationError, match="UNBOUND_SQL_PARAMETER"):
        cursor.execute("SELECT :a, :b", {"a": 1})


def test_a_session_lasts_and_changes_are_counted(admin, cursor, schema):
    cursor.execute("SET query_tags = 'team:data'")
    assert cursor.execute("CREATE TABLE t AS SELECT id FROM range(5)").rowcount == 5
    assert cursor.execute("DELETE FROM t WHERE id < 2").rowcount == 2
    assert cursor.execute("SELECT 9L AS num_affected_rows").rowcount == -1
    cursor.execute("CREATE TEMPORARY VIEW odd AS SELECT * FROM t WHERE id % 2 = 1")
    cursor.execute("SELECT sum(id), current_schema() FROM odd", query_tags={"note": "a:b,c"})
    assert tuple(cursor.fetchone()) == (3, "s")
    tags = admin.sql(f"SELECT query_tags FROM system.query.history WHERE statement_id = '{cursor.query_id}'")
    assert json.loads(tags[0][0]) == {"team": "data", "note": "a:b,c"}


def test_a_large_result_and_a_limit(cursor):
    assert cursor.execute(LARGE).fetchall_arrow()["id"].to_pylist() == list(range(70000))
    cursor.execute_async(LARGE)
    assert cursor.get_async_execution_result().fetchall_arrow()["id"].to_pylist() == list(range(70000))
    assert len(rows(cursor.connection.cursor(row_limit=7), LARGE)) == 7


def test_a_revoke_closes_a_result(admin, schema):
    ana = admin.new_user("ana")
    admin.sql(f"CREATE TABLE {schema}.t AS {LARGE}")
    admin.sql(f"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {schema.split('.')[0]} TO ana")
    with printed(ana, "python", schema) as connection, connection.cursor() as cursor:
        assert cursor.execute("SELECT * FROM t").fetchone()
        admin.sql(f"REVOKE SELECT ON CATALOG {schema.split('.')[0]} FROM ana")
        with pytest.raises(sql.exc.DatabaseError, match="NOT_FOUND"):
            cursor.fetchall_arrow()
        assert cursor.tables(schema_name="s").fetchall() == cursor.columns(schema_name="s").fetchall() == []


def test_cancel(cursor):
    cursor.execute_async(ENDLESS)
    assert cursor.is_query_pending()
    cursor.cancel()
    assert cursor.get_query_state().name == "CANCELLED"
    waiting = cursor.connection.cursor()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(waiting.execute, ENDLESS)
        while waiting.active_command_id is None and not running.done():
            threading.Event().wait(0.05)
        waiting.cancel()
        assert "CANCEL" in str(running.exception())


def test_failures_name_their_cause(admin, cursor):
    with pytest.raises(sql.exc.ServerOperationError, match=r"^\[DIVIDE_BY_ZERO\]"):
        cursor.execute("SELECT 1 / 0")
    settings = admin.cli("connect", "python")
    with pytest.raises(sql.exc.RequestError, match="UNAUTHENTICATED"):
        exec(settings.replace(admin.token, "wrong"), {})
    with pytest.raises(sql.exc.DatabaseError, match="CONFIG_NOT_AVAILABLE"):
        exec(settings.replace("enable_", "session_configuration={'no': 'such'}, enable_"), {})


def test_metadata(cursor, schema):
    catalog = schema.split(".")[0]
    cursor.execute("CREATE TABLE a_b (id INT NOT NULL COMMENT 'key', price DECIMAL(9,2)) COMMENT 'prices'")
    cursor.execute("CREATE VIEW axb AS SELECT 1 AS one")
    assert catalog in [row.TABLE_CAT for row in cursor.catalogs().fetchall()]
    assert [tuple(row) for row in cursor.schemas(catalog, "S%").fetchall()] == [("s", catalog)]
    assert [row[2:5] for row in cursor.tables(catalog, "s").fetchall()] == [
        ("a_b", "TABLE", "prices"),
        ("axb", "VIEW", ""),
    ]
    assert [row.TABLE_NAME for row in cursor.tables(catalog, "%", r"a\_b").fetchall()] == ["a_b"]
    assert [row.TABLE_NAME for row in cursor.tables(catalog, "s", table_types=["VIEW"]).fetchall()] == ["axb"]
    assert cursor.tables("missing").fetchall() == []
    assert [
        (row.COLUMN_NAME, row.DATA_TYPE, row.TYPE_NAME, row.DECIMAL_DIGITS, row.NULLABLE, row.REMARKS)
        for row in cursor.columns(catalog, "s", r"a\_b").fetchall()
    ] == [("id", 4, "INT", 0, 0, "key"), ("price", 3, "DECIMAL(9,2)", 2, 1, "")]


@pytest.mark.parametrize(
    "definition",
    [
        r"""TABLE t (id BIGINT GENERATED ALWAYS AS IDENTITY (START WITH 5 INCREMENT BY -2) PRIMARY KEY,
            `a``b` VARCHAR(3) DEFAULT 'x' COMMENT 'it\'s \\' MASK same, s STRUCT<`x y`: INT COMMENT 'in'>,
            boss BIGINT REFERENCES t, CONSTRAINT c CHECK (boss > 0)) CLUSTER BY (boss)
            TBLPROPERTIES ('delta.columnMapping.mode' = 'name', 'it\'s' = '')""",
        "TABLE t (id INT, at TIMESTAMP) USING iceberg PARTITIONED BY (days(at), bucket(4, id)) COMMENT 'two\nlines'",
        "VIEW t (`a b` COMMENT 'one') TBLPROPERTIES (k = 'v') AS SELECT 1",
    ],
    ids=["delta", "iceberg", "view"],
)
def test_show_create_table_makes_the_same_again(cursor, definition):
    cursor.execute("CREATE FUNCTION same(v STRING) RETURN v")
    cursor.execute(f"CREATE {definition}")
    shown = rows(cursor, "SHOW CREATE TABLE t") + rows(cursor, "DESCRIBE t")
    cursor.execute(f"DROP {definition.split()[0]} t")
    cursor.execute(shown[0][0])
    assert rows(cursor, "SHOW CREATE TABLE t") + rows(cursor, "DESCRIBE t") == shown


def call(cursor, name, **fields):
    """Makes a call as other drivers do, with the connector's generated client."""
    return cursor.backend.make_request(getattr(cursor.backend._client, name), getattr(ttypes, f"T{name}Req")(**fields))


def session_of(cursor):
    return cursor.connection.session.session_id.to_thrift_handle()


def test_calls_that_other_drivers_make(cursor, schema):
    def listed(name, column, **fields):
        handle = call(cursor, name, sessionHandle=session_of(cursor), **fields).operationHandle
        names = [c.columnName for c in call(cursor, "GetResultSetMetadata", operationHandle=handle).schema.columns]
        columns = call(cursor, "FetchResults", operationHandle=handle, maxRows=1000).results.columns
        return columns[names.index(column)].stringVal.values

    catalog = schema.split(".")[0]
    cursor.execute("CREATE TABLE t (id INT PRIMARY KEY, boss INT REFERENCES t)")
    cursor.execute("CREATE FUNCTION absent() RETURN 1")
    assert listed("GetPrimaryKeys", "COLUMN_NAME", catalogName=catalog, schemaName="s", tableName="t") == ["id"]
    assert listed("GetCrossReference", "FKCOLUMN_NAME", foreignCatalogName=catalog, foreignTableName="t") == ["boss"]
    assert listed("GetFunctions", "FUNCTION_NAME", catalogName=catalog, functionName="abs%") == ["abs", "absent"]
    assert listed("GetTableTypes", "TABLE_TYPE") == ["TABLE", "VIEW"]
    assert "DECIMAL" in listed("GetTypeInfo", "TYPE_NAME")
    assert call(cursor, "GetInfo", sessionHandle=session_of(cursor), infoType=17).infoValue.stringValue == "Tarn"

    timed = call(cursor, "ExecuteStatement", sessionHandle=session_of(cursor), statement=ENDLESS, queryTimeout=1)
    assert "TIMEOUT" in call(cursor, "GetOperationStatus", operationHandle=timed.operationHandle).displayMessage

    handle = cursor.execute(LARGE).active_command_id.to_thrift_handle()
    first, wanted = ttypes.TFetchOrientation.FETCH_FIRST, 50000
    held = call(cursor, "FetchResults", operationHandle=handle, maxRows=1, startRowOffset=wanted).results
    assert held.startRowOffset <= wanted < held.startRowOffset + held.arrowBatches[0].rowCount
    assert (
        call(cursor, "FetchResults", operationHandle=handle, maxRows=1, orientation=first).results.startRowOffset == 0
    )


def test_a_handle_serves_only_its_owner(admin, cursor):
    handle = cursor.execute(LARGE).active_command_id.to_thrift_handle()
    with printed(admin.new_user(), "python") as connection, connection.cursor() as other:
        with pytest.raises(sql.exc.DatabaseError, match="SESSION_NOT_FOUND"):
            call(other, "ExecuteStatement", sessionHandle=session_of(cursor), statement="SELECT 1")
        with pytest.raises(sql.exc.DatabaseError, match="STATEMENT_NOT_FOUND"):
            call(other, "FetchResults", operationHandle=handle, maxRows=1)
        call(other, "CloseOperation", operationHandle=handle)
        call(other, "CloseSession", sessionHandle=session_of(cursor))
    assert cursor.fetchall_arrow().num_rows == 70000 and rows(cursor, "SELECT 1") == [(1,)]
    refusals = f"""SELECT action_name FROM system.access.audit WHERE response.status_code = 403
        AND request_params['statement_id'] = '{uuid.UUID(bytes=handle.operationId.guid)}'"""
    assert sorted(admin.sql(refusals)) == [["closeStatement"], ["getStatementResult"]]


def test_sqlalchemy(admin, schema):
    class Base(orm.DeclarativeBase):
        pass

    class Customer(Base):
        __tablename__, __table_args__ = "customers", {"comment": "Who buys"}
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True, autoincrement=False)
        name: orm.Mapped[str] = orm.mapped_column(comment="It's a name")

    class Order(Base):
        __tablename__ = "orders"
        id: orm.Mapped[int] = orm.mapped_column(primary_key=True, autoincrement=False)
        customer_id: orm.Mapped[int] = orm.mapped_column(sa.ForeignKey("customers.id"))
        total: orm.Mapped[decimal.Decimal] = orm.mapped_column(sa.Numeric(9, 2), server_default="0")
        placed: orm.Mapped[datetime.datetime | None]

    engine, placed = printed(admin, "sqlalchemy", schema), MOMENT.replace(tzinfo=None)
    Base.metadata.create_all(engine)
    with orm.Session(engine) as session:
        session.add_all([Customer(id=1, name="O'Neil"), Customer(id=2, name="Ito")])
        session.add_all([Order(id=1, customer_id=1, total=decimal.Decimal("9.50"), placed=placed)])
        session.add(Order(id=2, customer_id=2))
        session.commit()
        session.get(Customer, 2).name = "Itō"
        session.commit()
        joined = sa.select(Customer.name, Order.total, Order.placed).join(Order).order_by(Order.id).limit(5)
        assert session.execute(joined).all() == [("O'Neil", decimal.Decimal("9.50"), placed), ("Itō", 0, None)]

    admin.sql(f"CREATE VIEW {schema}.v AS SELECT 1 AS one")
    inspector = sa.inspect(engine)
    assert (inspector.get_table_names(), inspector.get_view_names()) == (["customers", "orders"], ["v"])
    assert inspector.get_materialized_view_names() == [] and not inspector.has_table("missing")
    orders = sa.Table("orders", sa.MetaData(), autoload_with=engine)
    assert [column.name for column in orders.primary_key] == ["id"] and str(orders.c.total.type) == "NUMERIC(9, 2)"
    (customer,) = (key.column.table for key in orders.foreign_keys)
    assert (customer.name, customer.comment, customer.c.name.comment) == ("customers", "Who buys", "It's a name")

    frame = pd.DataFrame({"n": [1, 2], "x": [0.5, None], "text": ["a", "b"]})
    frame.to_sql("frame", engine, index=False, method="multi")
    pd.testing.assert_frame_equal(pd.read_sql("SELECT * FROM frame ORDER BY n", engine), frame)
    Base.metadata.drop_all(engine)
    engine.dispose()


def test_connect_says_what_it_lacks(start_server):
    admin = start_server().admin
    with pytest.raises(TarnError, match="--flight-listen"):
        admin.cli("connect", "jdbc")
    with pytest.raises(TarnError, match="CATALOG.SCHEMA"):
        admin.cli("connect", "dbt")
    admin.sql("CREATE CATALOG only")
    assert 'catalog: "only"' in admin.cli("connect", "dbt")


def test_replicas_take_turns(start_server):
    first = start_server()
    shared = ["--database-url", f"host={first.data_dir}/postgres/data user=tarn dbname=postgres"]
    shared += ["--key-file", first.data_dir / "master.key", "--storage-root", f"file://{first.data_dir}/storage"]
    turns = itertools.cycle([first.admin, replace(start_server(*shared, "--new-admin-token").admin, token=first.token)])

    class Balancer(http.server.BaseHTTPRequestHandler):
        def forward(self):
            reply = next(turns).http(self.command, self.path, self.rfile.read(int(self.headers["Content-Length"] or 0)))
            self.send_response(reply.status)
            self.end_headers()
            self.wfile.write(reply.body)

        do_GET = do_POST = forward

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Balancer) as balancer:
        threading.Thread(target=balancer.serve_forever, daemon=True).start()
        client = replace(first.admin, url=f"http://127.0.0.1:{balancer.server_port}")
        with printed(client, "python") as connection, connection.cursor() as cursor:
            cursor.execute(f"CREATE TEMPORARY VIEW large AS {LARGE}")
            assert sorted(cursor.execute("TABLE large").fetchall_arrow()["id"].to_pylist()) == list(range(70000))
            cursor.execute_async(ENDLESS)
            cursor.cancel()
            assert cursor.get_query_state().name == "CANCELLED"
        balancer.shutdown()
