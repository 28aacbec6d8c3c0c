CREATE TABLE audit_events (
    stream        uuid        NOT NULL,
    sequence      bigint      NOT NULL,
    event_time    timestamptz NOT NULL,
    status_code   integer     NOT NULL,
    request_id    text        NOT NULL,
    source_ip     text        NOT NULL,
    user_agent    text        NOT NULL,
    principal     text        NOT NULL,
    service       text        NOT NULL,
    action        text        NOT NULL,
    params        text[]      NOT NULL, -- key, value, key, value, …
    error_message text        NOT NULL,
    hash          bytea       NOT NULL,
    seal          bytea
) PARTITION BY RANGE (event_time);

CREATE INDEX ON audit_events (stream, sequence);
-- Unlike a B-tree on names, these cost an append next to nothing.
CREATE INDEX ON audit_events USING brin (event_time);
CREATE INDEX ON audit_events USING brin ((params[2]) text_bloom_ops(n_distinct_per_range = 1000)) WITH (pages_per_range = 32);

-- Documents are signed, as JWS.
CREATE TABLE audit_checkpoints (
    number   bigint PRIMARY KEY,
    document text   NOT NULL
);

CREATE TABLE audit_archives (
    number   bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    document text   NOT NULL
);

-- The last record of each stream that a checkpoint covers.
CREATE TABLE audit_cursors (
    stream   uuid   PRIMARY KEY,
    sequence bigint NOT NULL
);

-- The last checkpoint that each folder has been given.
CREATE TABLE audit_deliveries (
    folder     text   PRIMARY KEY,
    checkpoint bigint NOT NULL,
    seal       bytea  NOT NULL
);

CREATE FUNCTION refuse_audit_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'the audit log is append-only' USING ERRCODE = 'insufficient_privilege';
END $$;

-- Statement triggers are not inherited, so the parent and each partition get their own.
CREATE PROCEDURE make_append_only(name text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON %I
                    EXECUTE FUNCTION refuse_audit_change()', name);
    EXECUTE format('ALTER TABLE %I ENABLE ALWAYS TRIGGER append_only', name);
END $$;

CALL make_append_only('audit_events');
CALL make_append_only('audit_checkpoints');
CALL make_append_only('audit_archives');

-- Adds the partition for the UTC day that holds moment.
CREATE PROCEDURE ensure_audit_partition(moment timestamptz) LANGUAGE plpgsql SET timezone = 'UTC' AS $$
DECLARE
    first timestamptz := date_trunc('day', moment);
    name  text        := to_char(first, '"audit_events_"YYYY_MM_DD');
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('tarn.audit_partition'));
    IF NOT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema AND tablename = name) THEN
        -- Attaching, unlike CREATE … PARTITION OF, does not wait for readers and writers.
        EXECUTE format('CREATE TABLE %I (LIKE audit_events)', name);
        CALL make_append_only(name);
        EXECUTE format('ALTER TABLE audit_events ATTACH PARTITION %I FOR VALUES FROM (%L) TO (%L)',
                       name, first, first + interval '1 day');
    END IF;
END $$;
