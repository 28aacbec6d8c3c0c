"""tarn import unity reads Unity Catalog OSS. For tags, masks and policies, which that lacks, it reads a second Tarn."""

import itertools
import json
import random
import uuid

import jwt
import pytest
from catalogs import unity_catalog
from conftest import Client, TarnError
from cryptography.hazmat.primitives.serialization import load_der_private_key
from lake import TOTAL, fingerprint, run_import, total, write_delta, write_iceberg, write_parquet, write_partitioned

API = "/api/2.1/unity-catalog"


class Unity(Client):
    def call(self, method, path, body=None):
        reply = self.http(method, path if path.startswith("/api") else API + path, body)
        assert reply.status in (200, 201), reply.body
        return reply.json()

    def grant(self, kind, name, principal, *privileges):
        changes = [{"principal": principal, "add": list(privileges), "remove": []}]
        self.call("PATCH", f"/permissions/{kind}/{name}", {"changes": changes})

    def create_table(self, name, location, data_format="DELTA", partitioned=False, **more):
        def column(position, name, text, spark, **more):
            described = json.dumps({"name": name, "type": spark, "nullable": True, "metadata": {}})
            return {
                "name": name,
                "type_text": text,
                "type_name": spark.upper(),
                "type_json": described,
                "position": position,
                **more,
            }

        columns = [column(0, "id", "bigint", "long", comment="the key"), column(1, "day", "string", "string")]
        if partitioned:
            columns[1]["partition_index"] = 0
        names = dict(zip(("catalog_name", "schema_name", "name"), name.split("."), strict=True))
        facts = {"table_type": "EXTERNAL", "data_source_format": data_format, "storage_location": location}
        return self.call("POST", "/tables", names | facts | {"columns": columns} | more)["table_id"]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """Its admin, and a function that adds a user."""
    folder = tmp_path_factory.mktemp("unity")
    with unity_catalog(folder) as (url, token):
        admin = Unity(url, token)
        key = load_der_private_key((folder / "etc/conf/private_key.der").read_bytes(), None)

        def new_user(email):
            user = {"displayName": email, "emails": [{"value": email, "primary": True}]}
            admin.call("POST", "/api/1.0/unity-control/scim2/Users", user)
            # The server would sign the same after a login.
            claims = jwt.decode(admin.token, options={"verify_signature": False}) | {"sub": email}
            header = jwt.get_unverified_header(admin.token)
            return Unity(url, jwt.encode(claims, key, header["alg"], header))

        yield admin, new_user


@pytest.fixture
def name():
    return f"uc_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def lake(admin, server, name):
    admin.sql(f"CREATE EXTERNAL LOCATION {name} URL '{(server.lake / name).as_uri()}'")
    return server.lake / name


def reads(client, table):
    try:
        return total(client, table) == TOTAL
    except TarnError as refusal:
        assert "NOT_FOUND" in str(refusal) or "INSUFFICIENT_PERMISSIONS" in str(refusal)
        return False


def owner(client, path):
    return client.http("GET", API + path).json()["owner"]


