"""PyIceberg reads protected tables on S3-compatible storage through scan planning, with credentials for copies."""

import datetime as dt
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import seaweed
from deltalake import write_deltalake
from iceberg_client import connect
from protected import PEOPLE, protect, serve_on_s3, visible

TABLES = "/api/2.1/unity-catalog/iceberg-rest/v1/catalogs/c/namespaces/s/tables"
PLANNING = {"scan-planning-mode": "server"}


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with seaweed.serve(tmp_path_factory.mktemp("weed")) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def admin(start_server, endpoint, tmp_path_factory):
    return serve_on_s3(start_server, endpoint, tmp_path_factory.mktemp("s3"))


@pytest.fixture(scope="module")
def users(admin):
    return {name: admin.new_user(name) for name in ("ana", "bo")}


@pytest.fixture(scope="module", params=["delta", "iceberg"])
def name(request, admin, users):
    if request.param == "iceberg":
        connect(admin, "c").create_table("s.iceberg", PEOPLE.schema).append(PEOPLE)
    else:
        admin.sql("CREATE TABLE c.s.delta (id BIGINT, owner STRING, ssn STRING) PARTITIONED BY (owner)")
        values = ", ".join(repr(tuple(row.values())) for row in PEOPLE.to_pylist())
        admin.sql(f"INSERT INTO c.s.delta VALUES {values}")
    protect(admin, f"c.s.{request.param}")
    return request.param


def files_with(endpoint, config):
    return seaweed.files_of(
        endpoint, *(config[f"s3.{k}"] for k in ("access-key-id", "secret-access-key", "session-token"))
    )


def test_two_users_see_different_rows_and_values(users, name):
    for user, client in users.items():
        table = connect(client, "c", **PLANNING).load_table(f"s.{name}")
        assert table.scan().to_arrow().sort_by("id").to_pylist() == visible(user)
        assert table.scan("ssn = '111'", ("id",)).to_arrow().to_pylist() == ([{"id": 1}] if user == "ana" else [])
        assert table.scan("ssn = '222'").count() == 0
        assert table.scan("ssn = '***'").count() == (0 if user == "ana" else len(visible(user)))


def test_credentials_reach_only_the_users_own_copies(admin, users, name, endpoint):
    location = admin.http("GET", f"/api/2.1/unity-catalog/tables/c.s.{name}").json()["storage_location"]
    owner = seaweed.files_of(endpoint, "owner", "owner-secret")
    listed = owner.get_file_info(pa.fs.FileSelector(location.removeprefix("s3://"), recursive=True))
    real = [entry.path for entry in listed if entry.is_file]
    plans = {user: client.http("POST", f"{TABLES}/{name}/plan", {}).json() for user, client in users.items()}
    copies = {
        u: [t["data-file"]["file-path"].removeprefix("s3://") for t in p["file-scan-tasks"]] for u, p in plans.items()
    }
    loaded = connect(users["bo"], "c", **PLANNING).load_table(f"s.{name}")
    renewed = users["bo"].http("GET", f"{TABLES}/{name}/credentials?planId={plans['bo']['plan-id']}").json()
    assert any(path.endswith(".parquet") for path in real) and copies["ana"]
    for config in (loaded.config, *(answer["storage-credentials"][0]["config"] for answer in (plans["bo"], renewed))):
        files = files_with(endpoint, config)
        assert pq.read_table(copies["bo"], filesystem=files).sort_by("id").to_pylist() == visible("bo")
        for path in real + copies["ana"]:
            with pytest.raises(OSError, match="ACCESS_DENIED"):
                files.open_input_stream(path)
        with pytest.raises(OSError, match="ACCESS_DENIED"):
            files.open_output_stream(copies["bo"][0]).close()
    assert location not in json.dumps([plans, users["bo"].http("GET", f"{TABLES}/{name}").json()])


def test_a_client_that_does_not_plan_fails_and_is_told_why(users, name):
    table = connect(users["bo"], "c", **{"scan-planning-mode": "client"}).load_table(f"s.{name}")
    for read in (table.scan().to_arrow, table.scan().count, table.inspect.files):
        with pytest.raises(ValueError, match="protected--read-it-with-server-side-scan-planning"):
            read()


