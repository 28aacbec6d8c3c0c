"""The Databricks SDK and the CLI run monitors, whose statistics agree with plain Python's."""

import bisect
import math
import os
import random
import statistics
from collections import Counter
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import TarnError
from databricks.sdk import errors
from databricks.sdk.service import catalog as uc
from monitoring import eventually, monitors_of, records, settled
from pytest import approx

SUCCESS = uc.MonitorRefreshInfoState.SUCCESS
START = datetime(2024, 1, 29, tzinfo=UTC)
COLUMNS = {"n": pa.int64(), "x": pa.float64(), "kind": pa.string(), "flag": pa.bool_(), "at": pa.timestamp("us", "UTC")}


def random_rows(chance, count, shift):
    def sometimes(value, *others):
        return chance.choice([None, *others]) if chance.random() < 0.1 else value

    return [
        {
            "n": sometimes(chance.randint(-3, 9 + shift)),
            "x": sometimes(chance.gauss(shift, 2), math.nan, math.inf, 0.0),
            "kind": sometimes(chance.choices(["", "b'", "ünï", "long one"], [1, 2, 3 + 4 * shift, 4])[0]),
            "flag": sometimes(chance.random() < 0.3),
            "at": sometimes(START + timedelta(hours=chance.uniform(0, 72))),
        }
        for _ in range(count)
    ]


def load(admin, folder, table, rows):
    pq.write_table(pa.Table.from_pylist(rows, pa.schema(COLUMNS)), folder / "rows.parquet")
    admin.cli("load", folder / "rows.parquet", table)


def values_of(rows, metric):
    """Those that a row of a metric table is about, NULL too."""
    if window := metric["window"]:
        start, end = (datetime.fromisoformat(window[edge]) for edge in ("start", "end"))
        rows = [row for row in rows if row["at"] and start <= row["at"] < end]
    if metric["slice_key"]:
        rows = [
            row for row in rows if (None if row["n"] is None else str(row["n"] > 2).lower()) == metric["slice_value"]
        ]
    return [row.get(metric["column_name"], "a row") for row in rows]


def finite(values):
    return sorted(value for value in values if value is not None and math.isfinite(value))


