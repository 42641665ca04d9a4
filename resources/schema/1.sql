-- Times are microseconds since 1970 in UTC. Text that is unknown is NULL.

-- Each imported document, whole and as written. The other tables can be rebuilt from it, except `reproductions`.
CREATE TABLE documents (
    id          INTEGER PRIMARY KEY,
    kind        TEXT NOT NULL,           -- 'nightly' or 'parity'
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

-- The target is named by lane and time, so that it survives a new revision of that night.
CREATE TABLE reproductions (
    id             INTEGER PRIMARY KEY,
    local_build_id INTEGER NOT NULL REFERENCES builds (id),
    cell           TEXT NOT NULL,
    target_lane    TEXT,
    target_time    INTEGER,
    outcome        TEXT NOT NULL,
    explanation    TEXT,
    differences    TEXT,                 -- a JSON array
    next_step      TEXT,
    command        TEXT,                 -- a JSON array
    log            TEXT
);
