"""Jobs, workspace files and permissions through the unmodified databricks-sdk."""

import io
import time
import uuid

import pytest
from databricks.sdk import WorkspaceClient
from databricks.sdk.errors import BadRequest, NotFound, PermissionDenied
from databricks.sdk.service import iam, jobs, pipelines, workspace

State, Result = jobs.RunLifeCycleState, jobs.RunResultState
ENDLESS = "SELECT max(a.id * b.id % 7) AS n FROM range(10000000) a, range(10000000) b"


def sdk(client):
    return WorkspaceClient(host=client.url, token=client.token, auth_type="pat")


class Author:
    """A user with a schema to work in."""

    def __init__(self, admin, schema):
        self.name = f"user_{uuid.uuid4().hex[:8]}@example.com"
        self.client, self.schema = admin.new_user(self.name), schema
        self.w, self.home = sdk(self.client), f"/Workspace/Users/{self.name}"
        admin.sql(f"GRANT ALL PRIVILEGES ON CATALOG {schema.split('.')[0]} TO `{self.name}`")

    def task(self, key, sql, after=(), **more):
        path = f"{self.home}/{key}.sql"
        self.w.workspace.upload(path, sql.encode(), format=workspace.ImportFormat.AUTO, overwrite=True)
        return file_task(key, path, depends_on=[jobs.TaskDependency(k) for k in after], **more)


def file_task(key, path, parameters=None, **more):
    sql_task = jobs.SqlTask(warehouse_id="any", file=jobs.SqlTaskFile(path), parameters=parameters)
    return jobs.Task(key, sql_task=sql_task, **more)


@pytest.fixture
def ana(admin, schema):
    return Author(admin, schema)


def until(w, run_id, holds=lambda run: run.state.result_state):
    deadline = time.monotonic() + 90
    while not holds(run := w.jobs.get_run(run_id, include_history=True)):
        assert time.monotonic() < deadline, run
        time.sleep(0.05)
    return run


def run(w, job_id, **more):
    return until(w, w.jobs.run_now(job_id, **more).run_id)


def results(run):
    return [(task.task_key, task.state.result_state.value) for task in run.tasks]


def rows(w, task):
    result = w.jobs.get_run_output(task.run_id).sql_output.file_output.query_result
    return [[cell.string_value for cell in row.values] for row in result.rows]


def test_a_job_runs_and_is_repaired(ana):
    w, s = ana.w, ana.schema
    ana.client.sql(f"CREATE TABLE {s}.log (step STRING)")
    note = f"INSERT INTO {s}.log VALUES (:step)"
    step = {"parameters": {"step": "{{task.name}}"}}
    job_id = w.jobs.create(
        name="nightly",
        tasks=[
            ana.task("first", note, **step),
            ana.task("broken", f"SELECT * FROM {s}.missing; {note}", ["first"], max_retries=1, **step),
            ana.task("beside", note, ["first"], **step),
            ana.task("last", note, ["broken", "beside"], **step),
        ],
    ).job_id
    failed = w.jobs.run_now_and_wait(job_id)
    assert failed.state.result_state == Result.FAILED and "TABLE_OR_VIEW_NOT_FOUND" in failed.state.state_message
    assert results(failed) == [
        ("first", "SUCCESS"),
        ("broken", "FAILED"),
        ("beside", "SUCCESS"),
        ("last", "UPSTREAM_FAILED"),
        ("broken", "FAILED"),
    ]
    assert f"{s}.missing" in w.jobs.get_run_output(failed.tasks[1].run_id).error

    ana.client.sql(f"CREATE TABLE {s}.missing (n INT)")
    repaired = w.jobs.repair_run_and_wait(failed.run_id, rerun_all_failed_tasks=True)
    assert repaired.state.result_state == Result.SUCCESS
    assert results(repaired)[5:] == [("broken", "SUCCESS"), ("last", "SUCCESS")]
    assert ana.client.sql(f"SELECT step FROM {s}.log ORDER BY 1") == [["beside"], ["broken"], ["first"], ["last"]]
    history = w.jobs.get_run(failed.run_id, include_history=True).repair_history
    assert [(r.type.value, len(r.task_run_ids)) for r in history] == [("ORIGINAL", 5), ("REPAIR", 2)]
    with pytest.raises(BadRequest, match="No task of the run has failed"):
        w.jobs.repair_run(failed.run_id, rerun_all_failed_tasks=True)
    assert "SUCCESS" in ana.client.cli("job", "repair", str(failed.run_id), "--only", "beside")
    assert ana.client.sql(f"SELECT count(*) FROM {s}.log") == [["6"]]


