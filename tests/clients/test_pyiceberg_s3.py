"""PyIceberg reaches tables on S3-compatible storage with nothing but what Tarn vends or signs."""

import json
import urllib.request

import pyarrow as pa
import pytest
import seaweed
from iceberg_client import connect

ROWS = pa.table({"id": [1, 2, 3], "region": ["a b", "c/d+é", None]})
REST = "/api/2.1/unity-catalog/iceberg-rest/"
TABLES = REST + "v1/catalogs/c/namespaces/s/tables"


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with seaweed.serve(tmp_path_factory.mktemp("weed")) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def admin(start_server, endpoint, tmp_path_factory):
    file = tmp_path_factory.mktemp("s3") / "credential.json"
    file.write_text(json.dumps(seaweed.credential(endpoint)))
    admin = start_server("--storage-root", "s3://lake/managed", "--storage-credential", str(file)).admin
    for name, vends in (("roled", True), ("keyed", False)):
        fields = {"name": name, **seaweed.credential(endpoint, vends=vends)}
        assert admin.http("POST", "/api/2.1/unity-catalog/storage-credentials", fields).status == 200
        admin.sql(f"CREATE EXTERNAL LOCATION {name} URL 's3://lake/{name}' WITH (STORAGE CREDENTIAL {name})")
    admin.sql("CREATE CATALOG c", "CREATE SCHEMA c.s", "GRANT EXTERNAL USE SCHEMA ON CATALOG c TO admin")
    return admin


@pytest.fixture(scope="module")
def reader(admin):
    reader = admin.new_user("reader")
    admin.sql("GRANT USE CATALOG, USE SCHEMA, SELECT, EXTERNAL USE SCHEMA ON CATALOG c TO reader")
    return reader


def write_and_read(catalog, name, location):
    with catalog.create_table_transaction(name, ROWS.schema, location=location) as creation:
        creation.append(ROWS)
    table = catalog.load_table(name)
    with table.update_spec() as spec:
        spec.add_identity("region")
    table.append(ROWS)
    table.delete("id = 1")
    assert sorted(catalog.load_table(name).scan().to_arrow()["id"].to_pylist()) == [2, 2, 3, 3]
    return table


@pytest.mark.parametrize(("name", "location"), [("managed", None), ("external", "s3://lake/roled/t")])
def test_vended_credentials_open_one_table(admin, reader, endpoint, name, location):
    table = write_and_read(connect(admin, "c"), f"s.{name}", location)
    folder, file = table.location().removeprefix("s3://"), table.metadata_location.removeprefix("s3://")
    seaweed.files_of(endpoint, "owner", "owner-secret").open_output_stream(folder + "2/near").close()
    for user in (admin, reader):
        [fresh] = user.http("GET", REST + table.config["client.refresh-credentials-endpoint"]).json().popitem()[1]
        keys = [fresh["config"][f"s3.{key}"] for key in ("access-key-id", "secret-access-key", "session-token")]
        files = seaweed.files_of(endpoint, *keys)
        assert fresh["prefix"] == table.location() and json.load(files.open_input_stream(file))["location"]
        with pytest.raises(OSError, match="ACCESS_DENIED"):
            files.open_input_stream(folder + "2/near")
        with pytest.raises(OSError, match="ACCESS_DENIED"):
            files.open_output_stream(folder + "2/new").close()
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        files.open_output_stream(folder + "/data/new").close()


def test_by_default_nobody_writes_to_a_store_that_copies_anything(admin, endpoint):
    fields = {"name": "plain", **seaweed.credential(endpoint)}
    del fields["allow_unchecked_copies"]
    assert admin.http("POST", "/api/2.1/unity-catalog/storage-credentials", fields).status == 200
    admin.sql("CREATE EXTERNAL LOCATION plain URL 's3://lake/plain' WITH (STORAGE CREDENTIAL plain)")
    table = connect(admin, "c").create_table("s.plain", ROWS.schema, location="s3://lake/plain/t")
    assert table.io.new_input(table.metadata_location).exists()
    with pytest.raises(OSError, match="ACCESS_DENIED"):
        table.append(ROWS)
    asked = {"table_id": str(table.metadata.table_uuid), "operation": "READ_WRITE"}
    for refusal in (
        admin.http("POST", "/api/2.1/unity-catalog/temporary-table-credentials", asked),
        admin.http("POST", f"{TABLES}/plain/sign", {"method": "PUT", "uri": f"{endpoint}/lake/plain/t/x"}),
    ):
        assert refusal.status == 400 and b"does not check the source of a copy" in refusal.body


