"""tarn import path registers what delta-rs, PyIceberg and pyarrow wrote."""

import json
import shutil
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TarnError
from deltalake import DeltaTable, write_deltalake
from lake import (
    ROWS,
    TOTAL,
    fingerprint,
    run_import,
    total,
    write_delta,
    write_iceberg,
    write_parquet,
    write_partitioned,
)


@pytest.fixture
def name():
    return f"lake_{uuid.uuid4().hex[:8]}"


@pytest.fixture
def lake(admin, server, name):
    folder = server.lake / name
    folder.mkdir()
    admin.sql(f"CREATE EXTERNAL LOCATION {name} URL '{folder.as_uri()}'")
    return folder


def test_a_mixed_lake_is_checked_imported_and_imported_again(admin, lake, name):
    write_delta(lake / "orders")
    write_deltalake(lake / "Check Pointed", ROWS.slice(0, 1))
    DeltaTable(lake / "Check Pointed").create_checkpoint()
    write_deltalake(
        lake / "Check Pointed", ROWS.slice(1).append_column("more", [[7, 8]]), mode="append", schema_mode="merge"
    )
    write_iceberg((lake / "sales" / "eu" / "returns").as_uri())
    write_parquet(lake / "sales" / "prices.parquet")
    write_parquet(lake / "from-athena", "000000_0")
    write_partitioned(lake / "events")
    good = ["orders", "check_pointed", "returns", "prices_parquet", "from-athena", "events"]

    write_delta(lake / "corrupt")
    (lake / "corrupt" / "_delta_log" / f"{1:020}.json").write_text('{"add":{"path":')
    write_delta(lake / "novel")
    protocol = {"minReaderVersion": 3, "minWriterVersion": 7, "readerFeatures": ["warp"], "writerFeatures": ["warp"]}
    (lake / "novel" / "_delta_log" / f"{1:020}.json").write_text(json.dumps({"protocol": protocol}))
    write_parquet(lake / "hudi")
    (lake / "hudi" / ".hoodie").mkdir()
    write_parquet(lake / "acid" / "delta_0000001_0000001_0000")
    (lake / "texts").mkdir()
    (lake / "texts" / "a.csv").write_text("id\n1\n")
    write_parquet(lake / "torn")
    (lake / "torn" / "part-1.parquet").write_bytes(b"PAR1 and no more")
    shutil.copytree(lake / "sales" / "eu" / "returns", lake / "copied")
    (lake / "link").symlink_to(lake / "orders")
    write_delta(lake / "a" / "twin")
    write_delta(lake / "b" / "twin")
    reasons = {
        "corrupt": "DELTA_LOG_CORRUPT",
        "novel": "warp",
        "hudi": "Hudi",
        "acid": "transactional",
        "texts": "a.csv",
        "torn": "part-1.parquet",
        "copied": "copied or moved",
        "link": "symbolic link",
        "twin": "same name",
    }
    expected = dict.fromkeys(good, "imported") | dict.fromkeys(reasons, "skipped")
    before, command = fingerprint(lake), ("path", lake.as_uri(), "--target", f"{name}.raw")

    dry = run_import(admin, *command, "--dry-run")
    assert admin.sql(f"SHOW CATALOGS LIKE '{name}'") == []
    report = run_import(admin, *command)
    assert (report.outcomes, report.rows) == (expected, dry.rows)
    assert [key for key, reason in reasons.items() if reason not in report.notes(key)] == []
    assert "Importing: " in report.stderr
    for table in good:
        assert total(admin, f"{name}.raw.`{table}`") == TOTAL, table
    assert [row[0] for row in admin.sql(f"SHOW COLUMNS IN {name}.raw.check_pointed")] == ["id", "day", "more"]
    assert admin.sql(f"SELECT sum(id) FROM {name}.raw.events WHERE day = DATE'2024-01-02'") == [["5"]]

    admin.sql(f"ALTER TABLE {name}.raw.orders RENAME TO {name}.raw.purchases")
    del expected["orders"]
    present = dict.fromkeys([*good[1:], "purchases"], "present")
    assert run_import(admin, *command).outcomes == expected | present
    assert "Tables: 6 present, 0 imported, 10 skipped." in admin.cli("import", *command)
    elsewhere = run_import(admin, "path", (lake / "orders").as_uri(), "--target", f"{name}.other")
    assert f"already the table {name}.raw.purchases" in elsewhere.notes("orders")
    assert fingerprint(lake) == before