def check_profile(profile, values):
    present, column = [value for value in values if value is not None], profile["column_name"]
    expected = {"count": len(present)}
    if column != ":table":
        expected |= {"num_nulls": len(values) - len(present), "distinct_count": len(set(map(repr, present)))}
        expected["percent_null"] = approx(100 * expected["num_nulls"] / len(values))
    if column in ("n", "x") and (numbers := finite(values)):
        quantiles = [numbers[max(0, -(-step * len(numbers) // 100) - 1)] for step in range(101)]
        assert [float(q) for q in profile["quantiles"]] == quantiles
        expected |= {"min": numbers[0], "max": numbers[-1], "median": statistics.median_low(numbers)}
        expected |= {"avg": approx(statistics.fmean(numbers)), "num_zeros": numbers.count(0)}
        expected["stddev"] = approx(statistics.stdev(numbers)) if len(numbers) > 1 else None
        expected["num_nan"] = sum(map(math.isnan, present))
    if column in ("kind", "flag") and present:
        counts = Counter(str(value).lower() for value in present)
        ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        expected["frequent_items"] = [{"item": item, "count": str(count)} for item, count in ordered]
    if column == "kind" and present:
        lengths = [len(value) for value in present]
        expected |= {"min_len": min(lengths), "max_len": max(lengths), "avg_len": approx(statistics.fmean(lengths))}
    if column == "at" and present:
        assert [datetime.fromisoformat(profile[key]) for key in ("min_time", "max_time")] == [
            min(present),
            max(present),
        ]
    assert {key: profile[key] for key in expected} == expected, profile


def check_drift(drift, now, then):
    a, b = ([value for value in values if value is not None] for values in (now, then))
    assert drift["count_delta"] == len(a) - len(b)
    if drift["column_name"] in ("n", "x") and finite(a) and finite(b):
        a, b = finite(a), finite(b)
        gaps = {x: abs(bisect.bisect(a, x) / len(a) - bisect.bisect(b, x) / len(b)) for x in sorted(a + b)}
        assert float(drift["ks_test"]["statistic"]) == approx(max(gaps.values()), abs=0.01)
        assert drift["avg_delta"] == approx(statistics.fmean(a) - statistics.fmean(b))
        edges = list(gaps)
        area = sum(gaps[low] * (high - low) for low, high in zip(edges, edges[1:], strict=False))
        assert drift["wasserstein_distance"] == approx(area, abs=0.02 * (edges[-1] - edges[0]))
    if drift["column_name"] in ("kind", "flag") and a and b:
        shares = [(a.count(value) / len(a), b.count(value) / len(b)) for value in set(a + b)]
        divergence = sum(share / 2 * math.log2(2 * share / (p + q)) for p, q in shares for share in (p, q) if share)
        assert drift["js_distance"] == approx(math.sqrt(max(0, divergence)), abs=1e-7)
        assert drift["tv_distance"] == approx(sum(abs(p - q) for p, q in shares) / 2)
        assert drift["l_infinity_distance"] == approx(max(abs(p - q) for p, q in shares))
        chi_squared = sum((p - q) ** 2 / (p * len(a) + q * len(b)) for p, q in shares) * len(a) * len(b)
        assert float(drift["chi_squared_test"]["statistic"]) == approx(chi_squared)


@pytest.mark.parametrize(("seed", "count"), [(1, 12), (2, 1500)])
def test_profiles_and_drift_agree_with_a_model(admin, schema, tmp_path, seed, count):
    chance, table, monitors = random.Random(seed), f"{schema}.t", monitors_of(admin)
    first, added, baseline = (random_rows(chance, count, shift) for shift in (0, 3, 1))
    load(admin, tmp_path, table, first)
    load(admin, tmp_path, f"{schema}.expected", baseline)
    created = monitors.create(
        table,
        schema,
        "/unused",
        time_series=uc.MonitorTimeSeries("at", ["1 day", "1 month"]),
        slicing_exprs=["n > 2"],
        baseline_table_name=f"{schema}.expected",
    )
    assert settled(admin, table).state == SUCCESS
    load(admin, tmp_path, table, added)
    started = monitors.run_refresh(table)
    assert settled(admin, table) == monitors.get_refresh(table, started.refresh_id)

    versions = {0: first, 1: first + added}
    profiles = records(admin, f"SELECT * FROM {created.profile_metrics_table_name}")
    for profile in profiles:
        check_profile(profile, values_of(versions[profile["table_version"]], profile))
    totals = Counter()
    for p in profiles:
        totals[p["table_version"], p["granularity"], p["slice_key"]] += p["count"] * (p["column_name"] == ":table")
    timed = sum(row["at"] is not None for row in versions[1])
    cuts = {(0, None): count, (1, None): 2 * count, (1, "1 day"): timed, (1, "1 month"): timed}
    assert totals == {(*cut, key): rows for cut, rows in cuts.items() for key in (None, "n > 2")}

    drifts = records(admin, f"SELECT * FROM {created.drift_metrics_table_name}")
    for drift in drifts:
        other = baseline if drift["drift_type"] == "BASELINE" else versions[drift["table_version_cmp"]]
        now = values_of(versions[drift["table_version"]], drift)
        check_drift(drift, now, values_of(other, drift | {"window": drift["window_cmp"]}))
    compared = Counter(
        (d["drift_type"], d["granularity"]) for d in drifts if d["column_name"] == "x" and not d["slice_key"]
    )
    assert compared == {
        **{("CONSECUTIVE", None): 1, ("CONSECUTIVE", "1 day"): 2},
        **{("BASELINE", None): 2, ("BASELINE", "1 day"): 3, ("BASELINE", "1 month"): 1},
    }
    if count > 1000:
        shifted = [
            d for d in drifts if d["column_name"] == "x" and d["drift_type"] == "CONSECUTIVE" and not d["slice_key"]
        ]
        assert [float(d["ks_test"]["pvalue"]) < 0.001 for d in shifted] == [True, False, False]
        assert [d["population_stability_index"] > 0.2 for d in shifted] == [True, False, False]


def test_every_type_wide_tables_and_none_at_all(admin, schema):
    table, wide = f"{schema}.t", ", ".join(f"w{i} INT" for i in range(60))
    admin.sql(
        f"CREATE TABLE {table} (`a $ b` DOUBLE, d DECIMAL(38,2), f FLOAT, tiny TINYINT, bytes BINARY, list ARRAY<INT>, "
        f"m MAP<STRING,INT>, st STRUCT<a INT>, day DATE, "
        f"ntz TIMESTAMP_NTZ, v VARIANT, s VARCHAR(500), w STRING, {wide}) "
        "TBLPROPERTIES ('delta.columnMapping.mode' = 'name')"
    )
    admin.cli("monitor", "create", table, "--timestamp-column", "day", "--granularity", "5 minutes", "--slice", "w")
    assert settled(admin, table).state == SUCCESS
    assert admin.sql(f"SELECT count(*), max(count) FROM {table}_profile_metrics") == [["74", "0"]]
    admin.sql(
        f"INSERT INTO {table} (`a $ b`, d, f, tiny, bytes, list, m, st, day, ntz, v, s, w59) SELECT "
        "if(id = 0, -1.7E308, 1.7E308), 1e35 * id, float('nan'), 127, X'0001', array(1, 2, 3), map('k', 1), "
        "named_struct('a', 1), DATE'0001-01-01', TIMESTAMP_NTZ'9999-12-31 23:59:59', parse_json('1'), "
        "repeat('é', 300) || chr(0) || id, id FROM range(3)"
    )
    for _ in range(2):
        admin.cli("monitor", "refresh", table)
    query = (
        f"SELECT * FROM {table}_profile_metrics WHERE table_version = 1 AND slice_key IS NULL AND granularity IS NULL"
    )
    got = {p["column_name"]: p for p in records(admin, query)}
    assert {p["count"] for name, p in got.items() if not name.startswith("w")} == {3}
    assert (got["a $ b"]["min"], got["a $ b"]["max"], got["d"]["max"]) == (-1.7e308, 1.7e308, approx(2e35))
    assert (got["f"]["num_nan"], got["f"]["distinct_count"], got["f"]["quantiles"]) == (3, 1, None)
    assert [got[name]["max_len"] for name in ("bytes", "list", "m", "s")] == [2, 3, 1, 302]
    assert (got["day"]["min_time"][:10], got["ntz"]["max_time"][:10], got["w59"]["avg"]) == (
        "0001-01-01",
        "9999-12-31",
        1,
    )
    assert (got["s"]["distinct_count"], len(got["s"]["frequent_items"][0]["item"])) == (3, 200)


def test_a_monitor_is_created_updated_and_deleted(admin, schema):
    table, monitors, output = f"{schema}.t", monitors_of(admin), f"{schema}_metrics"
    admin.sql(f"CREATE TABLE {table} USING ICEBERG AS SELECT id FROM range(5)", f"CREATE SCHEMA {output}")
    with pytest.raises(errors.NotFound, match="no monitor"):
        monitors.get(table)
    created = monitors.create(table, output, "/unused", snapshot=uc.MonitorSnapshot())
    assert (created.status, created.output_schema_name) == (uc.MonitorInfoStatus.MONITOR_STATUS_ACTIVE, output)
    with pytest.raises(errors.ResourceConflict):
        monitors.create(table, output, "/unused")
    first = settled(admin, table)
    assert (first.state, first.trigger) == (SUCCESS, uc.MonitorRefreshInfoTrigger.MANUAL)

    schedule = uc.MonitorCronSchedule("0 0 6 * * ?", "Europe/Oslo", uc.MonitorCronSchedulePauseStatus.PAUSED)
    updated = monitors.update(table, output, schedule=schedule, slicing_exprs=["id % 2"])
    assert (updated, updated.schedule, updated.monitor_version) == (monitors.get(table), schedule, 1)
    shown = admin.cli("monitor", "update", table, "--slice", "", "--paused=false")
    assert "0 0 6 * * ? (Europe/Oslo, unpaused)" in shown and "id % 2" not in shown and output in shown

    admin.sql(f"ALTER TABLE {table} RENAME TO {table}2", f"DROP TABLE {table}2", f"UNDROP TABLE {table}2")
    table, rows = f"{table}2", f"SELECT count(*) FROM {created.profile_metrics_table_name}"
    assert "SUCCESS" in admin.cli("monitor", "refresh", table)
    assert admin.cli("monitor", "refreshes", table).count("SUCCESS") == 2
    monitors.delete(table)
    assert admin.sql(rows) == [["4"]]
    admin.cli("monitor", "delete", table, "--purge")
    assert admin.sql(rows) == [["0"]]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"slicing_exprs": ["nope"]}, "UNRESOLVED_COLUMN"),
        ({"slicing_exprs": ["id) AS STRING) FROM range(1) --"]}, "PARSE_SYNTAX_ERROR"),
        ({"slicing_exprs": ["(SELECT max(id) FROM t)"]}, "only the row's columns"),
        ({"slicing_exprs": ["(SELECT count(*) FROM system.access.audit)"]}, "only the row's columns"),
        ({"slicing_exprs": ["max(id)"]}, "GROUP_BY"),
        ({"slicing_exprs": ["id", "id"]}, "twice"),
        ({"time_series": uc.MonitorTimeSeries("id", ["1 day"])}, "no DATE or TIMESTAMP column"),
        ({"time_series": uc.MonitorTimeSeries("day", ["3 days"])}, "granularity"),
        ({"schedule": uc.MonitorCronSchedule("daily", "UTC")}, "INVALID_CRON_EXPRESSION"),
        ({"baseline_table_name": "no.such.table"}, "TABLE_OR_VIEW_NOT_FOUND"),
        ({"notifications": uc.MonitorNotifications(uc.MonitorDestination(["a@example.com"]))}, "notifications"),
    ],
)
def test_bad_settings_are_refused_and_leave_nothing(admin, schema, settings, message):
    admin.sql(f"CREATE TABLE {schema}.t (id INT, day DATE)")
    with pytest.raises(errors.DatabricksError, match=message):
        monitors_of(admin).create(f"{schema}.t", schema, "/unused", **settings)
    assert len(admin.sql(f"SHOW TABLES IN {schema}")) == 1


