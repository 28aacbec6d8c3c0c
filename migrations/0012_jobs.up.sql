-- While a replica has background work, it says so every second, and through which connection.
ALTER TABLE replicas ADD working_at timestamptz, ADD backend integer;

-- The files and folders under /Workspace. A home folder is named by its principal's id.
CREATE TABLE workspace_files (
    path       text COLLATE "C" PRIMARY KEY,
    -- NULL for a folder.
    content    bytea,
    notebook   boolean     NOT NULL DEFAULT false,
    author     uuid        NOT NULL,
    updated_at timestamptz NOT NULL DEFAULT now()
);

CREATE INDEX ON workspace_files (author);

-- The version of each source file that may run with a principal's rights. The group of admins stands for everyone.
CREATE TABLE approved_sources (
    file      text COLLATE "C" NOT NULL,
    principal uuid  NOT NULL,
    digest    bytea NOT NULL,
    PRIMARY KEY (file, principal)
);

CREATE TABLE job_runs (
    -- The ids between two runs' are those of the first one's attempts and repairs.
    id         bigint GENERATED ALWAYS AS IDENTITY (START 100000 INCREMENT 100000) PRIMARY KEY,
    job        bigint      NOT NULL,
    token      bytea,
    phase      text        NOT NULL DEFAULT 'ended' CHECK (phase IN ('queued', 'active', 'ended')),
    started_at timestamptz NOT NULL,
    changed_at timestamptz NOT NULL DEFAULT now(),
    -- Both are NULL once the run is deleted. The row stays for its token.
    document   json,
    settings   json,
    UNIQUE (job, token)
);

CREATE INDEX ON job_runs (job, id);
CREATE INDEX ON job_runs (job) WHERE phase <> 'ended';

-- The attempts at tasks that have begun.
CREATE TABLE job_attempts (
    id       bigint PRIMARY KEY,
    run      bigint NOT NULL REFERENCES job_runs ON DELETE CASCADE,
    -- How far its statements have come. It is written in the transactions of their changes too.
    progress json,
    -- Sealed with the master key.
    output   bytea
);

CREATE INDEX ON job_attempts (run);
