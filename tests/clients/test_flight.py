"""Flight SQL, through the unmodified ADBC driver and Apache Arrow's JDBC driver."""

import datetime
import threading
import time
import uuid
from decimal import Decimal

import adbc_driver_flightsql.dbapi as flightsql
import pyarrow as pa
import pytest
from adbc_driver_manager import AdbcStatusCode, Error
from drivers import ENDLESS, java
from ports import reserve_port

FETCHED = """SELECT 1 FROM system.query.history JOIN system.access.audit
    ON request_params['statement_id'] = statement_id WHERE action_name = 'getStatementResult' AND statement_text"""


@pytest.fixture(scope="module")
def address():
    return f"127.0.0.1:{reserve_port()}"


@pytest.fixture(scope="module")
def admin(start_server, address):
    return start_server("--flight-listen", address).admin


@pytest.fixture
def connect(address, admin):
    opened = []

    def connect(token=admin.token, options=None):
        options = options or {"adbc.flight.sql.authorization_header": f"Bearer {token}"}
        opened.append(flightsql.connect(f"grpc://{address}", db_kwargs=options, autocommit=True))
        return opened[-1]

    yield connect
    for connection in opened:
        connection.close()


def fetch(connection, sql, parameters=None):
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


def refusal(connection, sql, parameters=None):
    with pytest.raises(Error) as caught:
        fetch(connection, sql, parameters)
    return caught.value


def test_every_type_arrives_as_promised(connect):
    utc = datetime.UTC
    cases = [
        ("true", pa.bool_(), True),
        ("1Y", pa.int8(), 1),
        ("2S", pa.int16(), 2),
        ("3", pa.int32(), 3),
        ("4L", pa.int64(), 4),
        ("1.5F", pa.float32(), 1.5),
        ("2.5D", pa.float64(), 2.5),
        ("-1.50", pa.decimal128(3, 2), Decimal("-1.50")),
        ("'é'", pa.string(), "é"),
        ("X'00ff'", pa.binary(), b"\0\xff"),
        ("DATE '1969-12-31'", pa.date32(), datetime.date(1969, 12, 31)),
        ("TIMESTAMP '2024-01-02 03:04:05'", pa.timestamp("us", "UTC"), datetime.datetime(2024, 1, 2, 3, 4, 5, 0, utc)),
        ("TIMESTAMP_NTZ '2024-01-02 03:04:05'", pa.timestamp("us"), datetime.datetime(2024, 1, 2, 3, 4, 5)),
        ("INTERVAL 36 HOURS", pa.duration("us"), datetime.timedelta(hours=36)),
        ("NULL", pa.null(), None),
        ("array(1, NULL)", pa.list_(pa.int32()), [1, None]),
        ("array(NULL)", pa.list_(pa.null()), [None]),
        ("map('a', 1)", pa.map_(pa.string(), pa.int32()), [("a", 1)]),
        ("named_struct('a b', array('x'))", pa.struct([("a b", pa.list_(pa.string()))]), {"a b": ["x"]}),
        ("parse_json('[1]')", pa.string(), "[1]"),
    ]
    query = f"SELECT {', '.join(f'{sql} AS v{i}' for i, (sql, _, _) in enumerate(cases))} FROM range(3)"
    with connect().cursor() as cursor:
        promised = cursor.adbc_execute_schema(query)
        cursor.execute(query)
        table = cursor.fetch_arrow_table()
        table.validate(full=True)
        assert table.schema.types == promised.types == [t for _, t, _ in cases]
        assert list(table.to_pylist()[2].values()) == [value for _, _, value in cases]
        cursor.execute(f"{query} WHERE false")
        assert cursor.fetch_arrow_table() == promised.empty_table()


def test_large_and_wide_results_keep_their_order(connect):
    with connect().cursor() as cursor:
        cursor.execute("SELECT id, string(id) AS s FROM range(1500000) ORDER BY id DESC")
        assert cursor.fetch_arrow_table()["id"].equals(pa.chunked_array([pa.arange(1499999, -1, -1)]))
        cursor.execute("SELECT repeat('x', 20000 + int(id)) AS s FROM range(2000)")
        assert [len(s) for (s,) in cursor.fetchall()] == list(range(20000, 22000))


