"""Iceberg's clients at the edges: odd partition values, illegal schemas, and who may shorten history."""

import math

import pyarrow as pa
import pytest
from iceberg_client import connect
from pyiceberg.exceptions import BadRequestError
from pyiceberg.expressions import EqualTo

UNIFORM = "TBLPROPERTIES ('delta.universalFormat.enabledFormats' = 'iceberg')"


@pytest.fixture
def name(admin, schema):
    name = schema.split(".")[0]
    admin.sql(f"GRANT EXTERNAL USE SCHEMA ON CATALOG {name} TO admin")
    return name


@pytest.fixture(params=["client", "server"])
def catalog(request, admin, name):
    return connect(admin, name, **{"scan-planning-mode": request.param})


def rows(catalog, *condition):
    return catalog.load_table("s.t").scan(*condition).to_arrow().sort_by("id").to_pylist()


def ids(catalog, *condition):
    return [row["id"] for row in rows(catalog, *condition)]


def post(client, name, path, body):
    return client.http("POST", f"/api/2.1/unity-catalog/iceberg-rest/v1/catalogs/{name}/namespaces/s/{path}", body)


def commit(client, name, *updates):
    return post(client, name, "tables/t", {"requirements": [], "updates": updates})


@pytest.mark.parametrize(
    ("kind", "layout"),
    [
        ("STRING", "USING ICEBERG PARTITIONED BY (v) TBLPROPERTIES ('format-version' = 1)"),
        ("STRING", "USING ICEBERG PARTITIONED BY (truncate(2, v)) TBLPROPERTIES ('format-version' = 3)"),
        ("BINARY", "USING ICEBERG PARTITIONED BY (v)"),
        ("STRING", "USING ICEBERG"),
        ("STRING", UNIFORM),
    ],
)
def test_empty_values_hide_no_rows(admin, schema, catalog, kind, layout):
    table, value = f"{schema}.t", str.encode if kind == "BINARY" else str
    a, abc, empty = (f"CAST('{text}' AS {kind})" for text in ("a", "abc", ""))
    admin.sql(f"CREATE TABLE {table} (id INT, v {kind}) {layout}")
    for statement, empties in [
        (f"INSERT INTO {table} VALUES (1, {a}), (2, {abc}), (3, {empty})", [3]),
        (f"INSERT INTO {table} VALUES (4, {empty})", [3, 4]),
        (f"DELETE FROM {table} WHERE id = 2", [3, 4]),
        (f"OPTIMIZE {table}", [3, 4]),
    ]:
        admin.sql(statement)
        assert ids(catalog, EqualTo("v", value("a"))) == [1], statement
        assert ids(catalog, EqualTo("v", value(""))) == empties, statement
        assert admin.sql(f"SELECT count(*) FROM {table} WHERE v = {empty}") == [[str(len(empties))]]


@pytest.mark.parametrize("layout", ["USING ICEBERG PARTITIONED BY (v)", f"PARTITIONED BY (v) {UNIFORM}"])
def test_partitions_that_json_cannot_spell_are_planned(admin, schema, name, layout):
    admin.sql(
        f"CREATE TABLE {schema}.t (id INT, v DOUBLE) {layout}",
        f"""INSERT INTO {schema}.t VALUES (1, double('Infinity')), (2, double('-Infinity')), (3, 0.1),
            (4, double('NaN'))""",
    )
    tasks = post(admin, name, "tables/t/plan", {}).json()["file-scan-tasks"]
    assert {task["data-file"]["partition"][0] for task in tasks} == {math.inf, -math.inf, 0.1, "NaN"}
    planned = connect(admin, name, **{"scan-planning-mode": "server"})
    if UNIFORM in layout:
        with pytest.raises(BadRequestError, match="whose value is NaN"):
            rows(planned, "v is nan")
    else:
        assert ids(planned, "v is nan") == [4]
    admin.sql(f"DELETE FROM {schema}.t WHERE id = 4")
    assert [repr(row["v"]) for row in rows(planned)] == ["inf", "-inf", "0.1"]
    assert ids(planned, "v < 0.0") == [2]


def test_pyiceberg_gets_no_manifests_that_it_would_misread(admin, schema, name):
    admin.sql(f"CREATE TABLE {schema}.t PARTITIONED BY (v) {UNIFORM} AS SELECT 1 AS id, 0.1D AS v")
    with pytest.raises(FileNotFoundError, match="pyiceberg-misreads-double-partitions"):
        rows(connect(admin, name))


def test_files_without_ids_may_hold_dropped_fields(admin, schema, catalog):
    table = f"{schema}.t"
    admin.sql(
        f"""CREATE TABLE {table} {UNIFORM} AS
            SELECT 1 AS id, 'b' AS b, named_struct('x', 1, 'y', 2) AS s, map('k', array(named_struct('z', 3))) AS m""",
        f"ALTER TABLE {table} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')",
        *(f"ALTER TABLE {table} DROP COLUMN {column}" for column in ("b", "s.y", "m")),
    )
    assert rows(catalog) == [{"id": 1, "s": {"x": 1}}]
    admin.sql(f"ALTER TABLE {table} ADD COLUMN b STRING")
    assert rows(catalog) == [{"id": 1, "s": {"x": 1}, "b": None}]


