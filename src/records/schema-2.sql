-- From schema version 1 to 2. Never edit this file: add the next version's statements to MIGRATIONS.

-- The number of the last write, and its line in the journal, which is appended just after it.
ALTER TABLE station ADD COLUMN serial INTEGER NOT NULL DEFAULT 0;
ALTER TABLE station ADD COLUMN last_entry TEXT;

-- Whether a closed day had photographs whose patient the worker can still name.
ALTER TABLE days ADD COLUMN carried INTEGER NOT NULL DEFAULT 0;
UPDATE days SET carried = 1 WHERE closed IS NOT NULL
    AND number IN (SELECT day FROM captures WHERE visit IS NULL AND NOT placed_by_worker);
-- What was found wrong, if the records were rebuilt during this day.
ALTER TABLE days ADD COLUMN damage TEXT;

-- `refer_anyway` is now 1 for a routine referral and 2 for an urgent one.
-- The captures that keep the patient from being cleared, as a JSON list of numbers.
ALTER TABLE visits ADD COLUMN held_by TEXT NOT NULL DEFAULT '[]';
-- Whether the worker was shown only a number, by which a roster may therefore list the patient.
ALTER TABLE visits ADD COLUMN predates_codes INTEGER NOT NULL DEFAULT 0;
UPDATE visits SET predates_codes = 1;

-- What the file and the picture say of whose it is, in JSON. It holds no vessel signature.
ALTER TABLE captures ADD COLUMN clues TEXT NOT NULL DEFAULT '{}';
-- Why the worker was asked whose it is.
ALTER TABLE captures ADD COLUMN doubt TEXT;
-- The backup that held the photograph when it was purged.
ALTER TABLE captures ADD COLUMN purged_to TEXT;

-- Pictures that arrived and were not used.
CREATE TABLE skips (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    day INTEGER NOT NULL REFERENCES days,
    setup INTEGER NOT NULL REFERENCES setups,
    time TEXT NOT NULL,
    clock_set INTEGER NOT NULL,
    content BLOB NOT NULL,
    why TEXT NOT NULL,
    -- The line that `fovea screen --json` would print.
    result TEXT NOT NULL
) STRICT;
CREATE INDEX skips_by_day ON skips (day);