def test_an_external_delta_table_is_read_with_one_credential(admin, endpoint):
    options = {"AWS_ACCESS_KEY_ID": "owner", "AWS_SECRET_ACCESS_KEY": "owner-secret", "AWS_REGION": "us-east-1"}
    write_deltalake(
        "s3://lake/open/t", PEOPLE, storage_options=options | {"AWS_ENDPOINT_URL": endpoint, "AWS_ALLOW_HTTP": "true"}
    )
    admin.sql(
        "CREATE TABLE c.s.outside USING DELTA LOCATION 's3://lake/open/t' "
        "TBLPROPERTIES ('delta.universalFormat.enabledFormats' = 'iceberg')"
    )
    for mode in ("client", "server"):
        table = connect(admin, "c", **{"scan-planning-mode": mode}).load_table("s.outside")
        assert table.scan().to_arrow().to_pylist() == PEOPLE.to_pylist()


def test_plans_give_what_the_client_finds_by_itself(admin, users):
    """On a plain table, for its partitions, snapshots and renamed columns, and under a filter that hides nothing."""
    rng, start = random.Random(3), dt.datetime(2024, 1, 1, tzinfo=dt.UTC)
    local, remote = connect(admin, "c", **{"scan-planning-mode": "client"}), connect(admin, "c", **PLANNING)
    schema = pa.schema({"id": pa.int64(), "n": pa.int32(), "s": pa.string(), "at": pa.timestamp("us", "UTC")})
    table = local.create_table("s.plain", schema)
    for batch in range(4):
        rows = [
            {"id": id, "n": id % 3, "s": rng.choice([None, "a", "ab", "é"]), "at": start + dt.timedelta(hours=id * 5)}
            for id in range(batch * 10, batch * 10 + 10)
        ]
        table.append(pa.Table.from_pylist(rows, schema))
        if batch == 1:
            table.update_spec().add_identity("n").commit()
    table.update_schema().rename_column("s", "name").commit()
    leaves = ["id < 12", "id >= 25", "n = 1", "n != 2", "name is null", "name in ('a', 'é')", "name not in ('a', 'ab')"]
    leaves += ["name like 'a%'", "name not like 'a%'", "name != 'a'", "at > '2024-01-05T03:00:00+00:00'"]

    def condition(depth):
        if depth == 0:
            return rng.choice(leaves)
        return rng.choice(["({} and {})", "({} or {})", "not ({} or {})"]).format(
            condition(depth - 1), condition(depth - 1)
        )

    def found(table, *args, **options):
        return sorted(table.scan(*args, **options).to_arrow()["id"].to_pylist())

    conditions = leaves + [condition(2) for _ in range(12)]
    wanted, planned = [found(table, text) for text in conditions], remote.load_table("s.plain")
    assert [found(planned, text) for text in conditions] == wanted
    assert found(planned, snapshot_id=table.snapshots()[0].snapshot_id) == list(range(10))
    assert len(list(planned.scan("id < 12").plan_files())) == 2
    between = {
        "start-snapshot-id": table.snapshots()[0].snapshot_id,
        "end-snapshot-id": table.snapshots()[1].snapshot_id,
    }
    [task] = admin.http("POST", f"{TABLES}/plain/plan", between | {"stats-fields": ["id"]}).json()["file-scan-tasks"]
    assert task["data-file"]["lower-bounds"] == {"keys": [1], "values": ["0A00000000000000"]}
    admin.sql("CREATE FUNCTION c.s.every() RETURN true", "ALTER TABLE c.s.plain SET ROW FILTER c.s.every ON ()")
    copied = remote.load_table("s.plain")
    assert [found(copied, text, ("id",)) for text in conditions] == wanted


def test_a_copy_keeps_nested_and_renamed_fields(admin, users):
    who = pa.struct({"name": pa.string(), "tags": pa.list_(pa.string()), "scores": pa.map_(pa.string(), pa.float64())})
    schema = pa.schema([pa.field("secret", pa.string(), nullable=False), ("a `b`.c", pa.int32()), ("who", who)])
    person = {"name": "é", "tags": ["x", None], "scores": [("k", 0.5)]}
    table = connect(admin, "c").create_table("s.nested", schema)
    table.append(pa.Table.from_pylist([{"secret": "s", "a `b`.c": 1, "who": person}], schema))
    table.update_schema().rename_column("who", "order").commit()
    admin.sql(
        "CREATE FUNCTION c.s.none(secret STRING) RETURN nullif(secret, secret)",
        "ALTER TABLE c.s.nested ALTER COLUMN secret SET MASK c.s.none",
    )
    copied = connect(users["bo"], "c", **PLANNING).load_table("s.nested")
    assert copied.scan().to_arrow().to_pylist() == [{"secret": None, "a `b`.c": 1, "order": person}]
    assert copied.scan("order.name = 'é'", ("order.tags",)).to_arrow().to_pylist() == [{"order": {"tags": ["x", None]}}]
