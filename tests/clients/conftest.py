"""Runs the real tarn program ($TARN_BIN) on loopback, for suites that drive it with unmodified clients."""

import json
import os
import shutil
import subprocess
import tempfile
import time
import urllib.error
import urllib.request
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from email.message import Message
from pathlib import Path
from typing import Any

import pytest
from ports import reserve_port

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class TarnError(Exception):
    """A statement or command failed; the text is Tarn's message."""


@dataclass
class Reply:
    status: int
    headers: Message
    body: bytes

    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Client:
    """One principal's access to one server."""

    url: str
    token: str

    def http(self, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Reply:
        """Sends body (bytes as they are, anything else as JSON), and returns the reply whatever its status."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        sent = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json", **(headers or {})}
        try:
            reply = _DIRECT.open(urllib.request.Request(self.url + path, data, sent, method=method), timeout=120)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        with reply:
            return Reply(reply.status, reply.headers, reply.read())

    def sql(self, *statements: str) -> list[list[str | None]]:
        """Runs statements, one to an argument, and returns the last one's rows as the API spells them."""
        for statement in statements:
            reply = self.http("POST", "/api/2.0/sql/statements", {"statement": statement, "wait_timeout": "50s"})
            while (answer := reply.json()).get("status", {}).get("state") in ("PENDING", "RUNNING"):
                time.sleep(0.1)
                reply = self.http("GET", f"/api/2.0/sql/statements/{answer['statement_id']}")
            if reply.status != 200 or answer["status"]["state"] != "SUCCEEDED":
                raise TarnError(answer.get("status", {}).get("error", answer).get("message", answer))
        return answer["result"].get("data_array", [])

    def cli(self, *args: str | Path, stdin: str = "") -> str:
        """Runs the tarn program, and returns its standard output."""
        env = {**os.environ, "TARN_URL": self.url, "TARN_TOKEN": self.token}
        done = subprocess.run([os.environ["TARN_BIN"], *args], input=stdin, env=env, capture_output=True, text=True)
        if done.returncode != 0:
            raise TarnError(done.stderr)
        return done.stdout

    def new_user(self, name: str | None = None) -> "Client":
        """Creates a user, with a fresh name unless one is given."""
        name = name or f"user_{uuid.uuid4().hex[:8]}"
        self.cli("user", "create", name)
        return Client(self.url, self.cli("token", "create", name).strip())


@dataclass
class Server:
    url: str
    token: str
    data_dir: Path
    lake: Path
    """A folder that is open to external locations."""

    @property
    def admin(self) -> Client:
        return Client(self.url, self.token)

    def log(self) -> str:
        return self.data_dir.with_name("server.log").read_text()


@contextmanager
def _serve(*flags: str, env: dict[str, str] | None = None) -> Iterator[Server]:
    # Not pytest's own folder: under root, Postgres runs as another user, who must reach the data.
    root = Path(tempfile.mkdtemp(prefix="tarn-"))
    root.chmod(0o711)
    scheme, address = "https" if "--tls-cert" in flags else "http", f"127.0.0.1:{reserve_port()}"
    server = Server(f"{scheme}://{address}", "", root / "data", root / "lake")
    server.lake.mkdir()
    command = [os.environ["TARN_BIN"], "serve", "--data-dir", server.data_dir, "--listen", address]
    command += ["--upkeep-interval", "0"]  # tests count files and versions
    with (root / "server.log").open("w") as log:
        process = subprocess.Popen(
            [*command, "--allow-path", server.lake, *flags], env={**os.environ, **(env or {})}, stdout=log, stderr=log
        )
    try:
        deadline = time.monotonic() + 120
        while not _is_ready(server):
            assert process.poll() is None and time.monotonic() < deadline, server.log()
            time.sleep(0.05)
        server.token = (server.data_dir / "admin.token").read_text().strip()
        yield server
    finally:
        process.terminate()
        status, printed = process.wait(60), server.log()
        shutil.rmtree(root)
    assert status == 0, printed


def _is_ready(server: Server) -> bool:
    try:
        return server.admin.http("GET", "/readyz").status == 200
    except OSError:
        return False


@pytest.fixture(scope="session")
def start_server() -> Iterator[Callable[..., Server]]:
    """start_server(*flags, env={...}) runs a server of its own until the end of the run."""
    with ExitStack() as servers:
        yield lambda *flags, env=None: servers.enter_context(_serve(*flags, env=env))


@pytest.fixture(scope="session")
def server(start_server: Callable[..., Server]) -> Server:
    """The server that all tests share, so each names its own objects."""
    return start_server()


@pytest.fixture(scope="session")
def admin(server: Server) -> Client:
    return server.admin


@pytest.fixture
def schema(admin: Client) -> str:
    """The full name of a new schema, in a new catalog."""
    catalog = f"c_{uuid.uuid4().hex[:8]}"
    admin.sql(f"CREATE CATALOG {catalog}", f"CREATE SCHEMA {catalog}.s")
    return f"{catalog}.s"
