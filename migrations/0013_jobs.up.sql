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

-- The version of each source file that may run with a principal's rights. The group of admins stands for everyone.
CREATE TABLE approved_sources (
    file      text COLLATE "C" NOT NULL,
    principal uuid  NOT NULL,
    digest    bytea NOT NULL,
    PRIMARY KEY (file, principal)
);