def test_a_schedule_records_only_freshness_until_an_external_table_changes(admin, server, schema):
    name, table = schema.split(".")[0], f"{schema}.t"
    folder = server.lake / name / "t"
    folder.mkdir(parents=True)
    pq.write_table(pa.table({"id": [1, 2]}), folder / "0.parquet")
    os.utime(folder / "0.parquet", (START.timestamp(),) * 2)
    admin.sql(
        f"CREATE EXTERNAL LOCATION {name} URL '{folder.parent}'",
        f"CREATE TABLE {table} USING PARQUET LOCATION '{folder}'",
    )
    with pytest.raises(TarnError, match="schedule"):
        admin.cli("monitor", "create", table, "--on-change")
    admin.cli("monitor", "create", table, "--schedule", "* * * * * ?")

    def recorded(column):
        return records(admin, f"SELECT * FROM {table}_profile_metrics WHERE column_name = '{column}'")

    eventually(lambda: len(recorded(":table")) >= 3)
    assert len(recorded("id")) == 1
    for whole in recorded(":table"):
        age = datetime.fromisoformat(whole["refresh_time"]) - START
        assert (whole["count"], whole["freshness_seconds"]) == (2, approx(age.total_seconds(), abs=1e-3))
    pq.write_table(pa.table({"id": [3]}), folder / "_draft")
    (folder / "_draft").rename(folder / "1.parquet")
    eventually(lambda: recorded("id")[-1]["max"] == 3)
    admin.cli("monitor", "update", table, "--schedule", "")
    assert settled(admin, table).trigger == uc.MonitorRefreshInfoTrigger.SCHEDULE


