"""tarn import hive reads a real Hive Metastore."""

import json
import socket
import threading
import uuid

import pytest
from catalogs import hive_metastore
from hive_metastore import ThriftHiveMetastore
from hive_metastore import ttypes as hive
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
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport

PARQUET = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat"
ID, DAY = hive.FieldSchema("id", "bigint", "the key"), hive.FieldSchema("day", "string")
PLACEHOLDER = [hive.FieldSchema("col", "array<string>")]


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    with hive_metastore(tmp_path_factory.mktemp("hive")) as port:
        transport = TBufferedTransport(TSocket("127.0.0.1", port))
        transport.open()
        yield f"thrift://127.0.0.1:{port}", ThriftHiveMetastore.Client(TBinaryProtocol(transport))


def stored(location, columns=(ID, DAY), input_format=PARQUET, **serde):
    info = hive.SerDeInfo(serializationLib="serde", parameters=serde)
    return hive.StorageDescriptor(list(columns), location, input_format, serdeInfo=info, numBuckets=-1)


def test_every_kind_of_table(admin, server, source):
    (address, metastore), name = source, f"hive_{uuid.uuid4().hex[:8]}"
    lake = server.lake / name
    admin.sql(f"CREATE EXTERNAL LOCATION {name} URL '{lake.as_uri()}'")
    metastore.create_database(hive.Database("sales", "What was sold", f"file:{lake}/sales.db", {}))
    metastore.create_database(hive.Database("scratch", None, f"file:{lake}/scratch.db", {}))

    def create(table, descriptor, parameters=None, keys=(), partitions=None, kind="EXTERNAL_TABLE", database="sales"):
        parameters = {"EXTERNAL": "TRUE", **(parameters or {})}
        metastore.create_table(
            hive.Table(
                table, database, "hive", sd=descriptor, partitionKeys=list(keys), parameters=parameters, tableType=kind
            )
        )
        for value, location in (partitions or {}).items():
            metastore.add_partition(hive.Partition([value], database, table, sd=stored(location, [ID]), parameters={}))

    write_parquet(lake / "a b%")
    create("plain", stored(f"file:{lake}/a b%"), {"comment": "Plain rows"})
    create("same_files", stored(f"file:{lake}/a b%"))
    days = ("2024-01-01", "2024-01-02")
    for table, known in (("parted", days), ("unrepaired", days[:1])):
        folder = write_partitioned(lake / table)
        create(table, stored(folder, [ID]), keys=[DAY], partitions={day: f"{folder}/day={day}" for day in known})
    elsewhere = {"2023-12-31": write_parquet(lake / "archive")}
    create("scattered", stored(write_partitioned(lake / "scattered"), [ID]), keys=[DAY], partitions=elsewhere)
    as_spark_does = stored(
        f"file:{lake}/sales.db/d-__PLACEHOLDER__", PLACEHOLDER, "SequenceFileInputFormat", path=write_delta(lake / "d")
    )
    create("delta", as_spark_does, {"spark.sql.sources.provider": "delta"})
    fields = [{"name": "id", "type": "long", "nullable": True, "metadata": {"comment": "from Spark"}}]
    schema = json.dumps({"type": "struct", "fields": fields})
    parts = {"spark.sql.sources.schema.part.0": schema[:20], "spark.sql.sources.schema.part.1": schema[20:]}
    create(
        "spark", stored(write_parquet(lake / "spark"), PLACEHOLDER), {"spark.sql.sources.provider": "parquet", **parts}
    )
    ice = write_iceberg((lake / "ice").as_uri())
    create(
        "ice",
        stored(ice.location(), input_format="FileInputFormat"),
        {"table_type": "ICEBERG", "metadata_location": ice.metadata_location},
    )
    ice.append(ROWS)  # which this catalog never accepted
    create("retyped", stored(write_parquet(lake / "retyped"), [hive.FieldSchema("day", "int")]))
    create("union_type", stored(write_parquet(lake / "union"), [hive.FieldSchema("id", "uniontype<int,string>")]))
    create("orc", stored((lake / "orc").as_uri(), input_format="org.apache.hadoop.hive.ql.io.orc.OrcInputFormat"))
    create("hudi", stored(write_parquet(lake / "hudi"), input_format="org.apache.hudi.hadoop.HoodieParquetInputFormat"))
    create("a_view", stored(None), {"EXTERNAL": "FALSE"}, kind="VIRTUAL_VIEW")
    create("left_out", stored(write_parquet(lake / "left_out")), database="scratch")
    good = ["plain", "parted", "delta", "spark", "ice"]
    reasons = {
        "same_files": f"{name}.sales.plain",
        "scattered": "archive",
        "unrepaired": "no partition for day=2024-01-02",
        "retyped": "DATA_TYPE_MISMATCH",
        "union_type": "uniontype",
        "orc": "ORC",
        "hudi": "HOODIE",
        "a_view": "view",
    }

    before, command = fingerprint(lake), ("hive", address, "--target", name, "--exclude", "scratch")
    dry, report = run_import(admin, *command, "--dry-run"), run_import(admin, *command)
    assert report.outcomes == dict.fromkeys(good, "imported") | dict.fromkeys(reasons, "skipped"), report.rows
    assert report.rows == dry.rows
    assert [
        key for key, reason in reasons.items() if reason not in report.notes(key).replace("UNIONTYPE", "uniontype")
    ] == []
    assert report.notes("parted") == ""
    for table in good:
        assert total(admin, f"{name}.sales.{table}") == TOTAL, table
    assert admin.sql(f"SELECT sum(id) FROM {name}.sales.parted WHERE day = '2024-01-02'") == [["5"]]
    facts = f"{name}.information_schema"
    assert admin.sql(f"SELECT comment FROM {facts}.schemata WHERE schema_name = 'sales'") == [["What was sold"]]
    assert admin.sql(f"SELECT comment FROM {facts}.tables WHERE table_name = 'plain'") == [["Plain rows"]]
    assert admin.sql(f"DESCRIBE {name}.sales.plain")[0] == ["id", "bigint", "the key"]
    assert admin.sql(f"DESCRIBE {name}.sales.spark") == [["id", "bigint", "from Spark"]]
    assert run_import(admin, *command).outcomes == dict.fromkeys(good, "present") | dict.fromkeys(reasons, "skipped")
    assert fingerprint(lake) == before


def test_a_server_that_hangs_up_is_named(admin):
    """So does a metastore that wants Kerberos."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=lambda: listener.accept()[0].close(), daemon=True).start()
        address = f"thrift://127.0.0.1:{listener.getsockname()[1]}"
        assert "without Kerberos" in run_import(admin, "hive", address, "--target", "never", status=1).stderr
