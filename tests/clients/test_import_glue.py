"""tarn import glue reads moto's Glue, whose tables are in moto's S3."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import botocore.session
import pyarrow.parquet as pq
import pytest
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from catalogs import moto
from lake import ROWS, TOTAL, run_import, total, write_delta, write_iceberg

PARQUET = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"
ID, DAY = {"Name": "id", "Type": "bigint"}, {"Name": "day", "Type": "string"}
AWS = {
    "AWS_ACCESS_KEY_ID": "test",
    "AWS_SECRET_ACCESS_KEY": "secret",
    "AWS_REGION": "us-east-1",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
}


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    with moto(tmp_path_factory.mktemp("moto")) as endpoint:
        yield endpoint


def aws(service, endpoint):
    keys = {"aws_access_key_id": "test", "aws_secret_access_key": "secret"}
    return botocore.session.Session().create_client(service, "us-east-1", endpoint_url=endpoint, **keys)


def test_tables_in_s3(admin, endpoint, tmp_path):
    s3, glue = aws("s3", endpoint), aws("glue", endpoint)
    s3.create_bucket(Bucket="glued")
    credential = {"name": "glued", "aws_access_key": {"access_key_id": "test", "secret_access_key": "secret"}}
    assert admin.http("POST", "/api/2.1/unity-catalog/credentials", credential | {"endpoint": endpoint}).status == 200
    admin.sql("CREATE EXTERNAL LOCATION glued URL 's3://glued/lake' WITH (STORAGE CREDENTIAL glued)")

    def put(key, rows):
        pq.write_table(rows, content := io.BytesIO())
        s3.put_object(Bucket="glued", Key=key, Body=content.getvalue())

    def create(name, location, columns=(ID, DAY), **more):
        descriptor = {"Location": location, "Columns": list(columns), "InputFormat": PARQUET}
        glue.create_table(DatabaseName="sales", TableInput={"Name": name, "StorageDescriptor": descriptor, **more})

    glue.create_database(DatabaseInput={"Name": "sales", "Description": "What was sold"})
    put("lake/plain/0", ROWS)
    s3.put_object(Bucket="glued", Key="lake/plain", Body=b"")  # as some tools mark a folder
    create("plain", "s3a://glued/lake/plain/", Description="Plain rows")
    create("parted", "s3://glued/lake/parted", [ID], PartitionKeys=[DAY])
    for day, rows in (("2024-01-01", ROWS.slice(0, 1)), ("2024-01-02", ROWS.slice(1))):
        put(f"lake/parted/day={day}/0.parquet", rows.select(["id"]))
        descriptor = {"Location": f"s3a://glued/lake/parted/day={day}/", "InputFormat": PARQUET}
        glue.create_partition(
            DatabaseName="sales", TableName="parted", PartitionInput={"Values": [day], "StorageDescriptor": descriptor}
        )
    put("lake/_dropped/day=2023-12-31/0.parquet", ROWS.select(["id"]))
    create("dropped", "s3://glued/lake/_dropped", [ID], PartitionKeys=[DAY])
    write_delta(tmp_path)
    for file in filter(lambda path: path.is_file(), tmp_path.rglob("*")):
        s3.put_object(Bucket="glued", Key=f"lake/delta/{file.relative_to(tmp_path)}", Body=file.read_bytes())
    create("delta", "s3a://glued/lake/delta", Parameters={"table_type": "delta"})
    store = {
        "s3.endpoint": endpoint,
        "s3.access-key-id": "test",
        "s3.secret-access-key": "secret",
        "s3.region": "us-east-1",
    }
    ice = write_iceberg("s3a://glued/lake/ice", **store, **{"py-io-impl": "pyiceberg.io.fsspec.FsspecFileIO"})
    create("ice", "", Parameters={"table_type": "ICEBERG", "metadata_location": ice.metadata_location})
    create(
        "projected",
        "s3://glued/lake/p",
        Parameters={"projection.enabled": "true", "storage.location.template": "s3://x/${day}"},
    )
    create("on_hdfs", "hdfs://namenode/t")
    create("acid", "s3://glued/lake/acid", Parameters={"transactional": "true"})
    create("uncovered", "s3://glued/elsewhere")
    odd = {"Name": "s", "Type": "struct<a-b:decimal(9,2), c d:map<string,struct<e:array<varchar(3)>>>>"}
    create("unfilled", "s3://glued/lake/unfilled", [odd])
    good = ["plain", "parted", "delta", "ice"]
    others = dict.fromkeys(["projected", "on_hdfs", "acid", "dropped"], "skipped")

    command = ("glue", "--target", "glued", "--endpoint", endpoint)
    report = run_import(admin, *command, status=1, **AWS)
    odd_ones = {"uncovered": "failed", "unfilled": "imported"}
    assert report.outcomes == dict.fromkeys(good, "imported") | others | odd_ones, report.rows
    assert "no partition for day=2023-12-31" in report.notes("dropped")
    assert "holds no files" in report.notes("unfilled")
    described = "struct<`a-b`:decimal(9,2),`c d`:map<string,struct<e:array<string>>>>"
    assert admin.sql("DESCRIBE glued.sales.unfilled") == [["s", described, None]]
    assert "No external location" in report.notes("uncovered")
    for table in good:
        assert total(admin, f"glued.sales.{table}") == TOTAL, table
    assert admin.sql("SELECT comment FROM glued.information_schema.tables WHERE table_name = 'plain'") == [
        ["Plain rows"]
    ]
    again = run_import(admin, *command[:3], "--exclude", "*.un*", AWS_ENDPOINT_URL=endpoint, **AWS)
    assert again.outcomes == dict.fromkeys(good, "present") | others

    admin.sql("DROP CATALOG glued CASCADE")
    by_path = run_import(admin, "path", "s3a://glued/lake", "--target", "glued.by_path")
    assert by_path.outcomes == dict.fromkeys(good, "imported")
    assert [total(admin, f"glued.by_path.{table}") for table in good] == [TOTAL] * len(good)


def test_requests_are_signed_paged_and_repeated_when_throttled(admin):
    """moto does none of the three."""
    answers = [
        (400, {"__type": "com.amazonaws#ThrottlingException", "message": "Rate exceeded"}),
        (200, {"DatabaseList": [{"Name": "closed"}], "NextToken": "more"}),
        (200, {"DatabaseList": [{"Name": "link", "TargetDatabase": {"DatabaseName": "x"}}]}),
        (400, {"__type": "AccessDeniedException", "Message": "Not this one"}),
    ]
    bodies, signatures = [], []

    class Glue(BaseHTTPRequestHandler):
        def do_POST(self):
            body, authorization = self.rfile.read(int(self.headers["Content-Length"])), self.headers["Authorization"]
            signed = authorization.partition("SignedHeaders=")[2].partition(",")[0].split(";")
            request = AWSRequest("POST", url, {name: self.headers[name] for name in signed}, body)
            request.context["timestamp"] = self.headers["X-Amz-Date"]
            signer = SigV4Auth(Credentials("test", "secret"), "glue", "us-east-1")
            expected = signer.signature(signer.string_to_sign(request, signer.canonical_request(request)), request)
            signatures.append(authorization.endswith(expected))
            bodies.append(json.loads(body))
            status, answer = answers.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(answer).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Glue) as glue:
        url = f"http://127.0.0.1:{glue.server_port}/"
        threading.Thread(target=glue.serve_forever, daemon=True).start()
        report = run_import(
            admin, "glue", "--target", "paged", "--endpoint", url, "--catalog-id", "42", "--dry-run", status=1, **AWS
        )
        glue.shutdown()
    assert signatures == [True] * 4
    assert bodies[2:] == [{"CatalogId": "42", "NextToken": "more"}, {"CatalogId": "42", "DatabaseName": "closed"}]
    assert "AccessDeniedException: Not this one" in report.notes("closed")
    assert "link" in report.notes("link")
