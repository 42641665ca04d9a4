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
