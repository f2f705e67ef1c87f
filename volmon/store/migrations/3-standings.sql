-- Each subject's stage in each condition that lasts. alerts/standing.py explains the columns.
CREATE TABLE standings (
    subject TEXT NOT NULL COLLATE NOCASE, name TEXT NOT NULL,
    number INTEGER NOT NULL DEFAULT 0, day TEXT NOT NULL DEFAULT '',
    stage INTEGER NOT NULL DEFAULT 0, cause TEXT NOT NULL DEFAULT '',
    heard INTEGER NOT NULL DEFAULT 0, is_untold INTEGER NOT NULL DEFAULT 0,
    alerts INTEGER NOT NULL DEFAULT 0, size REAL, line REAL, noted_day TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (subject, name, number, day)
) WITHOUT ROWID;
ALTER TABLE alerts ADD COLUMN condition TEXT NOT NULL DEFAULT '';

INSERT INTO standings (subject, name, noted_day) SELECT symbol, 'limits', through FROM judged;

-- Version 2 kept all this in its alerts' topics and figures. A cast reads the number that a text
-- starts with, since SQLite may lack JSON. First, what each alert said, and in which turn.
CREATE TEMP TABLE said (
    subject COLLATE NOCASE, name, number DEFAULT 0, day DEFAULT '', turn, is_heard, stage,
    cause DEFAULT '', size, line, noted_day DEFAULT ''
);

-- A limit's topic was its measure, its threshold and, unless it could not be judged, #turn.
CREATE TEMP TABLE limit_alerts AS
SELECT *, min(number) OVER (PARTITION BY upper(symbol), old_key) AS own_number,
    substr(old_key, 1, instr(old_key || ' ', ' ') - 1) || CASE
        WHEN old_key GLOB '*%' THEN ' %' WHEN old_key GLOB '* bp' THEN ' bp'
        WHEN old_key GLOB '* money' THEN ' money' ELSE '' END AS name,
    CASE WHEN instr(old_key, ' ') THEN CAST(substr(old_key, instr(old_key, ' ')) AS REAL)
        ELSE 1.0 END AS line
FROM (SELECT *, substr(topic, 1, instr(topic || '#', '#') - 1) AS old_key FROM alerts)
WHERE kind = 'limit';
INSERT INTO standings (subject, name, number, line)
SELECT min(symbol), name, own_number, line FROM limit_alerts GROUP BY own_number;
INSERT INTO said (subject, name, number, day, turn, is_heard, stage, line)
SELECT symbol, name, own_number,
    CASE WHEN name GLOB 'loss_above*' OR name = 'var_breach' THEN day ELSE '' END,
    CAST(substr(topic, length(old_key) + 2) AS INTEGER), message_id IS NOT NULL,
    CAST(substr(figures, instr(figures, '"stage": ') + 9) AS INTEGER), line
FROM limit_alerts WHERE topic != old_key;
INSERT INTO said (subject, name, number, turn, is_heard, stage)
SELECT symbol, 'unjudged ' || name, own_number, number, message_id IS NOT NULL, 2
FROM limit_alerts WHERE topic = old_key;

INSERT INTO said (subject, name, turn, is_heard, stage, size, noted_day)
SELECT symbol, 'feed', number, message_id IS NOT NULL, 2 * (phase != 'over'),
    CAST(substr(figures, instr(figures, '"days_late": ') + 13) AS INTEGER),
    date('0001-01-01', max(CAST(substr(figures, instr(figures, '"last_day_ordinal": ') + 20)
        AS INTEGER) - 1, 0) || ' days')
FROM alerts WHERE kind = 'feed' AND instr(figures, '"days_late"');
INSERT INTO said (subject, name, turn, is_heard, stage)
SELECT symbol, 'fallback', number, message_id IS NOT NULL, 2 * (phase != 'over')
FROM alerts WHERE kind = 'feed' AND topic GLOB 'fallback*';
INSERT INTO said (subject, name, turn, is_heard, stage, cause)
SELECT symbol, 'held', number, message_id IS NOT NULL, 2 * (phase != 'over'),
    ltrim(substr(replace(topic, '-silenced', ''), 6), '0123456789-')
FROM alerts WHERE kind = 'data' AND topic GLOB 'held-*';
INSERT INTO said (subject, name, turn, is_heard, stage, cause)
SELECT symbol, 'set aside', number, message_id IS NOT NULL, 2,
    substr(replace(topic, '-silenced', ''), 11)
FROM alerts WHERE kind = 'data' AND topic GLOB 'set-aside-*';

-- Beside max(), SQLite takes the other columns from the same row.
REPLACE INTO standings
SELECT subject, name, number, day, last.stage, cause, coalesce(heard.stage, 0),
    last.stage AND NOT is_heard, 0, size, line, noted_day
FROM (SELECT *, max(turn) FROM said GROUP BY subject, name, number, day) AS last
LEFT JOIN (
    SELECT subject, name, number, day, stage, max(turn) FROM said WHERE is_heard
    GROUP BY subject, name, number, day
) AS heard USING (subject, name, number, day);
DROP TABLE said;
DROP TABLE limit_alerts;
