"""The Databricks SDK manages connections and foreign catalogs. No source is contacted."""

import pytest
from databricks.sdk import WorkspaceClient, errors
from databricks.sdk.service import catalog as uc


def test_sdk_manages_a_connection_and_its_catalog(admin):
    workspace = WorkspaceClient(host=admin.url, token=admin.token, auth_type="pat")
    options = {"host": "127.0.0.1", "port": "1", "user": "reader"}
    secret = {"password": "hunter2"}
    created = workspace.connections.create("sdk_shop", uc.ConnectionType.POSTGRESQL, options | secret, comment="first")
    assert (created.connection_type, created.options, created.read_only) == (
        uc.ConnectionType.POSTGRESQL,
        options,
        True,
    )
    workspace.connections.create("sdk_other", uc.ConnectionType.MYSQL, options)
    workspace.connections.update("sdk_shop", options | {"user": "other"}, new_name="sdk_store")
    found = workspace.connections.get("sdk_store")
    assert (found.connection_id, found.comment, found.options["user"]) == (created.connection_id, "first", "other")
    assert [listed.name for listed in workspace.connections.list(max_results=1)] == ["sdk_other", "sdk_store"]

    catalog = workspace.catalogs.create("sdk_foreign", connection_name="sdk_store", options={"database": "shop"})
    assert (catalog.catalog_type, catalog.connection_name) == (uc.CatalogType.FOREIGN_CATALOG, "sdk_store")
    assert catalog.options == {"database": "shop"}
    with pytest.raises(errors.BadRequest, match="CONNECTION_IN_USE"):
        workspace.connections.delete("sdk_store")
    workspace.catalogs.delete("sdk_foreign")
    for name in ("sdk_store", "sdk_other"):
        workspace.connections.delete(name)
    with pytest.raises(errors.NotFound):
        workspace.connections.get("sdk_store")
