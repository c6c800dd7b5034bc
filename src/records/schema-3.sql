-- From schema version 2 to 3. Never edit this file: add the next version's statements to MIGRATIONS.

-- What is known of a visit's patient. A visit has no row until something is.
-- These are not columns of `visits`, whose rows must stay as older journals have them.
CREATE TABLE details (
    -- The visit's number.
    number INTEGER PRIMARY KEY REFERENCES visits,
    age INTEGER,
    -- `female`, `male` or `other`.
    sex TEXT,
    diabetes INTEGER,
    -- As it was given: `6/18`, `20/60`, `0.3`, `logMAR 0.5`, `CF`, `HM`, `PL` or `NPL`.
    acuity_right TEXT,
    acuity_left TEXT,
    consent INTEGER,
    -- The eyes that the programme's rule found poor when their acuity was given, as a JSON list.
    poor_acuity TEXT NOT NULL,
    -- The columns that the roster filled, as a JSON list. They go when the visit's ID does.
    -- One that is listed and NULL was struck out by the worker, and is not filled again.
    from_roster TEXT NOT NULL
) STRICT;

CREATE INDEX visits_by_patient ON visits (patient COLLATE NOCASE);
