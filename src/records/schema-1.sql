-- Schema version 1. Never edit this file: add the next version's statements to MIGRATIONS.
--
-- `number` gives the order of things and `id` is a UUID. A `time` is RFC 3339 local time,
-- which may be wrong where `clock_set` is 0.

CREATE TABLE station (
    id TEXT NOT NULL,
    -- The time that the worker set, as the Unix milliseconds at which this boot began.
    boot TEXT,
    boot_time INTEGER
) STRICT;

-- What the station was called and ran when it made a record.
CREATE TABLE setups (
    number INTEGER PRIMARY KEY,
    station TEXT NOT NULL,
    camp TEXT NOT NULL,
    version TEXT NOT NULL,
    model TEXT NOT NULL,
    thresholds TEXT NOT NULL,
    UNIQUE (station, camp, version, model, thresholds)
) STRICT;

-- Only the last day is open.
CREATE TABLE days (
    number INTEGER PRIMARY KEY,
    date TEXT,
    closed TEXT
) STRICT;
INSERT INTO days (number) VALUES (1);

CREATE TABLE visits (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    day INTEGER NOT NULL REFERENCES days,
    setup INTEGER NOT NULL REFERENCES setups,
    time TEXT NOT NULL,
    clock_set INTEGER NOT NULL,
    patient TEXT,
    study BLOB,
    study_name TEXT,
    right_absent INTEGER NOT NULL DEFAULT 0,
    left_absent INTEGER NOT NULL DEFAULT 0,
    refer_anyway INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX visits_by_day ON visits (day);

CREATE TABLE captures (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    day INTEGER NOT NULL REFERENCES days,
    time TEXT NOT NULL,
    clock_set INTEGER NOT NULL,
    -- NULL while nobody has said whose it is.
    visit INTEGER REFERENCES visits,
    eye TEXT,
    eye_source TEXT,
    placed_by_worker INTEGER NOT NULL DEFAULT 0,
    -- The BLAKE3 hash of the file, which names the kept copy.
    content BLOB NOT NULL,
    -- The kept copy's extension; NULL if the file could not be read.
    extension TEXT,
    file TEXT NOT NULL,
    study BLOB,
    purged INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX captures_by_day ON captures (day);
CREATE INDEX captures_by_visit ON captures (visit);
CREATE INDEX captures_by_study ON captures (study) WHERE study IS NOT NULL;

-- Every screening of a capture. The last one that stands is its result.
CREATE TABLE screenings (
    number INTEGER PRIMARY KEY,
    capture INTEGER NOT NULL REFERENCES captures,
    setup INTEGER NOT NULL REFERENCES setups,
    time TEXT NOT NULL,
    clock_set INTEGER NOT NULL,
    stands INTEGER NOT NULL,
    decision TEXT NOT NULL,
    urgency TEXT,
    defect TEXT,
    -- The positive findings, separated by spaces.
    signs TEXT NOT NULL,
    reason TEXT NOT NULL,
    -- The line that `fovea screen --json` would print.
    result TEXT NOT NULL
) STRICT;
CREATE INDEX screenings_by_capture ON screenings (capture);

CREATE TABLE corrections (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    time TEXT NOT NULL,
    clock_set INTEGER NOT NULL,
    author TEXT NOT NULL,
    visit INTEGER REFERENCES visits,
    capture INTEGER REFERENCES captures,
    field TEXT NOT NULL,
    old TEXT,
    new TEXT
) STRICT;
CREATE INDEX corrections_by_visit ON corrections (visit);
CREATE INDEX corrections_by_capture ON corrections (capture);

-- The rest is what intake remembers.

-- Contents that have been dealt with; `capture` is NULL for those passed over.
CREATE TABLE contents (content BLOB PRIMARY KEY, capture INTEGER REFERENCES captures) STRICT, WITHOUT ROWID;

-- What a file held, by a hash of its name, size, time and three samples.
CREATE TABLE files (sample BLOB PRIMARY KEY, content BLOB NOT NULL) STRICT, WITHOUT ROWID;

-- Contents whose screening began and never ended.
CREATE TABLE attempts (content BLOB PRIMARY KEY, count INTEGER NOT NULL) STRICT, WITHOUT ROWID;

-- The open day's captures whose DICOM or JPEG twin may still come.
CREATE TABLE unpaired (
    capture INTEGER PRIMARY KEY REFERENCES captures,
    is_dicom INTEGER NOT NULL,
    likeness BLOB
) STRICT;
CREATE INDEX unpaired_by_kind ON unpaired (is_dicom);
