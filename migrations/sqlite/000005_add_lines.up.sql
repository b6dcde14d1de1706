ALTER TABLE voucher ADD COLUMN waitlist BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE voucher ADD COLUMN draw_time DATETIME;
ALTER TABLE voucher ADD COLUMN draw_seed TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher ADD COLUMN line_stage TEXT NOT NULL DEFAULT '';
ALTER TABLE voucher ADD COLUMN line_entries INTEGER NOT NULL DEFAULT 0;
ALTER TABLE voucher ADD COLUMN line_waiting INTEGER NOT NULL DEFAULT 0;
ALTER TABLE voucher ADD COLUMN line_ranked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE voucher ADD COLUMN line_next INTEGER NOT NULL DEFAULT 0;
CREATE INDEX idx_line ON voucher (line_stage, end_time);

CREATE TABLE seckill_entry (
    voucher_id INTEGER  NOT NULL,
    place      INTEGER  NOT NULL,
    id         TEXT     NOT NULL,
    user_id    TEXT     NOT NULL,
    person     TEXT     NOT NULL DEFAULT '',
    status     TEXT     NOT NULL DEFAULT 'waiting',
    order_id   TEXT     NOT NULL DEFAULT '',
    created_at DATETIME NOT NULL,
    PRIMARY KEY (voucher_id, place),
    UNIQUE (voucher_id, user_id)
);

CREATE TABLE seckill_rank (
    voucher_id INTEGER NOT NULL,
    place      INTEGER NOT NULL,
    line_rank  INTEGER NOT NULL,
    PRIMARY KEY (voucher_id, place)
);
