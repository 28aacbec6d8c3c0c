"""Metrics hold values, so they show only what their table shows the reader now."""

import io
import json
import uuid
from dataclasses import dataclass

import pyarrow.parquet as pq
import pytest
from browser import chromium
from conftest import Client, TarnError
from deltalake import write_deltalake
from lake import ROWS
from monitoring import monitors_of, settled

SECRET = "4111-secret"


@dataclass
class Shop:
    admin: Client
    reader: Client
    name: str
    schema: str

    @property
    def table(self):
        return f"{self.schema}.t"

    def refresh(self):
        self.admin.cli("monitor", "refresh", self.table)

    def seen(self, client=None):
        """The column and slice of each row in either metric table."""
        both = " UNION ".join(
            f"SELECT concat_ws(' by ', column_name, slice_key) FROM {self.table}_{kind}_metrics"
            for kind in ("profile", "drift")
        )
        return {row[0] for row in (client or self.reader).sql(both)}

    def policy(self, kind):
        """Binds the reader alone."""
        return f"CREATE POLICY p ON TABLE {self.table} " + kind.format(to=f"TO {self.name} FOR TABLES")

    def mask(self, column):
        self.admin.sql(
            f"SET TAG ON COLUMN {self.table}.{column} pii",
            self.policy(f"COLUMN MASK {self.schema}.hide {{to}} MATCH COLUMNS has_tag('pii') AS c ON COLUMN c"),
        )


@pytest.fixture
def shop(admin, schema):
    name = f"reader_{uuid.uuid4().hex[:8]}"
    shop = Shop(admin, admin.new_user(name), name, schema)
    admin.sql(
        f"CREATE TABLE {shop.table} TBLPROPERTIES ('delta.columnMapping.mode' = 'name') AS "
        f"SELECT id, '{SECRET}' AS card, '<b>north</b>' AS region FROM range(4)",
        f"CREATE FUNCTION {schema}.hide(v STRING) RETURN '…'",
        f"CREATE FUNCTION {schema}.never() RETURN false",
        f"GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG {schema.split('.')[0]} TO {name}",
    )
    return shop


def monitor(shop, *flags):
    shop.admin.cli("monitor", "create", shop.table, *flags)
    settled(shop.admin, shop.table)
    shop.refresh()


def test_a_later_mask_hides_what_was_recorded_before(shop):
    monitor(shop, "--slice", "left(card, 6)", "--slice", "id > 1")
    everything = shop.seen()
    assert "region by left(card, 6)" in everything
    query = {"statement": f"SELECT * FROM {shop.table}_profile_metrics", "wait_timeout": "50s"}
    kept = shop.reader.http("POST", "/api/2.0/sql/statements", query).json()
    assert SECRET in json.dumps(kept)
    shop.admin.sql(f"CREATE VIEW {shop.schema}.v AS SELECT * FROM {shop.table}_profile_metrics")

    shop.mask("card")
    assert shop.seen() == {key for key in everything if "card" not in key}
    assert shop.seen(shop.admin) == everything
    through_view = json.dumps(shop.reader.sql(f"SELECT * FROM {shop.schema}.v"))
    assert "north" in through_view and "4111" not in through_view
    assert b"4111" not in shop.reader.http("GET", f"/api/2.0/sql/statements/{kept['statement_id']}").body


def test_a_column_that_is_masked_for_the_owner_is_never_profiled(shop):
    shop.admin.sql(f"ALTER TABLE {shop.table} ALTER COLUMN card SET MASK {shop.schema}.hide")
    with pytest.raises(TarnError, match="UNRESOLVED_COLUMN"):
        monitor(shop, "--slice", "card")
    monitor(shop)
    shop.admin.sql(f"ALTER TABLE {shop.table} ALTER COLUMN card DROP MASK")
    assert shop.seen() == {":table", "id", "region"}


def test_a_rename_takes_no_values_from_under_a_mask(shop):
    monitor(shop)
    shop.admin.sql(*(f"ALTER TABLE {shop.table} RENAME COLUMN {names}" for names in ("card TO pan", "region TO card")))
    shop.mask("pan")
    shop.refresh()
    shown = json.dumps(shop.reader.sql(f"SELECT * FROM {shop.table}_profile_metrics"))
    assert "north" in shown and SECRET not in shown
    assert shop.reader.sql(f"SELECT DISTINCT column_name FROM {shop.table}_drift_metrics ORDER BY 1") == [
        [":table"],
        ["id"],
    ]


def test_a_column_that_another_program_has_replaced_is_closed_under_a_mask(shop, server):
    folder = server.lake / shop.name / "t"
    write_deltalake(folder, ROWS.rename_columns(["id", "old"]).append_column("card", [["a"] * 3]))
    shop.admin.sql(
        f"CREATE EXTERNAL LOCATION {shop.name} URL '{folder.parent}'",
        f"DROP TABLE {shop.table}",
        f"CREATE TABLE {shop.table} LOCATION '{folder}'",
    )
    monitor(shop)
    write_deltalake(folder, ROWS.rename_columns(["id", "card"]), mode="overwrite", schema_mode="overwrite")
    shop.mask("card")
    assert shop.seen() == {":table", "id"}


@pytest.mark.parametrize("closing", ["filter", "revoke", "drop", "replace"])
def test_what_closes_rows_closes_their_metrics(shop, closing):
    monitor(shop)
    top, t = shop.schema.split(".")[0], shop.table
    shop.admin.sql(
        *{
            "filter": [shop.policy(f"ROW FILTER {shop.schema}.never {{to}}")],
            "revoke": [
                f"REVOKE SELECT ON CATALOG {top} FROM {shop.name}",
                f"GRANT SELECT ON VIEW {t}_profile_metrics TO {shop.name}",
            ],
            "drop": [f"DROP TABLE {t}", f"CREATE TABLE {t} (id INT)"],
            "replace": [
                f"ALTER TABLE {t} ALTER COLUMN card SET MASK {shop.schema}.hide",
                f"CREATE OR REPLACE TABLE {t} (id INT)",
            ],
        }[closing]
    )
    with pytest.raises(TarnError, match="INSUFFICIENT_PERMISSIONS"):
        shop.reader.sql(f"SELECT count(*) FROM {t}_profile_metrics")


