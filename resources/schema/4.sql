-- The first released schema, which every new database passes through.
-- Times are microseconds since 1970 in UTC. Text that is unknown is NULL.

-- Each imported document, whole and as written. The other tables can be rebuilt from it.
CREATE TABLE documents (
    id          INTEGER PRIMARY KEY,
    kind        TEXT NOT NULL,           -- 'nightly', 'artifact', 'matrix' or 'baselines'
    digest      TEXT NOT NULL UNIQUE,    -- of the content, so that importing twice adds nothing
    source      TEXT NOT NULL,
    imported_at INTEGER NOT NULL,
    body        TEXT NOT NULL
);
CREATE INDEX documents_by_kind ON documents (kind);

-- A night is lane + generated_at. The same night with other content is a further revision.
CREATE TABLE builds (
    id            INTEGER PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE,
    lane          TEXT NOT NULL,
    generated_at  INTEGER NOT NULL,
    revision      INTEGER NOT NULL,
    rocm          TEXT,
    torch         TEXT,
    hip           TEXT,
    base_image    TEXT,
    head_sha      TEXT,
    aorta_version TEXT,
    error         TEXT,
    UNIQUE (lane, generated_at, revision)
);

CREATE VIEW current_builds AS
SELECT * FROM builds AS b
WHERE revision = (SELECT max(revision) FROM builds WHERE lane = b.lane AND generated_at = b.generated_at);

