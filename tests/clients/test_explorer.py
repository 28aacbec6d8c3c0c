"""The Catalog Explorer in Chromium, on the lakehouse of tarn demo."""

from pathlib import Path

import pytest
from browser import chromium
from selenium.webdriver.common.keys import Keys

LAKEHOUSE = Path(__file__).parents[2] / "cmd" / "tarn" / "demo_lakehouse.sql"


@pytest.fixture(scope="module")
def shop(start_server):
    server = start_server()
    for group in ["analysts", "engineers", "support"]:
        server.admin.cli("group", "create", group)
    server.admin.cli("sql", stdin=LAKEHOUSE.read_text())
    return server


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def running_browser(downloads):
    with chromium(downloads) as browser:
        yield browser


@pytest.fixture
def browser(running_browser, shop):
    """Signed in as the admin. A script's error, or anything that the content policy blocks, fails the test."""
    running_browser.execute_cdp_cmd("Network.clearBrowserCookies", {})
    running_browser.get(shop.url)
    running_browser.submit("[name=token]", shop.token)
    yield running_browser
    assert [entry for entry in running_browser.get_log("browser") if entry["source"] != "network"] == []


def press(browser, *keys):
    browser.switch_to.active_element.send_keys(*keys)


def test_from_search_to_lineage_to_a_grant_to_a_masked_sample(browser, shop):
    ana = shop.admin.new_user("ana")
    press(browser, "/")
    with browser.leaving():
        press(browser, "spent", Keys.ENTER)
    assert browser.texts(".matches div > a:first-child") == ["shop.gold.customer_value"]
    browser.follow(".matches a")

    browser.follow(".tabs [href$=lineage]")
    tables = {"signups", "order_events", "customers", "orders", "customer_value", "top_countries"}
    assert set(browser.texts(".node .title text:not(.below)")) == tables
    browser.follow("#expand")
    browser.follow(".subject [href*='column=contact']")
    assert sorted(browser.texts(".field text")) == ["contact", "email", "mail"]
    browser.follow(".node [aria-label='shop.silver.customers']")

    browser.follow(".tabs [href$=permissions]")
    browser.one("#grant [value=SELECT]").click()
    browser.submit("#grant [name=principal]", "ana")
    assert "ana cannot use SELECT" in browser.one("#explanation h2").text
    assert browser.texts("#explanation button") == ["Grant USE SCHEMA"]
    browser.follow("#explanation button")
    assert "ana can use SELECT" in browser.one("#explanation h2").text

    sample = browser.one(".tabs [href$=sample]").get_attribute("href")
    browser.follow("#sign-out")
    browser.get(sample)
    browser.submit("[name=token]", ana.token)
    assert (browser.current_url, browser.one(".me").get_attribute("title")) == (sample, "ana")
    emails = browser.texts(".grid td:nth-child(4)")
    assert len(emails) == 100 and all(email[2:] == "••••••" for email in emails)
    assert "@example.com" not in browser.page_source
    assert browser.execute_script("return document.cookie") == ""

    shop.admin.sql("REVOKE SELECT ON TABLE shop.silver.customers FROM ana")
    browser.refresh()
    assert "GRANT SELECT ON TABLE shop.silver.customers TO ana" in browser.one("[role=alert]").text


def test_the_editor_runs_charts_profiles_and_downloads(browser, shop, downloads):
    browser.follow(".bar [href$=sql]")
    browser.one("textarea").send_keys("USE shop.silver", Keys.CONTROL, Keys.ENTER)
    assert "current schema is shop.silver" in browser.one("#output .good").text
    query = "SELECT '=<img src=x>' AS label, count(*) AS n FROM orders"
    press(browser, Keys.CONTROL, "a")
    press(browser, query, Keys.CONTROL, Keys.ENTER)
    browser.one("#rows")
    assert browser.texts("#rows td") == ["1", "=<img src=x>", "4800"]
    assert browser.texts(".code .keyword") == ["SELECT", "AS", "AS", "FROM"]

    browser.one("[data-show=chart]").click()
    browser.one(".chart rect")
    assert browser.texts(".chart title") == ["=<img src=x>: 4800"]
    browser.one("#chart-shape").send_keys("L")
    browser.one(".chart circle")
    browser.one("[data-show=profile]").click()
    assert "Total: 1 row" in browser.one("#profile .footer").text
    browser.one("#csv").click()
    file = downloads / "result.csv"
    assert browser.until(lambda: file.exists() and file.read_text()) == "label,n\n'=<img src=x>,4800\n"

    browser.refresh()
    assert browser.one("textarea").get_property("value") == query


def test_cancel_stops_a_statement(browser, shop):
    browser.get(shop.url + "/explorer/sql?q=SELECT sum(hash(id)) AS endless FROM range(1000000000000000)")
    browser.one("#run").click()
    status = "SELECT execution_status FROM system.query.history WHERE statement_text LIKE 'SELECT sum(%'"
    browser.until(lambda: shop.admin.sql(status) == [["RUNNING"]])
    browser.one("#cancel").click()
    assert "Canceled" in browser.one("#output .callout").text
    browser.until(lambda: shop.admin.sql(status) == [["CANCELED"]])


def test_a_file_is_uploaded_to_a_volume(browser, shop, tmp_path):
    file = tmp_path / "prix d'été.csv"
    file.write_text("item,price\nrope,18.50\n")
    browser.get(shop.url + "/explorer/data/volume/shop.bronze.landing")
    browser.one("[type=file]").send_keys(str(file))
    browser.follow("#upload button")
    assert browser.texts("tbody a") == [file.name]
    assert shop.admin.sql("SELECT item FROM read_files('/Volumes/shop/bronze/landing', format => 'csv')") == [["rope"]]


def test_the_theme_is_switched_by_keyboard_and_kept(browser):
    def background():
        return browser.one("body").value_of_css_property("background-color")

    press(browser, Keys.TAB)
    assert browser.switch_to.active_element.text == "Skip to the content"
    before = background()
    browser.one("#theme").send_keys(Keys.ENTER)
    switched = background()
    browser.refresh()
    assert before != switched == background()


def test_a_form_on_another_origin_changes_nothing(browser, shop, tmp_path):
    page = tmp_path / "other.html"
    page.write_text(f'<form method=post action="{shop.url}/explorer/people/user"><input name=name></form>')
    browser.get(page.as_uri())
    browser.submit("input", "forged")
    assert "Another site sent this request" in browser.one("[role=alert]").text
    assert "forged" not in shop.admin.cli("user", "list")