def test_a_client_without_keys_has_its_requests_signed(admin):
    catalog = connect(admin, "c", **{"header.X-Iceberg-Access-Delegation": "remote-signing"})
    assert "s3.access-key-id" not in write_and_read(catalog, "s.signed", None).config


def test_where_nothing_can_be_vended_a_client_uses_its_own_keys(admin):
    catalog = connect(admin, "c", **{"s3.access-key-id": "owner", "s3.secret-access-key": "owner-secret"})
    write_and_read(catalog, "s.keyed", "s3://lake/keyed/t")
    refusal = admin.http("GET", f"{TABLES}/keyed/credentials")
    assert refusal.status == 400 and b"names no role" in refusal.body


def test_only_requests_inside_the_table_are_signed(admin, reader, endpoint):
    connect(admin, "c").create_table("s.guarded", ROWS.schema, location="s3://lake/roled/g")
    bucket = f"{endpoint}/lake"

    def sign(user, method, uri, body=None, **headers):
        request = {"region": "us-east-1", "method": method, "uri": uri, "headers": headers, "body": body}
        return user.http("POST", f"{TABLES}/guarded/sign", request)

    def send(user, method, uri, content=None):
        signed = sign(user, method, uri).json()
        headers = {name: ",".join(values) for name, values in signed["headers"].items()} | {"Content-Type": "text/xml"}
        request = urllib.request.Request(signed["uri"], content, headers, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return reply.read()

    def deletion(*keys):
        return "<Delete>" + "".join(f"<Object><Key>{key}</Key></Object>" for key in keys) + "</Delete>"

    send(admin, "PUT", f"{bucket}/roled/g/a%20b%2Bc", b"mine")
    assert send(reader, "GET", f"{bucket}/roled/g/a%20b%2Bc") == b"mine"
    listing = f"{bucket}?list-type=2&prefix=roled/g/"
    assert b"roled/g/a b+c" in send(reader, "GET", listing)
    send(admin, "DELETE", f"{bucket}/roled/g/a%20b%2Bc")
    assert b"roled/g/a b+c" not in send(reader, "GET", listing)

    for refusal in [
        sign(reader, "PUT", f"{bucket}/roled/g/x"),
        sign(admin, "GET", f"{bucket}/roled/g2/x"),
        sign(admin, "GET", f"{bucket}/roled/g/../t/x"),
        sign(admin, "GET", f"{bucket}/roled/g/%2e%2e/t/x"),
        sign(admin, "GET", f"{bucket}2/roled/g/x"),
        sign(admin, "GET", f"{admin.url}/lake/roled/g/x"),
        sign(admin, "GET", f"{bucket}?list-type=2&prefix=roled/g"),
        sign(admin, "GET", f"{listing}&prefix="),
        sign(admin, "GET", f"{bucket}?policy"),
        sign(admin, "DELETE", bucket),
        sign(admin, "PUT", f"{bucket}/roled/g/x?acl"),
        sign(admin, "PUT", f"{bucket}/roled/g/x", **{"X-Amz-Copy-Source": ["lake/roled/t/x"]}),
        sign(admin, "PUT", f"{bucket}/roled/g/x", **{"x-amz-acl": ["public-read"]}),
        sign(admin, "POST", f"{bucket}?delete", deletion("roled/g/x", "roled/t/x")),
        sign(admin, "POST", f"{bucket}?delete"),
    ]:
        assert refusal.status == 403, refusal.body
