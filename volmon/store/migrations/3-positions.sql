-- Positions as compressed JSON, kept once however often they are held. Version 2's are plain text.
ALTER TABLE holdings RENAME TO position_lists;
-- Versions and issued forecasts are only ever added.
CREATE TABLE position_versions (
    number INTEGER PRIMARY KEY, portfolio TEXT NOT NULL COLLATE NOCASE,
    version TEXT NOT NULL  -- JSON, as are `forecast`, `figures`, `workings` and `settings`
);
CREATE INDEX versions_by_portfolio ON position_versions (portfolio);
CREATE TABLE issued (
    number INTEGER PRIMARY KEY, portfolio TEXT NOT NULL COLLATE NOCASE, evening TEXT NOT NULL,
    value_at_risk_99 REAL NOT NULL, forecast TEXT, is_late INTEGER NOT NULL
);
CREATE INDEX issued_by_portfolio ON issued (portfolio);
-- Each day's P&L as it was last worked out, and what that rested on.
CREATE TABLE worked_days (
    portfolio TEXT NOT NULL COLLATE NOCASE, day TEXT NOT NULL, figures TEXT NOT NULL,
    PRIMARY KEY (portfolio, day)
) WITHOUT ROWID;
CREATE TABLE workings (portfolio TEXT PRIMARY KEY COLLATE NOCASE, workings TEXT NOT NULL);
-- Where each symbol's prices come from. Version 2 kept the settings of its last positions' only.
CREATE TABLE origins (
    symbol TEXT PRIMARY KEY COLLATE NOCASE, origin TEXT NOT NULL, is_added INTEGER NOT NULL,
    stored_as TEXT NOT NULL, settings TEXT NOT NULL
);
CREATE TABLE version_2_markets AS SELECT markets FROM portfolio_issues;

INSERT INTO position_lists SELECT 'last of ' || portfolio, holdings FROM portfolio_issues;
INSERT INTO position_versions (portfolio, version)
SELECT portfolio, printf(
    '{"use": "used", "since": "%s", "stored_at": "%sT00:00:00Z", "digest": "%s"}',
    since, since, replace(replace(digest, '\', '\\'), '"', '\"')
)
FROM (
    SELECT portfolio, since, digest FROM portfolio_days
    UNION ALL SELECT portfolio, day, 'last of ' || portfolio FROM portfolio_issues
) ORDER BY since;
INSERT INTO issued (portfolio, evening, value_at_risk_99, is_late)
SELECT portfolio, day, value_at_risk_99, 0 FROM portfolio_issues
UNION ALL SELECT portfolio, since, value_at_risk_99, 0 FROM portfolio_days;
INSERT INTO worked_days
SELECT portfolio, day, printf(
    '{"day": "%s", "evening": "%s", "priced_pnl": %s, "missing": "", "pnl": %s, "shock": %s}',
    day, since, quote(pnl), quote(pnl), coalesce(shock, 'null')
)
FROM portfolio_days;
DROP TABLE portfolio_days;
DROP TABLE portfolio_issues;
