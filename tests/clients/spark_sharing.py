"""Delta Sharing's unmodified Spark connector reads shares. Run it by name: pytest spark_sharing.py

The connector comes from Maven Central, unless $SHARING_CONNECTOR is a class path that has it.
"""

import json
import os

import pytest
from spark import build_classpath, run_spark
from test_s3_scans import endpoint, s3, tarn  # noqa: F401
from test_sharing import CURRENT, DELETED, FEATURES, INSERTED, fill, new_share

FORMATS = pytest.mark.parametrize("response_format", ["parquet", "delta"])
SETTINGS = """
spark.sql.extensions io.delta.sql.DeltaSparkSessionExtension
spark.sql.catalog.spark_catalog org.apache.spark.sql.delta.catalog.DeltaCatalog
spark.delta.sharing.network.numRetries 0
"""


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    classes, given = tmp_path_factory.mktemp("classes"), os.environ.get("SHARING_CONNECTOR")
    classpath = build_classpath(classes) + os.pathsep + given if given else build_classpath(classes, "sharing")
    with run_spark(SETTINGS, classpath, tmp_path_factory.mktemp("spark")) as running:
        yield running


@pytest.fixture
def share(admin, schema, tmp_path):
    return new_share(admin, schema, None, tmp_path)


def read(spark, share, table, query="SELECT id, p FROM shared", **options):
    options["path"] = f"{share.profile}#{share.name}.s.{table}"
    spelled = ", ".join(f"{name} '{value}'" for name, value in options.items())
    return sorted(spark.sql(f"CREATE OR REPLACE TEMP VIEW shared USING deltaSharing OPTIONS ({spelled})", query))


def texts(rows):
    return sorted([str(value) for value in row] for row in rows)


@FORMATS
@pytest.mark.parametrize("features", FEATURES)
def test_a_table_and_its_history(spark, share, features, response_format):
    fill(share, "t", features)
    share.add("TABLE $S.t AS s.now")
    assert read(spark, share, "now") == read(spark, share, "now", responseFormat=response_format) == texts(CURRENT)
    share.sql(f"ALTER SHARE {share.name} REMOVE TABLE s.now")
    share.add("TABLE $S.t WITH HISTORY")
    for query, rows in {
        "SELECT id, p FROM shared": CURRENT,
        "SELECT id, p FROM shared WHERE p = 'é' OR id < 2": [CURRENT[0], CURRENT[2]],
        "SELECT count(*) FROM (SELECT id FROM shared LIMIT 3)": [[3]],
    }.items():
        assert read(spark, share, "t", query, responseFormat=response_format) == texts(rows)
    assert len(read(spark, share, "t", versionAsOf=1, responseFormat=response_format)) == 4
    feed = "SELECT _commit_version, _change_type, id, p FROM shared"
    changes = read(spark, share, "t", feed, readChangeFeed=True, startingVersion=0, responseFormat=response_format)
    assert changes == texts(INSERTED + DELETED)


@FORMATS
def test_a_view_and_an_iceberg_table(spark, share, response_format):
    share.sql(
        "CREATE TABLE $S.t USING ICEBERG AS SELECT * FROM VALUES (1, 'eu'), (2, 'us') AS t(id, p)",
        "CREATE VIEW $S.v AS SELECT id, 1.50 AS `the price`, DATE'2026-01-02' AS day, named_struct('a', p) AS nested "
        "FROM $S.t WHERE p = current_recipient('region')",
    )
    share.add("VIEW $S.v")
    share.add("TABLE $S.t")
    assert read(spark, share, "t", responseFormat=response_format) == [["1", "eu"], ["2", "us"]]
    query = "SELECT id, `the price`, day, nested.a FROM shared"
    assert read(spark, share, "v", query, responseFormat=response_format) == [["1", "1.50", "2026-01-02", "eu"]]
    share.sql("UPDATE $S.t SET id = id + 10")
    assert read(spark, share, "t", responseFormat=response_format) == [["11", "eu"], ["12", "us"]]
    assert read(spark, share, "v", query, responseFormat=response_format) == [["11", "1.50", "2026-01-02", "eu"]]


@FORMATS
@pytest.mark.parametrize("feed", [False, True], ids=["rows", "changes"])
def test_a_stream_goes_on_where_it_stopped(spark, share, tmp_path, response_format, feed):
    fill(share, "t", "plain")
    share.add("TABLE $S.t WITH HISTORY")
    options = {"path": f"{share.profile}#{share.name}.s.t", "responseFormat": response_format}
    options |= {"readChangeFeed": "true", "startingVersion": "0"} if feed else {}
    copy = json.dumps({"format": "deltaSharing", "options": options, "target": str(tmp_path / "copy")})
    copied = f"SELECT {'_commit_version, _change_type, ' if feed else ''}id, p FROM parquet.`{tmp_path}/copy`"
    assert sorted(spark.sql(copy, copied)) == texts(INSERTED + DELETED if feed else CURRENT)
    share.sql("INSERT INTO $S.t VALUES (5, 'new')", "INSERT INTO $S.t VALUES (6, 'é')")
    later = [(3, "insert", 5, "new"), (4, "insert", 6, "é")]
    everything = INSERTED + DELETED + later if feed else CURRENT + [row[2:] for row in later]
    assert sorted(spark.sql(copy, copied)) == texts(everything)


@FORMATS
def test_presigned_urls(spark, tarn, tmp_path, response_format):  # noqa: F811
    share = new_share(tarn.admin, "c.s", None, tmp_path)
    fill(share, response_format, "vectors")
    share.add(f"TABLE $S.{response_format} WITH HISTORY")
    assert read(spark, share, response_format, responseFormat=response_format) == texts(CURRENT)
