-- What has been derived from a journal, to save folding it again. Any of these rows can be deleted.
CREATE TABLE checkpoints (
    session TEXT COLLATE "C" NOT NULL REFERENCES sessions ON DELETE CASCADE,
    kind TEXT NOT NULL,
    position BIGINT NOT NULL,
    version TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (session, kind, position)
);
