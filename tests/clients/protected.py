"""A server on S3-compatible storage, and a table that shows each of two users something else."""

import json
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import seaweed
from conftest import Client, Server

PEOPLE = pa.table({"id": [1, 2, 3, 4], "owner": ["ana", "bo", "all", "cy"], "ssn": ["111", "222", "333", "444"]})


def serve_on_s3(start_server: Callable[..., Server], endpoint: str, folder: Path) -> Client:
    """Returns the admin. Everyone may read the schema c.s from outside, and s3://lake/open is an external location."""
    file = folder / "credential.json"
    file.write_text(json.dumps(seaweed.credential(endpoint)))
    admin = start_server("--storage-root", "s3://lake/managed", "--storage-credential", str(file)).admin
    fields = {"name": "lake", **seaweed.credential(endpoint)}
    assert admin.http("POST", "/api/2.1/unity-catalog/storage-credentials", fields).status == 200
    admin.sql(
        "CREATE EXTERNAL LOCATION open URL 's3://lake/open' WITH (STORAGE CREDENTIAL lake)",
        "CREATE CATALOG c",
        "CREATE SCHEMA c.s",
        "GRANT USE CATALOG, USE SCHEMA, SELECT, EXTERNAL USE SCHEMA ON CATALOG c TO `account users`",
        "CREATE FUNCTION c.s.own(owner STRING) RETURN owner IN (current_user(), 'all')",
        "CREATE FUNCTION c.s.hide(ssn STRING) RETURN if(current_user() = 'ana', ssn, '***')",
    )
    return admin


def protect(admin: Client, table: str) -> None:
    admin.sql(
        f"ALTER TABLE {table} SET ROW FILTER c.s.own ON (owner)",
        f"ALTER TABLE {table} ALTER COLUMN ssn SET MASK c.s.hide",
    )


def visible(user: str) -> list[dict[str, object]]:
    rows = [row for row in PEOPLE.to_pylist() if row["owner"] in (user, "all")]
    return rows if user == "ana" else [row | {"ssn": "***"} for row in rows]
