"""SeaweedFS, an S3-compatible store that checks signatures and enforces session policies."""

import os
import subprocess
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import pyarrow.fs
from ports import reserve_port

ACCOUNTS = Path(__file__).parents[1] / "storage" / "testdata"
ROLE = "arn:aws:iam::123456789012:role/lake"


def files_of(endpoint: str, key: str, secret: str, token: str | None = None) -> pyarrow.fs.S3FileSystem:
    options = {"endpoint_override": endpoint, "region": "us-east-1", "allow_bucket_creation": True}
    return pyarrow.fs.S3FileSystem(access_key=key, secret_key=secret, session_token=token, **options)


def credential(endpoint: str, *, vends: bool = True) -> dict[str, object]:
    """A storage credential's fields. One that names no role cannot vend."""
    key = "tarn" if vends else "owner"
    fields = {"aws_access_key": {"access_key_id": key, "secret_access_key": f"{key}-secret"}, "endpoint": endpoint}
    return fields | {"aws_iam_role": {"role_arn": ROLE}, "allow_unchecked_copies": True} if vends else fields


@contextmanager
def serve(folder: Path) -> Iterator[str]:
    """Yields the endpoint of a store with the bucket lake."""
    weed = Path(os.environ["TARN_STORES"]) / "seaweedfs/bin/weed"  # as scripts/install-stores leaves it
    services = ("master", "volume", "filer", "s3")
    ports = {f"{service}.{port}": reserve_port() for service in services for port in ("port", "port.grpc")}
    flags = {"dir": ".", "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": "127.0.0.1", "s3": "true", **ports}
    flags |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 200, "volume.max": 30, "s3.port.iceberg": 0}
    flags |= {"s3.localSocket": "s3.sock", "filer.localSocket": "filer.sock"}
    flags |= {"s3.config": ACCOUNTS / "seaweed_keys.json", "s3.iam.config": ACCOUNTS / "seaweed_roles.json"}
    with (folder / "log").open("w") as log:
        command = [weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
        process = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    endpoint, deadline = f"http://127.0.0.1:{ports['s3.port']}", time.monotonic() + 180

    def until_it_works(step):
        while True:
            with suppress(OSError):
                return step()
            assert process.poll() is None and time.monotonic() < deadline, (folder / "log").read_text()
            time.sleep(0.2)

    try:
        # It adds volumes slowly at first, and meanwhile stalls writes.
        grow = f"http://127.0.0.1:{ports['master.port']}/vol/grow?collection=lake&count=7"
        until_it_works(lambda: urllib.request.build_opener(urllib.request.ProxyHandler({})).open(grow).close())
        owner = files_of(endpoint, "owner", "owner-secret")
        until_it_works(lambda: owner.create_dir("lake/ready"))
        yield endpoint
    finally:
        process.kill()
        process.wait(60)
