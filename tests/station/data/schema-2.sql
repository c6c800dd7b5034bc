-- Made-up records as schema version 2 stores them, beside their journal. Never edit or regenerate either.
PRAGMA foreign_keys = OFF;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE attempts (content BLOB PRIMARY KEY, count INTEGER NOT NULL) STRICT, WITHOUT ROWID;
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
, clues TEXT NOT NULL DEFAULT '{}', doubt TEXT, purged_to TEXT) STRICT;
INSERT INTO "captures" VALUES(1,'9aa910db-a512-4eef-9e87-02baf92f2a59',1,'2027-01-07T19:01:29+00:00',1,1,'left','model',0,X'6D02F1804DDAEAF3377859F1DA90C2C2F3B0D3F5162D509DFE48CC8EF0AE6E12','jpg','camera/1.jpg',NULL,0,'{"id":null,"is_weak":false,"is_disputed":false,"person":null,"folder":"","stem":"1","written":1799348489,"seen_eye":"left","is_distinct":true,"retina":{"same":[],"alike":[]}}',NULL,NULL);
CREATE TABLE contents (content BLOB PRIMARY KEY, capture INTEGER REFERENCES captures) STRICT, WITHOUT ROWID;
INSERT INTO "contents" VALUES(X'6D02F1804DDAEAF3377859F1DA90C2C2F3B0D3F5162D509DFE48CC8EF0AE6E12',1);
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
INSERT INTO "corrections" VALUES(1,'e929d4f0-ad47-4fb1-9ab2-ae420e12aa04','2027-01-07T19:01:29+00:00',1,'worker',1,NULL,'refer_anyway','0','2');
INSERT INTO "corrections" VALUES(2,'8798cf5f-b8d3-456c-ab61-dcfe47818ba7','2027-01-07T19:01:30+00:00',1,'worker',2,NULL,'left_absent','0','1');
CREATE TABLE days (
    number INTEGER PRIMARY KEY,
    date TEXT,
    closed TEXT
, carried INTEGER NOT NULL DEFAULT 0, damage TEXT) STRICT;
INSERT INTO "days" VALUES(1,'2027-01-07','2027-01-07T19:01:30+00:00',0,NULL);
INSERT INTO "days" VALUES(2,'2027-01-07',NULL,0,NULL);
CREATE TABLE files (sample BLOB PRIMARY KEY, content BLOB NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO "files" VALUES(X'7552C4EBA1DCB145C087FA2AFD2B56B4108837B0A9D7068AF6C4EEF0067AF28E',X'6D02F1804DDAEAF3377859F1DA90C2C2F3B0D3F5162D509DFE48CC8EF0AE6E12');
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
INSERT INTO "screenings" VALUES(1,1,1,'2027-01-07T19:01:29+00:00',1,1,'no_referral',NULL,NULL,'','no sign of disease that needs a doctor','{"file":"camera/1.jpg","decision":"no_referral","urgency":null,"reason":"no sign of disease that needs a doctor","patient":null,"eye":"left","eye_source":"model","model":"screening@46ce73fea7b1","camera_profile":null,"ms":453.982,"findings":{"dr":{"probability":0.04456566,"positive":false},"referable_dr":{"probability":0.0058224956,"positive":false},"glaucoma":{"probability":0.015726382,"positive":false},"cataract":{"probability":0.00019509661,"positive":false},"amd":{"probability":0.0013106994,"positive":false},"other":{"probability":0.009657238,"positive":false}},"defect":null,"second_opinion":false}');
CREATE TABLE setups (
    number INTEGER PRIMARY KEY,
    station TEXT NOT NULL,
    camp TEXT NOT NULL,
    version TEXT NOT NULL,
    model TEXT NOT NULL,
    thresholds TEXT NOT NULL,
    UNIQUE (station, camp, version, model, thresholds)
) STRICT;
INSERT INTO "setups" VALUES(1,'old','','0.1.0','screening@46ce73fea7b1','{"amd":0.17175822,"cataract":0.041031294,"disc":0.5,"dr":0.30317885,"glaucoma":0.17890114,"not_retina":0.004480166,"other":0.4375569,"referable_dr":0.15440044,"right_eye":0.5,"severe_dr":0.08603617,"unclear":0.025559133}');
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
CREATE TABLE station (
    id TEXT NOT NULL,
    -- The time that the worker set, as the Unix milliseconds at which this boot began.
    boot TEXT,
    boot_time INTEGER
, serial INTEGER NOT NULL DEFAULT 0, last_entry TEXT) STRICT;
INSERT INTO "station" VALUES('6a28e35c-f885-4ba5-adc3-ebda808736e5',NULL,NULL,6,'689061c5a08b9c37 {"rows":[["visits",{"clock_set":1,"day":2,"held_by":"[]","id":"45dd1899-155b-4683-a2fd-5637aad3d502","left_absent":1,"number":2,"patient":"OLD-2","predates_codes":0,"refer_anyway":0,"right_absent":0,"setup":1,"study":null,"study_name":null,"time":"2027-01-07T19:01:30+00:00"}],["corrections",{"author":"worker","capture":null,"clock_set":1,"field":"left_absent","id":"8798cf5f-b8d3-456c-ab61-dcfe47818ba7","new":"1","number":2,"old":"0","time":"2027-01-07T19:01:30+00:00","visit":2}]],"serial":6,"station":"6a28e35c-f885-4ba5-adc3-ebda808736e5"}');
CREATE TABLE unpaired (
    capture INTEGER PRIMARY KEY REFERENCES captures,
    is_dicom INTEGER NOT NULL,
    likeness BLOB
) STRICT;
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
, held_by TEXT NOT NULL DEFAULT '[]', predates_codes INTEGER NOT NULL DEFAULT 0) STRICT;
INSERT INTO "visits" VALUES(1,'7ed8305b-1852-4e36-baf3-48e06e208a83',1,1,'2027-01-07T19:01:28+00:00',1,'OLD-1',NULL,NULL,0,0,2,'[]',0);
INSERT INTO "visits" VALUES(2,'45dd1899-155b-4683-a2fd-5637aad3d502',2,1,'2027-01-07T19:01:30+00:00',1,'OLD-2',NULL,NULL,0,1,0,'[]',0);
CREATE INDEX visits_by_day ON visits (day);
CREATE INDEX captures_by_day ON captures (day);
CREATE INDEX captures_by_visit ON captures (visit);
CREATE INDEX captures_by_study ON captures (study) WHERE study IS NOT NULL;
CREATE INDEX screenings_by_capture ON screenings (capture);
CREATE INDEX corrections_by_visit ON corrections (visit);
CREATE INDEX corrections_by_capture ON corrections (capture);
CREATE INDEX unpaired_by_kind ON unpaired (is_dicom);
CREATE INDEX skips_by_day ON skips (day);
COMMIT;
