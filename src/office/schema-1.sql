-- Schema version 1. Never edit this file: add the next version's statements to MIGRATIONS.

CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;

-- These two are worked out from the copies in `stations/`, and again whenever those change.
CREATE TABLE stations (id TEXT PRIMARY KEY, copies TEXT NOT NULL) STRICT;
CREATE TABLE visits (station TEXT NOT NULL, summary TEXT NOT NULL) STRICT;
CREATE INDEX visits_by_station ON visits (station);

-- The public key of each enrolled station.
CREATE TABLE recipients (station TEXT PRIMARY KEY, recipient TEXT NOT NULL) STRICT;

-- By ID or code, in lower case. The person is in JSON.
CREATE TABLE roster (id TEXT PRIMARY KEY, person TEXT NOT NULL) STRICT;

-- Whether the manager takes two visits for one person's.
CREATE TABLE joins (
    earlier TEXT NOT NULL,
    later TEXT NOT NULL,
    is_same INTEGER NOT NULL,
    PRIMARY KEY (earlier, later)
) STRICT;

-- A case is a visit with the photographs that it had when it went to the doctor.
CREATE TABLE cases (id TEXT PRIMARY KEY, visit TEXT NOT NULL, photographs TEXT NOT NULL) STRICT;

-- Every grade that has come in, as the doctor's page wrote it. None is ever replaced.
CREATE TABLE grades (
    case_id TEXT NOT NULL REFERENCES cases,
    grader TEXT NOT NULL,
    time TEXT NOT NULL,
    grade TEXT NOT NULL,
    PRIMARY KEY (case_id, grader, time)
) STRICT;

-- Every cell that was entered in a follow-up sheet. The last for a field stands.
CREATE TABLE entries (
    number INTEGER PRIMARY KEY,
    visit TEXT NOT NULL,
    topic TEXT NOT NULL,
    field TEXT NOT NULL,
    value TEXT NOT NULL,
    -- How urgent the sheet said that the case was; empty unless it is a referral.
    urgency TEXT NOT NULL,
    entered TEXT NOT NULL
) STRICT;
CREATE INDEX entries_by_visit ON entries (visit);
