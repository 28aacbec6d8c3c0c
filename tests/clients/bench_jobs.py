"""What a job adds to its statements: a chain and a fan of trivial tasks, beside the same statements sent one by one."""

import time

import pytest

JOBS = "/api/2.2/jobs"


@pytest.mark.parametrize(("shape", "tasks"), [("chain", 1), ("chain", 100), ("fan", 100), ("fan", 1000)])
def test_cost_of_a_task(admin, shape, tasks):
    admin.sql("SELECT 1")
    start = time.perf_counter()
    admin.sql(*["SELECT 1"] * tasks)
    direct = time.perf_counter() - start

    def task(n):
        after = [{"task_key": f"t{n - 1}"}] if shape == "chain" and n else []
        return {"task_key": f"t{n}", "depends_on": after, "sql_task": {"query": {"query_text": "SELECT 1"}}}

    job = admin.http("POST", f"{JOBS}/create", {"tasks": [task(n) for n in range(tasks)]}).json()
    admin.http("POST", f"{JOBS}/run-now", job)
    while not (
        ended := admin.http("GET", f"{JOBS}/runs/list?completed_only=true&job_id={job['job_id']}").json()["runs"]
    ):
        time.sleep(0.2)
    assert ended[0]["state"]["result_state"] == "SUCCESS"
    print(f"\n{shape} of {tasks}: {ended[0]['run_duration'] / tasks:.1f} ms each, {direct * 1000 / tasks:.1f} ms alone")
