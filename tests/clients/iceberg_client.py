"""PyIceberg, set up as `tarn connect pyiceberg` says."""

import os

import strictyaml
from pyiceberg.catalog import Catalog, load_catalog

# Its threads share one S3 client, and each takes the remote signer off it for a moment when it starts.
os.environ["PYICEBERG_MAX_WORKERS"] = "1"


def connect(client, catalog: str, **overrides: str) -> Catalog:
    settings = strictyaml.load(client.cli("connect", "pyiceberg", catalog)).data["catalog"][catalog]
    return load_catalog(catalog, **settings | overrides)
