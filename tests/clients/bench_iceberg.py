"""Times the same statements on a Delta table and on an Iceberg table. Run it by name: pytest -s bench_iceberg.py

Each line has the median time on Delta, and then that on Iceberg with its ratio to the first. Both include HTTP.
"""

import os
import statistics
import time

import pytest

ROWS, RUNS = int(os.environ.get("BENCH_ROWS", 10_000_000)), int(os.environ.get("BENCH_RUNS", 5))
LAYOUTS = {
    "files rewritten": ("DELTA", "ICEBERG"),
    "deletion vectors": (
        "DELTA TBLPROPERTIES ('delta.enableDeletionVectors' = true)",
        "ICEBERG TBLPROPERTIES ('format-version' = 3)",
    ),
}
SOURCE = f"SELECT id, id % 64 AS kind, CAST(id % 9973 AS DECIMAL(9,2)) AS price, 'n' || id AS note FROM range({ROWS})"
STATEMENTS = {
    "Scan": "SELECT kind, sum(price) FROM {table} GROUP BY kind ORDER BY kind",
    "Look up a row": "SELECT note FROM {table} WHERE id = {run}",
    "UPDATE 1%": "UPDATE {table} SET price = 0 WHERE id % 100 = {run}",
    "DELETE 1%": "DELETE FROM {table} WHERE id % 100 = 50 + {run}",
    "MERGE 1,000 rows": """MERGE INTO {table} t USING (SELECT id * 997 + {run} AS id FROM range(1000)) s ON t.id = s.id
        WHEN MATCHED THEN UPDATE SET kind = 0 WHEN NOT MATCHED THEN INSERT (id) VALUES (s.id)""",
    "Scan after those": "SELECT kind, sum(price) FROM {table} GROUP BY kind ORDER BY kind",
    "INSERT a row": "INSERT INTO {table} VALUES (-1 - {run}, 0, 0, '')",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_iceberg_beside_delta(admin, schema, layout):
    tables = [f"{schema}.delta", f"{schema}.iceberg"]
    for table, using in zip(tables, LAYOUTS[layout], strict=True):
        admin.sql(f"CREATE TABLE {table} USING {using} AS {SOURCE}")
    for title, statement in STATEMENTS.items():
        seconds = {table: [] for table in tables}
        for run in range(RUNS):
            answers = []
            for table in tables:
                start = time.perf_counter()
                answers.append(admin.sql(statement.format(table=table, run=run)))
                seconds[table].append(time.perf_counter() - start)
            assert answers[0] == answers[1]
        delta, iceberg = (statistics.median(seconds[table]) * 1000 for table in tables)
        print(f"\n| {title}, {layout} | {delta:,.1f} ms | {iceberg:,.1f} ms ({iceberg / delta:.2f}x) |", end="")
