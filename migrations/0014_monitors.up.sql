-- The latest refreshes of each table's monitor.
CREATE TABLE monitor_refreshes (
    id         bigserial PRIMARY KEY,
    table_id   uuid        NOT NULL REFERENCES records ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    trigger    text        NOT NULL,
    state      text        NOT NULL DEFAULT 'PENDING',
    started_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz,
    -- Why it failed. A message that may quote data is only for the principal that it ran as.
    message    text        NOT NULL DEFAULT '',
    only_for   uuid,
    -- Stands for what was profiled. NULL if the refresh found that unchanged, and recorded only freshness.
    stamp      text
);

CREATE INDEX ON monitor_refreshes (table_id, id);
CREATE UNIQUE INDEX ON monitor_refreshes (table_id, state) WHERE state IN ('PENDING', 'RUNNING');

-- The rows of the metric tables. They count once their refresh has succeeded.
CREATE TABLE monitor_metrics (
    refresh_id  bigint  NOT NULL REFERENCES monitor_refreshes ON DELETE CASCADE,
    position    integer NOT NULL,
    drift       boolean NOT NULL,
    -- Empty for a row on the whole table.
    column_name text    NOT NULL,
    windowed    boolean NOT NULL,
    sliced      boolean NOT NULL,
    -- The folded names of the columns whose values the row tells of, in the table and in its baseline.
    uses        text[]  NOT NULL,
    baseline    uuid,
    -- Set once one of those names may have gone to another column, or its column to another name.
    retired     boolean NOT NULL DEFAULT false,
    body        bytea   NOT NULL,
    PRIMARY KEY (refresh_id, position)
);

CREATE INDEX ON monitor_metrics (baseline) WHERE baseline IS NOT NULL;