def test_commits_start_refreshes_and_share_them(admin, schema):
    table, monitors = f"{schema}.t", monitors_of(admin)
    admin.sql(f"CREATE TABLE {table} AS SELECT 1 AS id")
    admin.cli("monitor", "create", table, "--on-change", "--min-interval", "1h")
    settled(admin, table)
    admin.sql(f"INSERT INTO {table} VALUES (2)")
    settled(admin, table)
    admin.sql(*(f"INSERT INTO {table} VALUES ({n})" for n in (3, 4)))
    waiting, *ended = monitors.list_refreshes(table).refreshes
    assert (waiting.state, len(ended)) == (uc.MonitorRefreshInfoState.PENDING, 2)
    assert monitors.run_refresh(table).refresh_id == waiting.refresh_id
    settled(admin, table)
    growth = (
        f"SELECT table_version_cmp, table_version, count_delta FROM {table}_drift_metrics WHERE column_name = ':table'"
    )
    assert admin.sql(growth) == [["0", "1", "1"], ["1", "3", "2"]]

    admin.sql(f"OPTIMIZE {table}")
    monitors.cancel_refresh(table, monitors.list_refreshes(table).refreshes[0].refresh_id)
    assert settled(admin, table).state == uc.MonitorRefreshInfoState.CANCELED
    admin.cli("monitor", "refresh", table)
    changes = admin.sql(
        f"SELECT table_version, last_modified FROM {table}_profile_metrics WHERE column_name = ':table'"
    )
    assert [version for version, _ in changes] == ["0", "1", "3", "4"] and changes[-1][1] == changes[-2][1]


def test_only_the_latest_windows_and_the_largest_slices_are_profiled(admin, schema):
    table = f"{schema}.t"
    admin.sql(f"CREATE TABLE {table} AS SELECT date_add(DATE'2024-01-01', int(id % 150)) AS day FROM range(250)")
    cuts = (
        f"SELECT count(*), min(`window`.start), max(slice_value) FROM {table}_profile_metrics WHERE column_name = 'day'"
    )
    admin.cli("monitor", "create", table, "--timestamp-column", "day")
    settled(admin, table)
    assert admin.sql(f"{cuts} AND granularity = '1 day'") == [["100", "2024-02-20T00:00:00.000000Z", None]]
    admin.cli("monitor", "update", table, "--timestamp-column", "", "--slice", "day")
    admin.cli("monitor", "refresh", table)
    assert admin.sql(f"{cuts} AND coalesce(slice_key, granularity) IS NOT NULL") == [["100", None, "2024-04-09"]]