def field(id, name, type, required=False):
    return {"id": id, "name": name, "type": type, "required": required}


def struct(*fields):
    return {"type": "struct", "fields": fields}


def columns(*fields):
    added = {"action": "add-schema", "schema": {**struct(*fields), "schema-id": 99}}
    return added, {"action": "set-current-schema", "schema-id": -1}


def test_a_schema_must_read_the_rows_that_stay(admin, schema, name):
    admin.sql(f"CREATE TABLE {schema}.t USING ICEBERG AS SELECT * FROM VALUES (1, 1.5D), (NULL, NULL) AS t(id, v)")
    first = connect(admin, name).load_table("s.t").current_snapshot().snapshot_id
    key, day = field(1, "id", "int"), {"source-id": 1, "field-id": 1000, "name": "d", "transform": "day"}
    by_day = {"action": "add-spec", "spec": {"spec-id": 1, "fields": [day]}}
    for cause, updates in {
        "from double to int": columns(key, field(2, "v", "int")),
        "from int to string": columns(field(1, "id", "string")),
        "from double to struct": columns(key, field(2, "v", struct(field(3, "x", "double")))),
        "cannot move": columns(key, field(3, "s", struct(field(2, "v", "double")))),
        "without an initial default": columns(key, field(3, "n", "long", True)),
        "cannot become required": columns(field(1, "id", "int", True)),
        "at least one column": columns(),
        "day does not apply": (by_day, {"action": "set-default-spec", "spec-id": -1}),
    }.items():
        reply = commit(admin, name, *updates)
        assert reply.status == 400 and cause in reply.json()["error"]["message"], cause
    assert post(admin, name, "tables", {"name": "empty", "schema": struct()}).status == 400

    wider = columns(field(1, "id", "long"), field(3, "s", struct(field(4, "x", "int", True))))
    assert commit(admin, name, *wider).status == 200
    assert commit(admin, name, *columns(key, field(2, "v", "long"))).status == 400  # the dropped column's values remain
    assert commit(admin, name, {"action": "set-current-schema", "schema-id": 0}).status == 200  # no long was written

    main = {"ref-name": "main"}
    replace = {"action": "remove-snapshot-ref", **main}, *columns(field(1, "id", "string", True))
    assert commit(admin, name, *replace).status == 200
    back = {"action": "set-snapshot-ref", "type": "branch", "snapshot-id": first, **main}
    assert commit(admin, name, back).status == 400
    assert commit(admin, name, back, {"action": "set-current-schema", "schema-id": 0}).status == 200
    assert admin.sql(f"SELECT * FROM {schema}.t WHERE id = 1") == [["1", "1.5"]]


def test_only_a_manager_shortens_history(admin, schema, name):
    age, count, refs = (
        f"history.expire.{key}" for key in ("max-snapshot-age-ms", "min-snapshots-to-keep", "max-ref-age-ms")
    )
    user = f"writer_{name}"
    writer = admin.new_user(user)
    admin.sql(
        f"CREATE TABLE {schema}.t USING ICEBERG TBLPROPERTIES ('{count}' = 5) AS SELECT 1L AS id",
        f"GRANT USE CATALOG, USE SCHEMA, EXTERNAL USE SCHEMA, SELECT, MODIFY ON CATALOG {name} TO {user}",
    )
    table = connect(writer, name).load_table("s.t")
    table.append(pa.table({"id": [2]}))
    main = {"action": "set-snapshot-ref", "ref-name": "main", "type": "branch"}
    main["snapshot-id"] = table.current_snapshot().snapshot_id

    def setting(key, value):
        return {"action": "set-properties", "updates": {key: value}}

    assert commit(writer, name, setting(age, str(10**10))).status == 200
    for update in (
        main | {"min-snapshots-to-keep": 1},
        {"action": "remove-properties", "removals": [age]},
        *(setting(key, "1") for key in (age, count, refs)),
    ):
        assert [commit(client, name, update).status for client in (writer, admin)] == [403, 200], update
    assert commit(writer, name, setting("gc.enabled", "false")).status == 200
    assert commit(writer, name, setting("gc.enabled", "true")).status == 403


def test_an_iceberg_table_shows_no_delta_protocol(admin, schema):
    admin.sql(f"CREATE TABLE {schema}.t (id INT) USING ICEBERG TBLPROPERTIES ('k' = 'v')")
    shown = admin.http("GET", f"/api/2.1/unity-catalog/tables/{schema}.t").json()["properties"]
    assert shown["k"] == "v" and not [key for key in shown if key.startswith("delta.")]