def test_parameters_notebooks_conditions_and_other_jobs(ana):
    w = ana.w
    catalog, schema = ana.schema.split(".")
    notebook = """-- Databricks notebook source
CREATE WIDGET TEXT unit DEFAULT 'kg';
USE CATALOG {{catalog}}; USE IDENTIFIER({{schema}})
-- COMMAND ----------
CREATE TEMPORARY VIEW v AS SELECT ${n} + 1 AS n
-- COMMAND ----------
SELECT n, :unit AS unit, current_schema() AS s, NULL AS nothing FROM v"""
    w.workspace.upload(f"{ana.home}/book", notebook.encode(), language=workspace.Language.SQL)
    child = w.jobs.create(
        name="child", parameters=[jobs.JobParameterDefinition("got", "")], tasks=[ana.task("echo", "SELECT :got")]
    ).job_id
    value = "{{tasks.book.output.first_row.n}}"
    job_id = w.jobs.create(
        parameters=[jobs.JobParameterDefinition("n", "1")],
        tasks=[
            jobs.Task(
                "book", notebook_task=jobs.NotebookTask(f"{ana.home}/book", {"catalog": catalog, "schema": schema})
            ),
            jobs.Task(
                "big",
                condition_task=jobs.ConditionTask(jobs.ConditionTaskOp.GREATER_THAN, value, "9"),
                depends_on=[jobs.TaskDependency("book")],
            ),
            jobs.Task(
                "call",
                run_job_task=jobs.RunJobTask(child, job_parameters={"got": value}),
                depends_on=[jobs.TaskDependency("big", outcome="true")],
            ),
        ],
    ).job_id
    small = run(w, job_id)
    assert results(small) == [("book", "SUCCESS"), ("big", "SUCCESS"), ("call", "EXCLUDED")], small.state
    assert rows(w, small.tasks[0]) == [["2", "kg", schema, None]]
    big = run(w, job_id, job_parameters={"n": "6 * 7"})
    called = w.jobs.get_run(w.jobs.get_run_output(big.tasks[2].run_id).run_job_output.run_id)
    assert called.trigger == jobs.TriggerType.RUN_JOB_TASK and rows(w, called.tasks[0]) == [["43"]]
    assert results(run(w, job_id, only=["book"]))[1:] == [("big", "DISABLED"), ("call", "DISABLED")]
    with pytest.raises(BadRequest, match="no parameter"):
        w.jobs.run_now(job_id, job_parameters={"m": "1"})


