-- What search reads of each body that has any of it, folded. The rows are narrow, so that a scan for a substring is quick.
CREATE TABLE search_texts (
    revision uuid PRIMARY KEY REFERENCES bodies ON DELETE CASCADE,
    columns  text NOT NULL,
    comments text NOT NULL
);

-- Browser sessions that were signed out of before their time.
CREATE TABLE ended_browser_sessions (
    id      uuid PRIMARY KEY,
    expires timestamptz NOT NULL
);
