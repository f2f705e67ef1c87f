-- Revisions are only ever added.
CREATE TABLE revisions (
    number INTEGER PRIMARY KEY, symbol TEXT NOT NULL COLLATE NOCASE, use TEXT NOT NULL,
    source TEXT NOT NULL, stored_at TEXT NOT NULL, replaces INTEGER NOT NULL,
    rescalings TEXT NOT NULL  -- JSON: a list of [through, factor]
);
CREATE INDEX revisions_by_use ON revisions (symbol, use);
CREATE TABLE revised_bars (
    revision INTEGER NOT NULL REFERENCES revisions (number), day TEXT NOT NULL,
    open REAL, high REAL, low REAL, close REAL, stated_return REAL, split REAL, from_fallback REAL,
    PRIMARY KEY (revision, day)
) WITHOUT ROWID;
-- A copy of the series that they make, laid out in store/prices.py. It is rebuilt if it is absent.
CREATE TABLE series (
    symbol TEXT NOT NULL COLLATE NOCASE, year INTEGER NOT NULL, bars BLOB NOT NULL,
    PRIMARY KEY (symbol, year)
);
CREATE TABLE sources (
    symbol TEXT NOT NULL COLLATE NOCASE, is_fallback INTEGER NOT NULL, record TEXT NOT NULL,
    PRIMARY KEY (symbol, is_fallback)
) WITHOUT ROWID;

-- Version 1 kept a history for each spelling of a symbol. Each becomes a revision, the last one
-- fetched last. One that disagrees with an earlier spelling replaces it.
INSERT INTO revisions (symbol, use, source, stored_at, replaces, rescalings)
SELECT symbol, 'used', 'volmon 0.1.0', coalesce(fetched_at, '1970-01-01T00:00:00+00:00'), 0, '[]'
FROM (SELECT DISTINCT symbol FROM bars) LEFT JOIN markets USING (symbol)
ORDER BY fetched_at;
UPDATE revisions SET replaces = (
    SELECT coalesce(avg(abs(new.close - old.close) > 1e-4 * abs(old.close)), 0) > 0.5
    FROM revisions AS earlier
    CROSS JOIN bars AS old ON old.symbol = earlier.symbol
    CROSS JOIN bars AS new ON new.symbol = revisions.symbol AND new.day = old.day
    WHERE earlier.number < revisions.number AND upper(earlier.symbol) = upper(revisions.symbol)
);
INSERT INTO revised_bars (revision, day, open, high, low, close)
SELECT number, day, open, high, low, close
FROM revisions CROSS JOIN bars ON bars.symbol = revisions.symbol;
DROP TABLE bars;

ALTER TABLE markets RENAME TO old_markets;
CREATE TABLE markets (
    symbol TEXT PRIMARY KEY COLLATE NOCASE, time_zone TEXT, judged_through TEXT,
    fetched_at TEXT, failure TEXT NOT NULL, trouble_since_at TEXT, currency TEXT
);
REPLACE INTO markets
SELECT symbol, time_zone, judged_through, fetched_at, failure, trouble_since_at, NULL
FROM old_markets ORDER BY fetched_at;
DROP TABLE old_markets;
