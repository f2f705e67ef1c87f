-- Each subject's 99% VaR as the last message gave it, and the day of the close that it was from.
CREATE TABLE quotes (
    symbol TEXT PRIMARY KEY COLLATE NOCASE, day TEXT NOT NULL, value_at_risk_99 REAL NOT NULL
);
