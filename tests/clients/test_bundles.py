"""The example project deploys and runs by bundle, and the Explorer draws it."""

import json
import shutil
import uuid
from pathlib import Path

import pytest
from browser import chromium
from conftest import TarnError
from databricks.sdk import WorkspaceClient

EXAMPLE = Path(__file__).parents[2] / "examples" / "medallion"


class Project:
    """A copy of the example, with a catalog and a deployer of its own."""

    def __init__(self, admin, folder):
        self.name = f"u{uuid.uuid4().hex[:8]}"
        self.user, self.folder = admin.new_user(self.name), shutil.copytree(EXAMPLE, folder / "project")
        self.w = WorkspaceClient(host=self.user.url, token=self.user.token, auth_type="pat")
        admin.sql(
            f"CREATE CATALOG {self.name}", f"GRANT USE CATALOG, CREATE SCHEMA ON CATALOG {self.name} TO {self.name}"
        )
        self.schema = f"{self.name}.dev_{self.name}_shop"

    def bundle(self, *args):
        return self.user.cli("bundle", *args, "-C", self.folder, "--var", f"catalog={self.name}")

    def land(self, day):
        for folder in (self.folder / "landing" / day).iterdir():
            self.user.cli("fs", "cp", "-r", folder, f"/Volumes/{self.schema.replace('.', '/')}/landing/")

    def edit(self, file, old, new):
        text = (self.folder / file).read_text()
        assert old in text
        (self.folder / file).write_text(text.replace(old, new))

    def rows(self, query):
        return self.user.sql(query.replace("FROM ", f"FROM {self.schema}."))


@pytest.fixture
def project(admin, tmp_path):
    return Project(admin, tmp_path)


def test_the_example_runs_from_files_to_gold(project, tmp_path):
    assert "is valid" in project.bundle("validate")
    project.bundle("deploy")
    project.land("day1")
    project.bundle("run", "nightly")
    by_country = "SELECT * FROM gold_sales_by_country ORDER BY 1"
    assert project.rows(by_country) == [["DK", "41.00"], ["FI", "30.25"], ["NO", "12.50"], ["unknown", "8.00"]]

    project.land("day2")
    with pytest.raises(TarnError, match="The task refuse failed"):
        project.bundle("run", "nightly", "--params", "max_dropped_share=0.1")
    assert project.rows(by_country) == [["FI", "30.25"], ["NO", "31.75"], ["unknown", "64.00"]]
    assert project.rows("SELECT country FROM silver_customers WHERE customer_id = 2 ORDER BY __START_AT") == [
        ["SE"],
        ["IS"],
        ["FI"],
    ]
    assert project.rows("SELECT orders, revenue FROM published") == [["5", "91.75"]]

    with chromium(tmp_path) as browser:
        browser.get(next(project.w.jobs.list_runs()).run_page_url)
        browser.submit("[name=token]", project.user.token)
        assert browser.texts(".step.bad .title text:not(.below)") == ["refuse"] and len(browser.texts(".curve")) == 4
        assert "Too many orders were dropped" in browser.one("#attempts").text
        run_page = browser.current_url
        browser.follow(".step [aria-label=refresh]")
        assert len(browser.texts(".step.good")) == 6
        quality = [row.split() for row in browser.texts("#quality tbody tr")]
        assert ["positive_amount", f"{project.schema}.silver_orders", "3", "1", "75%"] in quality
        browser.get(run_page.split("?")[0])
        browser.follow("#run [value=start]")
        browser.until(lambda: browser.texts("#run .toolbar .badge") == ["Success"])
        browser.follow(".bar [href$=workflows]")
        assert browser.texts("main .named") == [f"[dev {project.name}] shop nightly"]
        assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []
    assert project.rows("SELECT orders, revenue FROM published ORDER BY run") == [["5", "91.75"], ["8", "126.00"]]

    project.bundle("run", "tables", "--full-refresh")
    assert project.rows("SELECT count(*) FROM bronze_orders") == [["10"]]
    with pytest.raises(TarnError, match="nothing was changed"):
        project.bundle("destroy")
    project.bundle("destroy", "--auto-approve")
    assert project.user.sql(f"SHOW SCHEMAS IN {project.name}") == [["information_schema"]]
    assert list(project.w.jobs.list()) == [] and list(project.w.pipelines.list_pipelines()) == []


def test_deploying_again_changes_what_there_is(admin, project):
    w, stranger = project.w, admin.new_user()
    project.bundle("deploy", "-t", "prod")
    (job,) = w.jobs.list(name="shop nightly")
    assert job.job_id in [j["job_id"] for j in json.loads(stranger.cli("job", "list", "-o", "json"))]
    with pytest.raises(TarnError, match="lacks RUN"):
        stranger.cli("job", "run", "shop nightly")
    assert project.user.sql(f"SHOW GRANTS `account users` ON SCHEMA {project.name}.shop")[0][1] == "USE SCHEMA"

    project.user.cli("fs", "cp", project.folder / "README.md", f"/Volumes/{project.name}/shop/landing/")
    project.edit("resources/storage.yml", "name: shop", "name: teas")
    project.edit("resources/refresh.yml", "    nightly:", "    renamed:")
    project.edit("databricks.yml", "    permissions:\n      - {level: CAN_VIEW, group_name: account users}\n", "")
    (project.folder / "src/pipeline/gold.sql").unlink()
    w.pipelines.delete(next(w.pipelines.list_pipelines()).pipeline_id)
    assert "Created pipelines.tables" in project.bundle("deploy", "-t", "prod")
    assert "README.md" in project.user.cli("fs", "ls", f"/Volumes/{project.name}/teas/landing")
    assert (
        w.jobs.get(job.job_id).settings.tasks[0].pipeline_task.pipeline_id
        == next(w.pipelines.list_pipelines()).pipeline_id
    )
    assert json.loads(stranger.cli("job", "list", "-o", "json")) == []
    root = f"/Users/{project.name}/.bundle/medallion/prod"
    assert [Path(f.path).name for f in w.workspace.list(f"{root}/files/src/pipeline")] == ["bronze.sql", "silver.sql"]

    (project.folder / "resources/refresh.yml").unlink()
    with pytest.raises(TarnError, match="This deletes pipelines.tables"):
        project.bundle("deploy", "-t", "prod")
    w.workspace.upload(f"{root}/state/deploy.lock", b"someone")
    with pytest.raises(TarnError, match="being deployed by someone"):
        project.bundle("deploy", "-t", "prod", "--auto-approve")
    assert "Deleted jobs.renamed" in project.bundle("deploy", "-t", "prod", "--auto-approve", "--force-lock")
    project.edit("databricks.yml", "mode: production", f"mode: production\n    workspace: {{root_path: {root}}}")
    with pytest.raises(TarnError, match="someone else has written"):
        admin.cli("bundle", "destroy", "-t", "prod", "-C", project.folder, "--auto-approve")