CREATE TABLE metric_names (
    id   INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE results (
    build_id         INTEGER NOT NULL REFERENCES builds (id) ON DELETE CASCADE,
    position         INTEGER NOT NULL,   -- in the report's `entries`
    cell             TEXT NOT NULL,      -- 'entry::cell', or 'entry' for a row that stands for the whole entry
    recipe           TEXT,
    verdict          TEXT NOT NULL,
    reasons          TEXT,               -- a JSON array
    error            TEXT,
    step_time_source TEXT,
    trials           INTEGER,
    passed_count     INTEGER,
    failed_count     INTEGER,
    error_count      INTEGER,
    measurements     BLOB,               -- little-endian pairs of uint32 metric_names.id and float64 value
    matrix_folder    TEXT,               -- the last two folders of the row's matrix_path
    PRIMARY KEY (build_id, position)
) WITHOUT ROWID;

CREATE TABLE bounds (
    build_id    INTEGER NOT NULL,
    position    INTEGER NOT NULL,
    ordinal     INTEGER NOT NULL,
    metric      TEXT NOT NULL,
    policy      TEXT,
    observed    REAL,
    limit_value REAL,
    PRIMARY KEY (build_id, position, ordinal),
    FOREIGN KEY (build_id, position) REFERENCES results (build_id, position) ON DELETE CASCADE
) WITHOUT ROWID;

-- A run that Nightjar made, and what it showed. What it reproduces is named by lane and time, so that it survives a new
-- revision of that night.
CREATE TABLE reproductions (
    id                 INTEGER PRIMARY KEY,
    local_build_id     INTEGER REFERENCES builds (id),
    cell               TEXT NOT NULL,
    target_lane        TEXT,
    target_time        INTEGER,
    outcome            TEXT NOT NULL,
    explanation        TEXT,
    differences        TEXT,             -- a JSON array
    next_step          TEXT,
    command            TEXT,             -- a JSON array
    log                TEXT,
    local_artifact_id  INTEGER REFERENCES artifacts (id),
    target_artifact_id INTEGER REFERENCES artifacts (id) ON DELETE SET NULL
);

-- Findings are worked out anew from the builds. An anchor remembers where one was last seen, so that it keeps its id,
-- and with it its triage, when later nights move it.
CREATE TABLE finding_anchors (
    id          TEXT PRIMARY KEY,
    lane        TEXT NOT NULL,
    kind        TEXT NOT NULL,
    first_seen  INTEGER NOT NULL,
    cells       TEXT,                    -- a JSON array
    provisional INTEGER NOT NULL,
    is_part     INTEGER NOT NULL,        -- split from another finding; it counts while its 'split' edit stands
    parent_id   TEXT                     -- new nights divided it from this one, whose triage it has until it gets its own
) WITHOUT ROWID;

-- What users decided, in order. Rows are never deleted: undoing one sets `undone`.
CREATE TABLE edits (
    id         INTEGER PRIMARY KEY,
    made_at    INTEGER NOT NULL,
    undone     INTEGER NOT NULL DEFAULT 0,
    action     TEXT NOT NULL,            -- 'triage', 'split', 'exclude', 'include', 'direction' or 'baseline'
    finding_id TEXT,
    state      TEXT,                     -- the triage state, or the metric's direction
    note       TEXT,                     -- the triage note, or the reason for excluding
    issue_url  TEXT,
    lane       TEXT,
    build_time INTEGER,
    cell       TEXT,
    metric     TEXT
);

-- Evidence that belongs to no build. Its files are in `documents`, with the kind 'artifact'.
-- A user's date for one is in `edits`, with the action 'date', its name in finding_id and the date in build_time.
CREATE TABLE artifacts (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE,
    source    TEXT NOT NULL,
    file_time INTEGER NOT NULL,
    project   TEXT
);

-- Launches with equal results share their documents, so a document may be in several places.
CREATE TABLE artifact_parts (
    artifact_id INTEGER NOT NULL REFERENCES artifacts (id) ON DELETE CASCADE,
    launch      TEXT NOT NULL,                      -- '' for a report, or the only file
    rank        INTEGER NOT NULL,                   -- -1 for anything but a rank file
    document_id INTEGER REFERENCES documents (id),  -- NULL for a launch's folder that held no rank file
    import_id   INTEGER,
    PRIMARY KEY (artifact_id, launch, rank)
) WITHOUT ROWID;

-- A folder or URL that is read again and again.
CREATE TABLE sources (
    id             INTEGER PRIMARY KEY,
    location       TEXT NOT NULL UNIQUE,
    project        TEXT,
    token_variable TEXT,                 -- the name of an environment variable, never its value
    consent        TEXT NOT NULL,        -- a keyed hash that shows which user added it
    etag           TEXT,
    last_modified  TEXT,
    checked_at     INTEGER,
    problem        TEXT                  -- of the last check
);

-- The files of a folder that were read without a fault, so that they are not read again until they change.
CREATE TABLE source_files (
    source_id   INTEGER NOT NULL REFERENCES sources (id) ON DELETE CASCADE,
    path        TEXT NOT NULL,
    bytes       INTEGER NOT NULL,
    modified    INTEGER NOT NULL,
    is_of_sweep INTEGER NOT NULL,        -- a sweep's files are read together or not at all
    PRIMARY KEY (source_id, path)
) WITHOUT ROWID;

-- An import that added something. Runs that Nightjar itself made belong to none, and so cannot be removed.
CREATE TABLE imports (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    made_at INTEGER NOT NULL,
    origin  TEXT NOT NULL,
    project TEXT,
    added   TEXT                         -- in words
);
-- Columns after a document's body would be slow to read.
CREATE TABLE document_origins (
    id        INTEGER PRIMARY KEY REFERENCES documents (id) ON DELETE CASCADE,
    import_id INTEGER,
    project   TEXT
);

-- It rises with every change to what a History holds, whichever process makes it.
CREATE TABLE store_state (generation INTEGER NOT NULL);
INSERT INTO store_state VALUES (1);
CREATE TRIGGER documents_insert AFTER INSERT ON documents BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER documents_update AFTER UPDATE ON documents BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER documents_delete AFTER DELETE ON documents BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER artifact_parts_insert AFTER INSERT ON artifact_parts BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER artifact_parts_delete AFTER DELETE ON artifact_parts BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER edits_insert AFTER INSERT ON edits BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER edits_update AFTER UPDATE ON edits BEGIN UPDATE store_state SET generation = generation + 1; END;
CREATE TRIGGER reproductions_insert AFTER INSERT ON reproductions BEGIN UPDATE store_state SET generation = generation + 1; END;
