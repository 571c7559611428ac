-- A store in format version 1. Every later release must open it: never edit this file.
BEGIN TRANSACTION;
CREATE TABLE players (
    role TEXT, label TEXT, fingerprint TEXT NOT NULL, spec TEXT, folder TEXT,
    PRIMARY KEY (role, label));
INSERT INTO "players" VALUES('learner','weighted-majority','86effad88a8d121c3ac4e49b94b26a87cb856007d30c8a6c58a3ed61fe3d1401','weighted-majority','.');
INSERT INTO "players" VALUES('learner','cover','90c3710cbc36137375d96e23f64b5e6d8d18d612e5ce0b22d42774694e066fad','cover','.');
INSERT INTO "players" VALUES('adversary','two-experts','a9b9a94433657c670ccb348f3a70bc41cfb1bf15980aed73373f9027c11a0562','two-experts','.');
CREATE TABLE settings (name TEXT PRIMARY KEY, json TEXT NOT NULL);
INSERT INTO "settings" VALUES('study','{"learners": ["weighted-majority", "cover"], "adversaries": ["two-experts"], "game": "advice", "experts": [3], "rounds": [2], "symbols": 2, "repeats": 2, "seed": 0, "sight": "state"}');
INSERT INTO "settings" VALUES('rules','"8df2f77a2f0fb7245a6e37cf6c7645fd691ee3349755aa90c31d023b0cb8282c"');
INSERT INTO "settings" VALUES('version','"0.1.0"');
CREATE TABLE troubles (
    learner TEXT, adversary TEXT, experts INTEGER, rounds INTEGER,
    status TEXT, reason TEXT, traceback TEXT,
    PRIMARY KEY (learner, adversary, experts, rounds));
INSERT INTO "troubles" VALUES('cover','two-experts',3,2,'skipped','learner cover: it needs at most 2 experts, not 3','');
CREATE TABLE units (
    learner TEXT, adversary TEXT, experts INTEGER, rounds INTEGER,
    start INTEGER, stop INTEGER, tally TEXT NOT NULL,
    PRIMARY KEY (learner, adversary, experts, rounds, start, stop));
INSERT INTO "units" VALUES('weighted-majority','two-experts',3,2,0,2,'{"repeats": 2, "sums": [5316911983139663491615228241121378304, 5316911983139663491615228241121378304, 0, 5316911983139663491615228241121378304, 5316911983139663491615228241121378304, 11682449684887928077234972698666336256, 2658455991569831745807614120560689152, 0, 0, 2658455991569831745807614120560689152, 5316911983139663491615228241121378304], "squares": [10633823966279326983230456482242756608, 10633823966279326983230456482242756608, 0, 10633823966279326983230456482242756608, 10633823966279326983230456482242756608, 51337931142259058407884971626534535168, 2658455991569831745807614120560689152, 0, 0, 2658455991569831745807614120560689152, 10633823966279326983230456482242756608], "weights": [[[0, 0.3333333333333333], [1, 0.3333333333333333], [2, 0.3333333333333333]], [[0, 0.25], [1, 0.5], [2, 0.25]]]}');
COMMIT;
PRAGMA application_id = 1297569089;
PRAGMA user_version = 1;
