-- How far each market or portfolio has been judged. `moves` is laid out in store/judged.py.
CREATE TABLE judged (
    symbol TEXT PRIMARY KEY COLLATE NOCASE, watched_from TEXT NOT NULL, through TEXT NOT NULL,
    in_crisis INTEGER, in_red_zone INTEGER, moves BLOB
);
REPLACE INTO judged
SELECT symbol, date(judged_through, '+1 day'), judged_through, in_crisis, in_red_zone, NULL
FROM markets WHERE judged_through IS NOT NULL ORDER BY judged_through;