def test_owners_grants_and_comments_come_along(admin, source, lake, name):
    unity, new_user = source
    emails = [f"{who}@{name}.example" for who in ("ana", "ben", "late")]
    (ana, ben, late), maker = emails, new_user(emails[0])
    for email in emails[1:]:
        new_user(email)
    here = {email: admin.new_user(email) for email in emails[:2]}
    unity.call("POST", "/catalogs", {"name": name, "comment": "The shop"})
    unity.grant("catalog", name, ana, "USE CATALOG", "CREATE SCHEMA")
    maker.call("POST", "/schemas", {"name": "sales", "catalog_name": name, "comment": "What was sold"})
    maker.create_table(f"{name}.sales.orders", write_delta(lake / "or ders"), comment="One row an order")
    maker.create_table(f"{name}.sales.events", write_partitioned(lake / "events"), "PARQUET", partitioned=True)
    maker.create_table(f"{name}.sales.notes", write_parquet(lake / "notes"), "CSV")
    for email in (ben, late):
        unity.grant("catalog", name, email, "USE CATALOG")
        unity.grant("schema", f"{name}.sales", email, "USE SCHEMA")
        unity.grant("table", f"{name}.sales.orders", email, "SELECT")

    before = fingerprint(lake)

    def run(*flags):
        return run_import(admin, "unity", unity.url, "--include", name, *flags, UNITY_TOKEN=unity.token)

    dry, report = run("--dry-run"), run()
    assert report.outcomes == {"orders": "imported", "events": "imported", "notes": "skipped"}, report.rows
    assert report.rows == dry.rows
    assert all(f"{late} is no principal" in report.notes(key) for key in (name, "sales", "orders"))
    paths = (f"/catalogs/{name}", f"/schemas/{name}.sales", f"/tables/{name}.sales.orders")
    assert [owner(admin, path) for path in paths] == ["admin", ana, ana]
    assert [admin.http("GET", API + path).json()["comment"] for path in paths] == [
        "The shop",
        "What was sold",
        "One row an order",
    ]
    assert here[ana].sql(f"DESCRIBE {name}.sales.orders")[0] == ["id", "bigint", "the key"]
    tables = (f"{name}.sales.orders", f"{name}.sales.events")
    assert [reads(client, table) for client in here.values() for table in tables] == [True, True, True, False]

    admin.sql(f"REVOKE SELECT ON TABLE {tables[0]} FROM `{ben}`")
    here[late] = admin.new_user(late)
    assert run().outcomes == {"orders": "present", "events": "present", "notes": "skipped"}
    assert not reads(here[ben], tables[0]) and not reads(here[late], tables[0])
    assert run("--update").outcomes == {"orders": "updated", "events": "present", "notes": "skipped"}
    assert reads(here[late], tables[0])
    assert {row["outcome"] for row in run("--update").rows} == {"present", "skipped"}
    assert fingerprint(lake) == before
    assert "UNITY_TOKEN" in run_import(admin, "unity", unity.url, status=1, UNITY_TOKEN="wrong").stderr


def test_exactly_the_sources_readers_can_read(admin, source, lake, name):
    (unity, new_user), chance = source, random.Random(7)
    users = {email: (new_user(email), admin.new_user(email)) for email in (f"u{i}@{name}.example" for i in range(6))}
    unity.call("POST", "/catalogs", {"name": name})
    securables, ids = [("catalog", name, ["USE CATALOG"] * 5 + ["USE SCHEMA", "SELECT"])], {}
    for schema in (f"{name}.a", f"{name}.b"):
        unity.call("POST", "/schemas", {"name": schema[-1], "catalog_name": name})
        securables.append(("schema", schema, ["USE SCHEMA"] * 4 + ["SELECT", "CREATE TABLE"]))
        for table in (f"{schema}.x", f"{schema}.y"):
            ids[table] = unity.create_table(table, write_delta(lake / table))
            securables.append(("table", table, ["MODIFY"] * 3 + ["SELECT"]))
    for email, (kind, securable, privileges) in itertools.product(users, securables):
        unity.grant(kind, securable, email, *set(chance.sample(privileges, 2)))
    run_import(admin, "unity", unity.url, "--include", name, UNITY_TOKEN=unity.token)

    allowed = set()
    for (there, here), table in itertools.product(users.values(), ids):
        request = {"table_id": ids[table], "operation": "READ"}
        status = there.http("POST", API + "/temporary-table-credentials", request).status
        assert (status, reads(here, table)) in ((200, True), (403, False)), table
        allowed.add(status)
    assert allowed == {200, 403}


@pytest.fixture(scope="module")
def other(start_server, server):
    return start_server("--allow-path", str(server.lake)).admin


