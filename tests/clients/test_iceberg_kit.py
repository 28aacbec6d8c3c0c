"""Apache Iceberg's REST Compatibility Kit, unmodified, signed in through OAuth."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from maven import fetch_jars

ROOT = Path(__file__).parents[2]
KIT = ROOT / "tests" / "jvm" / "rck"
# The kit asks for tables in these very folders.
FOLDERS = [Path("/tmp/ns"), Path("/tmp/newdb")]


@pytest.fixture
def folders():
    made = [folder for folder in FOLDERS if not folder.exists()]
    for folder in made:
        folder.mkdir()
    yield FOLDERS
    for folder in made:
        shutil.rmtree(folder)


def documented(heading):
    """The tests that the manual lists in a table with the given heading."""
    table = (ROOT / "docs" / "iceberg.md").read_text().split(f"| {heading} |")[1].split("\n\n")[0]
    return {name for row in table.splitlines()[2:] for name in re.findall(r"`(\w+)`", row.split("|")[1])}


def test_the_kit_passes(start_server, folders, tmp_path):
    fetch_jars(KIT)
    server = start_server(*[flag for folder in folders for flag in ("--allow-path", str(folder))])
    admin = server.admin
    admin.cli("service-principal", "create", "kit")
    secret = admin.cli("service-principal", "secret", "kit").strip()
    admin.sql("CREATE CATALOG rck", "GRANT ALL PRIVILEGES, EXTERNAL USE SCHEMA ON CATALOG rck TO kit")
    for i, folder in enumerate([*folders, server.lake]):
        admin.sql(
            f"CREATE EXTERNAL LOCATION l{i} URL '{folder.as_uri()}'",
            f"GRANT ALL PRIVILEGES ON EXTERNAL LOCATION l{i} TO kit",
        )
    settings = {
        "uri": f"{server.url}/api/2.1/unity-catalog/iceberg-rest",
        "warehouse": "rck",
        "rck.local": "false",
        "rck.requires-namespace-create": "true",
        "java.io.tmpdir": server.lake,
    }
    java = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", KIT / "target/dependency/*"]
    java += [f"-D{key}={value}" for key, value in settings.items()]
    run = ["execute", "--select-class", "org.apache.iceberg.rest.RESTCompatibilityKitSuite", "--reports-dir", tmp_path]
    done = subprocess.run(
        [*java, "org.junit.platform.console.ConsoleLauncher", *run],
        env={**os.environ, "CATALOG_CREDENTIAL": f"kit:{secret}"},
        capture_output=True,
        text=True,
        timeout=900,
    )
    passed, skipped, failed = [], set(), {}
    for case in (case for report in tmp_path.glob("*.xml") for case in ElementTree.parse(report).iter("testcase")):
        name = case.get("name").split("(")[0]
        if faults := case.findall("failure") + case.findall("error"):
            failed[name] = faults[0].text[:1500]
        elif case.find("skipped") is not None:
            skipped.add(name)
        else:
            passed.append(name)
    print(f"{len(passed)} passed, {len(failed)} failed, and the kit skipped {sorted(skipped)}")
    assert len(passed) > 100, done.stdout[-5000:] + done.stderr[-5000:]
    assert set(failed) == documented("Cannot apply"), "\n\n".join(f"{name}: {why}" for name, why in failed.items())
    assert skipped == documented("The kit skips")
