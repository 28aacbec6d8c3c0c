-- Short-lived Parquet files that hold a query's rows for an outside reader. The row comes before its folder.
CREATE TABLE materializations (
    id         uuid PRIMARY KEY,
    -- A digest of the resolved plan. NULL if the rows may not be used again.
    key        bytea UNIQUE,
    -- The folder that holds its own, and those of others that the same credential may reach.
    shelf      text        NOT NULL,
    author     uuid        NOT NULL,
    -- The oldest version that it read of each table, by the table's location.
    sources    jsonb       NOT NULL,
    -- NULL while it is being built.
    files      jsonb,
    bytes      bigint      NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    asked_at   timestamptz NOT NULL DEFAULT now(),
    -- While it is being built, this is the builder's lease.
    expires_at timestamptz NOT NULL
);

-- What is needed to give the same tasks of an Iceberg scan again, on any replica. A client that loses its plan makes another.
CREATE UNLOGGED TABLE scan_plans (
    id         uuid PRIMARY KEY,
    author     uuid        NOT NULL,
    table_id   uuid        NOT NULL,
    -- NULL once it is cancelled. Not jsonb, which cannot hold every string.
    scan       bytea,
    -- The materialization that holds its rows, if one does.
    copy       uuid,
    expires_at timestamptz NOT NULL
);
