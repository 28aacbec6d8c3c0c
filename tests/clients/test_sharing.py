"""The unmodified delta-sharing client reads what Databricks' SDK and SQL have shared."""

import json
import subprocess
import sys
import uuid
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import Client
from databricks.sdk import WorkspaceClient
from databricks.sdk.errors import NotFound
from databricks.sdk.service import sharing
from test_s3_scans import endpoint, s3, tarn  # noqa: F401

CLIENT = Path(__file__).parent / "sharing_client"
FORMATS = pytest.mark.parametrize("delta_format", [False, True], ids=["parquet", "delta"])
FEATURES = {
    "plain": "",
    "vectors": ", 'delta.enableDeletionVectors' = true",
    "mapping": ", 'delta.enableDeletionVectors' = true, 'delta.columnMapping.mode' = 'name'",
}


@pytest.fixture(scope="module")
def library():
    """It runs in an environment of its own, since it needs an older pyarrow than the other clients."""
    home = Path(sys.prefix) / "sharing_client"
    if not (home / "bin" / "pip").exists():
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
    subprocess.run([home / "bin" / "pip", "install", "-q", "-r", CLIENT / "requirements.txt"], check=True)
    command = [home / "bin" / "python", CLIENT / "drive.py"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process


@dataclass
class Share:
    name: str
    schema: str
    owner: Client
    profile: Path
    library: subprocess.Popen

    def sql(self, *statements):
        return self.owner.sql(*(s.replace("$S", self.schema) for s in statements))

    def add(self, what):
        self.owner.sql(f"ALTER SHARE {self.name} ADD {what.replace('$S', self.schema)}")

    def call(self, function, table=None, **options):
        url = f"{self.profile}#{self.name}.s.{table}" if table else str(self.profile)
        print(json.dumps([function, url, options]), file=self.library.stdin, flush=True)
        answer = json.loads(self.library.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer["rows"]

    def rows(self, table, **options):
        return sorted((tuple(row.values()) for row in self.call("load_as_pandas", table, **options)), key=repr)

    def changes(self, table, **options):
        rows = self.call("load_table_changes_as_pandas", table, **options)
        return sorted((row["_commit_version"], row["_change_type"], row["id"], row["p"]) for row in rows)


def new_share(owner, schema, library, folder):
    name = f"share_{uuid.uuid4().hex[:8]}"
    owner.sql(
        f"CREATE SHARE {name}",
        f"CREATE RECIPIENT {name} PROPERTIES (region = 'eu')",
        f"GRANT SELECT ON SHARE {name} TO RECIPIENT {name}",
    )
    (folder / "profile").write_text(owner.cli("recipient", "profile", name))
    return Share(name, schema, owner, folder / "profile", library)


@pytest.fixture
def share(admin, schema, library, tmp_path):
    return new_share(admin, schema, library, tmp_path)


def fill(share, table, features):
    share.sql(
        f"CREATE TABLE $S.{table} (id INT, p STRING) PARTITIONED BY (p) "
        f"TBLPROPERTIES ('delta.enableChangeDataFeed' = true{FEATURES[features]})",
        f"INSERT INTO $S.{table} VALUES (1, 'a b+%'), (2, 'a b+%'), (3, 'a b+%'), (4, 'é')",
        f"DELETE FROM $S.{table} WHERE id = 3",
    )


CURRENT = [(1, "a b+%"), (2, "a b+%"), (4, "é")]
INSERTED = [(1, "insert", *row) for row in sorted([*CURRENT, (3, "a b+%")])]
DELETED = [(2, "delete", 3, "a b+%")]


@FORMATS
@pytest.mark.parametrize("features", FEATURES)
def test_a_table_and_its_history(share, features, delta_format):
    fill(share, "t", features)
    share.add("TABLE $S.t")
    assert share.rows("t") == share.rows("t", use_delta_format=delta_format) == CURRENT
    share.sql(f"ALTER SHARE {share.name} ALTER TABLE $S.t WITH HISTORY")
    assert share.rows("t") == share.rows("t", use_delta_format=delta_format) == CURRENT
    assert len(share.rows("t", version=1, use_delta_format=delta_format)) == 4
    assert share.rows("t", version=0, use_delta_format=delta_format) == []
    assert len(share.rows("t", limit=2, use_delta_format=delta_format)) == 2
    assert share.changes("t", starting_version=0, use_delta_format=delta_format) == INSERTED + DELETED
    assert share.changes("t", starting_version=2, ending_version=2, use_delta_format=delta_format) == DELETED


@FORMATS
def test_a_view_gives_each_recipient_its_rows(share, delta_format):
    share.sql(
        "CREATE TABLE $S.t AS SELECT * FROM VALUES (1, 'eu'), (2, 'us') AS t(id, region)",
        "CREATE VIEW $S.v AS SELECT id, 1.50 AS `the price`, DATE'2026-01-02' AS day, array(id) AS ids, "
        "named_struct('a', 'x\u0085y') AS nested FROM $S.t WHERE region = current_recipient('region')",
        "CREATE VIEW $S.nothing AS SELECT id FROM $S.t WHERE false",
        "CREATE TABLE $S.odd AS SELECT 'x\u0085y\u2028' AS text, TIMESTAMP'2026-01-02 03:04:05' AS at",
    )
    for shared in ("VIEW $S.v", "VIEW $S.nothing", "TABLE $S.odd"):
        share.add(shared)
    assert share.call("list_all_tables") == [f"{share.name}.s.{name}" for name in ("nothing", "odd", "v")]
    assert share.rows("v", use_delta_format=delta_format) == [(1, "1.50", "2026-01-02", [1], {"a": "x\u0085y"})]
    assert share.rows("nothing", use_delta_format=delta_format) == []
    assert share.rows("odd", use_delta_format=delta_format) == [("x\u0085y\u2028", "2026-01-02 03:04:05+00:00")]


def test_tables_that_are_not_delta_or_need_a_type_feature(share, server):
    folder = server.lake / share.name
    folder.mkdir()
    (folder / "rows.csv").write_text("1,left\n")
    share.sql(
        f"CREATE EXTERNAL LOCATION {share.name} URL '{folder}'",
        f"CREATE TABLE $S.csv (id INT, side STRING) USING CSV LOCATION '{folder}'",
        "CREATE TABLE $S.local AS SELECT TIMESTAMP_NTZ'2026-01-02 03:04:05' AS at",
    )
    share.add("SCHEMA $S")
    assert share.rows("csv") == [(1, "left")]
    assert share.rows("local") == [("2026-01-02 03:04:05",)]


@FORMATS
def test_presigned_urls(tarn, endpoint, library, tmp_path, delta_format):  # noqa: F811
    share, table = new_share(tarn.admin, "c.s", library, tmp_path), f"t{int(delta_format)}"
    fill(share, table, "vectors")
    share.add(f"TABLE $S.{table} WITH HISTORY")
    assert share.rows(table, use_delta_format=delta_format) == CURRENT
    assert share.changes(table, starting_version=1, use_delta_format=delta_format) == INSERTED + DELETED
    recipient = Client(tarn.url, json.loads(share.profile.read_text())["bearerToken"])
    lines = recipient.http("POST", f"/delta-sharing/shares/{share.name}/schemas/s/tables/{table}/query", {}).body
    assert {json.loads(line)["file"]["url"][: len(endpoint)] for line in lines.splitlines()[2:]} == {endpoint}


def test_databricks_sdk_manages_a_share(admin, schema, library, tmp_path):
    sdk, name = WorkspaceClient(host=admin.url, token=admin.token), f"sdk_{uuid.uuid4().hex[:8]}"
    share = Share(name, schema, admin, tmp_path / "profile", library)
    fill(share, "t", "plain")
    sdk.shares.create(name, comment="For a partner")
    mine = sharing.PartitionValue(name="p", op=sharing.PartitionValueOp.EQUAL, recipient_property_key="p")
    table = sharing.SharedDataObject(
        f"{schema}.t", shared_as="s.alias", cdf_enabled=True, partitions=[sharing.Partition([mine])]
    )
    sdk.shares.update(name, updates=[sharing.SharedDataObjectUpdate(sharing.SharedDataObjectUpdateAction.ADD, table)])
    [held] = sdk.shares.get(name, include_shared_data=True).objects
    assert (held.name, held.partitions, held.status.value) == (table.name, table.partitions, "ACTIVE")
    assert name in [found.name for found in sdk.shares.list_shares(max_results=1)]

    recipient = sdk.recipients.create(
        name,
        sharing.AuthenticationType.TOKEN,
        ip_access_list=sharing.IpAccessList(["127.0.0.0/8"]),
        properties_kvpairs=sharing.SecurablePropertiesKvPairs({"p": "é"}),
    )
    granted = sdk.shares.update_permissions(name, changes=[sharing.PermissionsChange(["SELECT"], name)])
    assert granted.privilege_assignments == [sharing.PrivilegeAssignment(name, [sharing.Privilege.SELECT])]
    assert sdk.shares.share_permissions(name).privilege_assignments == granted.privilege_assignments
    assert [found.share_name for found in sdk.recipients.share_permissions(name).permissions_out] == [name]

    code = recipient.tokens[0].activation_url.rsplit("/", 1)[1]
    sdk.recipient_activation.get_activation_url_info(code)
    share.profile.write_text(json.dumps(sdk.recipient_activation.retrieve_token(code).as_dict()))
    with pytest.raises(NotFound):
        sdk.recipient_activation.retrieve_token(code)
    assert sdk.recipients.get(name).activated
    assert share.rows("alias") == [(4, "é")]
    assert share.changes("alias", starting_version=0) == [(1, "insert", 4, "é")]

    assert sdk.recipients.update(name, comment="Signed").ip_access_list == recipient.ip_access_list
    assert len(sdk.recipients.rotate_token(name, 0).tokens) == 1
    with pytest.raises(AssertionError, match="401"):
        share.rows("alias")
    sdk.shares.update(name, updates=[sharing.SharedDataObjectUpdate(sharing.SharedDataObjectUpdateAction.REMOVE, held)])
    assert not sdk.shares.get(name, include_shared_data=True).objects
    sdk.shares.delete(name)
    sdk.recipients.delete(name)
    assert name not in [found.name for found in sdk.recipients.list()]
