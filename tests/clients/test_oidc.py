"""tarn login, key rotation and token exchange against a real OpenID Connect provider. Needs Node.js."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest
import requests
from browser import chromium
from databricks.sdk import WorkspaceClient
from ports import reserve_port

PROVIDER_DIR = Path(__file__).parent.parent / "oidc"


class Provider:
    def __init__(self):
        self.port = reserve_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self):
        command = ["node", "provider.js", str(self.port)]
        self.process = subprocess.Popen(command, cwd=PROVIDER_DIR, stdout=subprocess.PIPE, text=True)
        assert "ready\n" in iter(self.process.stdout.readline, "")

    def stop(self):
        self.process.terminate()
        self.process.communicate()


@pytest.fixture(scope="module")
def provider():
    subprocess.run(["npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund"], cwd=PROVIDER_DIR, check=True)
    provider = Provider()
    provider.start()
    yield provider
    provider.stop()


@pytest.fixture(scope="module")
def trusting(provider, start_server, tmp_path_factory):
    """trusting(client_id) starts a server that accepts the provider's tokens for that client."""

    def start(client_id):
        config = tmp_path_factory.mktemp("oidc") / "oidc.yaml"
        issuer = {"url": provider.url, "client_id": client_id, "groups_claim": "groups", "create_users": True}
        config.write_text(json.dumps({"issuers": [issuer]}))
        return start_server("--oidc-config", str(config))

    return start


@pytest.fixture(scope="module")
def tarn(trusting):
    return trusting("tarn-cli")


class Laptop:
    """A user's machine: the tarn program with a config folder of its own, and a browser."""

    def __init__(self, home):
        self.env = {"XDG_CONFIG_HOME": str(home)}
        self.profiles = home / "tarn" / "profiles.yaml"

    def start(self, *args):
        command = [os.environ["TARN_BIN"], *args]
        return subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def run(self, *args):
        return self.start(*args).communicate(timeout=60)[0]

    def whoami(self):
        return json.loads(self.run("whoami", "-o", "json"))

    def token(self):
        return re.search(r"^ +token: (\S+)", self.profiles.read_text(), re.MULTILINE)[1]

    def log_in(self, server, name):
        with self.start("login", server.url, "--no-browser", "--port", "0") as login, requests.Session() as browser:
            try:
                browser.trust_env = False
                page = browser.get(next(line.strip() for line in login.stdout if line.strip().startswith("http")))
                page = browser.post(page.url, {"prompt": "login", "login": name, "password": "any"})
                page = browser.post(page.url, {"prompt": "consent"})
                assert "return to the terminal" in page.text
                return login.communicate(timeout=60)[0]
            finally:
                login.kill()


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path)


def test_login_brings_groups_and_renews_itself(tarn, laptop):
    tarn.admin.cli("group", "create", "analysts", "--external-id", "idp-analysts")
    assert "as ann@example.com" in laptop.log_in(tarn, "ann")
    saved = laptop.profiles.read_text()
    assert laptop.whoami()["groups"] == ["analysts"]
    assert laptop.profiles.read_text() != saved

    # The provider ends a login whose refresh token is used twice.
    commands = [laptop.start("whoami") for _ in range(3)]
    assert all("ann@example.com" in command.communicate(timeout=60)[0] for command in commands)
    saved = laptop.profiles.read_text()
    tarn.admin.cli("user", "update", "ann@example.com", "--disabled")
    assert "is disabled" in laptop.run("whoami")
    assert laptop.profiles.read_text() != saved


def test_a_provisioned_user_logs_in_as_themselves(tarn, laptop):
    user = WorkspaceClient(host=tarn.url, token=tarn.token).users.create(user_name="robert", external_id="bob")
    assert "as robert" in laptop.log_in(tarn, "bob")
    assert laptop.whoami()["id"] == user.id


def test_the_sdk_and_unity_catalog_clients_exchange_tokens(tarn, laptop, monkeypatch):
    laptop.log_in(tarn, "cy")
    monkeypatch.setenv("DATABRICKS_OIDC_TOKEN", laptop.token())
    assert WorkspaceClient(host=tarn.url, auth_type="env-oidc").current_user.me().user_name == "cy@example.com"

    control = tarn.url + "/api/1.0/unity-control"
    form = {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "subject_token_type": "urn:ietf:params:oauth:token-type:id_token",
        "subject_token": laptop.token(),
    }
    headers = {"Authorization": "Bearer " + requests.post(control + "/auth/tokens", form).json()["access_token"]}
    assert requests.get(control + "/scim2/Me", headers=headers).json()["emails"][0]["value"] == "cy@example.com"
    assert laptop.run("logout", "--everywhere") == ""
    assert requests.get(control + "/scim2/Me", headers=headers).status_code == 401


def test_a_token_for_another_application_is_refused(tarn, trusting, laptop):
    laptop.log_in(trusting("another-app"), "di")
    reply = requests.get(tarn.url + "/api/tarn/v1/me", headers={"Authorization": "Bearer " + laptop.token()})
    assert reply.status_code == 401
    assert "audience" in reply.json()["message"]


def test_a_browser_signs_in_to_the_explorer(provider, tarn, tmp_path):
    page = tarn.url + "/explorer/people"
    with chromium(tmp_path) as browser:
        browser.get(page)
        browser.follow(".sign-in a.primary")
        browser.one("[name=login]").send_keys("flo")
        browser.submit("[name=password]", "any")
        browser.follow("[type=submit]")
        assert (browser.current_url, browser.one("h1").text) == (page, "flo@example.com")

        browser.delete_cookie("tarn_session")  # as when the ID token has run out
        browser.refresh()
        assert browser.current_url.startswith(provider.url)
        browser.follow("[href$=abort]")
        assert "The identity provider refused" in browser.one("[role=alert]").text
    audited = """SELECT request_params['authentication_method'] FROM system.access.audit
        WHERE action_name = 'login' AND user_identity.email = 'flo@example.com'"""
    assert tarn.admin.sql(audited) == [["oidc"]]


def test_keys_rotate(provider, tarn, laptop):
    laptop.log_in(tarn, "ed")
    old = laptop.token()
    provider.stop()
    provider.start()
    assert "as ed@example.com" in laptop.log_in(tarn, "ed")
    assert requests.get(tarn.url + "/api/tarn/v1/me", headers={"Authorization": "Bearer " + old}).status_code == 401
