"""PyIceberg, unmodified, uses Tarn as its catalog."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pyarrow as pa
import pytest
from iceberg_client import connect
from pyiceberg import exceptions
from pyiceberg.catalog import load_catalog
from pyiceberg.transforms import BucketTransform
from pyiceberg.types import LongType

ROWS = pa.table({"id": [1, 2, 3], "region": ["a b", "c/d", None]})


@pytest.fixture
def name(admin, schema):
    name = schema.split(".")[0]
    admin.sql(f"GRANT EXTERNAL USE SCHEMA ON CATALOG {name} TO admin")
    return name


@pytest.fixture
def catalog(admin, name):
    return connect(admin, name)


def ids(table, **scan):
    return sorted(table.scan(**scan).to_arrow()["id"].to_pylist())


def test_the_printed_file_is_all_that_it_needs(admin, name, tmp_path):
    (tmp_path / ".pyiceberg.yaml").write_text(admin.cli("connect", "pyiceberg", name))
    script = "from pyiceberg.catalog import load_catalog; print(load_catalog().list_namespaces())"
    env = {**os.environ, "PYICEBERG_HOME": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=env, text=True) == "[('s',)]\n"


@pytest.mark.parametrize("version", ["1", "2"])
def test_a_table_is_written_evolved_and_read(catalog, admin, schema, version):
    table = catalog.create_table("s.Orders", ROWS.schema, properties={"format-version": version})
    table.append(ROWS)
    first = table.current_snapshot().snapshot_id
    with table.update_spec() as spec:
        spec.add_identity("region")
    table.append(ROWS)
    table.delete("id = 2")
    with table.update_schema() as columns:
        columns.rename_column("region", "area").add_column("n", LongType(), doc="a count")
    table.manage_snapshots().create_tag(first, "first").commit()
    with table.transaction() as upgrade:
        upgrade.upgrade_table_version(2)

    table = catalog.load_table("s.orders")
    assert (ids(table), ids(table, snapshot_id=first), table.format_version) == ([1, 1, 3, 3], [1, 2, 3], 2)
    assert catalog.list_tables("s") == [("s", "Orders")]
    described = admin.http("GET", f"/api/2.1/unity-catalog/tables/{schema}.orders").json()
    assert (described["data_source_format"], described["table_type"]) == ("ICEBERG", "MANAGED")
    assert [(c["name"], c["type_text"]) for c in described["columns"]] == [
        ("id", "bigint"),
        ("area", "string"),
        ("n", "bigint"),
    ]


def test_a_table_is_created_with_its_rows_in_one_commit(catalog):
    with catalog.create_table_transaction("s.t", ROWS.schema) as creation:
        creation.append(ROWS)
        with creation.update_spec() as spec:
            spec.add_field("id", BucketTransform(4))
        assert not catalog.table_exists("s.t")
    assert ids(catalog.load_table("s.t")) == [1, 2, 3]


def test_existence_is_told_truly(catalog):
    assert not catalog.table_exists("s.t") and catalog.namespace_exists("s") and not catalog.namespace_exists("x")
    made = [catalog.create_table_if_not_exists("s.t", ROWS.schema).metadata.table_uuid for _ in range(2)]
    assert catalog.table_exists("s.t") and made[0] == made[1] and catalog.list_tables("s") == [("s", "t")]
    with pytest.raises(exceptions.NamespaceNotEmptyError):
        catalog.drop_namespace("s")
    with pytest.raises(exceptions.NoSuchTableError):
        catalog.load_table("s.missing")


def test_polars_lists_a_schema_that_holds_one(catalog, admin, name):
    catalog.create_table("s.t", ROWS.schema)
    unity = pl.Catalog(admin.url, bearer_token=admin.token, require_https=False)
    assert [table.name for table in unity.list_tables(name, "s")] == ["t"]


def test_concurrent_appends_each_land_once(catalog):
    catalog.create_table("s.t", ROWS.schema)

    def append(n):
        while True:
            try:
                return catalog.load_table("s.t").append(pa.table({"id": [n], "region": ["x"]}))
            except exceptions.CommitFailedException:
                pass

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(6)))
    assert ids(catalog.load_table("s.t")) == list(range(6))


def test_an_external_table_is_dropped_and_registered(catalog, admin, server, name):
    folder = server.lake / name
    admin.sql(f"CREATE EXTERNAL LOCATION {name} URL '{folder.as_uri()}'")
    table = catalog.create_table("s.t", ROWS.schema, location=f"file://{folder}/a table")
    table.append(ROWS)
    catalog.rename_table("s.t", "s.u")
    catalog.purge_table("s.u")
    registered = catalog.register_table("s.v", table.metadata_location)
    registered.append(ROWS)
    assert ids(registered) == [1, 1, 2, 2, 3, 3] and (folder / "a table" / "data").is_dir()


def test_a_service_principal_signs_in_with_its_secret(catalog, admin, name):
    catalog.create_table("s.t", ROWS.schema).append(ROWS)
    admin.cli("service-principal", "create", name)
    secret = admin.cli("service-principal", "secret", name).strip()
    admin.sql(f"GRANT USE CATALOG, USE SCHEMA, SELECT, EXTERNAL USE SCHEMA ON CATALOG {name} TO {name}")
    settings = {"uri": catalog.uri, "warehouse": name, "oauth2-server-uri": f"{catalog.uri}/v1/oauth/tokens"}
    table = load_catalog("robot", credential=f"{name}:{secret}", **settings).load_table("s.t")
    assert ids(table) == [1, 2, 3]
    with pytest.raises(exceptions.ForbiddenError, match="MODIFY"):
        table.delete("id > 0")
    with pytest.raises(exceptions.OAuthError, match="invalid_client"):
        load_catalog("robot", credential=f"{name}:wrong", **settings)
