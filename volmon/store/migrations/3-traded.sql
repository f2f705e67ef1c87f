-- What turns a market's adjusted closes into those that were traded, laid out in prices/traded.py.
CREATE TABLE traded (
    symbol TEXT PRIMARY KEY COLLATE NOCASE, has_prices INTEGER NOT NULL, ratios BLOB NOT NULL
);
