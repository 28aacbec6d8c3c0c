-- The pipeline of a standalone table is an id that only the table has.
CREATE TABLE pipeline_updates (
    id         uuid PRIMARY KEY,
    number     bigint GENERATED ALWAYS AS IDENTITY,
    pipeline   uuid        NOT NULL,
    -- Starting with a key that an update has gives that update.
    key        text,
    state      text        NOT NULL,
    plan       jsonb       NOT NULL,
    datasets   jsonb,
    failure    jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    ended_at   timestamptz,
    UNIQUE (pipeline, key)
);
CREATE INDEX ON pipeline_updates (pipeline, number);
CREATE INDEX ON pipeline_updates (ended_at);
CREATE UNIQUE INDEX ON pipeline_updates (pipeline) WHERE ended_at IS NULL;

-- What each flow of an update has done. It commits with the rows that it counts.
CREATE TABLE pipeline_flows (
    update_id uuid    NOT NULL REFERENCES pipeline_updates ON DELETE CASCADE,
    name      text    NOT NULL,
    position  integer NOT NULL,
    document  jsonb   NOT NULL,
    PRIMARY KEY (update_id, name)
);

CREATE TABLE pipeline_events (
    pipeline uuid        NOT NULL,
    number   bigint GENERATED ALWAYS AS IDENTITY,
    at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    document jsonb       NOT NULL,
    PRIMARY KEY (pipeline, number)
);
CREATE INDEX ON pipeline_events (at);
