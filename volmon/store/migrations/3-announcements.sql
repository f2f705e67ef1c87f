-- The last good dates from each file, URL or Yahoo share, as JSON, and how asking last went.
CREATE TABLE date_lists (
    source TEXT PRIMARY KEY, dates TEXT NOT NULL, asked_at TEXT NOT NULL, failure TEXT NOT NULL
);
