-- How far each named writer of a table has read its sources. A row changes only with a commit of its table.
CREATE TABLE flows (
    table_id  uuid  NOT NULL REFERENCES records ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    name      text  NOT NULL,
    -- New with each commit, so that two runners cannot both follow one state.
    revision  uuid  NOT NULL,
    -- By source. Only the source understands its bytes.
    positions jsonb NOT NULL,
    PRIMARY KEY (table_id, name)
);

-- What a source remembers besides its position, such as the files that it has taken.
CREATE TABLE flow_entries (
    table_id uuid  NOT NULL REFERENCES records ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    flow     text  NOT NULL,
    source   text  NOT NULL,
    key      bytea NOT NULL,
    value    bytea,
    PRIMARY KEY (table_id, flow, source, key)
);

-- The slots that flows have at PostgreSQL sources. A row precedes its slot and outlives it, so that none is left to fill a disk.
CREATE TABLE replication_slots (
    name       text PRIMARY KEY,
    table_id   uuid        NOT NULL,
    flow       text        NOT NULL,
    source     text        NOT NULL,
    -- Pending until its snapshot commits, and released once nothing will read it again.
    state      text        NOT NULL CHECK (state IN ('pending', 'live', 'released')),
    replica    uuid        NOT NULL,
    -- How to reach the source if its catalog and connection have gone. The secrets are sealed.
    reach      jsonb       NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX ON replication_slots (table_id);
