"""Tables as other programs write them, and tarn import's report on them."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import write_deltalake
from pyiceberg.catalog.memory import InMemoryCatalog

ROWS = pa.table({"id": [1, 2, 3], "day": ["2024-01-01", "2024-01-02", "2024-01-02"]})
TOTAL = [["3", "6"]]


def write_delta(folder: Path) -> str:
    write_deltalake(folder, ROWS)
    return folder.as_uri()


def write_parquet(folder: Path, name: str = "part-0.parquet") -> str:
    folder.mkdir(parents=True, exist_ok=True)
    pq.write_table(ROWS, folder / name)
    return folder.as_uri()


def write_partitioned(folder: Path) -> str:
    pq.write_to_dataset(ROWS, folder, partition_cols=["day"])
    return folder.as_uri()


def write_iceberg(location: str, **properties: str):
    """Returns the table, in a catalog of its own."""
    catalog = InMemoryCatalog("source", warehouse=location, **properties)
    catalog.create_namespace("source")
    table = catalog.create_table("source.t", ROWS.schema, location=location)
    table.append(ROWS)
    return table


def total(client, table: str):
    return client.sql(f"SELECT count(*), sum(id) FROM {table}")


def fingerprint(folder: Path) -> dict[Path, tuple[int, int]]:
    return {path: (path.lstat().st_size, path.lstat().st_mtime_ns) for path in folder.rglob("*")}


@dataclass
class Report:
    rows: list[dict]
    status: int
    stderr: str

    def _key(self, row: dict) -> str:
        return row.get("name", "").rpartition(".")[2] or row["location"].rpartition("/")[2]

    @property
    def outcomes(self) -> dict[str, str]:
        """Those of all but catalogs and schemas, by the last part of the name or else of the location."""
        return {self._key(row): row["outcome"] for row in self.rows if row.get("name", "..").count(".") == 2}

    def notes(self, key: str) -> str:
        return " ".join(note for row in self.rows if self._key(row) == key for note in row.get("notes", []))


def run_import(client, *args: str, status: int = 0, **env: str) -> Report:
    env = {**os.environ, "TARN_URL": client.url, "TARN_TOKEN": client.token, **env}
    command = [os.environ["TARN_BIN"], "import", *args, "-o", "json"]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return Report(json.loads(done.stdout or "[]"), done.returncode, done.stderr)
