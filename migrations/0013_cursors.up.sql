-- The chunk that comes next, for a protocol whose clients do not say which they want. NULL until one has been taken.
ALTER TABLE statements ADD next_chunk integer;