def test_queue_tokens_cancel_and_timeouts(ana):
    w = ana.w
    job_id = w.jobs.create(name="slow", tasks=[ana.task("a", ENDLESS), ana.task("b", "SELECT 1", ["a"])]).job_id
    first = w.jobs.run_now(job_id, idempotency_token="one").run_id
    assert w.jobs.run_now(job_id, idempotency_token="one").run_id == first
    second = w.jobs.run_now(job_id).run_id
    assert w.jobs.get_run(second).state.life_cycle_state == State.QUEUED
    skipped = run(w, job_id, queue=jobs.QueueSettings(enabled=False))
    assert skipped.state.life_cycle_state == State.SKIPPED
    assert skipped.state.result_state == Result.MAXIMUM_CONCURRENT_RUNS_REACHED
    assert [r.run_id for r in w.jobs.list_runs(job_id=job_id, active_only=True, limit=1)] == [second, first]

    until(w, first, lambda run: run.tasks[0].state.life_cycle_state == State.RUNNING)
    w.jobs.cancel_run(first)
    assert results(until(w, first)) == [("a", "CANCELED"), ("b", "UPSTREAM_CANCELED")]
    assert w.jobs.get_run(second).state.life_cycle_state == State.RUNNING
    w.jobs.cancel_all_runs(job_id=job_id)
    assert until(w, second).state.result_state == Result.CANCELED
    w.jobs.delete_run(first)
    with pytest.raises(BadRequest, match="has been deleted"):
        w.jobs.run_now(job_id, idempotency_token="one")

    w.jobs.update(job_id, new_settings=jobs.JobSettings(timeout_seconds=1))
    assert run(w, job_id).state.result_state == Result.TIMEDOUT
    limited = jobs.JobSettings(tasks=[ana.task("a", ENDLESS, timeout_seconds=1, max_retries=3)])
    w.jobs.update(job_id, new_settings=limited, fields_to_remove=["timeout_seconds"])
    assert results(run(w, job_id)) == [("a", "TIMEDOUT"), ("b", "UPSTREAM_FAILED")]
    assert [(j.job_id, len(j.settings.tasks)) for j in w.jobs.list(name="SLOW", expand_tasks=True)] == [(job_id, 2)]
    w.jobs.delete(job_id)
    with pytest.raises(NotFound):
        w.jobs.get_run(second)


def test_a_timeout_stops_the_update_that_a_task_has_started(ana):
    w, (catalog, schema) = ana.w, ana.schema.split(".")
    w.workspace.upload(f"{ana.home}/p.sql", f"CREATE MATERIALIZED VIEW slow AS {ENDLESS}".encode())
    library = pipelines.PipelineLibrary(file=pipelines.FileLibrary(f"{ana.home}/p.sql"))
    pipeline_id = w.pipelines.create(name="slow", catalog=catalog, schema=schema, libraries=[library]).pipeline_id
    task = jobs.Task("p", pipeline_task=jobs.PipelineTask(pipeline_id), timeout_seconds=3)
    assert results(run(w, w.jobs.create(tasks=[task]).job_id)) == [("p", "TIMEDOUT")]
    assert [u.state.value for u in w.pipelines.list_updates(pipeline_id).updates] == ["CANCELED"]


def test_a_late_row_fails_a_check(ana):
    check = ana.task("check", "SELECT 1 / (id - 300000) FROM range(300001)")
    assert "DIVIDE_BY_ZERO" in run(ana.w, ana.w.jobs.create(tasks=[check]).job_id).state.state_message


