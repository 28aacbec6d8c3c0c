"""A server with a private authority's certificate, and the SQL drivers, set up only by what `tarn connect` prints."""

import datetime
import ipaddress
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from maven import fetch_jars
from ports import reserve_port

JDBC = Path(__file__).parent.parent / "jvm" / "jdbc"
ENDLESS = "SELECT max(a.id * b.id) FROM range(3000000) a, range(3000000) b"


def issue_certificates(folder):
    """Writes ca.pem, and the cert.pem and key.pem that it vouches for on loopback."""
    now, keys = datetime.datetime.now(datetime.UTC), [ec.generate_private_key(ec.SECP256R1()) for _ in range(2)]
    names = [x509.Name.from_rfc4514_string(name) for name in ("CN=Test authority", "CN=tarn")]
    may_sign = x509.KeyUsage(False, False, False, False, False, True, True, False, False)
    loopback = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    for file, key, name, extension in zip(("ca.pem", "cert.pem"), keys, names, (may_sign, loopback), strict=True):
        day = datetime.timedelta(days=1)
        certificate = (
            x509.CertificateBuilder(names[0], name, key.public_key(), x509.random_serial_number(), now - day, now + day)
            .add_extension(x509.BasicConstraints(ca=key is keys[0], path_length=None), critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
            .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(keys[0].public_key()), critical=False)
            .add_extension(extension, critical=False)
            .sign(keys[0], hashes.SHA256())
        )
        (folder / file).write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    (folder / "key.pem").write_bytes(
        keys[1].private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
    )


@contextmanager
def secure_server(start_server, folder):
    """Serves HTTPS and Flight SQL. Meanwhile this process, and those that it starts, trust the authority."""
    issue_certificates(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(folder / "ca.pem"))
        tls = ["--tls-cert", folder / "cert.pem", "--tls-key", folder / "key.pem"]
        yield start_server(*tls, "--flight-listen", f"127.0.0.1:{reserve_port()}")


def printed(client, kind, *namespace):
    """Runs the Python that `tarn connect` prints, and returns the connection or engine that it makes."""
    names = {}
    exec(client.cli("connect", kind, *namespace), names)
    return names["connection" if kind == "python" else "engine"]


def rows(cursor, statement, parameters=None):
    return [tuple(row) for row in cursor.execute(statement, parameters).fetchall()]


def java(program, *args, stdin):
    """Runs a program of tests/jvm/jdbc, and returns what it prints."""
    fetch_jars(JDBC)
    options = ["--add-opens=java.base/java.nio=ALL-UNNAMED", "-Duser.timezone=UTC", "-cp", JDBC / "target/dependency/*"]
    done = subprocess.run(
        ["java", *options, JDBC / program, *args], input=stdin, capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


class Dbt:
    """Runs $TARN_DBT in a project's folder, as one principal."""

    def __init__(self, project, client, schema):
        self.project = project
        (project / "profiles.yml").write_text(client.cli("connect", "dbt", schema))

    def __call__(self, *args):
        """Returns the results of the nodes that ran, by name."""
        env = {**os.environ, "DO_NOT_TRACK": "1", "REQUESTS_CA_BUNDLE": os.environ["SSL_CERT_FILE"]}
        command = [os.environ["TARN_DBT"], "--no-send-anonymous-usage-stats", "--no-use-colors", *args]
        done = subprocess.run(command, cwd=self.project, env=env, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout + done.stderr
        return {result["unique_id"].split(".")[2]: result for result in self.artifact("run_results")["results"]}

    def artifact(self, name):
        return json.loads((self.project / "target" / f"{name}.json").read_text())
