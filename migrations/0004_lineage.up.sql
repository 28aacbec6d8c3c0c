-- Documents are JSON, as bytes: unlike jsonb, those take any text.
CREATE TABLE lineage_events (
    id         uuid        PRIMARY KEY,
    event_time timestamptz NOT NULL,
    document   bytea       NOT NULL
);
CREATE INDEX ON lineage_events USING brin (event_time);

CREATE TABLE lineage_edges (
    source    uuid  NOT NULL,
    target    uuid  NOT NULL,
    reference text, -- the name by which a view or function finds the source
    document  bytea NOT NULL,
    PRIMARY KEY (source, target)
);
CREATE INDEX ON lineage_edges (target);
CREATE INDEX ON lineage_edges USING hash (reference);

CREATE TABLE lineage_links (
    source        uuid NOT NULL,
    target        uuid NOT NULL,
    source_column text NOT NULL,
    target_column text NOT NULL, -- empty if the source's column is only read
    PRIMARY KEY (source, target, source_column, target_column),
    FOREIGN KEY (source, target) REFERENCES lineage_edges ON DELETE CASCADE
);
CREATE INDEX ON lineage_links (target);

-- What outside jobs have reported of each run so far.
CREATE TABLE lineage_runs (
    id          bytea       PRIMARY KEY,
    reported_at timestamptz NOT NULL DEFAULT now(),
    document    bytea       NOT NULL
);
