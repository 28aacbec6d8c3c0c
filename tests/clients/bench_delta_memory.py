"""Measures the memory that changing a large managed table takes. Run it by name: pytest -s bench_delta_memory.py

Each line has a statement's time, and the peak resident memory of the server and of its worker while it ran.
"""

import os
import re
import time
from pathlib import Path

import pytest

ROWS = int(os.environ.get("BENCH_ROWS", 100_000_000))
VALUES = "SELECT id, id % 64 AS kind, round(rand() * 1000, 2) AS price, '{}-' || id AS note FROM range(0, {}, {})"


def processes_of(server):
    def find(matches):
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if matches((folder / "cmdline").read_text().split("\0"), (folder / "status").read_text()):
                    return folder
            except OSError:  # it has just ended
                continue
        raise LookupError("the process is gone")

    parent = find(lambda command, _: "serve" in command and str(server.data_dir) in command)
    return parent, find(lambda command, status: "worker" in command and f"\nPPid:\t{parent.name}\n" in status)


def peak_mebibytes(process):
    return int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]) >> 10


@pytest.mark.parametrize(("rows", "cap"), [(ROWS // 10, None), (ROWS, None), (ROWS, "1GiB")])
def test_one_percent(start_server, rows, cap):
    server = start_server(*(["--query-memory", cap] if cap else []))
    server.admin.sql(
        "CREATE CATALOG c",
        "CREATE SCHEMA c.s",
        "CREATE TABLE c.s.t AS " + VALUES.format("order", rows, 1),
        "CREATE TABLE c.s.source AS " + VALUES.format("later", rows, 100),
    )
    processes = processes_of(server)
    for statement in [
        "UPDATE c.s.t SET price = price + 1 WHERE id % 100 = 1",
        "DELETE FROM c.s.t WHERE id % 100 = 2",
        "MERGE INTO c.s.t t USING c.s.source s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    ]:
        for process in processes:
            (process / "clear_refs").write_text("5")  # the peak starts again from what is resident now
        start = time.perf_counter()
        assert int(server.admin.sql(statement)[0][0]) == rows // 100
        cells = [statement.split()[0], f"{rows:,}", cap or "default", f"{time.perf_counter() - start:.1f} s"]
        print("\n|", " | ".join(cells + [f"{peak_mebibytes(process)} MiB" for process in processes]), "|", end="")