def test_nobody_gains_the_rights_of_run_as(admin, ana, schema):
    bo = Author(admin, schema)
    admin.sql(f"CREATE VOLUME {schema}.code")
    path = f"/Volumes/{schema.replace('.', '/')}/code/q.sql"
    ana.w.files.upload(path, io.BytesIO(b"SELECT current_user(), '${word}'"))
    settings = {"parameters": [jobs.JobParameterDefinition("word", "a b")], "tasks": [file_task("q", path)]}
    job_id = ana.w.jobs.create(**settings).job_id

    def give(level):
        entry = jobs.JobAccessControlRequest(user_name=bo.name, permission_level=level)
        return ana.w.jobs.update_permissions(str(job_id), access_control_list=[entry])

    first = run(ana.w, job_id)
    with pytest.raises(NotFound, match=f"run {first.run_id} does"):
        bo.w.jobs.get_run(first.run_id)
    assert list(bo.w.jobs.list()) == [] and list(bo.w.jobs.list_runs()) == []
    give(jobs.JobPermissionLevel.CAN_VIEW)
    withheld = bo.w.jobs.get_run_output(first.tasks[0].run_id)
    assert withheld.sql_output is None and ana.name in withheld.info
    with pytest.raises(PermissionDenied, match=f"GRANT RUN ON JOB `?{job_id}") as refusal:
        bo.w.jobs.run_now(job_id)
    ana.client.sql(str(refusal.value).split("can run: ")[1].split(";")[0])
    assert rows(ana.w, run(bo.w, job_id).tasks[0]) == [[ana.name, "a b"]]
    assert "UNSAFE_PARAMETER" in run(bo.w, job_id, job_parameters={"word": "' || 'x"}).state.state_message
    with pytest.raises(PermissionDenied):
        bo.w.jobs.run_now(job_id, sql_params={"word": "x"})

    bo.w.files.upload(path, io.BytesIO(b"SELECT current_user(), 'new'"), overwrite=True)
    assert "SOURCE_NOT_APPROVED" in run(ana.w, job_id).state.state_message
    ana.w.jobs.reset(job_id, jobs.JobSettings(name="saved again", **settings))
    assert "SOURCE_NOT_APPROVED" in run(ana.w, job_id).state.state_message
    ana.w.files.upload(path, io.BytesIO(b"SELECT current_user(), 'new'"), overwrite=True)
    assert rows(ana.w, run(ana.w, job_id).tasks[0]) == [[ana.name, "new"]]

    listed = give(jobs.JobPermissionLevel.CAN_MANAGE).access_control_list
    assert {e.user_name: [p.permission_level.value for p in e.all_permissions] for e in listed} == {
        ana.name: ["IS_OWNER"],
        bo.name: ["CAN_MANAGE"],
    }
    bo.w.jobs.update(job_id, new_settings=jobs.JobSettings(name="renamed"))
    with pytest.raises(PermissionDenied, match="set run_as to yourself"):
        bo.w.jobs.update(job_id, new_settings=jobs.JobSettings(tasks=[bo.task("more", "SELECT 1")]))
    with pytest.raises(PermissionDenied):
        bo.w.jobs.create(run_as=jobs.JobRunAs(user_name=ana.name))
    with pytest.raises(NotFound):
        bo.w.jobs.create(tasks=[ana.task("private", "SELECT 1")])

    heirs = f"heirs_{job_id}"
    admin.cli("group", "create", heirs)
    admin.cli("user", "offboard", ana.name, "--to", heirs, "--yes")
    assert "RUN_AS_UNAVAILABLE" in run(bo.w, job_id).state.state_message
    bo.w.jobs.update(job_id, new_settings=jobs.JobSettings(run_as=jobs.JobRunAs(user_name=bo.name)))
    assert rows(bo.w, run(bo.w, job_id).tasks[0]) == [[bo.name, "new"]]
    only = [iam.AccessControlRequest(user_name=bo.name, permission_level=iam.PermissionLevel.IS_OWNER)]
    assert len(bo.w.permissions.set("jobs", str(job_id), access_control_list=only).access_control_list) == 1


def test_workspace_files(admin, ana, schema):
    files, bo = ana.w.workspace, Author(admin, schema)
    shared = f"/Workspace/Shared/{schema}"
    files.upload(f"{shared}/a/b.sql", b"SELECT 1")
    files.mkdirs(f"{shared}/empty")
    assert [f.path for f in bo.w.workspace.list(shared, recursive=True)] == [f"{shared}/a/b.sql"]
    assert bo.w.workspace.download(f"/Shared/{schema}/a/b.sql").read() == b"SELECT 1"
    assert files.get_status(f"{shared}/empty").object_type == workspace.ObjectType.DIRECTORY
    with pytest.raises(PermissionDenied):
        bo.w.workspace.upload(f"{shared}/a/b.sql", b"", overwrite=True)
    with pytest.raises(PermissionDenied):
        bo.w.workspace.delete(shared, recursive=True)
    with pytest.raises(BadRequest, match="not empty"):
        files.delete(shared)
    with pytest.raises(BadRequest, match="may not have the part"):
        files.export(f"{ana.home}/../{bo.name}/x.sql")
    files.delete(shared, recursive=True)
    with pytest.raises(NotFound):
        files.get_status(f"{shared}/a")
