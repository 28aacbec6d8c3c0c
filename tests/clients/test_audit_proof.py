"""Others' libraries check what Tarn signs: the delivered log, and webhooks."""

import base64
import hashlib
import json
import queue
import struct
import threading
import uuid
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cloudevents.v1.http import from_json
from conftest import TarnError
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from standardwebhooks import Webhook


def record_hash(previous, record):
    stream, sequence = record["event_id"].rsplit("-", 1)
    micros = (datetime.fromisoformat(record["event_time"]) - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(0, 0, 1)
    content = previous + struct.pack(">qqq", int(sequence), micros, record["response"]["status_code"])
    texts = [stream, record["request_id"], record["source_ip_address"], record["user_agent"]]
    texts += [record["user_identity"]["email"], record["service_name"], record["action_name"]]
    texts += [
        record["response"]["error_message"],
        *(text for pair in record["request_params"].items() for text in pair),
    ]
    for text in texts:
        content += struct.pack(">I", len(text.encode())) + text.encode()
    return hashlib.sha256(content).digest()


def test_an_auditor_checks_the_delivered_log_with_the_public_key_alone(start_server, tmp_path):
    admin = start_server("--audit-delivery", str(tmp_path), "--audit-interval", "24h").admin
    for name in ["first", "zoë"]:
        admin.sql(f"CREATE CATALOG `{name}`")
        made = json.loads(admin.cli("audit", "checkpoint", "-o", "json"))
    key = Ed25519PublicKey.from_public_bytes(base64.urlsafe_b64decode(made["public_key"] + "="))
    heads, previous, objects = {}, "", []
    for signed in sorted(tmp_path.glob("checkpoints/*/*.jws")):
        checkpoint = jwt.decode(signed.read_text(), key, algorithms=["EdDSA"])
        assert checkpoint["previous"] == previous
        previous = hashlib.sha256(signed.read_bytes()).hexdigest()
        for line in (tmp_path / "records" / signed.parent.name / f"{signed.stem}.json").read_text().splitlines():
            record = json.loads(line)
            stream = record["event_id"].rsplit("-", 1)[0]
            heads[stream] = record_hash(heads.get(stream, b""), record)
            objects += [record["request_params"]["full_name_arg"]] if record["action_name"] == "createCatalog" else []
        assert [heads[span["stream"]].hex() for span in checkpoint["spans"]] == [s["hash"] for s in checkpoint["spans"]]
    assert objects[-2:] == ["first", "zoë"]


def test_webhooks_are_signed_and_retried(admin):
    name, received = f"hook_{uuid.uuid4().hex[:8]}", queue.Queue()
    refused = set()

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body, again = self.rfile.read(int(self.headers["Content-Length"])), self.headers["Webhook-Id"] in refused
            refused.add(self.headers["Webhook-Id"])
            self.send_response(204 if again else 503)
            self.end_headers()
            if again:
                received.put((body, dict(self.headers)))

    with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{receiver.server_port}/tarn"
        secret = admin.cli("webhook", "create", name, url, "--actions", "createCatalog,writeTable").strip()
        admin.sql(f"CREATE CATALOG {name}", f"CREATE SCHEMA {name}.s", f"CREATE TABLE {name}.s.t (n INT)")
        with pytest.raises(TarnError, match="ALREADY_EXISTS"):
            admin.sql(f"CREATE CATALOG {name}")
        admin.sql(f"INSERT INTO {name}.s.t VALUES (1)")
        events = []
        for _ in range(2):
            body, headers = received.get(timeout=120)
            Webhook(secret).verify(body, headers)
            event = from_json(body)
            events.append((event["type"], event["subject"], event.data["principal"]))
        admin.cli("webhook", "delete", name)
        receiver.shutdown()
    assert sorted(events) == [("tarn.createCatalog", name, "admin"), ("tarn.writeTable", f"{name}.s.t", "admin")]
    assert len(refused) == 2
