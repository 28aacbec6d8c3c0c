-- What decided access, of each securable and principal, since each change to it.
CREATE TABLE access_history (
    id       uuid        NOT NULL,
    version  bigint      NOT NULL,
    since    timestamptz NOT NULL,
    type     text        NOT NULL,
    name     text        NOT NULL,
    document jsonb, -- NULL once it is gone
    PRIMARY KEY (id, version)
);
CREATE INDEX ON access_history (type, name);
