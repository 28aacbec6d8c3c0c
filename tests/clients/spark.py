"""Runs unmodified Spark on loopback, and gives it SQL."""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maven import fetch_jars

SOURCES = Path(__file__).parent.parent / "jvm" / "spark"
LIBRARIES = SOURCES / "target" / "dependency" / "*"
OPENED = (
    "java.lang java.lang.invoke java.io java.net java.nio java.util java.util.concurrent sun.nio.ch sun.util.calendar"
)
SMALL_AND_LOCAL = """
spark.master local[2]
spark.driver.host 127.0.0.1
spark.driver.bindAddress 127.0.0.1
spark.ui.enabled false
spark.log.level WARN
spark.sql.session.timeZone UTC
spark.sql.shuffle.partitions 1
spark.sql.leafNodeDefaultParallelism 1
spark.sql.codegen.wholeStage false
spark.databricks.delta.snapshotPartitions 1
"""


class SparkError(Exception):
    """A statement failed; the text has every cause."""


@dataclass
class Spark:
    process: subprocess.Popen[str]
    log: Path
    user: str = ""
    catalog: str = ""
    delta_api: bool = False

    def sql(self, *statements: str) -> list[list[str | None]]:
        for statement in statements:
            print(" ".join(statement.split()), file=self.process.stdin, flush=True)
            line = self.process.stdout.readline()
            assert line, self.log.read_text()[-5000:]
            answer = json.loads(line)
            if "error" in answer:
                raise SparkError(f"{statement}: {answer['error']}")
        return answer["rows"]


def build_classpath(classes: Path, *projects: str) -> str:
    """Compiles into classes. Projects are folders of tests/jvm whose libraries are added."""
    folders, connector = [SOURCES, *(SOURCES.parent / name for name in projects)], os.environ.get("SPARK_CONNECTOR")
    for folder in folders:
        fetch_jars(folder)
    sources = [SOURCES / "SqlLines.java"] if connector else SOURCES.glob("*.java")
    subprocess.run(["javac", "-proc:none", "-nowarn", "-cp", LIBRARIES, "-d", classes, *sources], check=True)
    libraries = [folder / "target" / "dependency" / "*" for folder in folders]
    return os.pathsep.join(str(entry) for entry in (classes, connector, *libraries) if entry)


@contextmanager
def run_spark(settings: str, classpath: str, folder: Path, **facts: Any) -> Iterator[Spark]:
    """Settings are those of a properties file, and facts the other fields of the result."""
    (folder / "tarn.conf").write_text(settings + SMALL_AND_LOCAL)
    command = ["java", "-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", f"-Djava.io.tmpdir={folder}"]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED.split()]
    with (folder / "spark.log").open("w") as log:
        process = subprocess.Popen(
            [*command, "-cp", classpath, "SqlLines", "tarn.conf"],
            cwd=folder,
            env={**os.environ, "SPARK_LOCAL_IP": "127.0.0.1"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            text=True,
        )
    with process:
        try:
            yield Spark(process, folder / "spark.log", **facts)
        finally:
            process.terminate()