def test_tables_are_selected_and_never_replaced(admin, lake, name):
    for folder in ("keep_1", "keep_2", "other", "tmp/keep_3"):
        write_delta(lake / folder)
    admin.sql(f"CREATE CATALOG {name}", f"CREATE SCHEMA {name}.s", f"CREATE TABLE {name}.s.keep_2 AS SELECT 9 AS id")
    report = run_import(admin, "path", str(lake), "--target", f"{name}.s", "--include", "keep_*", "--exclude", "tmp")
    assert report.outcomes == {"keep_1": "imported", "keep_2": "skipped"}
    assert "already exists" in report.notes("keep_2")
    assert total(admin, f"{name}.s.keep_2") == [["1", "9"]]


@pytest.mark.parametrize("dry", [[], ["--dry-run"]])
def test_it_needs_the_callers_own_rights(admin, lake, name, schema, dry):
    write_delta(lake / "open")
    write_iceberg((lake / "ice").as_uri())
    admin.sql(f"CREATE TABLE {schema}.secret_name LOCATION '{write_delta(lake / 'secret')}'")
    user, command = admin.new_user(name), ("path", lake.as_uri(), "--target", schema, *dry)
    assert "No external location" in run_import(user, *command, status=1).stderr
    admin.sql(f"GRANT READ FILES ON EXTERNAL LOCATION {name} TO {name}")
    admin.sql(f"GRANT USE CATALOG, USE SCHEMA, CREATE TABLE ON CATALOG {schema.split('.')[0]} TO {name}")
    refused = run_import(user, *command, status=1)
    assert refused.outcomes == {"open": "failed", "ice": "failed"}
    assert "GRANT CREATE EXTERNAL TABLE" in refused.notes("open")
    admin.sql(f"GRANT CREATE EXTERNAL TABLE ON EXTERNAL LOCATION {name} TO {name}")
    report = run_import(user, *command)
    assert report.outcomes == {"open": "imported", "ice": "imported"}
    assert "secret" not in json.dumps(report.rows)
    audited = admin.sql(
        f"SELECT count(*) FROM system.access.audit WHERE user_identity.email = '{name}' "
        f"AND action_name = '{'checkTable' if dry else 'createTable'}' AND response.status_code = 200"
    )
    assert audited == [["2"]]


def test_an_iceberg_table_follows_its_source_only_when_asked(admin, lake, name):
    source, command = write_iceberg((lake / "t").as_uri()), ("path", lake.as_uri(), "--target", f"{name}.s")
    run_import(admin, *command)
    source.append(ROWS)
    assert "--update" in run_import(admin, *command).notes("t")
    assert run_import(admin, *command, "--update", "--dry-run").outcomes == {"t": "updated"}
    assert total(admin, f"{name}.s.t") == TOTAL
    with pytest.raises(TarnError, match="Another catalog"):
        admin.sql(f"VACUUM {name}.s.t")
    assert run_import(admin, *command, "--update").outcomes == {"t": "updated"}
    assert total(admin, f"{name}.s.t") == [["6", "12"]]

    admin.sql(f"INSERT INTO {name}.s.t VALUES (100, 'tarn')")
    admin.sql(f"VACUUM {name}.s.t")
    assert run_import(admin, *command, "--update").outcomes == {"t": "present"}
    for _ in range(4):
        source.append(ROWS)
    assert "does not continue" in run_import(admin, *command, "--update").notes("t")
    assert total(admin, f"{name}.s.t") == [["7", "112"]]
    with pytest.raises(TarnError, match="Another catalog"):
        admin.sql(f"VACUUM {name}.s.t")


def test_a_folder_that_two_iceberg_tables_have_used_is_not_guessed_at(admin, lake, name):
    write_iceberg((lake / "reused").as_uri()).append(ROWS)
    write_iceberg((lake / "reused").as_uri())
    report = run_import(admin, "path", lake.as_uri(), "--target", f"{name}.s")
    assert report.outcomes == {"reused": "skipped"}
    assert "ICEBERG_AMBIGUOUS_METADATA" in report.notes("reused")


