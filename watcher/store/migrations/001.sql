-- Columns named "json" hold a value of package record or notify. Times are Unix milliseconds.

-- What is known now: one row for each source, site and digest, and one for the last cycle's time.
CREATE TABLE state (
    kind     TEXT    NOT NULL,
    position INTEGER NOT NULL,
    json     TEXT    NOT NULL,
    PRIMARY KEY (kind, position)
) STRICT;

-- Apart from state, because `watcher ack` writes while a cycle runs.
CREATE TABLE snoozes (
    site  TEXT PRIMARY KEY,
    until INTEGER NOT NULL
) STRICT;

CREATE TABLE cycles (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    started_at INTEGER NOT NULL,
    eventful   INTEGER NOT NULL,
    json       TEXT    NOT NULL
) STRICT;
CREATE INDEX cycles_by_time ON cycles (started_at);
CREATE INDEX eventful_cycles ON cycles (id) WHERE eventful;

CREATE TABLE runs (
    cycle    INTEGER NOT NULL REFERENCES cycles ON DELETE CASCADE,
    position INTEGER NOT NULL,
    json     TEXT    NOT NULL,
    PRIMARY KEY (cycle, position)
) STRICT;

CREATE TABLE outbox (
    position     INTEGER PRIMARY KEY AUTOINCREMENT,
    id           TEXT    NOT NULL UNIQUE,
    channel      TEXT    NOT NULL,
    follows      TEXT    NOT NULL,
    message      TEXT    NOT NULL,
    attempt      TEXT    NOT NULL DEFAULT '{}',
    delivered_at INTEGER
) STRICT;
CREATE INDEX waiting_messages ON outbox (position) WHERE delivered_at IS NULL;