def test_a_baseline_keeps_its_own_protection(shop):
    baseline = f"{shop.schema}.expected"
    shop.admin.sql(f"CREATE TABLE {baseline} AS SELECT * FROM {shop.table}")
    monitor(shop, "--baseline", baseline)
    compared = f"SELECT DISTINCT column_name FROM {shop.table}_drift_metrics WHERE drift_type = 'BASELINE' ORDER BY 1"
    shop.admin.sql(f"ALTER TABLE {baseline} ALTER COLUMN card SET MASK {shop.schema}.hide")
    assert shop.reader.sql(compared) == [[":table"], ["id"], ["region"]]
    shop.admin.sql(f"ALTER TABLE {baseline} SET ROW FILTER {shop.schema}.never ON ()")
    assert shop.reader.sql(compared) == []


def test_a_recipient_gets_no_masked_values(shop):
    monitor(shop)
    shop.admin.sql(
        f"CREATE SHARE {shop.name}",
        f"ALTER SHARE {shop.name} ADD VIEW {shop.table}_profile_metrics AS s.v",
        f"CREATE RECIPIENT {shop.name}",
        f"GRANT SELECT ON SHARE {shop.name} TO RECIPIENT {shop.name}",
    )
    recipient = Client(shop.admin.url, json.loads(shop.admin.cli("recipient", "profile", shop.name))["bearerToken"])

    def columns():
        reply = recipient.http("POST", f"/delta-sharing/shares/{shop.name}/schemas/s/tables/v/query", {})
        files = [line["file"]["url"] for line in map(json.loads, reply.body.splitlines()) if "file" in line]
        contents = (Client("", "").http("GET", url).body for url in files)
        return {name for content in contents for name in pq.read_table(io.BytesIO(content))["column_name"].to_pylist()}

    assert "card" in columns()
    shop.admin.sql(f"ALTER TABLE {shop.table} ALTER COLUMN card SET MASK {shop.schema}.hide")
    assert "card" not in columns()


def test_refreshes_have_the_rights_of_whoever_saved_the_monitor(shop):
    top, owner = shop.schema.split(".")[0], shop.reader
    shop.admin.sql(f"GRANT MANAGE, CREATE TABLE ON CATALOG {top} TO {shop.name}")
    owner.cli("monitor", "create", shop.table, "--slice", "CAST(card AS INT)")
    assert SECRET in settled(owner, shop.table).message
    for message in (
        settled(shop.admin, shop.table).message,
        monitors_of(shop.admin).get(shop.table).latest_monitor_failure_msg,
    ):
        assert "CAST_INVALID_INPUT" in message and SECRET not in message
    owner.cli("monitor", "update", shop.table, "--slice", "")
    shop.refresh()
    recorded = f"action_name = 'recordMonitorMetrics' AND request_params['full_name_arg'] = '{shop.table}'"
    audited = shop.admin.sql(
        f"SELECT user_identity.email, response.status_code FROM system.access.audit WHERE {recorded} ORDER BY 2"
    )
    assert audited == [[shop.name, "200"], [shop.name, "400"]]

    shop.admin.sql(shop.policy(f"ROW FILTER {shop.schema}.never {{to}}"))
    with pytest.raises(TarnError, match="row filter"):
        shop.refresh()
    shop.admin.sql(f"DROP POLICY p ON TABLE {shop.table}", f"REVOKE SELECT ON CATALOG {top} FROM {shop.name}")
    with pytest.raises(TarnError, match="lacks SELECT"):
        shop.refresh()
    shop.admin.cli("user", "update", shop.name, "--disabled")
    with pytest.raises(TarnError, match="MONITOR_OWNER_UNAVAILABLE"):
        shop.refresh()
    shop.admin.cli("monitor", "update", shop.table)
    shop.refresh()


def test_the_explorer_plots_what_its_reader_may_see(shop, tmp_path):
    monitor(shop)
    page = f"{shop.admin.url}/explorer/data/table/{shop.table}/monitor"
    with chromium(tmp_path) as browser:
        browser.get(shop.admin.url)
        browser.submit("[name=token]", shop.reader.token)
        browser.get(page + "?column=card")
        assert browser.texts(".profiled a") == ["id", "card", "region"]
        assert f"{SECRET}: 4" in browser.texts("svg title")
        assert browser.texts("figcaption b")[:2] == ["Rows", "Freshness"]
        assert browser.texts(".tiles button") == []

        shop.mask("card")
        shop.admin.sql(f"GRANT MANAGE ON TABLE {shop.table} TO {shop.name}")
        browser.refresh()
        assert browser.texts(".profiled a") == ["id", "region"] and "4111" not in browser.page_source
        browser.follow(".profiled tr:last-child a")
        assert "<b>north</b>: 4" in browser.texts("svg title")
        before = settled(shop.admin, shop.table)
        browser.get(page)
        browser.follow(".tiles button")
        assert settled(shop.admin, shop.table).refresh_id > before.refresh_id

        shop.admin.sql(f"ALTER TABLE {shop.table} SET ROW FILTER {shop.schema}.never ON ()")
        browser.get(page)
        assert "row filter" in browser.one("[role=alert]").text and "north" not in browser.page_source
        assert [entry for entry in browser.get_log("browser") if entry["source"] != "network"] == []
