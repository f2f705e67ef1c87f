-- Why a revision was held, as JSON. It is NULL for one that was not, or that version 2 stored.
ALTER TABLE revisions ADD COLUMN hold TEXT;
