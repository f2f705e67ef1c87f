-- Each portfolio's track record. Holdings are JSON, kept once however many days they are held.
CREATE TABLE holdings (digest TEXT PRIMARY KEY, holdings TEXT NOT NULL);
CREATE TABLE portfolio_days (
    portfolio TEXT NOT NULL COLLATE NOCASE, day TEXT NOT NULL, since TEXT NOT NULL,
    digest TEXT NOT NULL REFERENCES holdings, pnl REAL NOT NULL, value_at_risk_99 REAL NOT NULL,
    shock TEXT,  -- JSON
    PRIMARY KEY (portfolio, day)
) WITHOUT ROWID;
-- The forecast that stands for the day after `day`, and as JSON the settings of its markets.
CREATE TABLE portfolio_issues (
    portfolio TEXT PRIMARY KEY COLLATE NOCASE, day TEXT NOT NULL, holdings TEXT NOT NULL,
    value_at_risk_99 REAL NOT NULL, markets TEXT NOT NULL
);