def test_parameters_stay_values(connect, schema):
    connection = connect()
    values = (
        "'; DROP TABLE t; --\\",
        -(2**63),
        0.1,
        Decimal("-12.340"),
        True,
        b"\0\xff",
        datetime.date(1900, 1, 1),
        datetime.datetime(2024, 2, 29, 1, 2, 3, 456789),
        datetime.datetime(2024, 2, 29, tzinfo=datetime.UTC),
        datetime.timedelta(days=-1, microseconds=1),
        None,
    )
    assert fetch(connection, f"SELECT {', '.join('?' * len(values))}", values) == [values]
    assert fetch(connection, "SELECT :a - :b, :a", pa.record_batch({"b": [1], "a": [3]})) == [(2, 3)]
    assert fetch(connection, "SELECT id FROM range(9) ORDER BY id LIMIT ? OFFSET ?", (2, 5)) == [(5,), (6,)]
    assert "UNBOUND_SQL_PARAMETER" in str(refusal(connection, "SELECT :a", pa.record_batch({"b": [1]})))
    assert "2 parameters" in str(refusal(connection, "SELECT ?, ?", (1,)))
    assert "ARRAY" in str(refusal(connection, "SELECT ?", ([1],)))

    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE {schema}.t (id INT, name STRING)")
        cursor.executemany(f"INSERT INTO {schema}.t VALUES (?, ?)", [(1, "a"), (2, None)])
        assert cursor.rowcount == 2
        with pytest.raises(Error, match="CAST_OVERFLOW.*first 1 rows"):
            cursor.executemany(f"INSERT INTO {schema}.t VALUES (?, ?)", [(3, "c"), (2**40, "d"), (5, "e")])
        assert cursor.adbc_prepare(f"SELECT * FROM {schema}.t WHERE id = ? AND name = ?").types == [
            pa.int64(),
            pa.string(),
        ]
    rows = fetch(connection, "SELECT * FROM IDENTIFIER(?) WHERE id > ? ORDER BY id", (f"{schema}.t", 1))
    assert rows == [(2, None), (3, "c")]


def test_a_masked_table_is_read_masked(connect, admin, schema):
    name = f"ana_{uuid.uuid4().hex[:8]}"
    ana = connect(admin.new_user(name).token)
    admin.sql(
        f"CREATE TABLE {schema}.people AS SELECT * FROM VALUES (1, '111-22-3333'), (2, '444-55-6666') t(id, ssn)",
        f"CREATE FUNCTION {schema}.hide(s STRING) RETURN if(current_user() = 'admin', s, '***' || right(s, 2))",
        f"CREATE FUNCTION {schema}.odd(id INT) RETURN current_user() = 'admin' OR id % 2 = 1",
        f"ALTER TABLE {schema}.people ALTER COLUMN ssn SET MASK {schema}.hide",
        f"ALTER TABLE {schema}.people SET ROW FILTER {schema}.odd ON (id)",
    )
    query = f"SELECT * FROM {schema}.people ORDER BY id"
    assert refusal(ana, query).status_code == AdbcStatusCode.NOT_FOUND
    admin.sql(f"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {schema.split('.')[0]} TO {name}")
    assert fetch(ana, query) == [(1, "***33")]
    assert fetch(ana, f"SELECT id FROM {schema}.people WHERE ssn = ?", ("111-22-3333",)) == []
    assert fetch(connect(), query) == [(1, "111-22-3333"), (2, "444-55-6666")]
    assert refusal(ana, f"DROP TABLE {schema}.people").status_code == AdbcStatusCode.UNAUTHORIZED


def test_a_connection_is_a_session(connect, admin, schema):
    one, other = connect(options={"username": "token", "password": admin.token}), connect()
    catalog = schema.split(".")[0]
    with one.cursor() as cursor:
        cursor.executescript(f"USE {schema}")
    fetch(one, "SET TIME ZONE 'Asia/Tokyo'")
    fetch(one, "CREATE TEMPORARY VIEW here AS SELECT current_schema(), string(timestamp_seconds(0))")
    assert fetch(one, "SELECT * FROM here") == [("s", "1970-01-01 09:00:00")]
    assert (one.adbc_current_catalog, one.adbc_current_db_schema) == (catalog, "s")
    assert fetch(other, "SELECT current_catalog(), current_timezone()") == [("main", "UTC")]
    other.adbc_current_catalog = catalog
    other.adbc_current_db_schema = "s"
    assert fetch(other, "SELECT current_catalog(), current_schema()") == [(catalog, "s")]
    assert "TABLE_OR_VIEW_NOT_FOUND" in str(refusal(other, "SELECT * FROM here"))