def test_parquet_files_that_differ_are_read_together(admin, lake, name):
    write_parquet(lake / "grown")
    pq.write_table(pa.table({"id": pa.array([4], pa.int32()), "note": ["new"]}), lake / "grown" / "part-1.parquet")
    (lake / "grown" / "_SUCCESS").touch()
    run_import(admin, "path", (lake / "grown").as_uri() + "/", "--target", f"{name}.s")
    assert admin.sql(f"SELECT sum(id), max(note) FROM {name}.s.grown") == [["10", "new"]]


def test_a_parquet_table_gains_columns_only_when_asked(admin, lake, name):
    command, columns = ("path", write_partitioned(lake / "t"), "--target", f"{name}.s"), f"SHOW COLUMNS IN {name}.s.t"
    run_import(admin, *command)
    pq.write_table(pa.table({"id": [4], "note": ["new"]}), lake / "t" / "day=2024-01-01" / "later.parquet")
    assert run_import(admin, *command).outcomes == {"t": "present"}
    assert "gains the column note" in run_import(admin, *command, "--update", "--dry-run").notes("t")
    reader = admin.new_user(name)
    admin.sql(f"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {name} TO {name}")
    assert run_import(reader, *command, "--update").outcomes == {"t": "present"}
    assert admin.sql(columns) == [["id"], ["day"]]

    assert run_import(admin, *command, "--update").outcomes == {"t": "updated"}
    assert admin.sql(columns) == [["id"], ["note"], ["day"]]
    assert reader.sql(f"SELECT * FROM {name}.s.t WHERE id = 4") == [["4", "new", "2024-01-01"]]
    assert run_import(admin, *command, "--update").outcomes == {"t": "present"}
    with pytest.raises(TarnError, match="Use DESCRIBE EXTENDED"):
        admin.sql(f"DESCRIBE DETAIL {name}.s.t")
    (lake / "t" / "day=2024-01-01" / "torn.parquet").write_bytes(b"PAR1")
    assert "keeps its columns" in run_import(admin, *command, "--update").notes("t")


def test_parts_of_a_table_are_not_taken_for_tables(admin, lake, name):
    write_partitioned(lake / "events")
    write_delta(lake / "events" / "staging")
    for folder in ("lost", "unnumbered"):
        write_iceberg((lake / folder).as_uri()).delete("id = 1")
        for file in (lake / folder / "metadata").glob("*.json"):
            file.rename(file.with_name("x" + file.name))
    for file in (lake / "lost" / "metadata").glob("*.json"):
        file.unlink()
    report = run_import(admin, "path", lake.as_uri(), "--target", f"{name}.s")
    assert report.outcomes == {"events": "skipped", "staging": "imported", "lost": "skipped", "unnumbered": "skipped"}
    assert "lie beside others, such as staging" in report.notes("events")
    assert "Iceberg table without" in report.notes("lost")


def test_a_pattern_may_spell_the_folder_and_hides_what_it_leaves_out(admin, lake, name):
    write_parquet(lake / "My Table")
    (lake / "hudi" / ".hoodie").mkdir(parents=True)
    report = run_import(admin, "path", lake.as_uri(), "--target", f"{name}.s", "--include", "My T*")
    assert report.outcomes == {"my_table": "imported"}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["path", "{lake}"], "--target"),
        (["path", "{lake}", "--target", "only"], "2 parts"),
        (["path", "{lake}/missing", "--target", "a.b"], "PATH_NOT_FOUND"),
        (["path", "hdfs://namenode/warehouse", "--target", "a.b"], "INVALID_PATH"),
        (["path", "{lake}", "--target", "a.b", "--include", "["], "not valid"),
        (["path", "{lake}", "--target", "a.b", "--parallel", "0"], "--parallel"),
    ],
)
def test_bad_arguments_are_named(admin, lake, args, message):
    with pytest.raises(TarnError, match=message):
        admin.cli("import", *(arg.format(lake=lake.as_uri()) for arg in args))
