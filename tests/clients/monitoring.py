"""What the tests of monitors share."""

import json
import time

from databricks.sdk import WorkspaceClient

_NUMBERS = {"LONG": int, "DOUBLE": float}


def monitors_of(client):
    return WorkspaceClient(host=client.url, token=client.token, auth_type="pat").quality_monitors


def eventually(check):
    deadline = time.monotonic() + 120
    while not (result := check()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return result


def settled(client, table):
    """Waits until no refresh is left to end, and returns the latest."""

    def ended():
        refreshes = monitors_of(client).list_refreshes(table).refreshes
        return all(refresh.end_time_ms for refresh in refreshes) and refreshes[0]

    return eventually(ended)


def records(client, query):
    """Rows by column name, with numbers as numbers and nested values as their JSON, which has numbers as text."""
    answer = client.http("POST", "/api/2.0/sql/statements", {"statement": query, "wait_timeout": "50s"}).json()
    assert answer["status"]["state"] == "SUCCEEDED", answer
    readers = _NUMBERS | dict.fromkeys(("ARRAY", "STRUCT"), json.loads)
    columns = [(c["name"], readers.get(c["type_name"], str)) for c in answer["manifest"]["schema"]["columns"]]
    return [
        {name: cell and read(cell) for (name, read), cell in zip(columns, row, strict=True)}
        for row in answer["result"].get("data_array", [])
    ]