def test_tags_come_along_and_protected_tables_do_not(admin, other, lake, name):
    reader, s = admin.new_user(name), f"{name}.s"
    other.new_user(f"old_{name}")
    other.sql(f"CREATE EXTERNAL LOCATION {name} URL '{lake.as_uri()}'")
    write_iceberg((lake / "ice").as_uri())
    for table in ("tagged", "masked", "filtered", "under_policy"):
        write_delta(lake / table)
    run_import(other, "path", lake.as_uri(), "--target", s)
    other.sql(
        f"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {name} TO old_{name}",
        f"ALTER SCHEMA {s} SET TAGS ('team' = 'sales')",
        f"ALTER TABLE {s}.tagged SET TAGS ('tier' = 'gold')",
        f"ALTER TABLE {s}.ice ALTER COLUMN day SET TAGS ('pii' = '')",
        f"CREATE FUNCTION {s}.hide(n BIGINT) RETURN 0L",
        f"CREATE FUNCTION {s}.never() RETURN false",
        f"ALTER TABLE {s}.masked ALTER COLUMN id SET MASK {s}.hide",
        f"ALTER TABLE {s}.filtered SET ROW FILTER {s}.never ON ()",
        f"CREATE POLICY none ON TABLE {s}.under_policy ROW FILTER {s}.never TO `account users` FOR TABLES",
        f"CREATE VIEW {s}.a_view AS SELECT 1 AS n",
    )
    command = ("unity", other.url, "--include", name, "--principal", f"old_{name}={name}")
    report = run_import(admin, *command, UNITY_TOKEN=other.token)
    reasons = {"masked": "column mask", "filtered": "row filter", "under_policy": "policy none", "a_view": "view"}
    assert report.outcomes == {"tagged": "imported", "ice": "imported"} | dict.fromkeys(reasons, "skipped"), report.rows
    assert all(reason in report.notes(key) for key, reason in reasons.items())
    assert reads(reader, f"{s}.tagged") and reads(reader, f"{s}.ice")
    for tags in ("schema_tags", "table_tags", "column_tags"):
        query = f"SELECT * FROM {name}.information_schema.{tags}"
        assert admin.sql(query) == other.sql(query) != []


def test_the_sources_grants_never_reach_other_tables(admin, other, lake, name):
    reader = admin.new_user(name)
    other.new_user(name)
    other.sql(f"CREATE EXTERNAL LOCATION {name} URL '{lake.as_uri()}'")
    run_import(other, "path", write_delta(lake / "theirs"), "--target", f"{name}.s")
    other.sql(f"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {name} TO {name}")
    run_import(admin, "path", write_delta(lake / "ours"), "--target", f"{name}.s")

    def run(*flags):
        return run_import(admin, "unity", other.url, "--include", name, *flags, UNITY_TOKEN=other.token)

    refused = run()
    assert (refused.outcomes, "--merge" in refused.notes(name)) == ({"theirs": "skipped"}, True)
    assert run("--merge", "--update").outcomes == {"theirs": "imported"}
    assert not reads(reader, f"{name}.s.ours")

    admin.sql(f"DROP TABLE {name}.s.theirs", f"CREATE CATALOG {name}_blank")
    assert run("--target", f"{name}_blank").outcomes == {"theirs": "imported"}
    assert reads(reader, f"{name}_blank.s.theirs")


def test_a_caller_who_is_no_admin_gives_containers_away_last(admin, other, lake, name):
    mover, heir = admin.new_user(f"mover_{name}"), admin.new_user(name)
    other.new_user(name)
    other.sql(f"CREATE EXTERNAL LOCATION {name} URL '{lake.as_uri()}'")
    run_import(other, "path", write_delta(lake / "t"), "--target", f"{name}.s")
    other.sql(
        *(f"ALTER {what} OWNER TO {name}" for what in (f"TABLE {name}.s.t", f"SCHEMA {name}.s", f"CATALOG {name}"))
    )
    admin.sql(f"GRANT CREATE CATALOG ON METASTORE TO mover_{name}")
    command = ("unity", other.url, "--include", name)
    assert run_import(mover, *command, status=1, UNITY_TOKEN=other.token).outcomes == {"t": "failed"}
    assert owner(admin, f"/catalogs/{name}") == f"mover_{name}"
    admin.sql(f"GRANT CREATE EXTERNAL TABLE ON EXTERNAL LOCATION {name} TO mover_{name}")
    assert run_import(mover, *command, UNITY_TOKEN=other.token).outcomes == {"t": "imported"}
    assert reads(heir, f"{name}.s.t") and not reads(mover, f"{name}.s.t")
    assert owner(admin, f"/catalogs/{name}") == name
