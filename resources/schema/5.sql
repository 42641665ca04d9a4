-- Builds get any properties, and metrics what their readers declare. Schema 4 kept neither, nor values that are not
-- finite, so the results are dropped here and then read again from their documents, in the same transaction.

DROP VIEW current_builds;
ALTER TABLE builds DROP COLUMN rocm;
ALTER TABLE builds DROP COLUMN torch;
ALTER TABLE builds DROP COLUMN hip;
ALTER TABLE builds DROP COLUMN base_image;
ALTER TABLE builds DROP COLUMN aorta_version;
ALTER TABLE builds RENAME COLUMN head_sha TO commit_id;
ALTER TABLE builds ADD COLUMN commit_time INTEGER;
ALTER TABLE builds ADD COLUMN repository TEXT;
-- Both are JSON objects of texts.
ALTER TABLE builds ADD COLUMN properties TEXT;
ALTER TABLE builds ADD COLUMN identifiers TEXT;
-- Reports with one lane and time may be shards as well as revisions, so which of them stand is worked out on loading.
-- For a report made from a result file, this is the digest of what the file said, whatever time the report was given.
ALTER TABLE builds ADD COLUMN file_digest TEXT;

-- What a source's files lack, as a JSON object.
ALTER TABLE sources ADD COLUMN options TEXT;

-- How the user assigned the columns of a table that was ambiguous.
CREATE TABLE table_columns (
    file_name TEXT NOT NULL,             -- without what changes from night to night
    headers   TEXT NOT NULL,             -- a JSON array
    options   TEXT NOT NULL,             -- as those of a source
    PRIMARY KEY (file_name, headers)
) WITHOUT ROWID;

DROP TABLE bounds;
DROP TABLE results;
DROP TABLE metric_names;

-- One name may have several definitions. Without a direction, the reader declared nothing, and all is guessed from the name.
CREATE TABLE metrics (
    id                INTEGER PRIMARY KEY,
    name              TEXT NOT NULL,
    unit              TEXT,
    direction         TEXT,
    role              TEXT,
    label             TEXT,
    method            TEXT,
    includes_start_up INTEGER,
    is_of_entry       INTEGER
);

CREATE TABLE results (
    build_id      INTEGER NOT NULL REFERENCES builds (id) ON DELETE CASCADE,
    position      INTEGER NOT NULL,   -- among the report's rows
    cell          TEXT NOT NULL,
    entry         TEXT,
    kind          TEXT,               -- NULL for a cell
    recipe        TEXT,
    verdict       TEXT NOT NULL,
    reasons       TEXT,               -- a JSON array
    error         TEXT,
    trials        INTEGER,
    passed_count  INTEGER,
    failed_count  INTEGER,
    error_count   INTEGER,
    measurements  BLOB,               -- little-endian pairs of uint32 metrics.id and float64 value
    samples       BLOB,               -- such pairs of an index into `measurements` and one of its samples
    matrix_folder TEXT,
    PRIMARY KEY (build_id, position)
) WITHOUT ROWID;

CREATE TABLE bounds (
    build_id    INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    ordinal     INTEGER NOT NULL,
    metric_id   INTEGER NOT NULL REFERENCES metrics (id),
    policy      TEXT,
    observed    REAL,                 -- or the text 'NaN'
    limit_value REAL,
    PRIMARY KEY (build_id, position, ordinal),
    FOREIGN KEY (build_id, position) REFERENCES results (build_id, position) ON DELETE CASCADE
) WITHOUT ROWID;

-- A profiler's trace of one rank, reduced. Its document has the kind 'trace' and an empty body. It belongs to a build,
-- named by lane and time so that it survives a revision, or to one side of a capture.
CREATE TABLE traces (
    id       INTEGER PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE,
    lane     TEXT,
    time     INTEGER NOT NULL,
    cell     TEXT,                    -- NULL for the build as a whole
    subject  TEXT,                    -- the finding or experiment of a capture
    is_after INTEGER NOT NULL,
    label    TEXT,
    reduced  BLOB NOT NULL            -- see packTrace()
);

-- A 'triage' or 'split' now says what it covers: the finding's cells, as a JSON array, and in build_time the newest
-- build or artifact that there was. For older ones, that is the newest report that had been imported by then.
ALTER TABLE edits ADD COLUMN cells TEXT;
ALTER TABLE edits ADD COLUMN owner TEXT;
UPDATE edits SET build_time = ifnull(
    (SELECT max(generated_at) FROM builds JOIN documents USING (id)
     WHERE imported_at <= edits.made_at AND lane = (SELECT lane FROM finding_anchors WHERE id = edits.finding_id)),
    made_at)
WHERE action IN ('triage', 'split');

-- A bisection, or an A/B run of two commits. Its command is here only to be shown: what runs comes from the settings.
CREATE TABLE experiments (
    id         TEXT PRIMARY KEY,
    started_at INTEGER NOT NULL,
    document   TEXT NOT NULL           -- a JSON object: the request, each stage's candidates, and the conclusion
) WITHOUT ROWID;

CREATE TABLE experiment_steps (
    id            INTEGER PRIMARY KEY,
    experiment_id TEXT NOT NULL REFERENCES experiments (id) ON DELETE CASCADE,
    stage         INTEGER NOT NULL,
    candidate     INTEGER NOT NULL,    -- among the stage's
    kind          TEXT NOT NULL,
    value         REAL,                -- or the text 'NaN'
    problem       TEXT,
    seconds       REAL NOT NULL
);
CREATE INDEX experiment_steps_by_experiment ON experiment_steps (experiment_id);
-- A step is no new generation: a window that reloaded its history for each would disturb the timings.
CREATE TRIGGER experiments_insert AFTER INSERT ON experiments BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER experiments_update AFTER UPDATE ON experiments BEGIN UPDATE store_state SET generation = generation + 1; END;

-- Edits and outcomes of experiments as colleagues exchange them, ours and theirs. A record never changes, but that it
-- may be undone, so databases that have the same records agree.
CREATE TABLE team_records (
    id              TEXT PRIMARY KEY,
    made_at         INTEGER NOT NULL,    -- later than all that its database held, whatever the clock said
    undone          INTEGER NOT NULL,
    document        TEXT NOT NULL,       -- a JSON object, as it is exported
    edit_id         INTEGER UNIQUE,      -- one of these two is set in a record that was made here
    reproduction_id INTEGER UNIQUE,
    -- The rest is for a colleague's record, and is worked out again when results arrive.
    placed          TEXT,                -- the document in this database's names; NULL while its results are not here
    finding_id      TEXT,
    finding_time    INTEGER              -- when that finding began or, for artifacts, the time of the newest one seen
);
CREATE TRIGGER team_records_insert AFTER INSERT ON team_records BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER team_records_update AFTER UPDATE ON team_records BEGIN UPDATE store_state SET generation = generation + 1; END;
