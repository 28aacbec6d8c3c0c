"""Events from the unmodified OpenLineage client join the graph."""

import uuid

import pytest
from openlineage.client import OpenLineageClient
from openlineage.client.event_v2 import InputDataset, Job, OutputDataset, Run, RunEvent, RunState
from openlineage.client.facet_v2 import column_lineage_dataset, symlinks_dataset
from openlineage.client.transport.http import HttpConfig, HttpTransport
from requests import HTTPError

CATALOG = "unitycatalog://tarn"


@pytest.fixture
def schema(admin):
    name = f"ol_{uuid.uuid4().hex[:8]}"
    admin.sql(
        f"CREATE CATALOG {name}",
        f"CREATE SCHEMA {name}.s",
        f"CREATE TABLE {name}.s.raw (email STRING, land STRING)",
        f"CREATE TABLE {name}.s.clean (contact STRING)",
        f"GRANT USE CATALOG, USE SCHEMA ON CATALOG {name} TO `account users`",
    )
    return f"{name}.s"


def sender(server, user):
    config = {"url": server.url, "compression": "gzip", "auth": {"type": "api_key", "apiKey": user.token}}
    client, run = OpenLineageClient(transport=HttpTransport(HttpConfig.from_dict(config))), Run(str(uuid.uuid4()))

    def send(state, inputs=(), outputs=()):
        job = Job("airflow", "nightly")
        client.emit(
            RunEvent(
                eventType=state,
                eventTime="2025-01-01T00:00:00Z",
                run=run,
                job=job,
                inputs=list(inputs),
                outputs=list(outputs),
            )
        )

    return send


def edges(user, table):
    graph = user.http("GET", f"/api/tarn/v1/lineage?full_name={table}").json()
    names = {node["id"]: node["name"] for node in graph["nodes"]}
    return [
        (names[edge["source"]], names[edge["target"]], [tuple(link.values()) for link in edge["columns"]])
        for edge in graph["edges"]
    ]


def test_a_run_joins_the_graph_when_it_completes(server, admin, schema):
    raw, clean = f"{schema}.raw", f"{schema}.clean"
    folder = (
        admin.http("GET", f"/api/2.1/unity-catalog/tables/{raw}").json()["storage_location"].removeprefix("file://")
    )
    indirect = [column_lineage_dataset.Transformation(type="INDIRECT", subtype="FILTER")]
    fields = [
        column_lineage_dataset.InputField("file", folder, "email"),
        column_lineage_dataset.InputField("file", folder, "land", indirect),
    ]
    facets = {
        "symlinks": symlinks_dataset.SymlinksDatasetFacet([symlinks_dataset.Identifier(CATALOG, clean, "TABLE")]),
        "columnLineage": column_lineage_dataset.ColumnLineageDatasetFacet(
            {"contact": column_lineage_dataset.Fields(fields)}
        ),
    }
    send = sender(server, admin)
    send(RunState.START, inputs=[InputDataset("file", folder), InputDataset("kafka://broker:9092", "signups")])
    send(RunState.RUNNING, outputs=[OutputDataset("s3://elsewhere", "clean", facets=facets)])
    assert edges(admin, clean) == []
    send(RunState.COMPLETE)
    send(RunState.COMPLETE)
    assert edges(admin, clean) == [("kafka://broker:9092/signups", clean, []), (raw, clean, [("email", "contact")])]
    assert admin.sql(
        "SELECT source_type, entity_id FROM system.access.table_lineage "
        f"WHERE target_table_full_name = '{clean}' AND entity_type = 'JOB' ORDER BY 1"
    ) == [["DATASET", "airflow/nightly"], ["TABLE", "airflow/nightly"]]
    assert "its next load fails" in admin.cli("lineage", "impact", f"{raw}.land")


def test_a_sender_needs_the_access_that_it_claims(server, admin, schema):
    name, raw, clean = f"etl_{uuid.uuid4().hex[:8]}", f"{schema}.raw", f"{schema}.clean"
    user = admin.new_user(name)
    for grant, status in [(f"SELECT ON {raw}", 404), (f"SELECT ON {clean}", 403)]:
        admin.sql(f"GRANT {grant} TO {name}")
        with pytest.raises(HTTPError) as refusal:
            sender(server, user)(RunState.COMPLETE, [InputDataset(CATALOG, raw)], [OutputDataset(CATALOG, clean)])
        assert refusal.value.response.status_code == status
    admin.sql(f"GRANT MODIFY ON {clean} TO {name}")
    sender(server, user)(RunState.FAIL, [InputDataset(CATALOG, raw)], [OutputDataset(CATALOG, clean)])
    assert edges(admin, clean) == []

    event = {"eventTime": "2025-01-01T00:00:00Z", "producer": "test", "job": {"namespace": "n", "name": "static"}}
    event |= {"inputs": [{"namespace": CATALOG, "name": raw}], "outputs": [{"namespace": CATALOG, "name": clean}]}
    malformed = [event | {"eventType": "FAIL", "run": {}}, event | {"eventTime": "yesterday"}]
    answer = user.http("POST", "/api/v1/lineage/batch", [{"job": 1}, event, *malformed]).json()
    assert [failed["index"] for failed in answer["failed_events"]] == [0, 2, 3]
    assert edges(user, clean) == [(raw, clean, [])]