def test_metadata_shows_what_the_caller_sees(connect, admin, schema):
    name, catalog = f"ben_{uuid.uuid4().hex[:8]}", schema.split(".")[0]
    ben = connect(admin.new_user(name).token)
    admin.sql(
        f"CREATE TABLE {schema}.a_b (id INT NOT NULL, price DECIMAL(9, 2))",
        f"CREATE TABLE {schema}.secret (id INT)",
        f"CREATE VIEW {schema}.axb AS SELECT 1 AS one",
    )

    def tables(connection, **filters):
        objects = connection.adbc_get_objects(catalog_filter=catalog, db_schema_filter="s", **filters).read_all()
        return {
            table["table_name"]: (table["table_type"], [column["column_name"] for column in table["table_columns"]])
            for found in objects.to_pylist()
            for inner in found["catalog_db_schemas"]
            for table in inner["db_schema_tables"]
        }

    assert tables(ben) == {}
    admin.sql(
        f"GRANT USE CATALOG, USE SCHEMA ON CATALOG {catalog} TO {name}", f"GRANT SELECT ON {schema}.a_b TO {name}"
    )
    assert tables(ben) == {"a_b": ("TABLE", ["id", "price"])}
    assert list(tables(connect(), table_name_filter="A_B")) == ["a_b", "axb"]
    assert tables(connect(), table_types_filter=["VIEW"]) == {"axb": ("VIEW", ["one"])}
    assert ben.adbc_get_table_schema("a_b", catalog_filter=catalog, db_schema_filter="s") == pa.schema(
        [pa.field("id", pa.int32(), False), ("price", pa.decimal128(9, 2))]
    )
    assert ben.adbc_get_table_types() == ["TABLE", "VIEW"]
    assert ben.adbc_get_info()["vendor_name"] == "Tarn"


def test_failures_have_their_class_and_code(connect):
    connection = connect()
    for sql, code, named in [
        ("SELECT 1 / id FROM range(2)", AdbcStatusCode.INVALID_ARGUMENT, "[DIVIDE_BY_ZERO]"),
        ("SELEC 1", AdbcStatusCode.INVALID_ARGUMENT, "[PARSE_SYNTAX_ERROR]"),
        ("CREATE CATALOG system", AdbcStatusCode.ALREADY_EXISTS, "_ALREADY_EXISTS]"),
        ("SET ansi_mode = false", AdbcStatusCode.NOT_IMPLEMENTED, "[UNSUPPORTED_FEATURE]"),
    ]:
        error = refusal(connection, sql)
        assert error.status_code == code and named in str(error)
    assert refusal(connect("nonsense"), "SELECT 1").status_code == AdbcStatusCode.UNAUTHENTICATED


def await_canceled(admin, marker):
    query = f"SELECT execution_status FROM system.query.history WHERE statement_text LIKE '%-- {marker}'"
    deadline = time.monotonic() + 120
    while (found := admin.sql(query)) != [["CANCELED"]]:
        assert time.monotonic() < deadline, found
        time.sleep(0.1)


def test_cancel_stops_the_statement(connect, admin):
    with connect().cursor() as cursor:
        done = threading.Event()

        def cancel_once_it_is_fetched():
            query = f"{FETCHED} LIKE '%-- adbc'"
            while not done.wait(0.1):
                if admin.sql(query):
                    cursor.adbc_cancel()

        canceler = threading.Thread(target=cancel_once_it_is_fetched)
        canceler.start()
        try:
            with pytest.raises(Error):
                cursor.execute(f"{ENDLESS} -- adbc")
        finally:
            done.set()
            canceler.join()
    await_canceled(admin, "adbc")


def test_jdbc(address, admin, schema):
    assert java("JdbcCheck.java", address, schema.split(".")[0], ENDLESS, FETCHED, stdin=admin.token).endswith(
        "passed\n"
    )
    await_canceled(admin, "jdbc")
