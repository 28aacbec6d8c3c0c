-- Raising it stops every running replica: for a new master key, or a migration that the release before cannot run on.
ALTER TABLE catalog_head ADD COLUMN era bigint NOT NULL DEFAULT 1;
