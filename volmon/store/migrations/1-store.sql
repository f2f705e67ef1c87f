-- Days are ISO dates, and columns ending in _at are ISO instants in UTC.
CREATE TABLE markets (
    symbol TEXT PRIMARY KEY, time_zone TEXT, judged_through TEXT,
    model TEXT NOT NULL, in_crisis INTEGER NOT NULL, in_red_zone INTEGER NOT NULL,
    fetched_at TEXT, failure TEXT NOT NULL, trouble_since_at TEXT
);
CREATE TABLE bars (
    symbol TEXT NOT NULL, day TEXT NOT NULL, open REAL, high REAL, low REAL, close REAL NOT NULL,
    PRIMARY KEY (symbol, day)
) WITHOUT ROWID;
CREATE TABLE messages (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, written_at TEXT NOT NULL,
    severity TEXT NOT NULL, subject TEXT NOT NULL, follows TEXT NOT NULL,
    brief TEXT NOT NULL, text TEXT NOT NULL, html TEXT NOT NULL, chart BLOB
);
CREATE TABLE alerts (
    number INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, kind TEXT NOT NULL,
    symbol TEXT NOT NULL, day TEXT NOT NULL, severity TEXT NOT NULL, phase TEXT NOT NULL,
    headline TEXT NOT NULL, details TEXT NOT NULL, figures TEXT NOT NULL, topic TEXT NOT NULL,
    episode TEXT NOT NULL, raised_at TEXT NOT NULL,
    message_id TEXT REFERENCES messages (id), silenced_because TEXT
);
CREATE TABLE deliveries (
    message_id TEXT NOT NULL REFERENCES messages (id), channel TEXT NOT NULL,
    recipient TEXT NOT NULL, status TEXT NOT NULL, reason TEXT NOT NULL,
    dismissed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (message_id, channel, recipient)
);
CREATE TABLE silences (symbol TEXT PRIMARY KEY, until_at TEXT NOT NULL, reason TEXT NOT NULL);
CREATE TABLE runs (
    number INTEGER PRIMARY KEY, started_at TEXT NOT NULL, as_of TEXT,
    succeeded INTEGER NOT NULL, problems TEXT NOT NULL, output_failure TEXT NOT NULL
);
