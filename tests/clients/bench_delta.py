"""Times Tarn beside deltalake on the same external tables. Run it by name: pytest -s bench_delta.py

Each line has deltalake's median time, and then Tarn's with how many times faster that is. Tarn's times include HTTP,
a durable audit record, and syncing each new file and its folder. deltalake runs in this process, and syncs nothing.
"""

import itertools
import json
import os
import shutil
import statistics
import time

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake

ROWS, FILES = int(os.environ.get("BENCH_ROWS", 10_000_000)), 10
RUNS = int(os.environ.get("BENCH_RUNS", 3))
SHAPES = {"adjacent": f"id < {ROWS // 100}", "scattered": "id % 100 = 0"}
_numbers = itertools.count()


@pytest.fixture(scope="module")
def tarn(start_server):
    server = start_server()
    server.admin.sql("CREATE CATALOG c", "CREATE SCHEMA c.s", f"CREATE EXTERNAL LOCATION lake URL '{server.lake}'")
    return server


def rows(start, stop, step=1, edition=0):
    ids = pa.array(range(start, stop, step), pa.int64())
    price = pc.round(pc.multiply(pc.random(len(ids), initializer=start + edition), 1000), 2)
    note = pc.binary_join_element_wise("later" if edition else "order", ids.cast(pa.string()), "-")
    return pa.table({"id": ids, "kind": pc.bit_wise_and(ids, 63), "price": price, "note": note})


@pytest.fixture(scope="module")
def large(tarn):
    for start in range(0, ROWS, ROWS // FILES):
        write_deltalake(tarn.lake / "large", rows(start, start + ROWS // FILES), mode="append")
    return tarn.lake / "large"


def copy_of(path):
    return shutil.copytree(path, path.with_name(f"t{next(_numbers)}"), copy_function=os.link)


def registered(tarn, path):
    tarn.admin.sql(f"CREATE TABLE c.s.{path.name} LOCATION '{path}'")
    return f"c.s.{path.name}"


def timed(work, *args):
    start = time.perf_counter()
    result = work(*args)
    return time.perf_counter() - start, result


def compare(title, theirs, *ours):
    """Each side returns its seconds, and an answer that all must agree on."""
    runs = [[side() for side in (theirs, *ours)] for _ in range(RUNS)]
    assert len({answer for run in runs for _, answer in run}) == 1, runs
    peer, *own = (statistics.median(seconds for seconds, _ in side) for side in zip(*runs, strict=True))
    cells = " | ".join(f"{seconds * 1000:,.1f} ms ({peer / seconds:.1f}x)" for seconds in own)
    print(f"\n| {title} | {peer * 1000:,.1f} ms | {cells} |", end="")


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("verb", ["UPDATE", "DELETE", "MERGE"])
def test_one_percent(tarn, large, verb, shape):
    """deltalake writes no deletion vectors, so the second of Tarn's figures has the same to beat as the first."""
    where, source = SHAPES[shape], tarn.lake / f"{verb}-{shape}.parquet"
    pq.write_table(rows(0, ROWS // 100, edition=1) if shape == "adjacent" else rows(0, ROWS, 100, edition=1), source)
    statement = {
        "UPDATE": "UPDATE {} SET price = price + 1 WHERE " + where,
        "DELETE": "DELETE FROM {} WHERE " + where,
        "MERGE": f"MERGE INTO {{}} t USING parquet.`{source}` s ON t.id = s.id "
        "WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
    }[verb]

    def checked(path, work, *args):
        os.sync()  # or one side would wait for the other's files
        seconds, changed = timed(work, *args)
        [contents] = tarn.admin.sql(f"SELECT count(*), bit_xor(xxhash64(id, kind, price, note)) FROM delta.`{path}`")
        shutil.rmtree(path)
        return seconds, (changed, *contents)

    def ours(vectors):
        name = registered(tarn, path := copy_of(large))
        tarn.admin.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('delta.enableDeletionVectors' = {vectors})")
        return checked(path, lambda: int(tarn.admin.sql(statement.format(name))[0][0]))

    def change(table):
        if verb == "UPDATE":
            return table.update({"price": "price + 1"}, predicate=where)["num_updated_rows"]
        if verb == "DELETE":
            return table.delete(where)["num_deleted_rows"]
        merge = table.merge(pq.read_table(source), "t.id = s.id", source_alias="s", target_alias="t")
        return merge.when_matched_update_all().when_not_matched_insert_all().execute()["num_target_rows_updated"]

    compare(
        f"{verb} of 1%, {shape}",
        lambda: checked(path := copy_of(large), change, DeltaTable(path)),
        lambda: ours(False),
        lambda: ours(True),
    )


def test_small_appends(tarn):
    empty, count, row = tarn.lake / "small", 50, pa.table({"id": [1]})
    write_deltalake(empty, row)

    def each(path, append):
        os.sync()
        return statistics.median(timed(append)[0] for _ in range(count)), DeltaTable(path).version()

    def ours():
        name = registered(tarn, path := copy_of(empty))
        return each(path, lambda: tarn.admin.sql(f"INSERT INTO {name} VALUES (1)"))

    def theirs():
        table = DeltaTable(path := copy_of(empty))
        return each(path, lambda: write_deltalake(table, row, mode="append"))

    compare("Append of one row", theirs, ours)


@pytest.mark.parametrize("checkpoint", [False, True])
def test_opening(tarn, checkpoint):
    path, commits = tarn.lake / f"long{checkpoint}", 10_000
    write_deltalake(path, pa.table({"id": [1]}))
    first = (path / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    [add] = [action["add"] for action in map(json.loads, first) if "add" in action]
    for version in range(1, commits):
        os.link(path / add["path"], path / f"{version}.parquet")
        actions = [{"commitInfo": {"operation": "WRITE"}}, {"add": {**add, "path": f"{version}.parquet"}}]
        (path / "_delta_log" / f"{version:020}.json").write_text("\n".join(map(json.dumps, actions)))
    if checkpoint:
        DeltaTable(path).create_checkpoint()

    def moved():  # so that Tarn has not seen it
        nonlocal path
        path = path.rename(path.with_name(f"t{next(_numbers)}"))
        return path

    compare(
        f"Open after 10,000 commits, {'with' if checkpoint else 'without'} a checkpoint",
        lambda: timed(lambda at: len(DeltaTable(at).file_uris()), moved()),
        lambda: timed(lambda at: int(tarn.admin.sql(f"DESCRIBE DETAIL delta.`{at}`")[0][8]), moved()),
    )
