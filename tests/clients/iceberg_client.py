"""PyIceberg, set up as `tarn connect pyiceberg` says."""

import strictyaml
from pyiceberg.catalog import Catalog, load_catalog


def connect(client, catalog: str, **overrides: str) -> Catalog:
    settings = strictyaml.load(client.cli("connect", "pyiceberg", catalog)).data["catalog"][catalog]
    return load_catalog(catalog, **settings | overrides)
