-- The answers to requests that a client may repeat. The id stands for the principal and its key.
CREATE TABLE idempotency_keys (
    id         uuid PRIMARY KEY,
    digest     bytea NOT NULL,
    -- Null after a success.
    refusal    json,
    expires_at timestamptz NOT NULL
);

CREATE INDEX ON idempotency_keys (expires_at);
