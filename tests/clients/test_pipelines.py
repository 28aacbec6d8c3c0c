"""Pipelines through the unmodified databricks-sdk, and their tables through outside readers."""

import time
import uuid

import pytest
from databricks.sdk import WorkspaceClient
from databricks.sdk.errors import BadRequest, NotFound, PermissionDenied, ResourceConflict
from databricks.sdk.service import catalog, pipelines, workspace
from deltalake import DeltaTable

State = pipelines.UpdateInfoState
SOURCE = """
CREATE STREAMING TABLE clean (CONSTRAINT positive EXPECT (n > ${floor}) ON VIOLATION DROP ROW)
AS SELECT * FROM STREAM raw;
CREATE TEMPORARY VIEW doubled AS SELECT n * 2 AS n FROM clean;
CREATE MATERIALIZED VIEW total AS SELECT sum(n) AS n FROM doubled;
"""


def sdk(client):
    return WorkspaceClient(host=client.url, token=client.token, auth_type="pat")


@pytest.fixture
def w(admin):
    return sdk(admin)


@pytest.fixture
def settings(admin, w, schema):
    folder = f"/Workspace/Shared/{uuid.uuid4().hex}"
    w.workspace.upload(f"{folder}/tables.sql", SOURCE.encode(), format=workspace.ImportFormat.AUTO)
    admin.sql(f"CREATE TABLE {schema}.raw AS SELECT * FROM VALUES (1), (2), (-3) AS t(n)")
    return {
        "name": f"sums of {schema}",
        "catalog": schema.split(".")[0],
        "schema": "s",
        "libraries": [pipelines.PipelineLibrary(glob=pipelines.PathPattern(f"{folder}/**"))],
        "configuration": {"floor": "0"},
        "serverless": True,
    }


def update(w, pipeline, **options):
    started = w.pipelines.start_update(pipeline, **options).update_id
    deadline = time.monotonic() + 120
    while (found := w.pipelines.get_update(pipeline, started).update).state in (State.QUEUED, State.RUNNING):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_the_life_of_a_pipeline(admin, w, schema, settings):
    assert w.pipelines.create(dry_run=True, **settings).effective_settings.name == settings["name"]
    pipeline = w.pipelines.create(**settings).pipeline_id
    with pytest.raises(ResourceConflict, match="allow_duplicate_names"):
        w.pipelines.create(**settings)
    first = update(w, pipeline)
    assert (first.state, first.cause, first.config.schema) == (State.COMPLETED, pipelines.UpdateInfoCause.API_CALL, "s")

    table = w.tables.get(f"{schema}.total")
    assert table.table_type == catalog.TableType.MATERIALIZED_VIEW
    assert table.view_definition == "SELECT sum(n) AS n FROM doubled"
    assert w.tables.get(f"{schema}.clean").table_type == catalog.TableType.STREAMING_TABLE
    assert DeltaTable(table.storage_location).to_pyarrow_table().to_pylist() == [{"n": 6}]
    graph = list(w.pipelines.list_graph_elements(pipeline, first.update_id))
    assert {e.identifier: e.flow.input_datasets or [] for e in graph if e.flow} == {
        f"{schema}.clean": [],
        "doubled": [f"{schema}.clean"],
        f"{schema}.total": ["doubled"],
    }

    described = w.pipelines.get(pipeline)
    assert (described.state, described.run_as_user_name) == (pipelines.PipelineState.IDLE, "admin")
    assert described.spec.libraries == settings["libraries"] and described.spec.serverless
    edited = settings | {"configuration": {"floor": "1"}}
    w.pipelines.update(pipeline, expected_last_modified=described.last_modified, **edited)
    with pytest.raises(ResourceConflict):
        w.pipelines.update(pipeline, expected_last_modified=described.last_modified - 1, **edited)
    second = update(w, pipeline, full_refresh_selection=["clean"], refresh_selection=["total"])
    assert admin.sql(f"SELECT n FROM {schema}.total") == [["4"]]
    assert update(w, pipeline, refresh_selection=["missing"]).state == State.FAILED

    (listed,) = w.pipelines.list_pipelines(filter=f"name LIKE '%{schema}'")
    assert listed.health == pipelines.PipelineStateInfoHealth.UNHEALTHY and len(listed.latest_updates) == 3
    page = w.pipelines.list_updates(pipeline, max_results=2)
    assert page.updates[1].update_id == second.update_id and page.updates[1].full_refresh_selection == ["clean"]
    rest = w.pipelines.list_updates(pipeline, page_token=page.next_page_token)
    assert [u.update_id for u in rest.updates] == [first.update_id]

    events = list(w.pipelines.list_pipeline_events(pipeline, max_results=4, order_by=["timestamp asc"]))
    assert [[e.id] for e in events] == admin.sql(f"SELECT id FROM event_log('{pipeline}') ORDER BY sequence")
    recent = f"level in ('ERROR', 'WARN') AND timestamp > '{events[0].timestamp}'"
    (failure,) = w.pipelines.list_pipeline_events(pipeline, filter=recent)
    assert failure.error.exceptions[0].class_name == "DATASET_NOT_FOUND"

    w.pipelines.delete(pipeline)
    with pytest.raises(NotFound):
        w.pipelines.get(pipeline)
    assert [t.name for t in w.tables.list(*schema.split("."))] == ["raw"]


def test_a_continuous_pipeline_runs_as_another_user_until_it_is_stopped(admin, w, schema, settings):
    name = f"user_{uuid.uuid4().hex[:8]}"
    theirs = sdk(admin.new_user(name))
    admin.sql(f"GRANT ALL PRIVILEGES ON CATALOG {settings['catalog']} TO {name}")
    pipeline = w.pipelines.create(continuous=True, run_as=pipelines.RunAs(user_name=name), **settings).pipeline_id
    deadline = time.monotonic() + 120
    while len(owners := {t.name: t.owner for t in w.tables.list(*schema.split("."))}) < 3:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert owners["total"] == name
    with pytest.raises(ResourceConflict, match="PIPELINE_BUSY"):
        w.pipelines.start_update(pipeline)

    viewer = pipelines.PipelineAccessControlRequest(
        user_name=name, permission_level=pipelines.PipelinePermissionLevel.CAN_VIEW
    )
    w.pipelines.update_permissions(pipeline, access_control_list=[viewer])
    assert theirs.pipelines.get(pipeline).state == pipelines.PipelineState.RUNNING
    with pytest.raises(PermissionDenied):
        theirs.pipelines.stop(pipeline)
    assert w.pipelines.stop_and_wait(pipeline).latest_updates[0].state == pipelines.UpdateStateInfoState.CANCELED


def test_what_tarn_lacks_is_refused_by_name(w, settings):
    with pytest.raises(BadRequest, match="storage"):
        w.pipelines.create(storage="dbfs:/pipelines", **settings)
    with pytest.raises(BadRequest, match="reset_checkpoint_selection"):
        w.pipelines.start_update(w.pipelines.create(**settings).pipeline_id, reset_checkpoint_selection=["clean"])
