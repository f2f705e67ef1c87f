-- The latest attempt. Version 1 did not record it.
ALTER TABLE deliveries ADD COLUMN tried_at TEXT;

-- No silence of version 1 was longer than 90 days.
ALTER TABLE silences ADD COLUMN set_at TEXT NOT NULL DEFAULT '';
UPDATE silences SET set_at = strftime('%Y-%m-%dT%H:%M:%S+00:00', until_at, '-90 days');
