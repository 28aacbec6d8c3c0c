"""Other catalogs' real servers, on loopback: moto for Glue and S3, a Hive Metastore, and Unity Catalog."""

import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from maven import fetch_jars
from ports import reserve_port

PROJECTS = Path(__file__).parents[1] / "jvm"


@contextmanager
def _listening(command: Sequence[str | Path], port: int, folder: Path) -> Iterator[None]:
    with (folder / "log").open("w") as log:
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 300
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()[-5000:]
            time.sleep(0.1)
        yield
    finally:
        process.kill()
        process.wait(60)


def _java(project: str, folder: Path) -> list[str]:
    fetch_jars(PROJECTS / project)
    classpath = f"{folder}{os.pathsep}{PROJECTS / project / 'target/dependency/*'}"
    return [
        "java",
        "-Xmx1g",
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        f"-Djava.io.tmpdir={folder}",
        "-cp",
        classpath,
    ]


@contextmanager
def moto(folder: Path) -> Iterator[str]:
    """Yields the endpoint."""
    port = reserve_port()
    program = Path(os.environ["TARN_STORES"]) / "moto/bin/moto_server"  # as scripts/install-stores leaves it
    with _listening([program, "-H", "127.0.0.1", "-p", str(port)], port, folder):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def hive_metastore(folder: Path) -> Iterator[int]:
    """Yields the port."""
    port = reserve_port()
    settings = {
        "metastore.thrift.bind.host": "127.0.0.1",
        "metastore.warehouse.dir": (folder / "warehouse").as_uri(),
        "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
        "datanucleus.schema.autoCreateAll": "true",
        "metastore.schema.verification": "false",
        # These need Hive's query engine, or the tables of its transactions.
        "metastore.expression.proxy": "org.apache.hadoop.hive.metastore.DefaultPartitionExpressionProxy",
        "metastore.task.threads.always": "org.apache.hadoop.hive.metastore.events.EventCleanerTask",
        "metastore.metadata.transformer.class": " ",
        "metastore.stats.autogather": "false",
    }
    properties = "".join(f"<property><name>{k}</name><value>{v}</value></property>" for k, v in settings.items())
    (folder / "metastore-site.xml").write_text(f"<configuration>{properties}</configuration>")
    command = [*_java("hive", folder), "org.apache.hadoop.hive.metastore.HiveMetaStore", "-p", str(port)]
    with _listening(command, port, folder):
        yield port


@contextmanager
def unity_catalog(folder: Path) -> Iterator[tuple[str, str]]:
    """Yields the URL of a server that checks grants, and its admin's token. It leaves its signing key in etc/conf."""
    port, conf = reserve_port(), folder / "etc" / "conf"
    conf.mkdir(parents=True)
    (conf / "server.properties").write_text("server.env=dev\nserver.authorization=enable\n")
    (conf / "hibernate.properties").write_text(
        "hibernate.connection.driver_class=org.h2.Driver\n"
        "hibernate.connection.url=jdbc:h2:mem:unity;DB_CLOSE_DELAY=-1\n"
        "hibernate.hbm2ddl.auto=update\n"
    )
    java = _java("unity", folder)
    with _listening([*java, PROJECTS / "unity" / "LoopbackServer.java", str(port)], port, folder):
        printed = subprocess.check_output([*java, "io.unitycatalog.server.security.AdminTokenCommand"], cwd=folder)
        yield f"http://127.0.0.1:{port}", printed.decode().split()[-1]
